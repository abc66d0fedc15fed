#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/ring.hpp"
#include "engine/server/replication/actor_channels.hpp"

namespace throng::server {

/// Which updates are in flight on one connection, so that a lost one can be repaired.
///
/// Delivery statuses come in order, so a channel's `acked` is exact when one of its updates is
/// found lost, and the repair starts from there. The log need only know which channels a frame had.
class UpdateLog {
 public:
  UpdateLog() { records_.reserve(16); }

  void add(const SentUpdates& updates) { records_.push(updates); }
  /// Call after the last add() of a state frame.
  void end_frame() { records_.back().ends_frame = true; }

  /// Applies the delivery status of the oldest frame. Calls `spawned(channel)` where the client has
  /// just got a whole state.
  template <class Spawned>
  void on_frame_status(bool delivered, ActorChannels& channels, Spawned spawned) {
    for (bool last = false; !last; records_.pop()) {
      const SentUpdates& record = records_.front();
      last = record.ends_frame;
      if (delivered) {
        for_each_lane(channels.on_delivered(record),
                      [&](unsigned lane) { spawned((record.block * block_lanes) + lane); });
      } else {
        channels.on_lost(record);
      }
    }
  }

  /// Disregards the updates in flight on the channels of `restarted`, which is sorted.
  void forget(std::span<const std::uint32_t> restarted) {
    for (std::size_t index = 0; index < records_.size(); ++index) {
      SentUpdates& record = records_[index];
      auto next = std::ranges::lower_bound(restarted, record.block * block_lanes);
      for (; next != restarted.end() && *next / block_lanes == record.block; ++next) {
        record.lanes &= ~lane_bit(*next);
      }
    }
  }

  [[nodiscard]] bool is_in_flight(std::uint32_t channel) const {
    for (std::size_t index = records_.size(); index-- > 0;) {
      const SentUpdates& record = records_[index];
      if (record.block == channel / block_lanes && (record.lanes & lane_bit(channel)) != 0) {
        return true;
      }
    }
    return false;
  }

  void trim() { records_.trim(); }
  /// For the cache, ahead of a tick that may send from so many blocks.
  void prefetch(std::size_t blocks) const {
    records_.prefetch_ends(std::min<std::size_t>(blocks + 1, 24));
  }

 private:
  Ring<SentUpdates> records_;
};

}  // namespace throng::server
