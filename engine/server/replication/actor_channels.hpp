#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/flat_map.hpp"
#include "engine/server/replication/channel_block.hpp"
#include "engine/server/replication/channel_index.hpp"
#include "engine/server/replication/update_history.hpp"
#include "engine/server/world/actor.hpp"
#include "relevancy/priority/update_rate.hpp"

namespace throng::server {

/// What a client may see of an actor, and whether it owns it.
struct Access {
  schema::Rights rights = usual_rights;
  std::uint8_t ownership = 0;  ///< A packed protocol::Ownership.

  friend bool operator==(Access, Access) = default;
};

/// The updates of one state frame in one block.
struct SentUpdates {
  Tick tick = 0;
  Lanes lanes = 0;
  /// Those that held every change since `acked`, and so depend on no other update.
  Lanes complete = 0;
  std::uint32_t block = 0;
  bool ends_frame = false;
};

/// What one connection has been sent of each actor in its view, and the only writer of that state.
/// A channel's number names its actor on the wire.
///
///          open()              asleep, and all acknowledged
///   free ---------> timed  -------------------------------> at rest
///    ^              |  ^ <-------------------------------     |
///    |              |  | restart()        wake()              |
///    |              |  '--'                                   |
///    | free()       v end()                                   | end()
///    '----------- ended <-------------------------------------'
///
/// A timed channel has the ticks `sent` and `acked`, and an update holds what changed after `sent`.
/// It is awake while its actor may have such changes. A channel at rest needs no ticks, since the
/// client has all there is, and a block with no timed channel has no columns.
class ActorChannels {
 public:
  /// Actors of different habits get separate blocks. So few blocks are timed, and the gap from one
  /// update's channel number to the next takes about one bit on the wire.
  enum class Habit : std::uint8_t { still, busy, unknown };

  struct TimedBlock {
    ChannelBlock* block = nullptr;
    std::unique_ptr<ChannelColumns> columns{};
    std::uint32_t index = 0;
    /// For the cache: a bit for each quarter of the block that had a timed channel of late.
    std::uint8_t quarters = 0;
  };

  /// Call first in each tick. `previous` is the tick that ran before `tick`. history() goes back
  /// `history_ticks`.
  void begin_tick(Tick tick, Tick previous, Tick history_ticks = 0);

  // Opening and closing.

  /// Returns the new channel's number, or nothing if every number that the wire can name is taken.
  /// The channel is awake, and needs a set_rate().
  [[nodiscard]] std::optional<std::uint32_t> open(ActorIndex actor, Habit habit);
  /// Nothing more will be sent but the despawn.
  void end(std::uint32_t channel);
  /// Parts the channel from its actor. The number stays taken until free().
  void unlink(std::uint32_t channel);
  void free(std::uint32_t channel);
  /// Gives back the memory that has not been needed since the last call.
  void trim();

  [[nodiscard]] std::optional<std::uint32_t> find(ActorIndex index) const {
    return index_.find(index, [&](std::uint32_t channel) { return actor(channel) == index; });
  }
  /// `no_actor` if the channel is unlinked. Like all that follows, it is for a channel that is
  /// taken.
  [[nodiscard]] ActorIndex actor(std::uint32_t channel) const {
    return block_of(channel).actors[channel % block_lanes];
  }
  [[nodiscard]] bool is_taken(std::uint32_t channel) const {
    return channel < size() && (entries_[channel / block_lanes].taken & lane_bit(channel)) != 0;
  }
  /// Every channel's number is below this.
  [[nodiscard]] std::uint32_t size() const {
    return static_cast<std::uint32_t>(entries_.size() * block_lanes);
  }
  [[nodiscard]] std::size_t taken() const { return taken_count_; }
  /// The number of taken channels whose actor is gone.
  [[nodiscard]] std::size_t unlinked() const { return taken_count_ - index_.size(); }

  // Flags.

