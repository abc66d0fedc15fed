#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "io/datagram.hpp"

namespace throng::link {

/// Hands packets on in rising order, each at most once. One that is early waits for those before.
class PacketOrder {
 public:
  /// With more packets than this waiting, the lowest is handed on despite the gap before it.
  static constexpr std::size_t max_held = 64;

  explicit PacketOrder(std::uint64_t first_number) : next_(first_number) {}

  /// The number after the last one handed on.
  [[nodiscard]] std::uint64_t next() const { return next_; }

  [[nodiscard]] bool is_stale(std::uint64_t number) const {
    return number < next_ || std::ranges::binary_search(held_, number, {}, &Held::number);
  }

  /// If the packet is next in order, calls `handle(number, packet)` for it and for the waiting
  /// packets that follow it. Otherwise keeps a copy.
  template <class Handle>
  void add(std::uint64_t number, const io::Arrival& packet, Handle handle) {
    if (number == next_) [[likely]] {
      ++next_;
      handle(number, packet);
    } else {
      held_.insert(std::ranges::lower_bound(held_, number, {}, &Held::number),
                   {.number = number,
                    .packet = std::make_unique<io::Datagram>(
                        io::DatagramView{packet.path, packet.bytes}, packet.received_at)});
    }
    release(held_.size() > max_held ? 1 : 0, handle);
  }

  /// Hands on the packets that arrived by `deadline`, and all with lower numbers, despite any gaps.
  template <class Handle>
  void expire(Time deadline, Handle handle) {
    std::size_t count = held_.size();
    while (count != 0 && held_[count - 1].packet->received_at > deadline) {
      --count;
    }
    release(count, handle);
  }

 private:
  struct Held {
    std::uint64_t number = 0;
    std::unique_ptr<io::Datagram> packet;
  };

  /// Hands on `forced` packets, and any that follow them without a gap.
  template <class Handle>
  void release(std::size_t forced, Handle& handle) {
    std::size_t count = 0;
    for (; count < held_.size() && (count < forced || held_[count].number == next_); ++count) {
      next_ = held_[count].number + 1;
      handle(held_[count].number, held_[count].packet->arrival());
    }
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(count));
  }

  std::uint64_t next_;
  std::vector<Held> held_;
};

}  // namespace throng::link
