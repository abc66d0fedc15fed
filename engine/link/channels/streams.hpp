// A reliable channel is a stream of bytes, cut into bunches wherever a packet fills up.
// Message in a stream: | size * 2 + final:n | bytes |
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/wire/byte_queue.hpp"
#include "engine/wire/bytes.hpp"
#include "engine/wire/range_set.hpp"

namespace throng::link {

inline constexpr unsigned offset_bits = 24;

/// What goes before a message in a stream, as a varint.
constexpr std::uint64_t message_prefix(std::size_t size, bool final) {
  return (size * 2) + (final ? 1 : 0);
}

/// The bytes of unfinished messages that a receiver holds for all streams together. The sender
/// reserves a whole message before it sends any of it, so every message begun can be finished.
struct Window {
  std::size_t limit = 0;
  std::size_t used = 0;

  [[nodiscard]] static std::size_t limit_for(std::size_t max_message_bytes) {
    return (2 * max_message_bytes) + (std::size_t{128} * 1024);
  }
  [[nodiscard]] bool fits(std::size_t bytes) const { return used + bytes <= limit; }
};

/// The sending half of a reliable channel. push() queues a message, take() cuts the next bunch from
/// the queue, and the bytes stay queued until their whole message is acknowledged.
class SendStream {
 public:
  /// Starts afresh at `offset`, and gives the stream's part of `window` back.
  void reset(std::uint64_t offset, Window& window);

  void push(wire::Bytes message, bool final);

  /// Up to `max_bytes` to send now, what was lost first. Empty if there is nothing, or no window.
  [[nodiscard]] wire::Interval take(std::size_t max_bytes, Window& window);
  [[nodiscard]] wire::Bytes bytes(wire::Interval bunch) const;

  /// For bunches from take(). One that was taken for lost may be delivered after all, and so may
  /// its copy.
  void on_delivered(wire::Interval bunch, Window& window);
  void on_lost(wire::Interval bunch) {
    lost_.insert({.begin = std::max(bunch.begin, acked_), .end = bunch.end});
  }

  /// Bytes that wait to be sent, or sent again.
  [[nodiscard]] std::size_t unsent_bytes() const;
  [[nodiscard]] wire::Interval outstanding() const { return {.begin = acked_, .end = end()}; }
  /// Bytes of the messages that are not wholly acknowledged.
  [[nodiscard]] std::size_t held_bytes() const { return queue_.size(); }

 private:
  /// The size of the message that starts at `offset`, including its size prefix.
  [[nodiscard]] std::size_t message_bytes_at(std::uint64_t offset) const;
  [[nodiscard]] std::uint64_t end() const { return first_ + queue_.size(); }

  wire::ByteQueue queue_;
  // first_ <= acked_ <= sent_ <= reserved_ <= end()
  std::uint64_t first_ = 0;
  std::uint64_t acked_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t reserved_ = 0;
  wire::RangeSet acked_beyond_;
  wire::RangeSet lost_;
};

struct StreamMessage {
  wire::Bytes bytes{};
  bool final = false;  ///< The channel closes after it.
};

/// The receiving half of a reliable channel. After each store(), call front() and pop() until no
/// whole message is left.
class ReceiveStream {
 public:
  /// Starts afresh at `offset`, and gives the stream's part of `window` back.
  void reset(std::uint64_t offset, Window& window);

  /// False if there is no room for the bunch. It may repeat or overlap earlier ones.
  [[nodiscard]] bool store(std::uint64_t low_offset, wire::Bytes bunch, Window& window);

  /// The next whole message, valid until pop(). Sets `broken` if that message exceeds `max_bytes`.
  [[nodiscard]] std::optional<StreamMessage> front(std::size_t max_bytes, bool& broken) const;
  void pop(const StreamMessage& message, Window& window);

 private:
  wire::ByteQueue queue_;
  std::uint64_t first_ = 0;
  std::uint64_t whole_until_ = 0;
  wire::RangeSet beyond_;
};

}  // namespace throng::link