  /// `any_of` is made of ChannelState's bits.
  [[nodiscard]] bool has(std::uint32_t channel, unsigned any_of) const {
    return (block_of(channel).states[channel % block_lanes] & any_of) != 0;
  }
  void set(std::uint32_t channel, unsigned bits, bool on = true);
  [[nodiscard]] bool in(std::uint32_t channel, ChannelSet set) const {
    return (block_of(channel).sets.*set & lane_bit(channel)) != 0;
  }
  /// A watched channel is one that every sweep must look at.
  [[nodiscard]] bool is_watched(std::uint32_t channel) const {
    return (entries_[channel / block_lanes].watched & lane_bit(channel)) != 0;
  }
  [[nodiscard]] Lanes watched(std::uint32_t block) const { return entries_[block].watched; }
  void set_watched(std::uint32_t channel, bool on) {
    put(entries_[channel / block_lanes].watched, lane_bit(channel), on);
  }
  void set_with_filter(std::uint32_t channel, bool on);
  [[nodiscard]] bool any_with_filter() const { return filtered_count_ != 0; }

  [[nodiscard]] Access access(std::uint32_t channel) const {
    return has(channel, ChannelState::has_access) ? *access_.find(channel) : Access{};
  }
  /// `custom` says whether the rights show more or less of the actor than public_rights().
  void set_access(std::uint32_t channel, Access access, bool custom);

  // Ticks. For a channel that is not timed, both are the previous tick.

  [[nodiscard]] Tick sent(std::uint32_t channel) const { return ticks_of(channel).sent; }
  /// 0 while the client needs a spawn.
  [[nodiscard]] Tick acked(std::uint32_t channel) const { return ticks_of(channel).acked; }
  /// The tick from which the columns count.
  [[nodiscard]] Tick base() const { return base_; }
  /// Null unless the channel is timed.
  [[nodiscard]] const ChannelColumns* columns_of(std::uint32_t channel) const {
    return in(channel, &ChannelSets::timed) ? block_of(channel).columns : nullptr;
  }
  /// The subticks since a timed channel fell due. Negative if it has not.
  [[nodiscard]] std::int32_t waited(std::uint32_t channel) const {
    return static_cast<std::int32_t>(now() - block_of(channel).columns->due[channel % block_lanes]);
  }

  /// The actor has changed. True if the channel was at rest, and so needs a set_rate().
  bool wake(std::uint32_t channel);
  /// The client needs the spawn again. The channel must be awake.
  void restart(std::uint32_t channel);
  /// Makes the next update due now, and puts it before ordinary ones.
  void force(std::uint32_t channel);
  /// Like set_rate() for each of the block's `lanes`, which are timed, and whose round robin, cap
  /// and `varies` stay as they are.
  void set_rates(std::uint32_t block, Lanes lanes, const relevancy::RateBatch& rates) {
    store_rates(*entries_[block].block->columns, lanes, rates, now());
  }
  /// Does nothing unless the channel is timed.
  void set_rate(std::uint32_t channel, const relevancy::UpdateRate& rate);

  /// The block's `lanes` are due, but have no change to send.
  void on_idle(std::uint32_t block, Lanes lanes);
  /// Like on_idle(), but the channel is not looked at again before wake() or a loss.
  void fall_asleep(std::uint32_t channel);
  /// What has changed is not for this client.
  void on_empty_update(std::uint32_t channel);
  /// No update of the channel is on its way, so the client has what was sent unless it was lost.
  void on_nothing_in_flight(std::uint32_t channel);
  [[nodiscard]] SentUpdates on_sent(std::uint32_t block, Lanes lanes);
  /// Returns the lanes whose spawn has just been acknowledged.
  [[nodiscard]] Lanes on_delivered(const SentUpdates& updates);
  void on_lost(const SentUpdates& updates);
  void on_reliable_update_sent(std::uint32_t channel);
  /// `tick` is that of the update, or 0 if the channel has been restarted since.
  void on_reliable_update_acked(std::uint32_t channel, Tick tick);

  /// If the actor has changed in its pause, the client starts its motion afresh.
  void on_resumed(std::uint32_t channel, bool changed) {
    changed ? history_.on_opened(channel) : history_.on_resumed(channel);
  }
  [[nodiscard]] const UpdateHistory& history() const { return history_; }

  // Passes.

