#include "relevancy/rules/relevancy_query.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace throng::relevancy {

void GatherScratch::reserve_like(const GatherScratch& other) {
  relevant_actors.reserve_like(other.relevant_actors);
  candidates_.reserve_like(other.candidates_);
  edge.inside.reserve(other.edge.inside.capacity());
  edge.outside.reserve(other.edge.outside.capacity());
  edge.entries.reserve(other.edge.entries.capacity());
  inputs_.reserve(other.inputs_.capacity());
  passes_.reserve(other.passes_.capacity());
  cells_.reserve(other.cells_.capacity());
  contenders_.reserve(other.contenders_.capacity());
  batch_.reserve(other.batch_.capacity());
  answers_.reserve(other.answers_.capacity());
  to_propagate_.reserve(other.to_propagate_.capacity());
}

RelevancyQuery::RelevancyQuery(const GraphParts& parts, const Viewer& viewer,
                               GatherScratch& scratch)
    : parts_(parts),
      viewer_(viewer),
      evaluator_(parts, viewer),
      scratch_(scratch),
      relevant_actors_(scratch.relevant_actors),
      candidates_(scratch.candidates_) {
  relevant_actors_.reset(parts.registry.index_limit());
  candidates_.reset(parts.registry.index_limit());
}

void RelevancyQuery::gather() {
  search_decisive_layers();
  nominate_for_viewer();
  decide_all();
}

void RelevancyQuery::sweep(std::span<const ActorIndex> suspects) {
  std::ranges::copy(scratch_.edge.inside, relevant_actors_.room(scratch_.edge.inside.size()));
  relevant_actors_.keep(scratch_.edge.inside.size());
  nominate_for_viewer();
  for (const ActorIndex actor : suspects) {
    if (!parts_.profiles[actor].by_range_alone) {
      nominate(actor);
    } else if (relevant_actors_.find(actor) == nullptr && !evaluator_.hidden(actor)) {
      if (const std::optional relevant = parts_.grids.test(actor, viewer_)) {
        relevant_actors_.add(*relevant);
      }
    }
  }
  decide_all();
}

Verdict RelevancyQuery::explain(ActorIndex actor) {
  search_decisive_layers();
  nominate_for_viewer();
  nominate(actor);
  decide_all();

  const RelevantActor& candidate = *candidates_.find(actor);
  const RelevantActor* relevant = relevant_actors_.find(actor);
  RuleInputs inputs = inputs_of(candidate);
  inputs.dependency = level_of(relevant_actors_.find(parts_.registry[actor].dependency));
  Verdict verdict = evaluator_.explain(actor, inputs, level_of(relevant));
  verdict.distance = std::sqrt((relevant != nullptr ? *relevant : candidate).distance_squared);
  return verdict;
}

std::optional<RelevantActor> RelevancyQuery::test(ActorIndex actor, Distances distances) {
  nominate_influences(actor);
  collect_inputs();
  for (const RelevantActor& candidate : candidates_.all()) {
    const ClassPlan& plan = evaluator_.plan(candidate.actor);
    if (distances == Distances::ignored && plan.has_position) {
      inputs_of(candidate).range = Level::in;
    } else if (plan.policy->nearest != 0) {
      inputs_of(candidate).rank = Level::margin;
    }
  }
  evaluate_candidates();
  resolve_candidates();
  const RelevantActor* relevant = relevant_actors_.find(actor);
  return relevant != nullptr ? std::optional(*relevant) : std::nullopt;
}

void RelevancyQuery::search_decisive_layers() {
  parts_.grids.search(viewer_, true, scratch_.cells_, relevant_actors_);
}

void RelevancyQuery::nominate_for_viewer() {
  parts_.grids.search(viewer_, false, scratch_.cells_, candidates_);
  for (const ActorIndex actor : viewer_.hidden) {
    relevant_actors_.erase(actor);
  }
  const ActorRegistry& registry = parts_.registry;
  const auto nominate_all = [this](ActorRegistry::List actors) {
    for (const ActorIndex actor : actors) {
      nominate(actor);
    }
  };
  for (const PlayerId player : viewer_.players) {
    nominate_all(registry.owned_by(player));
  }
  for (const std::uint32_t space : viewer_.spaces()) {
    for (const std::uint32_t team : viewer_.teams) {
      nominate_all(registry.in_team(space, team));
    }
    for (const std::uint32_t group : viewer_.groups) {
      nominate_all(registry.in_group(space, group));
    }
    for (const std::uint32_t class_index : parts_.compiled.unindexed_classes) {
      nominate_all(registry.of_class(space, class_index));
    }
  }
  for (const ActorIndex actor : viewer_.shown) {
    if (registry.exists(actor)) {
      nominate(actor);
    }
  }
}

