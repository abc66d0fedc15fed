#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "engine/replication/slot_table.hpp"
#include "engine/wire/ring.hpp"

namespace throng::replication {

/// Which updates are in flight on one connection, so that a lost one can be made good.
class UpdateLog {
 public:
  /// `from` is the tick after which the update has all changes; 0 for a spawn.
  void add(std::uint32_t slot, Tick from, Tick tick) {
    const Tick age = tick - from;
    const bool whole = from == 0 || age > std::numeric_limits<std::uint32_t>::max();
    records_.push({.slot = slot, .age = whole ? 0 : static_cast<std::uint32_t>(age)});
    ++open_count_;
  }

  /// The updates added since the last call left in one state frame.
  void end_frame(Tick tick) {
    frames_.push({.tick = tick, .count = open_count_});
    open_count_ = 0;
  }

  /// Applies the fate of the oldest frame. Calls `spawned(slot)` where the client has just got a
  /// whole state, and `lost(slot)` where something must be sent again.
  template <class Spawned, class Lost>
  void settle_frame(bool delivered, SlotTable& slots, Spawned spawned, Lost lost) {
    const auto [tick, count] = frames_.front();
    for (std::size_t index = 0; index < count; ++index) {
      const Record record = records_[index];
      if (record.slot == ignored) [[unlikely]] {
        continue;
      }
      Slot& slot = slots[record.slot];
      const Tick from = record.age == 0 ? 0 : tick - record.age;
      if (!delivered) {
        on_lost(slot, from);
        lost(record.slot);
      } else if (!slot.has(Slot::hole) || from <= slot.acked) {
        const bool first = slot.acked == 0;
        slot.acked = tick;
        slot.sent = std::max(slot.sent, tick);
        slot.set(Slot::hole, false);
        if (first) [[unlikely]] {
          spawned(record.slot);
        }
      }
    }
    records_.pop(count);
    frames_.pop();
  }

  /// Disregards the updates in flight for the slots of which `restarted(slot)` holds.
  template <class Restarted>
  void forget(Restarted restarted) {
    for (std::size_t index = 0; index < records_.size(); ++index) {
      std::uint32_t& slot = records_[index].slot;
      slot = slot != ignored && restarted(slot) ? ignored : slot;
    }
  }

 private:
  static constexpr std::uint32_t ignored = ~std::uint32_t{0};

  struct Record {
    std::uint32_t slot = 0;
    std::uint32_t age = 0;  ///< How long before the frame's tick `from` was; 0 for a spawn.
  };

  struct Frame {
    Tick tick = 0;
    std::size_t count = 0;
  };

  static void on_lost(Slot& slot, Tick from) {
    // Fates come in order, so with no earlier loss the client has everything up to `from`.
    slot.acked = slot.has(Slot::hole) ? slot.acked : std::max(slot.acked, from);
    slot.sent = std::min(slot.sent, std::max(from, slot.acked));
    slot.set(Slot::hole);
  }

  wire::Ring<Record> records_;
  wire::Ring<Frame> frames_;
  std::size_t open_count_ = 0;
};

}  // namespace throng::replication