  /// By rising index. Some may have no timed channel any more.
  [[nodiscard]] std::span<const TimedBlock> timed_blocks() const { return timed_; }
  /// Calls `visit(first_channel, block, taken, watched)` for each block with a channel that is
  /// taken.
  template <class Visit>
  void for_each_block(Visit visit) const {
    for (std::uint32_t index = 0; index < entries_.size(); ++index) {
      if (const Entry& entry = entries_[index]; entry.taken != 0) {
        visit(index * block_lanes, *entry.block, entry.taken, entry.watched);
      }
    }
  }
  /// Calls `visit(channel)` for each channel that has an actor. `visit` may free that channel.
  template <class Visit>
  void for_each_linked(Visit visit) const {
    for_each_block([&](std::uint32_t first, const ChannelBlock& block, Lanes taken, Lanes) {
      for_each_lane(taken, [&](unsigned lane) {
        if (block.actors[lane] != no_actor) {
          visit(first + lane);
        }
      });
    });
  }

  /// For the cache, ahead of a tick: fetches the lists of blocks. BlockPrefetcher does the blocks.
  void prefetch() const;
  void prefetch_lookup(ActorIndex actor) const { index_.prefetch(actor); }
  void prefetch_lookups(std::size_t count) const { index_.prefetch_for(count); }
  void prefetch_access(std::uint32_t channel) const {
    prefetch_memory(&block_of(channel).states[channel % block_lanes]);
    access_.prefetch(channel);
  }
  void prefetch_channel(std::uint32_t channel) const;
  /// Call after prefetch_lookup(). Returns what is most likely the actor's channel.
  std::optional<std::uint32_t> prefetch_channel_of(ActorIndex index) const;  // NOLINT(*-nodiscard)
  /// Fetches what opening a channel for a still actor is likely to touch.
  void prefetch_opening() const;

  /// Stops the process unless all that is redundant agrees.
  void validate() const;

 private:
  struct Entry {
    std::unique_ptr<ChannelBlock> block{};  ///< May be null while nothing is taken.
    Lanes taken = 0;
    Lanes watched = 0;
    Habit habit = Habit::still;
    bool opened = false;  ///< A channel was opened here since the last trim().
  };

  struct Ticks {
    Tick sent = 0;
    Tick acked = 0;
  };

  static void put(Lanes& set, Lanes lanes, bool on) { set = (set & ~lanes) | (on ? lanes : 0); }
  [[nodiscard]] ChannelBlock& block_of(std::uint32_t channel) const {
    return *entries_[channel / block_lanes].block;
  }
  [[nodiscard]] std::uint32_t now() const {
    return static_cast<std::uint32_t>(tick_ * relevancy::subticks);
  }
  /// 0 if the tick is too old for a column.
  [[nodiscard]] std::uint16_t to_column(Tick tick) const {
    const auto offset = static_cast<std::int64_t>(tick - base_);
    return static_cast<std::uint16_t>(tick == 0 || offset < 0 ? 0 : offset);
  }

  void rebuild_index();
  [[nodiscard]] Ticks ticks_of(std::uint32_t channel) const;
  void set_ticks(std::uint32_t channel, Ticks ticks);
  void rebase();
  void start_timing(std::uint32_t channel, Ticks ticks);
  void stop_timing(std::uint32_t channel);
  void rest_if_done(std::uint32_t channel);
  /// For a channel that was not looked at for a while: that time does not count as waiting.
  void forget_wait(std::uint32_t channel);

  // For the cache, what every tick reads comes first.
  Tick tick_ = 0;
  Tick previous_ = 0;
  Tick base_ = 0;
  UpdateHistory history_;
  std::vector<TimedBlock> timed_;
  std::vector<Entry> entries_;  ///< By block.
  ChannelIndex index_;
  std::size_t taken_count_ = 0;
  std::uint32_t filtered_count_ = 0;
  std::uint32_t most_timed_ = 0;  ///< The greatest size of `timed_` since the last trim().
  /// By Habit: no block before this one has enough room.
  std::array<std::uint32_t, 3> search_from_{};
  std::vector<std::unique_ptr<ChannelColumns>> spare_columns_;
  FlatMap<std::uint32_t, Access> access_;  ///< By channel, for those with `has_access`.
  FlatMap<std::uint32_t, Ticks> aged_;     ///< By channel. Valid where the column has 0.
};

}  // namespace throng::server
