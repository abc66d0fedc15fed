#include "engine/server/replication/relevant_set.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace throng::server {
namespace {

using relevancy::RelevantActor;
using relevancy::RelevantActors;

constexpr float too_far_to_sweep = std::numeric_limits<float>::infinity();

relevancy::WorldViewpoint to_world(const Viewpoint& viewpoint, Vec3 origin) {
  const Vec3 offset = viewpoint.position;
  relevancy::WorldViewpoint placed{
      .position = {origin.x + offset.x, origin.y + offset.y, origin.z + offset.z}};
  if (const Vec3 way = viewpoint.direction; relevancy::dot(way, way) > 0) {
    const float length = std::sqrt(relevancy::dot(way, way));
    placed.direction = {way.x / length, way.y / length, way.z / length};
    placed.cone_cosine = std::cos(viewpoint.cone_degrees * std::numbers::pi_v<float> / 360);
    placed.cone_scale = viewpoint.cone_scale;
  }
  return placed;
}

/// A child that stays in view within the leave margin needs its parents as much as one that enters.
void admit_parents(const relevancy::Graph& graph, const ActorChannels& channels,
                   std::uint32_t channel, RelevantActors& found) {
  ActorIndex actor = channels.actor(channel);
  while (graph.has_relatives(actor) && found.find(actor) != nullptr &&
         !channels.has(channel, ChannelState::ended)) {
    actor = graph.settings(actor).parent;
    RelevantActor* parent = found.find(actor);
    if (parent == nullptr) {
      return;
    }
    parent->enters = true;
  }
}

void list_leaving(const ReplicationContext& context, const ActorChannels& channels,
                  std::uint32_t channel, ActorIndex actor, ViewChanges& changes) {
  changes.left.push_back(channel);
  channels.prefetch_channel(channel);
  prefetch_memory(&context.world.actor(actor));
  context.world.graph().prefetch_profile(actor);
  context.link.channels().prefetch_actor_channel(channel);
}

void list_entering(const World& world, const RelevantActor& relevant, ViewChanges& changes) {
  changes.entered.push_back(relevant);
  prefetch_object(world.actor(relevant.actor));
  prefetch_memory(&world.encoder().shared()[relevant.actor]);
  world.graph().prefetch_profile(relevant.actor);
  world.changes().prefetch(relevant.actor);
}

}  // namespace

bool RelevantSet::set_viewers(const Viewers& viewers) {
  const relevancy::Viewer& old = viewers_.viewer;
  const relevancy::Viewer& next = viewers.viewer;
  const bool new_rights = old.players != next.players || old.teams != next.teams ||
                          viewers_.seat_players != viewers.seat_players;
  gather_now_ = gather_now_ || new_rights || old.groups != next.groups || old.shown != next.shown ||
                old.hidden != next.hidden || old.listed_spaces != next.listed_spaces;
  viewers_ = viewers;
  return new_rights;
}

void RelevantSet::rule_out_sweep() {
  displacement_ = too_far_to_sweep;
}

void RelevantSet::begin_tick(const ReplicationContext& context) {
  place_viewpoints(context.world);
  if (context.ticks_run >= next_query_) {
    // Connections are spread over the ticks of an interval.
    const std::uint32_t interval = relevancy::gather_interval(context.tick_rate);
    const std::uint64_t phase = (context.ticks_run + context.query_turn) % interval;
    next_query_ = context.ticks_run + interval - phase;
    sweep_now_ = true;
  }
}

