// The numbers, flags and memory of actor channels. channel_ticks.cpp has their ticks.
#include "engine/server/replication/actor_channels.hpp"

#include <utility>

#include "base/invariant.hpp"
#include "engine/link/channels/channels.hpp"
#include "engine/protocol/update_format.hpp"

namespace throng::server {

namespace {

/// Still actors go into a block only once it has this much room, and then fill it. Otherwise each
/// newcomer would take another block's only gap, and make that whole block timed.
constexpr std::size_t room_for_still = 8;

}  // namespace

std::optional<std::uint32_t> ActorChannels::open(ActorIndex actor, Habit habit) {
  std::uint32_t& index = search_from_[static_cast<std::size_t>(habit)];
  const auto suits = [&](const Entry& entry, std::size_t room) {
    return entry.taken == 0 || (entry.habit == habit && count_lanes(~entry.taken) >= room);
  };
  for (std::size_t room = 1; index < entries_.size() && !suits(entries_[index], room); ++index) {
    room = habit == Habit::still ? room_for_still : 1;
  }
  if (index == entries_.size()) {
    if (size() >= link::max_actor_channels) {
      return std::nullopt;
    }
    entries_.emplace_back();
  }
  if (!index_.has_room()) {
    rebuild_index();
  }
  Entry& entry = entries_[index];
  if (!entry.block) {
    entry.block = std::make_unique<ChannelBlock>();
  }
  const auto lane = static_cast<unsigned>(std::countr_one(entry.taken));
  const std::uint32_t channel = (index * block_lanes) + lane;
  entry.taken |= lane_bit(lane);
  entry.habit = habit;
  entry.opened = true;
  entry.block->actors[lane] = actor;
  ++taken_count_;
  index_.insert(actor, channel);
  start_timing(channel, {});
  history_.on_opened(channel);
  return channel;
}

void ActorChannels::rebuild_index() {
  index_.reset(index_.size());
  for_each_linked([&](std::uint32_t channel) { index_.insert(actor(channel), channel); });
}

void ActorChannels::end(std::uint32_t channel) {
  stop_timing(channel);
  set_with_filter(channel, false);
}

void ActorChannels::unlink(std::uint32_t channel) {
  ActorIndex& actor = block_of(channel).actors[channel % block_lanes];
  if (actor != no_actor) {
    index_.erase(std::exchange(actor, no_actor), channel);
  }
  set_watched(channel, false);
}

void ActorChannels::free(std::uint32_t channel) {
  end(channel);
  unlink(channel);
  set_access(channel, {}, false);
  ChannelBlock& block = block_of(channel);
  block.states[channel % block_lanes] = 0;
  for (Lanes* set : {&block.sets.blocked, &block.sets.gated, &block.sets.spawn_sent,
                     &entries_[channel / block_lanes].taken}) {
    *set &= ~lane_bit(channel);
  }
  --taken_count_;
  const Entry& entry = entries_[channel / block_lanes];
  for (const Habit habit : {Habit::still, Habit::busy, Habit::unknown}) {
    const std::size_t room = habit == Habit::still ? room_for_still : 1;
    if (entry.taken == 0 || (entry.habit == habit && count_lanes(~entry.taken) >= room)) {
      std::uint32_t& index = search_from_[static_cast<std::size_t>(habit)];
      index = std::min(index, channel / block_lanes);
    }
  }
}

// A little is always kept, so that a view whose size wavers does not allocate again and again.
void ActorChannels::trim() {
  constexpr std::size_t slack = 2;
  const std::size_t needed =
      std::exchange(most_timed_, static_cast<std::uint32_t>(timed_.size())) - timed_.size();
  if (spare_columns_.size() > needed + slack) {
    spare_columns_.resize(needed + slack);
  }
  std::size_t kept = slack + (taken_count_ / (std::size_t{2} * block_lanes));
  for (Entry& entry : entries_) {
    const bool unused = !std::exchange(entry.opened, false) && entry.taken == 0 && entry.block &&
                        entry.block->columns == nullptr;
    if (unused && kept == 0) {
      entry.block.reset();
    }
    kept -= unused && kept != 0 ? 1 : 0;
  }
  while (!entries_.empty() && !entries_.back().block) {
    entries_.pop_back();
  }
  for (std::uint32_t& index : search_from_) {
    index = std::min(index, static_cast<std::uint32_t>(entries_.size()));
  }
  if (index_.is_sparse()) {
    rebuild_index();
  }
  access_.trim();
  aged_.trim();
  history_.trim();
}

void ActorChannels::set(std::uint32_t channel, unsigned bits, bool on) {
  ChannelBlock& block = block_of(channel);
  std::uint16_t& state = block.states[channel % block_lanes];
  state = static_cast<std::uint16_t>(on ? state | bits : state & ~bits);
  const Lanes bit = lane_bit(channel);
  const bool blocked = (state & ChannelState::cannot_send) != 0;
  if (!blocked && (block.sets.blocked & block.sets.timed & bit) != 0) {
    forget_wait(channel);
  }
  put(block.sets.blocked, bit, blocked);
  put(block.sets.gated, bit, (state & ChannelState::gates) != 0);
}

void ActorChannels::set_with_filter(std::uint32_t channel, bool on) {
  if (in(channel, &ChannelSets::with_filter) != on) {
    put(block_of(channel).sets.with_filter, lane_bit(channel), on);
    filtered_count_ = on ? filtered_count_ + 1 : filtered_count_ - 1;
  }
}

void ActorChannels::set_access(std::uint32_t channel, Access access, bool custom) {
  if (access != Access{}) {
    access_.insert(channel, access);
    set(channel, ChannelState::has_access);
  } else if (has(channel, ChannelState::has_access)) {
    access_.erase(channel);
    set(channel, ChannelState::has_access, false);
  }
  ChannelSets& sets = block_of(channel).sets;
  put(sets.custom_rights, lane_bit(channel), custom);
  put(sets.owned, lane_bit(channel), access.ownership != 0);
  put(sets.possessed, lane_bit(channel), protocol::Ownership::unpack(access.ownership).possessed);
}

void ActorChannels::prefetch() const {
  prefetch_items(timed_, 1536);
  prefetch_items(entries_, 512);
  history_.prefetch();
}

std::optional<std::uint32_t> ActorChannels::prefetch_channel_of(ActorIndex index) const {
  // The first match is nearly always the right one, and to confirm it would be the very miss.
  const std::optional channel = index_.find(index, [](std::uint32_t) { return true; });
  if (channel) {
    prefetch_channel(*channel);
  }
  return channel;
}

void ActorChannels::prefetch_opening() const {
  const std::uint32_t index = search_from_[static_cast<std::size_t>(Habit::still)];
  if (index < entries_.size() && entries_[index].block && entries_[index].taken != ~Lanes{0}) {
    const auto lane = static_cast<unsigned>(std::countr_one(entries_[index].taken));
    prefetch_channel((index * block_lanes) + lane);
  }
}

void ActorChannels::prefetch_channel(std::uint32_t channel) const {
  const ChannelBlock& block = block_of(channel);
  prefetch_memory(&block.sets);
  prefetch_memory(&block.sets.possessed);  // The sets take two lines.
  prefetch_memory(&block.actors[channel % block_lanes]);
  prefetch_memory(&block.states[channel % block_lanes]);
}

void ActorChannels::validate() const {
  std::size_t taken = 0;
  std::size_t linked = 0;
  std::size_t filtered = 0;
  std::size_t with_access = 0;
  std::size_t aged = 0;
  for_each_block([&](std::uint32_t first, const ChannelBlock& block, Lanes in_use, Lanes watched) {
    const ChannelSets& sets = block.sets;
    invariant(((sets.timed | sets.blocked | sets.spawn_sent | watched) & ~in_use) == 0,
              "a free channel is in no set");
    invariant(((sets.awake | sets.needs_spawn | sets.needs_repair | sets.aged | sets.forced) &
               ~sets.timed) == 0,
              "only a timed channel has work to do");
    const auto timed = std::ranges::find(timed_, first / block_lanes, &TimedBlock::index);
    invariant(timed == timed_.end() ? sets.timed == 0 && block.columns == nullptr
                                    : block.columns == timed->columns.get(),
              "a block with a timed channel has columns");
    taken += count_lanes(in_use);
    filtered += count_lanes(sets.with_filter);
    aged += count_lanes(sets.aged);
    for_each_lane(in_use, [&](unsigned lane) {
      const std::uint32_t channel = first + lane;
      linked += actor(channel) != no_actor ? 1U : 0U;
      with_access += has(channel, ChannelState::has_access) ? 1U : 0U;
      invariant(actor(channel) == no_actor || find(actor(channel)) == channel,
                "the index finds each channel");
      invariant(in(channel, &ChannelSets::blocked) == has(channel, ChannelState::cannot_send) &&
                    in(channel, &ChannelSets::gated) == has(channel, ChannelState::gates),
                "a channel's sets follow from its state");
      const Ticks ticks = ticks_of(channel);
      invariant(ticks.acked <= ticks.sent && ticks.sent <= tick_,
                "nothing is acked before it is sent");
      invariant(!in(channel, &ChannelSets::timed) ||
                    in(channel, &ChannelSets::needs_spawn) == (ticks.acked == 0),
                "a channel needs its spawn until something is acked");
    });
  });
  invariant(taken == taken_count_ && linked == index_.size() && filtered == filtered_count_ &&
                with_access == access_.size() && aged == aged_.size(),
            "the counts of channels are right");
  invariant(std::ranges::is_sorted(timed_, {}, &TimedBlock::index), "timed blocks are in order");
}

}  // namespace throng::server
