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

void set_membership(std::vector<ActorId>& actors, ActorId actor, bool member) {
  std::erase(actors, actor);
  if (member) {
    actors.push_back(actor);
  }
}

}  // namespace

void Server::set_policy(const Policy& policy) {
  if (const std::optional fault =
          engine::check_config({.policy = policy}, &detail::info_of(core_->game_schema()))) {
    throw Error(fault->key + ' ' + fault->problem);
  }
  core_->set_policy(policy);
}

void Server::set_group(ActorId actor, std::uint32_t group) {
  core_->require(actor, "set_group");
  core_->world().change_relevancy(actor.slot,
                                  [&](Graph& graph) { graph.set_group(actor.slot, group); });
}

void Server::set_groups(PlayerId player, std::span<const std::uint32_t> groups) {
  core_->require(player, "set_groups");
  std::vector<std::uint32_t>& own = core_->roster().outlooks().edit(player).groups;
  own.assign(groups.begin(), groups.end());
  std::erase(own, 0U);
}

void Server::set_dependency(ActorId actor, ActorId parent) {
  core_->require_replicated(actor, "set_dependency");
  const relevancy::ActorIndex index = parent ? parent.slot : relevancy::no_actor;
  if (parent) {
    core_->require_replicated(parent, "set_dependency");
  }
  for (auto above = index; above != relevancy::no_actor;
       above = core_->world().graph().dependency(above)) {
    if (above == actor.slot) {
      throw Error("set_dependency: an actor cannot depend on itself, even through others");
    }
  }
  core_->world().change_relevancy(actor.slot,
                                  [&](Graph& graph) { graph.set_dependency(actor.slot, index); });
}

void Server::set_cull_distance(ActorId actor, std::optional<double> distance) {
  core_->require(actor, "set_cull_distance");
  const std::optional value = checked_override(distance, "set_cull_distance");
  core_->world().change_relevancy(
      actor.slot, [&](Graph& graph) { graph.set_cull_distance(actor.slot, value); });
}

void Server::set_priority(ActorId actor, std::optional<double> priority) {
  core_->require(actor, "set_priority");
  const std::optional value = checked_override(priority, "set_priority");
  core_->world().change_relevancy(actor.slot,
                                  [&](Graph& graph) { graph.set_priority(actor.slot, value); });
}

void Server::set_visibility(ActorId actor, PlayerId player, Visibility visibility) {
  replication::Actor& found = core_->require(actor, "set_visibility");
  core_->require(player, "set_visibility");
  if (found.life != replication::Life::torn_off) {
    found.overridden = true;
    engine::Outlook& outlook = core_->roster().outlooks().edit(player);
    set_membership(outlook.shown, actor, visibility == Visibility::shown);
    set_membership(outlook.hidden, actor, visibility == Visibility::hidden);
  }
}

void Server::set_paused(ActorId actor, PlayerId player, bool paused) {
  replication::Actor& found = core_->require(actor, "set_paused");
  core_->require(player, "set_paused");
  found.overridden = true;
  set_membership(core_->roster().outlooks().edit(player).paused, actor, paused);
}

void Server::set_viewpoint(PlayerId player, Vec3 position) {
  core_->require(player, "set_viewpoint");
  if (!is_finite(position)) {
    throw Error("set_viewpoint: the position is not finite");
  }
  core_->roster().outlooks().edit(player).point = position;
}

void Server::set_viewpoints(PlayerId player, std::span<const Viewpoint> viewpoints) {
  core_->require(player, "set_viewpoints");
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
  core_->roster().outlooks().edit(player).viewpoints.assign(viewpoints.begin(), viewpoints.end());
}

void Server::spectate(PlayerId player, PlayerId target) {
  core_->require(player, "spectate");
  if (target) {
    core_->require(target, "spectate");
  }
  core_->roster().outlooks().spectate(player, target);
}

Explanation Server::explain(PlayerId player, ActorId actor) const {
  using replication::Slot;
  const replication::View& view = core_->peer(core_->require(player, "explain")).view;
  if (core_->require(actor, "explain").life == replication::Life::torn_off) {
    return {.relevance = Relevance::torn_off};
  }
  const Graph& graph = core_->world().graph();
  relevancy::GatherScratch scratch;
  const relevancy::Verdict verdict = graph.explain(view.viewer(), actor.slot, scratch);
  Explanation result{.relevance = verdict.relevance,
                     .node = std::string(verdict.node),
                     .distance = verdict.distance};
  const replication::SlotTable& slots = view.slots();
  const std::optional number = slots.find(actor.slot);
  if (!number || slots[*number].has(Slot::ended)) {
    return result;
  }
  const Slot slot = view.slot(*number);
  result.in_view = true;
  result.paused = slot.has(Slot::any_pause);
  result.filtered = slot.has(Slot::filtered);
  result.rate_hz = double{1} * core_->config().server.tick_rate * relevancy::subticks / slot.period;
  const auto weight_in = [&](std::uint32_t other) {
    const relevancy::Sighting* sighting = scratch.sightings.find(slots.actors()[other]);
    return sighting == nullptr
               ? slots[other].weight
               : graph.pace(view.viewer(), sighting->actor, sighting->distance_squared).weight;
  };
  const float weight = weight_in(*number);
  result.priority = static_cast<double>(weight);
  result.rank = 1;
  for (std::uint32_t other = 0; other < slots.size(); ++other) {
    const bool counts =
        slots.actors()[other] != relevancy::no_actor && !slots[other].has(Slot::ended);
    result.rank += counts && weight_in(other) > weight ? 1U : 0U;
  }
  result.sent = slot.sent;
  result.acknowledged = slot.acked;
  return result;
}

}  // namespace throng