void RelevantSet::place_viewpoints(const World& world) {
  const relevancy::Graph& graph = world.graph();
  std::vector<relevancy::WorldViewpoint>& viewpoints = viewers_.viewer.viewpoints;
  viewpoints.resize(viewers_.viewpoints.size());
  gather_now_ = gather_now_ || viewpoints.size() != queried_from_.size();
  queried_from_.resize(viewpoints.size());
  for (std::size_t index = 0; index < viewpoints.size(); ++index) {
    const Viewpoint& viewpoint = viewers_.viewpoints[index];
    const Actor* actor = world.find(viewpoint.actor);
    if (actor != nullptr && actor->lifecycle != Lifecycle::torn_off) {
      viewpoints[index] = to_world(viewpoint, graph.position(viewpoint.actor.slot));
    } else {
      // A viewpoint whose actor is gone stays where it was at the last sweep or gather.
      viewpoints[index] = to_world(viewpoint, {});
      viewpoints[index].position =
          viewpoint.actor ? queried_from_[index] : viewpoints[index].position;
    }
    sweep_now_ = sweep_now_ ||
                 relevancy::squared_distance(queried_from_[index], viewpoints[index].position) >
                     graph.jump_distance() * graph.jump_distance();
  }
  if (relevancy::Graph::can_sweep(viewers_.viewer)) {
    const Vec3 now = viewpoints.front().position;
    displacement_ +=
        std::sqrt(relevancy::squared_distance(std::exchange(last_position_, now), now));
  } else {
    displacement_ = too_far_to_sweep;
  }
}

RelevantSet::Query RelevantSet::query(const ReplicationContext& context,
                                      const ActorChannels& channels, ViewChanges& changes) {
  changes.stayed.clear();
  changes.left.clear();
  changes.entered.clear();
  rules_now_ = false;
  relevancy::GatherScratch& scratch = context.scratch.gather;
  if (!gather_now_ && !sweep_now_) {
    scratch.edge.inside.clear();
    scratch.edge.outside.clear();
    sweep(context, channels, changes);
    ++context.scratch.rule_queries;
    return Query::rules;
  }
  const bool gathers =
      gather_now_ || queried_from_.empty() ||
      !context.world.graph().find_crossings(viewers_.viewer,
                                            {.from = queried_from_.front(),
                                             .path = displacement_,
                                             .ticks = context.ticks_run - queried_in_},
                                            scratch);
  gathers ? gather(context, channels, changes) : sweep(context, channels, changes);
  ++(gathers ? context.scratch.gathers : context.scratch.sweeps);
  displacement_ = relevancy::Graph::can_sweep(viewers_.viewer) ? 0 : too_far_to_sweep;
  queried_in_ = context.ticks_run;
  for (std::size_t index = 0; index < queried_from_.size(); ++index) {
    queried_from_[index] = viewers_.viewer.viewpoints[index].position;
  }
  gather_now_ = sweep_now_ = false;
  return gathers ? Query::gather : Query::sweep;
}

void RelevantSet::gather(const ReplicationContext& context, const ActorChannels& channels,
                         ViewChanges& changes) const {
  const relevancy::Graph& graph = context.world.graph();
  graph.gather(viewers_.viewer, context.scratch.gather);
  RelevantActors& found = context.scratch.gather.relevant_actors;
  channels.for_each_block([&](std::uint32_t first, const ChannelBlock&, Lanes, Lanes watched) {
    for_each_lane(watched,
                  [&](unsigned lane) { admit_parents(graph, channels, first + lane, found); });
  });
  channels.for_each_block(
      [&](std::uint32_t first, const ChannelBlock& block, Lanes taken, Lanes watched) {
        const Lanes needs_care = watched | block.sets.timed | block.sets.blocked;
        for_each_lane(taken, [&](unsigned lane) {
          const ActorIndex actor = block.actors[lane];
          if (RelevantActor* relevant = found.find(actor)) [[likely]] {
            if ((needs_care & lane_bit(lane)) != 0 || !relevant->by_range) {
              changes.stayed.push_back({.channel = first + lane, .relevant = *relevant});
            }
            relevant->enters = false;
          } else if (actor != no_actor) {
            list_leaving(context, channels, first + lane, actor, changes);
          }
        });
      });
  for (const RelevantActor& relevant : found.all()) {
    if (relevant.enters) [[unlikely]] {
      list_entering(context.world, relevant, changes);
    }
  }
}