void RelevancyQuery::decide_all() {
  collect_inputs();
  for (const std::uint32_t class_index : parts_.compiled.ranked_classes) {
    rank(class_index);
  }
  evaluate_candidates();
  if (parts_.registry.any_relatives()) {
    propagate();
  }
}

void RelevancyQuery::rank(std::uint32_t class_index) {
  std::vector<RelevantActor>& contenders = scratch_.contenders_;
  contenders.clear();
  for (const RelevantActor& candidate : candidates_.all()) {
    if (parts_.registry[candidate.actor].class_index != class_index) {
      continue;
    }
    // The dependency's relevance can depend on this very ranking, so assume that it is relevant.
    RuleInputs inputs = inputs_of(candidate);
    inputs.dependency = Level::in;
    if (inputs.range != Level::out && !evaluator_.hidden(candidate.actor) &&
        evaluator_.required(candidate.actor, inputs) != Level::out) {
      contenders.push_back(candidate);
    }
  }
  const ClassPolicy& policy = *parts_.compiled.classes[class_index].policy;
  if (contenders.size() <= policy.nearest) {
    return;
  }
  const auto last_in = contenders.begin() + (policy.nearest - 1);
  std::nth_element(
      contenders.begin(), last_in, contenders.end(), [](RelevantActor a, RelevantActor b) {
        return std::tie(a.distance_squared, a.actor) < std::tie(b.distance_squared, b.actor);
      });
  const double edge = std::sqrt(double{last_in->distance_squared}) + policy.leave_margin;
  for (auto other = last_in + 1; other != contenders.end(); ++other) {
    const bool close = std::sqrt(double{other->distance_squared}) < edge;
    inputs_of(*candidates_.find(other->actor)).rank = close ? Level::margin : Level::out;
  }
}

void RelevancyQuery::propagate() {
  const ActorRegistry& registry = parts_.registry;
  std::vector<ActorIndex>& pending = scratch_.to_propagate_;
  const auto pass_on = [&](ActorIndex actor) {
    if (registry.has_relatives(actor)) {
      pending.push_back(actor);
    }
  };
  pending.clear();
  for (const RelevantActor& relevant : relevant_actors_.all()) {
    pass_on(relevant.actor);
  }
  while (!pending.empty()) {
    const RelevantActor relevant = *relevant_actors_.find(pending.back());
    pending.pop_back();
    const ActorIndex parent = registry[relevant.actor].parent;
    if (parent != no_actor && offer_to_parent(parent, relevant)) {
      pass_on(parent);
    }
    for (const ActorIndex dependent : registry.dependents(relevant.actor)) {
      if (offer_to_dependent(dependent, relevant)) {
        pass_on(dependent);
      }
    }
  }
}

void RelevancyQuery::nominate_influences(ActorIndex actor) {
  nominate(actor);
  // The list grows as it is walked.
  for (std::size_t next = 0; next < candidates_.all().size(); ++next) {
    const ActorIndex candidate = candidates_.all()[next].actor;
    const ClassPlan& plan = evaluator_.plan(candidate);
    const ActorIndex dependency = parts_.registry[candidate].dependency;
    if (dependency != no_actor && (plan.follows_dependency || plan.needs_dependency)) {
      nominate(dependency);
    }
    for (const ActorIndex child : parts_.registry.children(candidate)) {
      nominate(child);
    }
  }
}

// Unlike propagate(), this never walks an actor's dependents, of which there may be thousands.
void RelevancyQuery::resolve_candidates() {
  const std::span<const RelevantActor> candidates = candidates_.all();
  for (bool changed = candidates.size() > 1; changed;) {
    changed = false;
    // Backwards, so that each candidate is visited before the candidate that nominated it.
    for (std::size_t index = candidates.size(); index-- > 0;) {
      const ActorIndex candidate = candidates[index].actor;
      const Actor& actor = parts_.registry[candidate];
      if (const RelevantActor* dependency = relevant_actors_.find(actor.dependency)) {
        changed |= offer_to_dependent(candidate, *dependency);
      }
      const RelevantActor* child = relevant_actors_.find(candidate);
      if (child != nullptr && candidates_.find(actor.parent) != nullptr) {
        changed |= offer_to_parent(actor.parent, *child);
      }
    }
  }
}

