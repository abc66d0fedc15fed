// The small functions of the public value types.
#include <algorithm>
#include <array>

#include <throng/close_reason.hpp>
#include <throng/stats.hpp>
#include <throng/types.hpp>

namespace throng {
namespace {

using namespace std::string_view_literals;

template <class Enum, std::size_t Count>
std::string_view name_of(Enum value, const std::array<std::string_view, Count>& names) {
  const auto index = static_cast<std::size_t>(value);
  return index < Count ? names[index] : "unknown";
}

}  // namespace

std::string_view to_string(Status status) {
  static constexpr std::array names{"ok"sv,   "too_large"sv, "queue_full"sv,
                                    "gone"sv, "not_owner"sv, "unsupported"sv};
  return name_of(status, names);
}

std::string_view to_string(CloseReason reason) {
  static constexpr std::array names{"unknown"sv,         "left"sv,
                                    "kicked"sv,          "timed_out"sv,
                                    "server_stopped"sv,  "server_full"sv,
                                    "login_refused"sv,   "join_refused"sv,
                                    "wrong_game"sv,      "client_outdated"sv,
                                    "server_outdated"sv, "schema_mismatch"sv,
                                    "ticket_required"sv, "ticket_invalid"sv,
                                    "ticket_expired"sv,  "ticket_used"sv,
                                    "replaced"sv,        "redirected"sv,
                                    "backlog"sv,         "protocol_error"sv,
                                    "unreachable"sv};
  return name_of(reason, names);
}

std::string_view to_string(DropReason reason) {
  static constexpr std::array names{
      "bad_size"sv,   "bad_type"sv,      "wrong_version"sv,      "wrong_game"sv, "bad_cookie"sv,
      "bad_ticket"sv, "bad_handshake"sv, "unknown_connection"sv, "bad_tag"sv,    "stale"sv,
      "malformed"sv,  "handler"sv,       "rate_limited"sv,       "queue_full"sv};
  return name_of(reason, names);
}

Traffic& Traffic::operator+=(const Traffic& other) {
  datagrams_sent += other.datagrams_sent;
  bytes_sent += other.bytes_sent;
  datagrams_received += other.datagrams_received;
  bytes_received += other.bytes_received;
  largest_datagram_bytes = std::max(largest_datagram_bytes, other.largest_datagram_bytes);
  unreliable_dropped += other.unreliable_dropped;
  drops += other.drops;
  return *this;
}

}  // namespace throng