void RelevantSet::sweep(const ReplicationContext& context, const ActorChannels& channels,
                        ViewChanges& changes) const {
  const relevancy::Graph& graph = context.world.graph();
  relevancy::GatherScratch& query = context.scratch.gather;
  RelevantActors& found = query.relevant_actors;
  const auto for_each_crossing = [&](auto visit) {
    std::ranges::for_each(query.edge.outside, visit);
    std::ranges::for_each(query.edge.inside, visit, &RelevantActor::actor);
  };
  for_each_crossing([&](ActorIndex actor) {
    channels.prefetch_lookup(actor);
    found.prefetch(actor);
  });
  std::vector<ActorIndex>& suspects = context.scratch.suspects;
  std::vector<std::uint32_t>& suspect_channels = context.scratch.suspect_channels;
  suspects.clear();
  suspect_channels.clear();
  channels.for_each_block(
      [&](std::uint32_t first, const ChannelBlock& block, Lanes, Lanes watched) {
        for_each_lane(watched, [&](unsigned lane) {
          suspect_channels.push_back(first + lane);
          suspects.push_back(block.actors[lane]);
          graph.prefetch_profile(suspects.back());
          graph.prefetch_position(suspects.back());
          found.prefetch(suspects.back());
        });
      });
  for_each_crossing([&](ActorIndex actor) { channels.prefetch_channel_of(actor); });
  graph.sweep(viewers_.viewer, suspects, query);

  for (const std::uint32_t channel : suspect_channels) {
    admit_parents(graph, channels, channel, found);
  }
  const auto judge = [&](std::uint32_t channel, ActorIndex actor) {
    if (RelevantActor* relevant = found.find(actor)) {
      changes.stayed.push_back({.channel = channel, .relevant = *relevant});
      relevant->enters = false;
    } else {
      list_leaving(context, channels, channel, actor, changes);
    }
  };
  for (std::size_t index = 0; index < suspects.size(); ++index) {
    judge(suspect_channels[index], suspects[index]);
  }
  for (const ActorIndex actor : query.edge.outside) {
    if (const std::optional channel = channels.find(actor);
        channel && !channels.is_watched(*channel)) {
      judge(*channel, actor);
    }
  }
  for (const RelevantActor& relevant : found.all()) {
    if (!relevant.enters) {
      continue;
    }
    if (const std::optional channel = channels.find(relevant.actor); !channel) {
      list_entering(context.world, relevant, changes);
    } else if (channels.in(*channel, &ChannelSets::blocked)) {
      changes.stayed.push_back({.channel = *channel, .relevant = relevant});
    }
  }
}

bool RelevantSet::take_long_move(float distance) {
  const bool moved =
      !relevancy::Graph::can_sweep(viewers_.viewer) ||
      relevancy::squared_distance(long_move_from_, last_position_) > distance * distance;
  long_move_from_ = moved ? last_position_ : long_move_from_;
  return moved;
}

Tick RelevantSet::out_of_range_since(std::uint32_t channel, Tick tick) {
  if (const Tick* since = out_of_range_since_.find(channel)) {
    return *since;
  }
  out_of_range_since_.insert(channel, tick);
  return tick;
}

void RelevantSet::prefetch(const World& world, PrefetchStage step, bool queries) const {
  if (step == PrefetchStage::buffers) {
    prefetch_items(viewers_.viewpoints);
    prefetch_items(viewers_.viewer.viewpoints);
    prefetch_items(queried_from_);
    prefetch_memory(viewers_.viewer.players.data());
    prefetch_items(viewers_.viewer.teams);
    prefetch_items(viewers_.viewer.groups);
    return;
  }
  if (queries) {
    world.graph().prefetch_query(viewers_.viewer, step);
  }
  if (step == PrefetchStage::contents) {
    for (const Viewpoint& viewpoint : viewers_.viewpoints) {
      if (viewpoint.actor && viewpoint.actor.slot < world.actors().index_limit()) {
        prefetch_memory(&world.actor(viewpoint.actor.slot));
        world.graph().prefetch_position(viewpoint.actor.slot);
      }
    }
  }
}

}  // namespace throng::server
