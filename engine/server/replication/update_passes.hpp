// The loops that every update passes through. Each is compiled for every instruction set, even the
// scalar ones: they shift by varying amounts, which is much quicker with BMI2.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/server/replication/due_block.hpp"
#include "engine/server/world/shared_update.hpp"

namespace throng::server {

/// Adds the `wanted` lanes of the blocks to the list, less those that ChannelSets::unusual() has.
void list_wanted(std::span<const DueBlock> blocks, UpdateList& list);

struct TakenUpdates {
  std::size_t bits = 0;
  std::size_t unserved = 0;
};

/// Gives each item from `first` on its pieces of its actor's SharedUpdate. Returns the sum of their
/// sizes, and how many the pieces do not serve. Those are listed in UpdateList::unserved, and need
/// a set(). The ticks count from `base`.
TakenUpdates take_shared_updates(UpdateList& list, std::size_t first, const SharedUpdate* updates,
                                 Tick base);

/// One state frame, while it is being written.
struct StateFrame {
  wire::BitWriter writer;
  std::size_t room = 0;     ///< In bits, from the start of the frame.
  std::uint32_t after = 0;  ///< One more than the last channel's number.
};

/// Writes the updates of `lanes`, which is not empty, in rising order. Returns those that did not
/// fit.
Lanes write_updates(StateFrame& frame, const DueBlock& block, Lanes lanes);

}  // namespace throng::server
