#include "relevancy/graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "base/invariant.hpp"

namespace throng::relevancy {
namespace {

bool is_grid(const Node& node) {
  return node.kind == NodeKind::grid;
}

/// The next power of two, so that actors with cull distances of their own share a few layers.
Range rounded_up(Range range) {
  int exponent = 0;
  std::frexp(range.reach, &exponent);
  const float reach = std::ldexp(1.0F, exponent);
  return {reach, reach};
}

bool is_for_own_side(const Node& node) {
  return node.kind == NodeKind::owner || node.kind == NodeKind::team;
}

}  // namespace

Graph::Graph(const Policy& policy, std::vector<ClassDescription> classes, std::uint32_t tick_rate)
    : classes_(std::move(classes)),
      tick_rate_(tick_rate),
      compiled_(policy, classes_, tick_rate),
      grids_(gather_interval(tick_rate)) {}

void Graph::set_policy(const Policy& policy) {
  compiled_ = CompiledPolicy(policy, classes_, tick_rate_);
  grids_.drop_layers();
  for (ActorIndex actor = 0; actor < registry_.index_limit(); ++actor) {
    if (registry_.exists(actor)) {
      set_team(actor, registry_[actor].team);
      set_group(actor, registry_[actor].group);
    }
  }
}

void Graph::add(ActorId actor, std::uint32_t class_index, Vec3 position) {
  registry_.add(actor, class_index);
  grids_.add(actor.slot, classes_[class_index].has_position ? position : Vec3{});
  profiles_.resize(registry_.index_limit());
  refile(actor.slot);
}

void Graph::remove(ActorIndex actor) {
  while (!registry_.children(actor).empty()) {
    const ActorIndex child = registry_.children(actor).back();
    registry_.set_parent(child, no_actor);
    refile_relative(child);
  }
  const Actor old = registry_[actor];
  grids_.assign_layer(actor, {});
  registry_.remove(actor);
  profiles_[actor].by_range_alone = false;
  refile_relative(old.parent);
  refile_relative(old.dependency);
}

void Graph::end_tick(std::span<const ActorIndex> changed) {
  grids_.end_tick();
  changes_.build(parts(), changed);
  displaced_.clear();
}

void Graph::set_owner(ActorIndex actor, PlayerId owner) {
  registry_.set_owner(actor, owner);
  refile(actor);
}

void Graph::set_team(ActorIndex actor, std::uint32_t team) {
  registry_.set_team(actor, team, plan(actor).by_team);
}

void Graph::set_group(ActorIndex actor, std::uint32_t group) {
  registry_.set_group(actor, group, plan(actor).by_group);
  refile(actor);
}

void Graph::set_space(ActorIndex actor, std::uint32_t space) {
  registry_.set_space(actor, space);
  set_team(actor, registry_[actor].team);
  set_group(actor, registry_[actor].group);
}

void Graph::set_parent(ActorIndex actor, ActorIndex parent) {
  const ActorIndex former = registry_[actor].parent;
  registry_.set_parent(actor, parent);
  refile(actor);
  refile_relative(former);
  refile_relative(parent);
}

void Graph::set_dependency(ActorIndex actor, ActorIndex dependency) {
  const ActorIndex former = registry_[actor].dependency;
  registry_.set_dependency(actor, dependency);
  refile_relative(former);
  refile_relative(dependency);
}

void Graph::set_cull_distance(ActorIndex actor, std::optional<float> distance) {
  registry_.set_cull_distance(actor, distance);
  refile(actor);
}

void Graph::set_priority(ActorIndex actor, std::optional<float> priority) {
  registry_.set_priority(actor, priority);
  refile(actor);
}

void Graph::gather(const Viewer& viewer, GatherScratch& scratch) const {
  RelevancyQuery(parts(), viewer, scratch).gather();
}

bool Graph::find_crossings(const Viewer& viewer, ViewerMovement movement,
                           GatherScratch& scratch) const {
  return can_sweep(viewer) && std::isfinite(movement.path) &&
         grids_.sweep(viewer, movement, scratch.cells_, scratch.edge);
}

void Graph::sweep(const Viewer& viewer, std::span<const ActorIndex> suspects,
                  GatherScratch& scratch) const {
  RelevancyQuery(parts(), viewer, scratch).sweep(suspects);
}

bool Graph::is_plain(const Viewer& viewer, ActorIndex actor) const {
  return profiles_[actor].by_range_alone && !std::ranges::binary_search(viewer.shown, actor) &&
         !std::ranges::binary_search(viewer.hidden, actor);
}

std::optional<RelevantActor> Graph::test(const Viewer& viewer, ActorIndex actor,
                                         GatherScratch& scratch) const {
  if (is_plain(viewer, actor)) {
    return grids_.test(actor, viewer);
  }
  return RelevancyQuery(parts(), viewer, scratch).test(actor, RelevancyQuery::Distances::count);
}

bool Graph::only_out_of_range(const Viewer& viewer, ActorIndex actor,
                              GatherScratch& scratch) const {
  if (is_plain(viewer, actor)) {
    return grids_.is_searched(actor, viewer);
  }
  RelevancyQuery query(parts(), viewer, scratch);
  return query.test(actor, RelevancyQuery::Distances::ignored).has_value();
}

Verdict Graph::explain(const Viewer& viewer, ActorIndex actor, GatherScratch& scratch) const {
  return RelevancyQuery(parts(), viewer, scratch).explain(actor);
}

bool Graph::update_rates(const Viewer& viewer, const RateBatch::Column<ActorIndex>& actors,
                         std::uint64_t places, RateBatch& batch) const {
  if (!can_sweep(viewer)) {
    return false;
  }
  const Vec3 viewpoint = viewer.viewpoints.front().position;
  for (std::uint64_t left = places; left != 0; left &= left - 1) {
    const auto place = static_cast<unsigned>(std::countr_zero(left));
    const ActorProfile& profile = profiles_[actors[place]];
    const float squared = squared_distance(viewpoint, position(actors[place]));
    batch.distance_squared[place] = profile.has_position ? squared : 0;
    batch.priority[place] = profile.importance.priority;
    batch.falloff[place] = profile.importance.falloff;
    batch.curve[place] = compiled_.curve_of_class[profile.class_index];
  }
  for (std::uint64_t left = places; left != 0;) {
    const std::uint32_t curve = batch.curve[static_cast<unsigned>(std::countr_zero(left))];
    const ClassPlan& own = compiled_.classes[curve];
    if (own.rotates || own.rate_curve.depends_on_direction()) {
      return false;
    }
    left &= ~apply_curve(own.rate_curve, curve, left, batch);
  }
  return true;
}

bool Graph::round_robin_due(ActorIndex actor, std::uint64_t ticks_run) const {
  invariant(registry_.exists(actor), "only a live actor has a place in a rotation");
  for (const Node& node : plan(actor).nodes) {
    if (node.kind != NodeKind::rotation) {
      continue;
    }
    // The node's actors stand in a ring, class after class, and a window moves around it.
    const Rotation& rotation = compiled_.rotations[node.index];
    std::uint64_t ring = 0;
    std::uint64_t place = 0;
    for (const std::uint32_t class_index : rotation.classes) {
      if (class_index == registry_[actor].class_index) {
        place = ring + registry_.index_in_class(actor);
      }
      ring += registry_.of_class(registry_[actor].space, class_index).size();
    }
    const std::uint64_t window = ticks_run % ring * rotation.per_tick % ring;
    if ((place + ring - window) % ring < rotation.per_tick) {
      return true;
    }
  }
  return !plan(actor).rotates;
}

float Graph::reach_of_class(std::uint32_t class_index) const {
  const ClassPlan& own = compiled_.classes[class_index];
  return own.grid != nullptr && std::ranges::all_of(own.nodes, is_grid)
             ? own.range({}).reach
             : std::numeric_limits<float>::infinity();
}

bool Graph::is_personal(std::uint32_t class_index) const {
  const ClassPlan& own = compiled_.classes[class_index];
  return std::ranges::all_of(own.nodes, is_for_own_side) ||
         std::ranges::any_of(own.required, is_for_own_side);
}

bool Graph::needs_dependency(ActorIndex actor) const {
  return plan(actor).needs_dependency ||
         std::ranges::all_of(plan(actor).nodes, [](const Node& node) {
           return node.kind == NodeKind::dependent || is_for_own_side(node);
         });
}

bool Graph::round_robin(const Viewer& viewer, ActorIndex actor, float distance_squared) const {
  return RuleEvaluator(parts(), viewer).round_robin(actor, distance_squared);
}

bool Graph::refile(ActorIndex actor) {
  const Actor& record = registry_[actor];
  const ClassPlan& own = compiled_.classes[record.class_index];
  const Range range = own.range(record.cull_distance);
  // A query must meet an actor with relatives, to pass its relevance on.
  const bool decisive = own.grid != nullptr && own.range_suffices && !record.cull_distance &&
                        !registry_.has_relatives(actor);
  const double priority = record.priority ? *record.priority : own.policy->priority;
  profiles_[actor] = {.class_index = record.class_index,
                      .importance = Importance::of(priority, range.cull),
                      .has_position = own.has_position,
                      .by_range_alone = decisive && !record.owner &&
                                        std::ranges::all_of(own.nodes, is_grid) &&
                                        registry_.children(actor).empty(),
                      .in_first_space = record.space == 0};
  return own.has_position &&
         grids_.assign_layer(actor,
                             {.node = own.grid,
                              .range = record.cull_distance ? rounded_up(range) : range,
                              .decisive = decisive,
                              .group = own.needs_group ? std::optional(record.group) : std::nullopt,
                              .jump_distance = range.jump_distance(),
                              .space = record.space});
}

void Graph::refile_relative(ActorIndex actor) {
  if (registry_.exists(actor) && refile(actor)) {
    displaced_.push_back(actor);
  }
}

}  // namespace throng::relevancy
