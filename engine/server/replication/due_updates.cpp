#include "engine/server/replication/due_updates.hpp"

#include <algorithm>
#include <utility>

#include "engine/server/replication/spawn_progress.hpp"
#include "engine/server/replication/update_passes.hpp"

namespace throng::server {
namespace {

/// Calls `visit(channel, actor)` for the wanted channels with custom rights. Their updates are
/// mostly encoded for this viewer alone, from memory that is not in the cache.
template <class Visit>
void for_each_custom(std::span<const DueBlock> blocks, Visit visit) {
  for (const DueBlock& block : blocks) {
    for_each_lane(block.wanted & block.block->sets.custom_rights, [&](unsigned lane) {
      visit((block.index * block_lanes) + lane, block.block->actors[lane]);
    });
  }
}

}  // namespace

DueUpdates::DueUpdates(const ReplicationContext& context, ActorChannels& channels,
                       const UpdateLog& log, AssetExports& assets, std::size_t wanted_spawns)
    : context_(context), channels_(channels), log_(log), assets_(assets) {
  ReplicationScratch& scratch = context.scratch;
  const std::span timed_blocks = channels.timed_blocks();
  if (scratch.due_blocks.size() < timed_blocks.size()) {
    scratch.due_blocks.resize(timed_blocks.size());
  }
  scratch.update_list.reset(timed_blocks.size());
  scratch.waiting_children.clear();
  scratch.too_large.clear();
  scratch.encodings.begin_tick(context.tick, timed_blocks.size() * block_lanes);
  std::size_t count = 0;
  scratch.backlog.review(timed_blocks, wanted_spawns, context.subtick());
  for (std::size_t place = 0; place < timed_blocks.size(); ++place) {
    const ActorChannels::TimedBlock& timed = timed_blocks[place];
    const ChannelSets& sets = timed.block->sets;
    Lanes due = scratch.backlog.must_wait(place) ? 0 : sets.awake & ~sets.blocked;
    due = due == 0 ? 0 : find_due(*timed.columns, due, context.subtick());
    if (due == 0) {
      continue;
    }
    for_each_lane(due & sets.gated, [&](unsigned lane) {
      due &= passes_gates((timed.index * block_lanes) + lane) ? ~Lanes{0} : ~lane_bit(lane);
    });
    scratch.due_blocks[count] = {.block = timed.block,
                                 .list = &scratch.update_list,
                                 .index = timed.index,
                                 .first_place = static_cast<std::uint32_t>(count * block_lanes),
                                 .due = due};
    ++count;
    scratch.upcoming.step();
  }
  blocks_ = std::span(scratch.due_blocks).first(count);
}

bool DueUpdates::passes_gates(std::uint32_t channel) {
  const ActorIndex actor = channels_.actor(channel);
  const Tick sent = channels_.sent(channel);
  if (channels_.has(channel, ChannelState::temporary) && sent != 0) {
    channels_.fall_asleep(channel);
    return false;
  }
  if (sent >= context_.changed(actor)) {
    return true;  // It is found idle when it is encoded.
  }
  if (channels_.has(channel, ChannelState::round_robin) && sent != 0 &&
      !channels_.in(channel, &ChannelSets::forced) &&
      channels_.waited(channel) <
          channels_.columns_of(channel)->longest_wait[channel % block_lanes] &&
      !context_.world.graph().round_robin_due(actor, context_.ticks_run)) {
    return false;
  }
  if (!channels_.has(channel, ChannelState::awaits_parent)) {
    return true;
  }
  const Extras& extras = *context_.world.actor(actor).extras;
  if (extras.attachment.parent == no_actor || extras.attached_at <= channels_.acked(channel)) {
    channels_.set(channel, ChannelState::awaits_parent, false);
    return true;
  }
  const std::optional parent = channels_.find(extras.attachment.parent);
  if (!parent || !is_on_its_way(channels_, *parent)) {
    return true;
  }
  context_.scratch.waiting_children.push_back({.channel = channel, .parent = *parent});
  return false;
}

std::size_t DueUpdates::encode(std::span<DueBlock> blocks) {
  const Tick base = channels_.base();
  UpdateList& list = context_.scratch.update_list;
  const std::size_t first = list.size;
  for_each_custom(blocks, [&](std::uint32_t channel, ActorIndex actor) {
    prefetch_object(context_.world.actor(actor));
    channels_.prefetch_access(channel);
    context_.scratch.encodings.prefetch(actor);
  });
  list_wanted(blocks, list);
  TakenUpdates taken = take_shared_updates(list, first, context_.world.encoder().shared(), base);
  std::span unserved = std::span(list.unserved).first(taken.unserved);
  if (!unserved.empty()) {
    unserved = drop_idle(blocks, unserved);
  }
  for (const std::uint32_t item : unserved) {
    const ActorIndex actor = list.actors[item];
    const Tick sent_lag = context_.changed(actor) - base - list.sent(item);
    context_.scratch.encodings.prefetch_variant(actor, static_cast<unsigned>(sent_lag));
    prefetch_object(context_.world.actor(actor));
  }
  for_each_custom(blocks, [&](std::uint32_t /*channel*/, ActorIndex index) {
    const Actor& actor = context_.world.actor(index);
    context_.world.actors().stores()[actor.class_index]->prefetch_encoded(actor.row);
    prefetch_memory(actor.extras.get(), 2 * cache_line_bytes);
  });

  const auto give = [&](DueBlock& block, unsigned lane, std::uint32_t item, Encoding encoding) {
    list.set(item, encoding.words, encoding.bits);
    block.due &= encoding.bits == 0 ? ~lane_bit(lane) : ~Lanes{0};
    taken.bits += encoding.bits;
  };
  // The unusual ones come first, since encoding another may make that one unusual.
  for (DueBlock& block : blocks) {
    block.encoded |= block.wanted;
    for_each_lane(std::exchange(block.wanted, 0) & block.block->sets.unusual(), [&](unsigned lane) {
      give(block, lane, list.add(block.first_place + lane),
           encode_any((block.index * block_lanes) + lane, block.block->actors[lane]));
    });
  }
  for (const std::uint32_t item : unserved) {
    DueBlock& block = blocks_[list.places[item] / block_lanes];
    const unsigned lane = list.places[item] % block_lanes;
    give(block, lane, item,
         encode_variant((block.index * block_lanes) + lane, list.actors[item],
                        base + list.sent(item), base + list.acked(item)));
  }
  return taken.bits;
}

// Most of those that the pieces do not serve have paused for a moment, and have nothing to send.
inline std::span<std::uint32_t> DueUpdates::drop_idle(std::span<DueBlock> blocks,
                                                      std::span<std::uint32_t> unserved) {
  const SharedUpdate* const updates = context_.world.encoder().shared();
  const UpdateList& list = context_.scratch.update_list;
  const Tick base = channels_.base();
  const Tick tick = context_.tick;
  std::size_t kept = 0;
  for (const std::uint32_t item : unserved) {
    const Tick changed = updates[list.actors[item]].changed;
    const Lanes idle =
        (base + list.sent(item) >= changed ? 1U : 0U) & (is_recent(changed, tick) ? 1U : 0U);
    const std::uint32_t place = list.places[item];
    blocks_[place / block_lanes].due &= ~(idle << (place % block_lanes));
    unserved[kept] = item;
    kept += 1 - idle;
  }
  for (const DueBlock& block : blocks) {
    if (const Lanes idle = block.wanted & ~block.due; idle != 0) {
      channels_.on_idle(block.index, idle);
    }
  }
  return unserved.first(kept);
}

inline Encoding DueUpdates::encode_variant(std::uint32_t channel, ActorIndex actor, Tick sent,
                                           Tick acked) {
  const SharedUpdate& update = context_.world.encoder().shared()[actor];
  if (sent >= update.changed) {
    on_unchanged(channel, update.changed);
    return {};
  }
  const Tick sent_lag = update.changed - sent;
  const Tick acked_lag = update.changed - acked;
  if (sent_lag <= EncodingCache::max_variant_lag && acked_lag <= update.plain_lag) [[likely]] {
    const Encoding encoding = context_.scratch.encodings.find_variant(
        context_.world, actor, static_cast<unsigned>(sent_lag), static_cast<unsigned>(acked_lag));
    if (encoding.bits != 0) [[likely]] {
      return encoding;
    }
    if (encoding.words != nullptr) {
      on_empty(channel);
      return {};
    }
  }
  return encode_any(channel, actor);
}

Encoding DueUpdates::encode_any(std::uint32_t channel, ActorIndex actor) {
  const SharedUpdate& update = context_.world.encoder().shared()[actor];
  const Tick sent = channels_.sent(channel);
  if (sent >= update.changed) {
    on_unchanged(channel, update.changed);
    return {};
  }
  const Tick acked = channels_.acked(channel);
  if (acked == 0 && update.spawn_bits() != 0 &&
      !channels_.in(channel, &ChannelSets::custom_rights) &&
      !channels_.in(channel, &ChannelSets::owned)) {
    return {.words = update.words.data(), .bits = update.spawn_bits()};
  }
  EncodingCache& cache = context_.scratch.encodings;
  const EncodingCache::Entry& entry =
      cache.find(context_.world, actor, sent, acked, channels_.access(channel));
  // A removal must not overtake the calls on what it removes.
  if (entry.too_large ||
      (entry.removes_subobject && context_.link.channels().outstanding(channel).size() != 0)) {
    context_.scratch.too_large.push_back(channel);
    return {};
  }
  if (entry.encoding.bits == 0) {
    on_empty(channel);
  }
  assets_.add(cache.assets(entry));
  return entry.encoding;
}

void DueUpdates::on_unchanged(std::uint32_t channel, Tick changed) {
  if (is_recent(changed, context_.tick)) {
    channels_.on_idle(channel / block_lanes, lane_bit(channel));
    return;
  }
  if (channels_.acked(channel) < channels_.sent(channel) && !log_.is_in_flight(channel)) {
    channels_.on_nothing_in_flight(channel);
  }
  channels_.fall_asleep(channel);
}

// An empty update moves `sent` on, but brings no ack that would move `acked` after it.
void DueUpdates::on_empty(std::uint32_t channel) {
  const Tick acked = channels_.acked(channel);
  if (acked + (2 * ticks_awake) < channels_.sent(channel) && !log_.is_in_flight(channel)) {
    channels_.on_nothing_in_flight(channel);
  }
  channels_.on_empty_update(channel);
}

DueBlock* DueUpdates::block_of(std::uint32_t channel) const {
  const auto found = std::ranges::lower_bound(blocks_, channel / block_lanes, {}, &DueBlock::index);
  return found != blocks_.end() && found->index == channel / block_lanes ? &*found : nullptr;
}

void DueUpdates::choose_children(std::size_t most_bits) {
  // The longest that a channel's number can be.
  const std::size_t gap_bits = wire::gamma(channels_.size()).size;
  std::vector<WaitingChild>& waiting = context_.scratch.waiting_children;
  std::size_t used = 0;
  const auto joins = [&](const WaitingChild& child) {
    DueBlock* parents = block_of(child.parent);
    if (parents == nullptr || (parents->chosen & lane_bit(child.parent)) == 0) {
      return false;
    }
    const bool new_parent = (parents->together & lane_bit(child.parent)) == 0;
    const std::size_t parent_bits =
        new_parent ? parents->bits(child.parent % block_lanes) + gap_bits : 0;
    DueBlock* block = block_of(child.channel);
    if (block == nullptr || used + parent_bits + gap_bits >= most_bits) {
      return true;
    }
    const Lanes lane = lane_bit(child.channel);
    block->due |= lane;
    // A child that is too large for a frame must wait until its parent has arrived.
    const std::size_t large = context_.scratch.too_large.size();
    block->wanted = lane;
    encode({block, 1});
    context_.scratch.too_large.resize(large);
    const std::size_t bits = parent_bits + block->bits(child.channel % block_lanes) + gap_bits;
    if ((block->due & lane) != 0 && used + bits <= most_bits) {
      used += bits;
      block->chosen |= lane;
      block->together |= lane;
      block->children |= lane;
      parents->together |= lane_bit(child.parent);
    }
    return true;
  };
  // A child that is chosen may be the parent of another.
  while (std::erase_if(waiting, joins) != 0) {
  }
}

}  // namespace throng::server
