#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include <throng/policy.hpp>

#include "relevancy/rules/actor_registry.hpp"
#include "relevancy/rules/compiled_policy.hpp"
#include "relevancy/spatial/grids.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

/// What rates and the quick tests read of an actor. A trick for the cache: this copy is much
/// smaller than the registry's record.
struct ActorProfile {
  std::uint32_t class_index = 0;
  Importance importance{};
  bool has_position = false;
  /// The actor is in a decisive layer, and nothing but that or a show can make it relevant.
  bool by_range_alone = false;
  bool in_first_space = true;
};

/// Read-only references to the parts of a Graph.
struct GraphParts {
  const CompiledPolicy& compiled;
  const ActorRegistry& registry;
  const Grids& grids;
  const std::vector<ActorProfile>& profiles;
};

/// A rule's result for an actor; `margin` lets an actor stay in a view, but not enter. The values
/// are ordered, so that "any rule" is their maximum and "all rules" their minimum.
enum class Level : std::uint8_t { out, margin, in };

/// The inputs to the rules that a RelevancyQuery works out for each candidate.
struct RuleInputs {
  Level range = Level::out;
  Level rank = Level::in;         ///< Whether the actor is among its class's nearest.
  Level dependency = Level::out;  ///< The level of the actor's dependency.
  /// By custom node, nonzero if the actor passed. Null if the tests were not run.
  const std::uint8_t* passes = nullptr;
};

struct Verdict {
  Relevance relevance = Relevance::no_node;
  /// The node that let the actor in, or the required node that kept it out.
  std::string_view node{};
  float distance = 0;
};

/// Applies the rules to one actor at a time, for one viewer.
class RuleEvaluator {
 public:
  RuleEvaluator(const GraphParts& parts, const Viewer& viewer) : parts_(parts), viewer_(viewer) {}

  [[nodiscard]] const ClassPlan& plan(ActorIndex actor) const {
    return parts_.compiled.classes[parts_.profiles[actor].class_index];
  }

  /// By a hide, or because the actor is in another space.
  [[nodiscard]] bool hidden(ActorIndex actor) const {
    return is_apart(actor) || std::ranges::binary_search(viewer_.hidden, actor);
  }

  /// The value of RelevantActor::distance_squared for the actor's own position.
  [[nodiscard]] float distance_squared(ActorIndex actor) const;
  [[nodiscard]] Level range(ActorIndex actor, float distance_squared) const;

  /// The actor's level from a show, ownership and its class's nodes. Leaves out relevance inherited
  /// from its dependency or its children.
  [[nodiscard]] Level own_level(ActorIndex actor, const RuleInputs& inputs) const;
  /// The lowest level that any required node gives.
  [[nodiscard]] Level required(ActorIndex actor, const RuleInputs& inputs) const;
  /// Whether only a rotation node makes the actor relevant. Ignores custom and dependent nodes.
  [[nodiscard]] bool round_robin(ActorIndex actor, float distance_squared) const;

  /// The reason for `outcome`, the actor's final level, which its children may have raised. Does
  /// not set Verdict::distance.
  [[nodiscard]] Verdict explain(ActorIndex actor, const RuleInputs& inputs, Level outcome) const;

 private:
  [[nodiscard]] bool is_apart(ActorIndex actor) const {
    return !viewer_.is_in(parts_.profiles[actor].in_first_space ? 0 : parts_.registry[actor].space);
  }
  [[nodiscard]] bool shown(ActorIndex actor) const;
  [[nodiscard]] bool owned(ActorIndex actor) const;
  [[nodiscard]] Level node_level(const Node& node, ActorIndex actor,
                                 const RuleInputs& inputs) const;
  /// Like node_level(), for a node in ClassPlan::nodes, where a grid also applies `nearest`.
  [[nodiscard]] Level ranked_node_level(const Node& node, ActorIndex actor,
                                        const RuleInputs& inputs) const;
  [[nodiscard]] Verdict explain_absence(ActorIndex actor, const RuleInputs& inputs) const;

  GraphParts parts_;
  const Viewer& viewer_;
};

}  // namespace throng::relevancy
