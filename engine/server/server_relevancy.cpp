// The public Server: who is sent what.
#include <algorithm>
#include <cmath>

#include <throng/server.hpp>

#include "engine/server/config_check.hpp"
#include "engine/server/server_core.hpp"

namespace throng {
namespace {

using relevancy::Graph;

constexpr std::size_t max_viewpoints = 16;
constexpr float max_coordinate = 1e18F;

bool is_finite(Vec3 point) {
  return std::abs(point.x) <= max_coordinate && std::abs(point.y) <= max_coordinate &&
         std::abs(point.z) <= max_coordinate;
}

std::optional<float> checked_override(std::optional<double> value, const char* function) {
  if (value && !(*value > 0 && *value <= 1e9)) {
    throw Error(std::string(function) + ": the value must be above 0 and at most 1e9");
  }
  return value ? std::optional(static_cast<float>(*value)) : std::nullopt;
}

bool same_viewpoint(const Viewpoint& left, const Viewpoint& right) {
  return left.actor == right.actor && left.position == right.position &&
         left.direction == right.direction && left.cone_degrees == right.cone_degrees &&
         left.cone_scale == right.cone_scale;
}

/// Calls `set` on the graph with `value`, unless the actor's `setting` has that value already.
template <class Value>
void change_setting(server::World& world, ActorId actor, Value relevancy::Actor::* setting,
                    void (Graph::*set)(relevancy::ActorIndex, Value), Value value) {
  if (world.graph().settings(actor.slot).*setting != value) {
    world.relevancy().change(actor.slot, [&](Graph& graph) { (graph.*set)(actor.slot, value); });
  }
}

}  // namespace

void Server::set_policy(const Policy& policy) {
  if (const std::optional fault =
          server::check_config({.policy = policy}, &detail::info_of(core_->game_schema()))) {
    throw Error(fault->key + ' ' + fault->problem);
  }
  core_->set_policy(policy);
}

void Server::set_group(ActorId actor, std::uint32_t group) {
  core_->require_own(actor, "set_group");
  change_setting(core_->world(), actor, &relevancy::Actor::group, &Graph::set_group, group);
}

void Server::set_groups(PlayerId player, std::span<const std::uint32_t> groups) {
  const std::vector<std::uint32_t>& old =
      core_->require(player, "set_groups").viewer_settings.groups;
  if (std::ranges::equal(old, groups)) {
    return;
  }
  std::vector<std::uint32_t>& own = core_->player_manager().viewer_updater().edit(player).groups;
  own.assign(groups.begin(), groups.end());
  std::erase(own, 0U);
}

void Server::set_dependency(ActorId actor, ActorId parent) {
  core_->require_replicated(actor, "set_dependency");
  const relevancy::ActorIndex index = parent ? parent.slot : relevancy::no_actor;
  if (parent) {
    core_->require_replicated(parent, "set_dependency");
  }
  if (core_->world().graph().depends_on(index, actor.slot)) {
    throw Error("set_dependency: an actor cannot depend on itself, even through others");
  }
  change_setting(core_->world(), actor, &relevancy::Actor::dependency, &Graph::set_dependency,
                 index);
}

void Server::set_cull_distance(ActorId actor, std::optional<double> distance) {
  core_->require_own(actor, "set_cull_distance");
  change_setting(core_->world(), actor, &relevancy::Actor::cull_distance, &Graph::set_cull_distance,
                 checked_override(distance, "set_cull_distance"));
}

void Server::set_priority(ActorId actor, std::optional<double> priority) {
  core_->require_own(actor, "set_priority");
  change_setting(core_->world(), actor, &relevancy::Actor::priority, &Graph::set_priority,
                 checked_override(priority, "set_priority"));
}

void Server::set_visibility(ActorId actor, PlayerId player, Visibility visibility) {
  server::Actor& found = core_->require(actor, "set_visibility");
  const server::ViewerSettings& old = core_->require(player, "set_visibility").viewer_settings;
  const bool shown = visibility == Visibility::shown;
  const bool hidden = visibility == Visibility::hidden;
  if (found.lifecycle != server::Lifecycle::torn_off &&
      (old.shown.contains(actor) != shown || old.hidden.contains(actor) != hidden)) {
    found.overridden = true;
    core_->player_manager().players().on_veil_changed();
    server::ViewerSettings& viewer_settings = core_->player_manager().viewer_updater().edit(player);
    viewer_settings.shown.set(actor, shown);
    viewer_settings.hidden.set(actor, hidden);
  }
}

void Server::set_paused(ActorId actor, PlayerId player, bool paused) {
  server::Actor& found = core_->require(actor, "set_paused");
  if (core_->require(player, "set_paused").viewer_settings.paused.contains(actor) != paused) {
    found.overridden = true;
    core_->player_manager().players().on_veil_changed();
    core_->player_manager().viewer_updater().edit(player).paused.set(actor, paused);
  }
}

void Server::set_viewpoint(PlayerId player, Vec3 position) {
  const server::ViewerSettings& old = core_->require(player, "set_viewpoint").viewer_settings;
  if (!is_finite(position)) {
    throw Error("set_viewpoint: the position is not finite");
  }
  if (old.point != position) {
    core_->player_manager().viewer_updater().edit(player).point = position;
  }
}

void Server::set_viewpoints(PlayerId player, std::span<const Viewpoint> viewpoints) {
  const server::ViewerSettings& old = core_->require(player, "set_viewpoints").viewer_settings;
  if (viewpoints.size() > max_viewpoints) {
    throw Error("set_viewpoints: a player may have 16, not " + std::to_string(viewpoints.size()));
  }
  for (const Viewpoint& viewpoint : viewpoints) {
    if (viewpoint.actor) {
      core_->require(viewpoint.actor, "set_viewpoints");
    }
    if (!is_finite(viewpoint.position) || !is_finite(viewpoint.direction) ||
        !(viewpoint.cone_degrees >= 0 && viewpoint.cone_degrees <= 360) ||
        !(viewpoint.cone_scale >= 0.05F && viewpoint.cone_scale <= 1)) {
      throw Error(
          "set_viewpoints: each needs finite vectors, cone_degrees from 0 to 360, and "
          "cone_scale from 0.05 to 1");
    }
  }
  if (!std::ranges::equal(old.viewpoints, viewpoints, same_viewpoint)) {
    core_->player_manager().viewer_updater().edit(player).viewpoints.assign(viewpoints.begin(),
                                                                            viewpoints.end());
  }
}

void Server::spectate(PlayerId player, PlayerId target) {
  const PlayerId old = core_->require(player, "spectate").viewer_settings.spectating;
  if (target) {
    core_->require(target, "spectate");
  }
  if (target != old) {
    core_->player_manager().viewer_updater().spectate(player, target);
  }
}

Explanation Server::explain(PlayerId player, ActorId actor) const {
  using server::ChannelState;
  const server::ConnectionReplicator& replicator =
      core_->peer(core_->require(player, "explain")).replicator;
  if (core_->require(actor, "explain").lifecycle == server::Lifecycle::torn_off) {
    return {.relevance = Relevance::torn_off};
  }
  const Graph& graph = core_->world().graph();
  relevancy::GatherScratch scratch;
  const relevancy::Verdict verdict = graph.explain(replicator.viewer(), actor.slot, scratch);
  Explanation result{.relevance = verdict.relevance,
                     .node = std::string(verdict.node),
                     .distance = verdict.distance};
  const server::ActorChannels& channels = replicator.channels();
  const std::optional number = channels.find(actor.slot);
  if (!number || channels.has(*number, ChannelState::ended)) {
    return result;
  }
  const auto rate_of = [&](relevancy::ActorIndex index) {
    const relevancy::RelevantActor* relevant = scratch.relevant_actors.find(index);
    return graph.update_rate(replicator.viewer(), index,
                             relevant != nullptr
                                 ? relevant->distance_squared
                                 : graph.distance_squared(replicator.viewer(), index));
  };
  result.in_view = true;
  result.paused = channels.has(*number, ChannelState::any_pause);
  result.filtered = channels.has(*number, ChannelState::filtered);
  result.rate_hz = double{1} * core_->config().server.tick_rate * relevancy::subticks /
                   replicator.period(core_->world(), *number);
  const float weight = rate_of(actor.slot).weight;
  result.priority = static_cast<double>(weight);
  result.rank = 1;
  channels.for_each_linked([&](std::uint32_t other) {
    const bool counts =
        !channels.has(other, ChannelState::ended) && rate_of(channels.actor(other)).weight > weight;
    result.rank += counts ? 1U : 0U;
  });
  // A channel at rest keeps no ticks: the client has the actor's last change.
  const Tick changed = core_->world().encoder().shared()[actor.slot].changed;
  const bool at_rest = !channels.in(*number, &server::ChannelSets::timed);
  result.sent = at_rest ? changed : channels.sent(*number);
  result.acknowledged = at_rest ? changed : channels.acked(*number);
  return result;
}

}  // namespace throng
