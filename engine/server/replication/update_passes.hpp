// The loops that every update passes through. Each is compiled for every instruction set, even the
// scalar ones: they shift by varying amounts, which is much quicker with BMI2.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/server/replication/due_block.hpp"
#include "engine/server/world/shared_update.hpp"

namespace throng::server {

/// Channels of several blocks, in one list. A loop over each block's few lanes would mostly wait
/// for its first loads, and mispredict its end.
struct UpdateList {
  /// A pass may read and write this many items beyond `size`.
  static constexpr std::size_t spare = block_lanes;

  std::vector<std::uint32_t> places;  ///< The index of the DueBlock x `block_lanes`, plus the lane.
  std::vector<relevancy::ActorIndex> actors;
  std::vector<std::uint32_t> ticks;  ///< | acked:16 | sent:16 |, as in ChannelColumns.
  std::size_t size = 0;

  /// Makes room for the channels of so many blocks.
  void make_room(std::size_t blocks) {
    if (const std::size_t count = (blocks * block_lanes) + spare; places.size() < count) {
      places.resize(count);
      actors.resize(count);
      ticks.resize(count);
    }
  }
  void reserve_like(const UpdateList& other) {
    make_room((std::max(other.places.size(), spare) - spare) / block_lanes);
  }
};

/// Fills `list` with the `wanted` lanes of the blocks, less those that ChannelSets::unusual() has.
void list_wanted(std::span<const DueBlock> blocks, UpdateList& list);

/// Gives each channel of the list its pieces of its actor's SharedUpdate, and returns the sum of
/// their sizes. It leaves in the list's `places` only those that the pieces do not serve: what they
/// were given means nothing, and is not counted. The ticks count from `base`.
std::size_t take_shared_updates(std::span<DueBlock> blocks, UpdateList& list,
                                const SharedUpdate* updates, Tick base);

/// One state frame, while it is being written.
struct StateFrame {
  wire::BitWriter writer;
  std::size_t room = 0;     ///< In bits.
  std::uint32_t after = 0;  ///< One more than the last channel's number.
};

/// Writes the updates of `lanes`, which is not empty, in rising order. Returns those that did not
/// fit.
Lanes write_updates(StateFrame& frame, const DueBlock& block, Lanes lanes);

}  // namespace throng::server
