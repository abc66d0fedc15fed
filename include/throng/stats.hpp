#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <throng/address.hpp>
#include <throng/close_reason.hpp>

namespace throng {

/// Why a datagram was dropped. More may be added.
enum class DropReason : std::uint8_t {
  bad_size,            ///< Too short or too long for its type.
  bad_type,            ///< Not a kind of datagram that this side takes.
  wrong_version,       ///< A handshake of another version.
  wrong_game,          ///< A handshake for another game.
  bad_cookie,          ///< Forged, expired or from another address.
  bad_ticket,          ///< Missing, invalid, expired or used.
  bad_handshake,       ///< The key exchange failed.
  unknown_connection,  ///< No live connection has its id.
  bad_tag,             ///< It failed authentication.
  stale,               ///< A duplicate, or later than the packets that followed it.
  malformed,           ///< Authentic, but it breaks the protocol. The connection closes.
  handler,             ///< A PacketHandler refused it.
  rate_limited,        ///< Past a limit per second.
  queue_full,          ///< No room to keep it.
};

/// The enumerator's name, or "unknown".
[[nodiscard]] std::string_view to_string(DropReason reason);

/// A count for each value of an enumeration.
template <class Reason>
class Counts {
 public:
  /// Above every reason, present and future.
  static constexpr std::size_t capacity = 32;

  [[nodiscard]] std::uint64_t operator[](Reason reason) const {
    const auto index = static_cast<std::size_t>(reason);
    return index < capacity ? counts_[index] : 0;
  }
  [[nodiscard]] std::uint64_t& operator[](Reason reason) {
    const auto index = static_cast<std::size_t>(reason);
    return counts_[index < capacity ? index : capacity - 1];
  }
  [[nodiscard]] std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const std::uint64_t count : counts_) {
      sum += count;
    }
    return sum;
  }
  Counts& operator+=(const Counts& other) {
    for (std::size_t index = 0; index < capacity; ++index) {
      counts_[index] += other.counts_[index];
    }
    return *this;
  }

 private:
  std::array<std::uint64_t, capacity> counts_{};
};

using DropCounts = Counts<DropReason>;

/// Totals since the start. Bytes are UDP payload.
struct Traffic {
  std::uint64_t datagrams_sent = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t datagrams_received = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t largest_datagram_bytes = 0;  ///< Of those sent.
  /// Unreliable calls and messages that found no room in the budget in time.
  std::uint64_t unreliable_dropped = 0;
  DropCounts drops{};

  Traffic& operator+=(const Traffic& other);
};

struct ConnectionStats {
  /// Smoothed, without the time that the peer took to answer.
  std::chrono::microseconds round_trip{};
  /// The mean difference between one round trip and the next.
  std::chrono::microseconds jitter{};
  /// Of the packets sent lately.
  double loss_ratio = 0;
  /// What may be sent now: the budget, or less while the link is full.
  std::uint32_t bytes_per_second = 0;
  /// Reliable data that is not yet acknowledged.
  std::uint64_t queued_bytes = 0;
  Traffic traffic{};
  /// On a client: arguments of its calls that were out of range or not a number.
  std::uint64_t clamped_values = 0;
};

/// Wall time of the steps of one tick.
struct TickTimes {
  std::chrono::nanoseconds read{};
  std::chrono::nanoseconds game{};
  std::chrono::nanoseconds freeze{};
  std::chrono::nanoseconds index{};
  std::chrono::nanoseconds write{};

  [[nodiscard]] std::chrono::nanoseconds total() const {
    return read + game + freeze + index + write;
  }
};

/// What went to all clients together, without packet headers and the resending of reliable data.
struct ByteCounts {
  struct Field {
    std::string name{};
    std::uint64_t bytes = 0;
  };
  /// A subobject counts for its own class.
  struct Class {
    std::string name{};
    std::uint64_t updates = 0;  ///< Spawns among them.
    std::uint64_t bytes = 0;    ///< Its fields', and what says which are there.
    std::vector<Field> fields{};
  };
  struct Call {
    std::string name{};
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
  };

  std::uint64_t ticks = 0;  ///< How many were counted.
  std::vector<Class> classes{};
  std::vector<Call> calls{};
};

/// All zero unless `websocket.listen` is set.
struct WebSocketStats {
  Address address{};        ///< With the port that it got.
  std::size_t sockets = 0;  ///< Those in their handshake too.
  /// Sockets that were closed for a limit, their origin, or a bad handshake or message.
  std::uint64_t refusals = 0;
  /// Datagrams that newer ones pushed out of a slow reader's queue.
  std::uint64_t dropped_datagrams = 0;
};

struct ServerStats {
  std::uint64_t connections = 0;
  std::uint64_t players = 0;
  std::uint64_t actors = 0;
  std::uint64_t skipped_ticks = 0;
  /// Fields and arguments that were out of range or not a number.
  std::uint64_t clamped_values = 0;
  Traffic traffic{};
  /// Connections that have ended, refused logins among them.
  Counts<CloseReason> disconnects{};
  /// Datagrams that a socket or the Transport would not take.
  std::uint64_t send_failures = 0;
  /// Calls of the Transport that threw.
  std::uint64_t transport_exceptions = 0;
  /// Datagrams that the kernel dropped because the receive buffer was full.
  std::uint64_t kernel_drops = 0;
  /// What the kernel granted each socket. `net.core.rmem_max` limits it.
  std::uint64_t receive_buffer_bytes = 0;
  std::string io_backend{};  ///< "uring", "mmsg", or "none" without a socket.
  std::string io_note{};     ///< Why io_uring is not in use, if it was tried.
  /// Clients' calls and inputs that were dropped because of CallBuilder::on() or finite().
  std::uint64_t refused_calls = 0;
  /// Calls of a filter or a custom node that threw.
  std::uint64_t filter_exceptions = 0;
  /// Those in the login queue, whom `players` leaves out. See ServerOptions::max_waiting.
  std::size_t waiting_players = 0;
  WebSocketStats websocket{};
};

}  // namespace throng
