#include "engine/server/replication/connection_replicator.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "base/invariant.hpp"
#include "engine/server/replication/due_updates.hpp"

namespace throng::server {
namespace {

using Refresh = ChannelLifecycle::Refresh;

/// Memory that has not been needed for this many ticks is given back.
constexpr std::uint64_t ticks_between_trims = 256;
/// The still actors of a first view have come to rest this long after it is complete.
constexpr std::uint8_t ticks_to_settle = ticks_awake + 5;

/// So many of a connection's changed actors are fetched before its turn.
constexpr std::size_t most_actors = 8;

template <class T>
void reserve_as(std::vector<T>& items, const std::vector<T>& other) {
  items.reserve(other.capacity());
}

}  // namespace

void ReplicationScratch::reserve_like(const ReplicationScratch& other) {
  reserve_as(changed, other.changed);
  reserve_as(view_changes.stayed, other.view_changes.stayed);
  reserve_as(view_changes.left, other.view_changes.left);
  reserve_as(view_changes.entered, other.view_changes.entered);
  gather.reserve_like(other.gather);
  reserve_as(suspects, other.suspects);
  reserve_as(suspect_channels, other.suspect_channels);
  single_actor.reserve_like(other.single_actor);
  reserve_as(restarted, other.restarted);
  reserve_as(filtered, other.filtered);
  reserve_as(filter.actors, other.filter.actors);
  reserve_as(filter.passes, other.filter.passes);
  reserve_as(filter.passes_for_one, other.filter.passes_for_one);
  reserve_as(holder_changes, other.holder_changes);
  reserve_as(dependents, other.dependents);
  reserve_as(due_blocks, other.due_blocks);
  update_list.reserve_like(other.update_list);
  reserve_as(waiting_children, other.waiting_children);
  reserve_as(too_large, other.too_large);
  backlog.reserve_like(other.backlog);
  encodings.reserve_like(other.encodings);
  scheduler.reserve_like(other.scheduler);
  call.reserve_like(other.call);
  message.reserve_like(other.message);
  reserve_as(assets, other.assets);
}

void ConnectionReplicator::set_viewers(const Viewers& viewers) {
  if (running_) {
    std::ranges::set_symmetric_difference(relevant_.viewers().paused, viewers.paused,
                                          std::back_inserter(repaused_));
  }
  recheck_all_ = relevant_.set_viewers(viewers) || recheck_all_;
}

void ConnectionReplicator::start() {
  running_ = true;
  relevant_.ask_for_gather();
  spawns_.start();
}

void ConnectionReplicator::refresh() {
  recheck_all_ = true;
  relevant_.ask_for_gather();
}

bool ConnectionReplicator::reject(ActorIndex actor, std::uint32_t number) {
  if (channels_.find(actor) != number || channels_.has(number, ChannelState::rejected)) {
    return false;
  }
  channels_.set(number, ChannelState::rejected);
  spawns_.on_settled(channels_, number);
  return true;
}

void ConnectionReplicator::run_last_filter(const World& world, ActorIndex actor,
                                           const Players& players) {
  const std::optional channel = channels_.find(actor);
  const Viewers& viewers = relevant_.viewers();
  std::vector<PlayerId> asked = viewers.seat_players;
  std::erase_if(asked, [&](PlayerId player) { return players.find(player) == nullptr; });
  const PlayerId owner = world.actor(actor).owner.player;
  if (!channel || asked.empty() || std::ranges::count(viewers.viewer.players, owner) != 0) {
    return;
  }
  FilterScratch batch;
  batch.actors = {world.actors().id(actor)};
  run_filter(*world.graph().rules(actor).filter, asked, batch);
  if (batch.passes.front() == 0) {
    // The despawn follows in this tick, so the client need not hear of the pause.
    channels_.set(*channel, ChannelState::filtered);
  }
}

bool ConnectionReplicator::has_sent(const World& world, SubobjectId target) const {
  const std::optional channel =
      world.find(target.actor) == nullptr ? std::nullopt : channels_.find(target.actor.slot);
  if (!channel || !channels_.in(*channel, &ChannelSets::spawn_sent) ||
      channels_.has(*channel, ChannelState::ended)) {
    return false;
  }
  if (target.key == 0) {
    return true;
  }
  const Subobject* subobject = world.actors().find_subobject(target.actor.slot, target.key);
  return subobject != nullptr && subobject->spawned_at != 0 &&
         subobject->visible_with(channels_.access(*channel).rights);
}

bool ConnectionReplicator::shows(ActorIndex actor) const {
  const std::optional channel = channels_.find(actor);
  return channel && channels_.in(*channel, &ChannelSets::spawn_sent) &&
         !channels_.has(*channel,
                        ChannelState::ended | ChannelState::any_pause | ChannelState::rejected);
}

double ConnectionReplicator::longest_wait(const World& world) const {
  constexpr auto one_tick = static_cast<std::int32_t>(relevancy::subticks);
  std::int32_t longest = 0;
  for (const ActorChannels::TimedBlock& timed : channels_.timed_blocks()) {
    for_each_lane(timed.block->sets.awake & ~timed.block->sets.blocked, [&](unsigned lane) {
      const std::uint32_t channel = (timed.index * block_lanes) + lane;
      if (!channels_.has(channel, ChannelState::round_robin) &&
          channels_.sent(channel) < world.encoder().shared()[channels_.actor(channel)].changed) {
        longest = std::max(longest, channels_.waited(channel) + one_tick);
      }
    });
  }
  return std::floor(static_cast<double>(longest) / one_tick);
}

std::uint32_t ConnectionReplicator::period(const World& world, std::uint32_t channel) const {
  if (const ChannelColumns* columns = channels_.columns_of(channel)) {
    return columns->period[channel % block_lanes];
  }
  const relevancy::Graph& graph = world.graph();
  const ActorIndex actor = channels_.actor(channel);
  return graph.update_rate(viewer(), actor, graph.distance_squared(viewer(), actor)).period;
}

void ConnectionReplicator::validate(const World& world, std::uint32_t connection) const {
  channels_.validate();
  spawns_.validate(channels_);
  channels_.for_each_linked([&](std::uint32_t channel) {
    const ActorIndex actor = channels_.actor(channel);
    invariant(world.holders().holds(actor, connection),
              "a connection is among its actors' holders");
    const bool done = channels_.has(channel, ChannelState::ended | ChannelState::temporary);
    invariant(done || channels_.in(channel, &ChannelSets::awake) ||
                  channels_.sent(channel) >= world.encoder().shared()[actor].changed,
              "a channel with something to send is awake");
  });
}

void ConnectionReplicator::prefetch(const Upcoming& upcoming, PrefetchStage step) const {
  const World& world = upcoming.world;
  relevant_.prefetch(world, step, upcoming.queries);
  std::span changed = world.routes().of(upcoming.connection);
  changed = changed.first(std::min(changed.size(), most_actors));
  const std::vector<std::uint32_t>& closed = upcoming.streams.closed_actor_channels();
  const std::span few_closed = std::span(closed).first(std::min(closed.size(), 2 * most_actors));
  if (step == PrefetchStage::buffers) {
    channels_.prefetch();
    log_.prefetch(channels_.timed_blocks().size());
    for (const ActorIndex actor : changed) {
      channels_.prefetch_lookup(actor);
      prefetch_object(world.actor(actor));
    }
  } else if (step == PrefetchStage::contents) {
    upcoming.blocks.start(channels_, ranked_ || scheduler_.ranked());
    for (const ActorIndex actor : changed) {
      if (const std::optional channel = channels_.prefetch_channel_of(actor)) {
        upcoming.streams.prefetch_actor_channel(*channel);
      }
    }
    for (const std::uint32_t channel : few_closed) {
      channels_.prefetch_channel(channel);
    }
  } else {
    for (const ActorIndex actor : changed) {
      if (const std::optional channel = channels_.find(actor)) {
        upcoming.streams.prefetch_actor_stream(*channel);
      }
    }
    for (const std::uint32_t channel : few_closed) {
      channels_.prefetch_lookup(channels_.actor(channel));
    }
    if (upcoming.queries) {
      channels_.prefetch_opening();
    }
  }
}

void ConnectionReplicator::update(const ReplicationContext& context) {
  channels_.begin_tick(context.tick, context.world.encoder().previous_tick(),
                       context.history_ticks);
  ChannelLifecycle life = lifecycle(context);
  std::vector<ActorIndex>& changed = context.scratch.changed;
  const std::span routed = context.world.routes().of(context.connection);
  changed.assign(routed.begin(), routed.end());
  // Each change leads to more lookups: of parents, and of what calls name.
  channels_.prefetch_lookups(routed.size());
  for (const ActorIndex actor : routed.subspan(std::min(routed.size(), most_actors))) {
    channels_.prefetch_lookup(actor);
    prefetch_object(context.world.actor(actor));
  }
  process_acks(context, life, changed);
  if (running_) {
    update_view(context, life, changed);
    const CallQueue::Parts parts{context, relevant_.viewers(), channels_, reliable_updates_,
                                 assets_};
    if (calls_.deferred_bytes() != 0) {
      calls_.send_deferred(parts, stopping_);
    }
    for (const ActorIndex actor : changed) {
      send_calls_and_despawn(parts, life, actor);
    }
  }
  if (stopping_) {
    channels_.for_each_linked(
        [&](std::uint32_t channel) { life.close(channel, DespawnReason::travel); });
    running_ = stopping_ = false;
    spawns_.stop();
  }
  spawns_.report_whole(context, channels_);
  notices_.names_first = notices_.names_first || (life.sent_final_despawn() && assets_.any());
  if (spawns_.take_completion()) {
    notices_.complete = true;
    settling_ticks_ = ticks_to_settle;
  }
  const bool settles = settling_ticks_ % 4 == 1;
  settling_ticks_ = static_cast<std::uint8_t>(std::max(settling_ticks_ - 1, 0));
  if (settles) {
    // Twice, to forget how much the first view needed.
    trim(context.link);
    trim(context.link);
  } else if ((context.ticks_run + context.connection) % ticks_between_trims == 0) {
    trim(context.link);
  }
}

void ConnectionReplicator::trim(link::Link& link) {
  channels_.trim();
  log_.trim();
  relevant_.trim();
  link.channels().trim();
}

// A channel is freed only when its despawn is acknowledged, and by then the delivery status of
// every earlier packet is known. So no record in the log is about an earlier actor on the same
// channel.
void ConnectionReplicator::process_acks(const ReplicationContext& context, ChannelLifecycle& life,
                                        std::vector<ActorIndex>& changed) {
  std::vector<std::uint32_t>& closed = context.link.channels().closed_actor_channels();
  for (const std::uint32_t channel : closed) {
    channels_.prefetch_channel(channel);
  }
  const auto on_spawned = [&](std::uint32_t channel) { life.on_spawn_acked(channel); };
  for (auto& outcomes = context.link.state_deliveries(); !outcomes.empty(); outcomes.pop()) {
    log_.on_frame_status(outcomes.front() != 0, channels_, on_spawned);
  }
  reliable_updates_.process_acks(context.link.channels(), channels_, on_spawned);
  for (const std::uint32_t channel : closed) {
    channels_.prefetch_lookup(channels_.actor(channel));
  }
  for (const std::uint32_t channel : closed) {
    if (const ActorIndex actor = channels_.actor(channel);
        actor != no_actor && channels_.has(channel, ChannelState::reopen)) {
      changed.push_back(actor);
      relevant_.ask_for_rules();  // For what a test of one actor cannot decide.
    }
    life.on_despawn_acked(channel);
  }
  closed.clear();
}

void ConnectionReplicator::update_view(const ReplicationContext& context, ChannelLifecycle& life,
                                       std::vector<ActorIndex>& changed) {
  if (!players_left_) {
    relevant_.begin_tick(context);
  }
  if (const std::size_t held = changed.size(); !players_left_ && !relevant_.must_gather()) {
    context.world.graph().find_changes(viewer(), changed);
    // A test of one actor costs about as much as four do in a gather.
    if (changed.size() - held > 32 + (channels_.taken() / 4)) {
      changed.resize(held);
      relevant_.ask_for_gather();
    }
    for (const ActorIndex actor : std::span(changed).subspan(held)) {
      channels_.prefetch_lookup(actor);
      prefetch_object(context.world.actor(actor));
    }
  }
  if (changed.size() > 1) {
    std::ranges::sort(changed);
    changed.erase(std::ranges::unique(changed).begin(), changed.end());
  }
  std::vector<std::uint32_t>& restarted = context.scratch.restarted;
  restarted.clear();
  for (const ActorIndex actor : changed) {
    channels_.prefetch_channel_of(actor);
  }
  for (const ActorIndex actor : changed) {
    recheck(context, life, actor);
  }
  if (players_left_) {
    return;
  }
  for (const ActorIndex actor : repaused_) {
    if (const std::optional channel = channels_.find(actor);
        channel && !channels_.has(*channel, ChannelState::ended)) {
      life.recheck_rights(*channel);
    }
  }
  repaused_.clear();
  if (relevant_.is_due()) {
    query(context, life, changed);
  }
  if (!restarted.empty()) {
    std::ranges::sort(restarted);
    log_.forget(restarted);
  }
  if (channels_.any_with_filter()) {
    life.run_filters();
  }
}

void ConnectionReplicator::recheck(const ReplicationContext& context, ChannelLifecycle& life,
                                   ActorIndex actor) {
  ++context.scratch.rechecks;
  const relevancy::Graph& graph = context.world.graph();
  const std::uint8_t flags = context.world.changes().flags(actor);
  const std::optional channel = channels_.find(actor);
  if (channel && (flags & TickChanges::woken) != 0) {
    life.wake(*channel);
  }
  const bool settled =
      channel && (flags & TickChanges::recheck) == 0 && !channels_.is_watched(*channel);
  if (players_left_ || settled || context.world.actor(actor).lifecycle >= Lifecycle::torn_off) {
    return;
  }
  const std::optional relevant = graph.test(viewer(), actor, context.scratch.single_actor);
  if (channel && relevant) {
    life.on_relevant(*channel, *relevant);
  } else if (channel) {
    life.on_irrelevant(*channel);
  } else if (relevant && relevant->enters && !relevant_.must_gather()) {
    life.open(*relevant);
  }
  if (channel && channels_.is_taken(*channel) && !channels_.has(*channel, ChannelState::ended)) {
    life.recheck_rights(*channel);
  }
  // A test of one actor cannot decide its rank among the nearest, or the relevancy of its parents,
  // children and dependents.
  const bool unranked = !channel && relevant && !relevant->enters && !relevant->by_range &&
                        context.world.actor(actor).spawned_at == context.tick;
  if (unranked || (graph.has_relatives(actor) && (channel ? !relevant || life.lacks_parent(actor)
                                                          : relevant && relevant->enters))) {
    relevant_.ask_for_rules();
  }
}

void ConnectionReplicator::query(const ReplicationContext& context, ChannelLifecycle& life,
                                 std::vector<ActorIndex>& changed) {
  ViewChanges& view = context.scratch.view_changes;
  const RelevantSet::Query kind = relevant_.query(context, channels_, view);
  for (const ViewChanges::Stayed& stayed : view.stayed) {
    life.on_relevant(stayed.channel, stayed.relevant);
  }
  if (kind != RelevantSet::Query::rules) {
    // Weights matter only while the budget is short.
    const bool swept = kind == RelevantSet::Query::sweep;
    stale_weights_ = swept && !ranked_;
    if (swept) {
      life.refresh_rates(ranked_ ? Refresh::weights : Refresh::periods);
    }
    ranked_ = false;
  }
  for (const std::uint32_t channel : view.left) {
    life.on_irrelevant(channel);
  }
  if (std::exchange(recheck_all_, false)) {
    life.recheck_all_rights();
  }
  if (view.entered.size() > SpawnBacklog::short_blocks * block_lanes) [[unlikely]] {
    std::ranges::sort(view.entered, {}, [](const relevancy::RelevantActor& relevant) {
      return std::pair(relevant.distance_squared, relevant.actor);
    });
  }
  const TickChanges& changes = context.world.changes();
  const auto listed = static_cast<std::ptrdiff_t>(changed.size());
  for (const relevancy::RelevantActor& relevant : view.entered) {
    life.open(relevant);
    if (!changes.actors().empty() && changes.flags(relevant.actor) != 0 &&
        !std::binary_search(changed.begin(), changed.begin() + listed, relevant.actor)) {
      changed.push_back(relevant.actor);
    }
  }
  spawns_.on_queried();
}

void ConnectionReplicator::send_calls_and_despawn(const CallQueue::Parts& parts,
                                                  ChannelLifecycle& life, ActorIndex index) {
  const ReplicationContext& context = parts.context;
  const Actor& actor = context.world.actor(index);
  const TickChanges& changes = context.world.changes();
  const bool forced = (changes.flags(index) & TickChanges::forced) != 0;
  const bool eventful =
      forced || actor.first_call != no_call || actor.lifecycle != Lifecycle::replicated;
  const std::optional channel = eventful ? channels_.find(index) : std::nullopt;
  if (!channel) {
    return;
  }
  const bool ended = channels_.has(*channel, ChannelState::ended);
  if (players_left_ && !ended) {
    channels_.set_access(*channel,
                         {.rights = parts.viewers.rights_for(actor),
                          .ownership = channels_.access(*channel).ownership},
                         true);
  }
  const bool open = !ended && !channels_.has(*channel, ChannelState::rejected);
  if (open ||
      (channels_.has(*channel, ChannelState::reopen) && actor.lifecycle == Lifecycle::replicated)) {
    for (std::uint32_t call = actor.first_call; call != no_call; call = changes.call(call).next) {
      calls_.add(parts, *channel, changes.call(call));
    }
  }
  if (open && forced) {
    channels_.force(*channel);
  }
  // A client is sure of a torn-off actor's last values, and of a temporary one's spawn.
  const bool owes_spawn = actor.temporary && actor.lifecycle != Lifecycle::replicated;
  const Tick owed = actor.torn ? context.changed(index) : (owes_spawn ? 1 : 0);
  if (open && !channels_.has(*channel, ChannelState::any_pause) &&
      reliable_updates_.guaranteed_tick(channels_, *channel) < owed) {
    reliable_updates_.send(context, channels_, assets_, *channel);
  }
  if (actor.lifecycle != Lifecycle::replicated) {
    life.close(*channel, actor.torn ? DespawnReason::torn_off : DespawnReason::destroyed);
  }
}

bool ConnectionReplicator::write(const ReplicationContext& context, link::PacketBuilder& packets,
                                 std::size_t allowance_bytes) {
  const std::size_t budget_bits =
      (allowance_bytes - std::min(calls_.unreliable_bytes(), allowance_bytes / 4)) * 8;
  // A spawn that must go reliably takes no room in a frame, so others are needed in its place.
  DueUpdates due(context, channels_, log_, assets_,
                 SpawnBacklog::most_spawns_in(budget_bits) + (2 * std::size_t{too_large_}));
  const auto encode = [&](std::span<DueBlock> blocks, std::size_t& bits) {
    bits += due.encode(blocks);
  };
  const UpdateScheduler::Request request{
      .blocks = due.blocks(),
      .budget_bits = budget_bits,
      .tick_bits = static_cast<std::size_t>(8 * context.link.send_rate() / context.tick_rate),
      .now = context.subtick(),
      .graph = context.world.graph(),
      .scratch = context.scratch.scheduler,
      .encode = encode};
  bool saving = false;
  if (!scheduler_.choose_all(request)) {
    ++context.scratch.rankings;
    if (std::exchange(stale_weights_, false) && !players_left_) {
      lifecycle(context).refresh_rates(Refresh::everything);
    }
    ranked_ = true;
    saving = scheduler_.choose_by_rank(request);
  }
  if (!context.scratch.waiting_children.empty()) {
    due.choose_children(std::min(budget_bits, max_update_bits));
  }
  too_large_ = static_cast<std::uint32_t>(due.too_large().size());
  if (too_large_ != 0) {
    reliable_updates_.send_large(context, channels_, assets_, due.too_large());
  }
  writer_.write({context, packets, channels_, log_}, due.blocks());
  if (calls_.unreliable_bytes() != 0) {
    calls_.send_unreliable(context, channels_);
  }
  return saving;
}

}  // namespace throng::server