void RelevancyQuery::nominate(ActorIndex actor) {
  if (candidates_.find(actor) == nullptr) {
    candidates_.add({actor, evaluator_.distance_squared(actor)});
  }
}

void RelevancyQuery::collect_inputs() {
  const std::size_t customs = parts_.compiled.customs.size();
  scratch_.passes_.assign(candidates_.all().size() * customs, 0);
  scratch_.inputs_.clear();
  for (const RelevantActor& candidate : candidates_.all()) {
    scratch_.inputs_.push_back(
        {.range = evaluator_.range(candidate.actor, candidate.distance_squared),
         .passes = scratch_.passes_.data() + scratch_.inputs_.size() * customs});
  }
  for (std::size_t node = 0; node < customs; ++node) {
    run_custom_test(node);
  }
}

void RelevancyQuery::run_custom_test(std::size_t custom_node) {
  const std::vector<CustomNode>& customs = parts_.compiled.customs;
  const CustomNode& node = customs[custom_node];
  std::vector<ActorId>& batch = scratch_.batch_;
  std::vector<std::uint8_t>& answers = scratch_.answers_;
  batch.clear();
  for (const RelevantActor& candidate : candidates_.all()) {
    const Actor& actor = parts_.registry[candidate.actor];
    if (node.applies_to[actor.class_index]) {
      batch.push_back(actor.id);
    }
  }
  if (batch.empty()) {
    return;
  }
  for (const PlayerId player : viewer_.players) {
    answers.assign(batch.size(), 1);
    try {
      (*node.test)(player, batch, answers);
    } catch (...) {
      continue;  // Every actor fails: a test that throws must not reveal anything, or end the tick.
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const auto index = candidates_.find(batch[i].slot) - candidates_.all().data();
      scratch_.passes_[static_cast<std::size_t>(index) * customs.size() + custom_node] |=
          answers[i];
    }
  }
}

void RelevancyQuery::evaluate_candidates() {
  for (const RelevantActor& candidate : candidates_.all()) {
    const RuleInputs& inputs = inputs_of(candidate);
    offer(candidate.actor, evaluator_.own_level(candidate.actor, inputs),
          candidate.distance_squared);
    if (RelevantActor* relevant = relevant_actors_.find(candidate.actor)) {
      relevant->by_range = inputs.range != Level::out &&
                           parts_.grids.is_decisive(candidate.actor) &&
                           parts_.grids.is_searched(candidate.actor, viewer_);
    }
  }
}

RuleInputs& RelevancyQuery::inputs_of(const RelevantActor& candidate) {
  return scratch_.inputs_[static_cast<std::size_t>(&candidate - candidates_.all().data())];
}

bool RelevancyQuery::offer(ActorIndex actor, Level level, float distance_squared) {
  if (level == Level::out || evaluator_.hidden(actor)) {
    return false;
  }
  RelevantActor* known = relevant_actors_.find(actor);
  if (known == nullptr) {
    relevant_actors_.add({actor, distance_squared, level == Level::in});
    return true;
  }
  const bool improves = level > level_of(known) || distance_squared < known->distance_squared;
  known->enters = known->enters || level == Level::in;
  known->distance_squared = std::min(known->distance_squared, distance_squared);
  return improves;
}

bool RelevancyQuery::offer_to_parent(ActorIndex parent, RelevantActor child) {
  return offer(parent, level_of(&child), evaluator_.distance_squared(parent));
}

bool RelevancyQuery::offer_to_dependent(ActorIndex dependent, RelevantActor dependency) {
  const ClassPlan& plan = evaluator_.plan(dependent);
  if (plan.required.empty()) {
    return plan.follows_dependency &&
           offer(dependent, level_of(&dependency), dependency.distance_squared);
  }
  const float distance_squared = evaluator_.distance_squared(dependent);
  const RelevantActor* candidate = candidates_.find(dependent);
  RuleInputs inputs = candidate != nullptr
                          ? inputs_of(*candidate)
                          : RuleInputs{.range = evaluator_.range(dependent, distance_squared)};
  inputs.dependency = level_of(&dependency);
  bool improved = false;
  if (plan.needs_dependency) {
    improved |= offer(dependent, evaluator_.own_level(dependent, inputs), distance_squared);
  }
  if (plan.follows_dependency) {
    const Level level = std::min(inputs.dependency, evaluator_.required(dependent, inputs));
    improved |= offer(dependent, level, dependency.distance_squared);
  }
  return improved;
}

}  // namespace throng::relevancy
