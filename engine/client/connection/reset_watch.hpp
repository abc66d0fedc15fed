#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "engine/link/handshake/handshake.hpp"
#include "engine/link/link.hpp"
#include "engine/wire/transfer.hpp"

namespace throng::client {

/// Decides when to believe a server's link::Reset. Anybody on the path could send one, so it counts
/// only if the link has been silent for longer than a live server ever is, and pings go unanswered.
class ResetWatch {
 public:
  explicit ResetWatch(Time linked_at = {}) : linked_at_(linked_at) {}

  /// False if the datagram is no Reset for this link.
  bool receive(const io::Datagram& datagram, link::Link& link) {
    if (datagram.size == 0 ||
        datagram.buffer[0] != static_cast<std::byte>(link::DatagramType::reset)) [[likely]] {
      return false;
    }
    const std::optional reset = wire::decode<link::Reset>(datagram.bytes());
    if (!reset || reset->id != link.id()) {
      return false;
    }
    if (!is_in_doubt(link)) {
      first_at_ = datagram.received_at;
    }
    restarted_ = static_cast<double>(reset->uptime_ms) <
                 1000 * to_seconds(datagram.received_at - linked_at_);
    link.ping();
    return true;
  }

  /// Why the connection has ended, if it has.
  [[nodiscard]] std::optional<link::Ending> verdict(const link::Link& link, Time now) const {
    using namespace std::chrono_literals;
    if (!is_in_doubt(link) || link.ending() || now - link.heard_at() < 750ms ||
        now - first_at_ < std::max<Duration>(250ms, link.round_trip() * 3 / 2)) [[likely]] {
      return std::nullopt;
    }
    return restarted_
               ? link::Ending{CloseReason::server_restarted, "the server has restarted"}
               : link::Ending{CloseReason::timed_out, "the server has dropped this connection"};
  }

 private:
  [[nodiscard]] bool is_in_doubt(const link::Link& link) const {
    return first_at_ > link.heard_at();
  }

  Time linked_at_;
  Time first_at_{};  ///< Of the resets since the last authentic packet.
  bool restarted_ = false;
};

}  // namespace throng::client
