// How far along each actor channel is: what was sent, acknowledged and lost, and when it is due.
#include <utility>

#include "engine/server/replication/actor_channels.hpp"

namespace throng::server {
namespace {

/// After a rebase, a tick may be this old and still fit its column.
constexpr Tick ticks_behind = 16'384;
constexpr Tick most_column_tick = 0xFFFF;

std::uint8_t quarters_of(Lanes lanes) {
  unsigned quarters = 0;
  for (unsigned quarter = 0; quarter < 4; ++quarter) {
    quarters |= ((lanes & lane_range(16 * std::size_t{quarter}, 16)) != 0 ? 1U : 0U) << quarter;
  }
  return static_cast<std::uint8_t>(quarters);
}

}  // namespace

void ActorChannels::begin_tick(Tick tick, Tick previous, Tick history_ticks) {
  history_.begin_tick(tick, history_ticks);
  tick_ = tick;
  previous_ = previous;
  if (tick - base_ > most_column_tick) [[unlikely]] {
    rebase();
  }
  const auto is_done = [](const TimedBlock& timed) { return timed.quarters == 0; };
  for (TimedBlock& timed : timed_) {
    timed.quarters = quarters_of(timed.block->sets.timed);
    if (is_done(timed)) {
      timed.block->columns = nullptr;
      spare_columns_.push_back(std::move(timed.columns));
    }
  }
  std::erase_if(timed_, is_done);
}

void ActorChannels::rebase() {
  const Tick old_base = base_;
  for (const TimedBlock& timed : timed_) {
    for_each_lane(timed.block->sets.timed, [&](unsigned lane) {
      const std::uint32_t channel = (timed.index * block_lanes) + lane;
      base_ = old_base;
      const Ticks ticks = ticks_of(channel);
      base_ = tick_ - ticks_behind;
      set_ticks(channel, ticks);
    });
  }
  base_ = tick_ - ticks_behind;
}

ActorChannels::Ticks ActorChannels::ticks_of(std::uint32_t channel) const {
  const ChannelColumns* columns = columns_of(channel);
  if (columns == nullptr) {
    return {.sent = previous_, .acked = previous_};
  }
  const Ticks old = in(channel, &ChannelSets::aged) ? *aged_.find(channel) : Ticks{};
  const std::uint16_t sent = columns->sent[channel % block_lanes];
  const std::uint16_t acked = columns->acked[channel % block_lanes];
  return {.sent = sent == 0 ? old.sent : base_ + sent,
          .acked = acked == 0 ? old.acked : base_ + acked};
}

void ActorChannels::set_ticks(std::uint32_t channel, Ticks ticks) {
  ChannelBlock& block = block_of(channel);
  const unsigned lane = channel % block_lanes;
  const std::uint16_t sent = block.columns->sent[lane] = to_column(ticks.sent);
  const std::uint16_t acked = block.columns->acked[lane] = to_column(ticks.acked);
  const bool aged = (sent == 0 && ticks.sent != 0) || (acked == 0 && ticks.acked != 0);
  if (aged) [[unlikely]] {
    aged_.insert(channel, ticks);
  } else if ((block.sets.aged & lane_bit(lane)) != 0) [[unlikely]] {
    aged_.erase(channel);
  }
  put(block.sets.aged, lane_bit(lane), aged);
  put(block.sets.needs_spawn, lane_bit(lane), ticks.acked == 0);
}

void ActorChannels::start_timing(std::uint32_t channel, Ticks ticks) {
  ChannelBlock& block = block_of(channel);
  if (block.columns == nullptr) {
    TimedBlock timed{.block = &block,
                     .index = channel / block_lanes,
                     .quarters = quarters_of(lane_bit(channel))};
    if (spare_columns_.empty()) {
      timed.columns = std::make_unique<ChannelColumns>();
      spare_columns_.reserve(timed_.size() + 1);
    } else {
      timed.columns = std::move(spare_columns_.back());
      spare_columns_.pop_back();
    }
    block.columns = timed.columns.get();
    const auto place = std::ranges::lower_bound(timed_, timed.index, {}, &TimedBlock::index);
    timed_.insert(place, std::move(timed));
    most_timed_ = std::max(most_timed_, static_cast<std::uint32_t>(timed_.size()));
  }
  block.sets.timed |= lane_bit(channel);
  block.sets.awake |= lane_bit(channel);
  block.columns->due[channel % block_lanes] = now();
  set_ticks(channel, ticks);
}

void ActorChannels::stop_timing(std::uint32_t channel) {
  ChannelSets& sets = block_of(channel).sets;
  if ((sets.aged & lane_bit(channel)) != 0) {
    aged_.erase(channel);
  }
  for (Lanes* set : {&sets.timed, &sets.awake, &sets.needs_spawn, &sets.needs_repair, &sets.aged,
                     &sets.forced}) {
    *set &= ~lane_bit(channel);
  }
}

void ActorChannels::rest_if_done(std::uint32_t channel) {
  const Ticks ticks = ticks_of(channel);
  if (ticks.acked != 0 && ticks.acked >= ticks.sent && !in(channel, &ChannelSets::needs_repair)) {
    stop_timing(channel);
  }
}

void ActorChannels::forget_wait(std::uint32_t channel) {
  ChannelColumns& columns = *block_of(channel).columns;
  const unsigned lane = channel % block_lanes;
  if (columns.due[lane] - now() > columns.period[lane]) {
    columns.due[lane] = now();
  }
}

bool ActorChannels::wake(std::uint32_t channel) {
  if (has(channel, ChannelState::ended) || in(channel, &ChannelSets::awake)) {
    return false;
  }
  if (!in(channel, &ChannelSets::timed)) {
    start_timing(channel, {.sent = previous_, .acked = previous_});
    return true;
  }
  block_of(channel).sets.awake |= lane_bit(channel);
  forget_wait(channel);
  return false;
}

void ActorChannels::restart(std::uint32_t channel) {
  ChannelBlock& block = block_of(channel);
  set_ticks(channel, {});
  block.sets.needs_repair &= ~lane_bit(channel);
  block.columns->due[channel % block_lanes] = now();
}

void ActorChannels::force(std::uint32_t channel) {
  if (in(channel, &ChannelSets::awake)) {
    ChannelBlock& block = block_of(channel);
    block.sets.forced |= lane_bit(channel);
    if (waited(channel) < 0) {
      block.columns->due[channel % block_lanes] = now();
    }
  }
}

void ActorChannels::set_rate(std::uint32_t channel, const relevancy::UpdateRate& rate) {
  ChannelBlock& block = block_of(channel);
  const Lanes bit = lane_bit(channel);
  if ((block.sets.timed & bit) == 0) {
    return;
  }
  store_rate(*block.columns, channel % block_lanes, rate, now());
  put(block.sets.rate_varies, bit, rate.varies);
  put(block.sets.capped, bit, rate.cap != 0);
  if (rate.cap != 0) {
    block.columns->caps[channel % block_lanes] = rate.cap;
  }
  if (rate.round_robin || (block.sets.gated & bit) != 0) [[unlikely]] {
    set(channel, ChannelState::round_robin, rate.round_robin);
  }
}

void ActorChannels::on_idle(std::uint32_t block, Lanes lanes) {
  ChannelBlock& idle = *entries_[block].block;
  // Time spent with nothing to send does not count as waiting.
  const std::uint32_t next_tick = now() + relevancy::subticks;
  for_each_lane(lanes, [&](unsigned lane) { idle.columns->due[lane] = next_tick; });
  idle.sets.forced &= ~lanes;
}

void ActorChannels::fall_asleep(std::uint32_t channel) {
  on_idle(channel / block_lanes, lane_bit(channel));
  block_of(channel).sets.awake &= ~lane_bit(channel);
  rest_if_done(channel);
}

void ActorChannels::on_empty_update(std::uint32_t channel) {
  const Ticks ticks = ticks_of(channel);
  if (ticks.sent <= ticks.acked) {
    // Nothing that the client may see has changed since `acked`, so no loss has left a repair.
    block_of(channel).sets.needs_repair &= ~lane_bit(channel);
    set_ticks(channel, {.sent = tick_, .acked = tick_});
  } else {
    set_ticks(channel, {.sent = tick_, .acked = ticks.acked});
  }
  on_idle(channel / block_lanes, lane_bit(channel));
}

void ActorChannels::on_nothing_in_flight(std::uint32_t channel) {
  if (const Ticks ticks = ticks_of(channel);
      ticks.acked != 0 && !in(channel, &ChannelSets::needs_repair)) {
    set_ticks(channel, {.sent = ticks.sent, .acked = ticks.sent});
  }
}

SentUpdates ActorChannels::on_sent(std::uint32_t block, Lanes lanes) {
  ChannelSets& sets = entries_[block].block->sets;
  Lanes behind = 0;
  for_each_lane(lanes & sets.aged, [&](unsigned lane) {
    const Ticks ticks = ticks_of((block * block_lanes) + lane);
    behind |= ticks.sent > ticks.acked ? lane_bit(lane) : 0;
  });
  const Lanes level = mark_sent(*entries_[block].block->columns, lanes, to_column(tick_), now());
  history_.on_sent(block, lanes);
  sets.spawn_sent |= lanes;
  sets.forced &= ~lanes;
  return {.tick = tick_,
          .lanes = lanes,
          .complete = (level & ~behind) | (lanes & sets.needs_spawn),
          .block = block};
}

// An update that was sent between a loss and its repair lacks what was lost, so its ack moves
// nothing on.
Lanes ActorChannels::on_delivered(const SentUpdates& updates) {
  ChannelBlock& block = *entries_[updates.block].block;
  ChannelSets& sets = block.sets;
  const Lanes lanes = updates.lanes & sets.timed & (~sets.needs_repair | updates.complete);
  if (lanes == 0) {
    return 0;
  }
  const Lanes spawned = lanes & sets.needs_spawn;
  const std::uint32_t first = updates.block * block_lanes;
  const std::uint16_t tick = to_column(updates.tick);
  for_each_lane(tick == 0 ? lanes : lanes & sets.aged, [&](unsigned lane) {
    const Ticks ticks = ticks_of(first + lane);
    set_ticks(first + lane, {.sent = std::max(ticks.sent, updates.tick),
                             .acked = std::max(ticks.acked, updates.tick)});
  });
  mark_delivered(*block.columns, lanes, tick);
  sets.needs_spawn &= ~lanes;
  sets.needs_repair &= ~lanes;
  for_each_lane(lanes & ~sets.awake, [&](unsigned lane) { rest_if_done(first + lane); });
  return spawned;
}

void ActorChannels::on_lost(const SentUpdates& updates) {
  history_.on_lost(updates.block, updates.lanes, updates.tick);
  ChannelBlock& block = *entries_[updates.block].block;
  const Lanes lanes = updates.lanes & block.sets.timed;
  if (lanes == 0) {
    return;
  }
  const std::uint32_t first = updates.block * block_lanes;
  for_each_lane(lanes & block.sets.aged, [&](unsigned lane) {
    const Tick acked = ticks_of(first + lane).acked;
    set_ticks(first + lane, {.sent = acked, .acked = acked});
  });
  mark_lost(*block.columns, lanes, to_column(updates.tick), now());
  block.sets.needs_repair |= lanes;
  for_each_lane(lanes & ~block.sets.awake, [&](unsigned lane) { forget_wait(first + lane); });
  block.sets.awake |= lanes;
}

void ActorChannels::on_reliable_update_sent(std::uint32_t channel) {
  ChannelBlock& block = block_of(channel);
  const unsigned lane = channel % block_lanes;
  set(channel, ChannelState::awaits_reliable_update);
  history_.on_sent(channel / block_lanes, lane_bit(lane));
  block.sets.spawn_sent |= lane_bit(lane);
  block.sets.forced &= ~lane_bit(lane);
  if (in(channel, &ChannelSets::timed)) {
    block.sets.awake |= lane_bit(lane);
    block.columns->due[lane] = now() + block.columns->period[lane];
  }
}

void ActorChannels::on_reliable_update_acked(std::uint32_t channel, Tick tick) {
  if (in(channel, &ChannelSets::timed)) {
    set_ticks(channel, {.sent = tick, .acked = tick});
    block_of(channel).sets.needs_repair &= ~lane_bit(channel);
  }
  set(channel, ChannelState::awaits_reliable_update, false);
}

}  // namespace throng::server
