#include "relevancy/rules/rule_evaluator.hpp"

#include "relevancy/spatial/geometry.hpp"

namespace throng::relevancy {
namespace {

template <class Value>
bool contains(const std::vector<Value>& values, Value value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

Level in_if(bool condition) {
  return condition ? Level::in : Level::out;
}

}  // namespace

float RuleEvaluator::distance_squared(ActorIndex actor) const {
  const bool measurable = plan(actor).has_position && !viewer_.viewpoints.empty();
  return measurable ? squared_distance(viewer_, parts_.grids.position(actor)) : 0;
}

Level RuleEvaluator::range(ActorIndex actor, float distance_squared) const {
  const ClassPlan& own = plan(actor);
  if (!own.has_position || viewer_.viewpoints.empty()) {
    return Level::out;
  }
  const Range range = own.range(parts_.registry[actor].cull_distance);
  if (distance_squared <= range.cull * range.cull) {
    return Level::in;
  }
  return distance_squared <= range.reach * range.reach ? Level::margin : Level::out;
}

Level RuleEvaluator::own_level(ActorIndex actor, const RuleInputs& inputs) const {
  if (owned(actor) || shown(actor)) {
    return Level::in;
  }
  Level best = Level::out;
  for (const Node& node : plan(actor).nodes) {
    if (node.kind != NodeKind::dependent) {
      best = std::max(best, ranked_node_level(node, actor, inputs));
    }
  }
  return std::min(best, required(actor, inputs));
}

Level RuleEvaluator::required(ActorIndex actor, const RuleInputs& inputs) const {
  Level least = Level::in;
  for (const Node& node : plan(actor).required) {
    least = std::min(least, node_level(node, actor, inputs));
  }
  return least;
}

bool RuleEvaluator::round_robin(ActorIndex actor, float distance_squared) const {
  const RuleInputs inputs{.range = range(actor, distance_squared)};
  for (const Node& node : plan(actor).nodes) {
    if (node.kind != NodeKind::rotation && node_level(node, actor, inputs) != Level::out) {
      return false;
    }
  }
  return !owned(actor) && !shown(actor);
}

Verdict RuleEvaluator::explain(ActorIndex actor, const RuleInputs& inputs, Level outcome) const {
  if (hidden(actor)) {
    return {is_apart(actor) ? Relevance::other_space : Relevance::hidden};
  }
  if (shown(actor)) {
    return {Relevance::shown};
  }
  if (owned(actor)) {
    return {Relevance::owned};
  }
  if (outcome == Level::out) {
    return explain_absence(actor, inputs);
  }
  const Level allowed = required(actor, inputs);
  for (const Node& node : plan(actor).nodes) {
    if (std::min(allowed, ranked_node_level(node, actor, inputs)) == outcome) {
      const Relevance entry = node.name.empty() ? Relevance::by_default : Relevance::by_node;
      return {outcome == Level::in ? entry : Relevance::in_margin, node.name};
    }
  }
  return {outcome == Level::in ? Relevance::carries : Relevance::in_margin};
}

Verdict RuleEvaluator::explain_absence(ActorIndex actor, const RuleInputs& inputs) const {
  const ClassPlan& own = plan(actor);
  for (const Node& node : own.required) {
    if (node_level(node, actor, inputs) == Level::out) {
      return {Relevance::not_required, node.name};
    }
  }
  if (own.grid == nullptr) {
    return {Relevance::no_node};
  }
  return {inputs.range == Level::out ? Relevance::out_of_range : Relevance::not_nearest};
}

bool RuleEvaluator::shown(ActorIndex actor) const {
  return std::ranges::binary_search(viewer_.shown, actor);
}

bool RuleEvaluator::owned(ActorIndex actor) const {
  const PlayerId owner = parts_.registry[actor].owner;
  return owner && contains(viewer_.players, owner);
}

Level RuleEvaluator::node_level(const Node& node, ActorIndex actor,
                                const RuleInputs& inputs) const {
  switch (node.kind) {
    case NodeKind::grid:
      return inputs.range;
    case NodeKind::always:
    case NodeKind::rotation:
      return Level::in;
    case NodeKind::owner:
      return in_if(owned(actor));
    case NodeKind::team:
      return in_if(contains(viewer_.teams, parts_.registry[actor].team));
    case NodeKind::group:
      return in_if(contains(viewer_.groups, parts_.registry[actor].group));
    case NodeKind::dependent:
      return inputs.dependency;
    case NodeKind::custom:
      return in_if(inputs.passes != nullptr && inputs.passes[node.index] != 0);
  }
  return Level::out;
}

Level RuleEvaluator::ranked_node_level(const Node& node, ActorIndex actor,
                                       const RuleInputs& inputs) const {
  const Level level = node_level(node, actor, inputs);
  return node.kind == NodeKind::grid ? std::min(level, inputs.rank) : level;
}

}  // namespace throng::relevancy
