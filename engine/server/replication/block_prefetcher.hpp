#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "base/prefetch.hpp"
#include "engine/server/replication/actor_channels.hpp"

namespace throng::server {

/// A trick for the cache: fetches the columns of a connection that is still to be written, half a
/// block at a time, between pieces of other work. A processor drops most of a burst of hundreds.
class BlockPrefetcher {
 public:
  /// Finishes the last connection, and starts on this one. Its channels must not change before the
  /// next start() or finish(). `ranks` if its last tick's updates did not all fit.
  void start(const ActorChannels& channels, bool ranks) {
    // More than this would push the connections that are written before it out of the cache.
    constexpr std::size_t most_blocks = 64;
    finish();
    blocks_ = channels.timed_blocks();
    blocks_ = blocks_.first(std::min(blocks_.size(), most_blocks));
    ranks_ = ranks;
  }

  void step() {
    if (blocks_.empty()) {
      return;
    }
    const ActorChannels::TimedBlock& timed = blocks_.front();
    if (lane_ == 0) {
      prefetch_object(timed.block->sets);
    }
    fetch_half(timed, (timed.quarters >> (lane_ / quarter_lanes)) & 3U);
    const bool more = lane_ == 0 && timed.quarters > 3;
    lane_ = more ? 2 * quarter_lanes : 0;
    blocks_ = blocks_.subspan(more ? 0 : 1);
  }

  void finish() {
    while (!blocks_.empty()) {
      step();
    }
  }

 private:
  static constexpr unsigned quarter_lanes = block_lanes / 4;

  // A cache line holds a quarter of a 32-bit column, or half of a 16-bit one.
  void fetch_half(const ActorChannels::TimedBlock& timed, unsigned quarters) const {
    if (quarters == 0) {
      return;
    }
    const ChannelColumns& columns = *timed.columns;
    for (unsigned lane = lane_; quarters != 0; lane += quarter_lanes, quarters >>= 1U) {
      if ((quarters & 1U) != 0) {
        prefetch_memory(&timed.block->actors[lane]);
        prefetch_memory(&columns.due[lane]);
      }
    }
    prefetch_memory(&columns.sent[lane_]);
    prefetch_memory(&columns.acked[lane_]);
    prefetch_memory(&columns.period[lane_]);
    if (ranks_) {
      prefetch_memory(&columns.longest_wait[lane_]);
      prefetch_memory(&columns.weight[lane_]);
    }
  }

  std::span<const ActorChannels::TimedBlock> blocks_;
  unsigned lane_ = 0;  ///< Where the next half of the first block starts.
  bool ranks_ = false;
};

}  // namespace throng::server
