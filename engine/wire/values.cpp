// The small functions of the public value types.
#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include <throng/server.hpp>

namespace throng {
namespace {

using namespace std::string_view_literals;

template <class Enum, std::size_t Count>
std::string_view name_of(Enum value, const std::array<std::string_view, Count>& names) {
  const auto index = static_cast<std::size_t>(value);
  return index < Count ? names[index] : "unknown";
}

std::string numbered(const std::string& kind, std::uint32_t number) {
  return number == 0 ? "no " + kind : kind + ' ' + std::to_string(number);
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
                                    "unreachable"sv,     "server_restarted"sv};
  return name_of(reason, names);
}

std::string_view to_string(DropReason reason) {
  static constexpr std::array names{
      "bad_size"sv,   "bad_type"sv,      "wrong_version"sv,      "wrong_game"sv, "bad_cookie"sv,
      "bad_ticket"sv, "bad_handshake"sv, "unknown_connection"sv, "bad_tag"sv,    "stale"sv,
      "malformed"sv,  "handler"sv,       "rate_limited"sv,       "queue_full"sv};
  return name_of(reason, names);
}

std::string_view detail::text_of(Role value) {
  static constexpr std::array names{"simulated"sv, "autonomous"sv, "authority"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(ItemChange value) {
  static constexpr std::array names{"added"sv, "changed"sv, "removed"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(DespawnReason value) {
  static constexpr std::array names{"destroyed"sv, "out_of_view"sv,  "travel"sv,
                                    "torn_off"sv,  "disconnected"sv, "rejected"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(ClientState value) {
  static constexpr std::array names{"disconnected"sv, "connecting"sv, "loading"sv, "playing"sv,
                                    "closing"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(Visibility value) {
  static constexpr std::array names{"by_policy"sv, "shown"sv, "hidden"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(Audience value) {
  static constexpr std::array names{
      "all"sv,          "owner"sv, "all_but_owner"sv, "simulated"sv, "autonomous"sv,
      "initial_only"sv, "team"sv,  "members"sv,       "switched"sv,  "nobody"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(To value) {
  static constexpr std::array names{"server"sv, "owner"sv, "viewers"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(NodeKind value) {
  static constexpr std::array names{"grid"sv,  "always"sv,   "owner"sv,     "team"sv,
                                    "group"sv, "rotation"sv, "dependent"sv, "custom"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(UpAxis value) {
  static constexpr std::array names{"x"sv, "y"sv, "z"sv, "none"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(OnLeave value) {
  static constexpr std::array names{"despawn"sv, "freeze"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(Relevance value) {
  static constexpr std::array names{
      "by_node"sv,     "by_default"sv, "owned"sv,        "shown"sv,   "carries"sv,
      "in_margin"sv,   "hidden"sv,     "out_of_range"sv, "no_node"sv, "not_required"sv,
      "not_nearest"sv, "torn_off"sv,   "other_space"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(IoBackend value) {
  static constexpr std::array names{"automatic"sv, "uring"sv, "mmsg"sv};
  return name_of(value, names);
}

std::string_view detail::text_of(LogLevel value) {
  static constexpr std::array names{"debug"sv, "info"sv, "warning"sv, "error"sv};
  return name_of(value, names);
}

std::string detail::text_of(ActorId id) {
  return id ? "actor " + std::to_string(id.slot) + '.' + std::to_string(id.generation) : "no actor";
}

std::string detail::text_of(LastingId id) {
  std::string text;
  for (const std::uint64_t half : {id.high, id.low}) {
    std::array<char, 16> digits{};
    char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), half, 16).ptr;
    text.append(static_cast<std::size_t>(digits.data() + digits.size() - end), '0')
        .append(digits.data(), end);
  }
  return text;
}

std::string detail::text_of(PlayerId id) {
  return id ? "player " + std::to_string(id.slot) + '.' + std::to_string(id.generation)
            : "no player";
}

std::string detail::text_of(SubobjectId id) {
  return numbered("subobject", id.key) + (id ? " of " + to_string(id.actor) : "");
}

std::string detail::text_of(ArchetypeId id) {
  return numbered("archetype", id.number) + (id ? " of " + to_string(id.class_id) : "");
}

std::string detail::text_of(AssetId id) {
  return numbered("asset", id.number);
}

std::string detail::text_of(ClassId id) {
  return numbered("class", id.number);
}

std::string detail::text_of(ChannelId id) {
  return numbered("channel", id.number);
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
