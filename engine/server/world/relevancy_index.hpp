#pragma once

#include <cstdint>

#include "engine/server/world/actor_table.hpp"
#include "engine/server/world/tick_changes.hpp"
#include "relevancy/graph.hpp"

namespace throng::server {

/// The world's relevancy graph. Each change to an actor's settings in it is also put on the tick's
/// list of changes, so that connections need not wait for their next gather to see it.
class RelevancyIndex {
 public:
  /// `policy` must have passed check_config().
  RelevancyIndex(ActorTable& actors, TickChanges& changes, const schema::Layout& layout,
                 const Policy& policy, std::uint32_t tick_rate);

  void set_policy(const Policy& policy);
  /// Runs `apply(graph)`, unless the actor is torn off and so has left the graph.
  template <class Apply>
  void change(ActorIndex index, Apply apply) {
    if (actors_[index].lifecycle != Lifecycle::torn_off) {
      apply(graph_);
      actors_[index].saved = false;
      changes_.add(index, TickChanges::relevancy_change);
    }
  }
  /// Whether an actor has been destroyed or torn off in this tick. While none has, the game's
  /// custom nodes are asked about whole batches without a look at each actor.
  void set_any_retired(bool any) { any_retired_ = any; }

  [[nodiscard]] const relevancy::Graph& graph() const { return graph_; }
  [[nodiscard]] relevancy::Graph& graph() { return graph_; }
  [[nodiscard]] bool has_custom_nodes() const { return has_custom_nodes_; }

 private:
  /// A destroyed actor stays in the graph to the end of the tick, for the sake of its last calls.
  /// The policy that this returns fails such actors without asking the game's nodes about them.
  [[nodiscard]] Policy skipping_destroyed(Policy policy) const;

  ActorTable& actors_;
  TickChanges& changes_;
  relevancy::Graph graph_;
  bool has_custom_nodes_;
  bool any_retired_ = false;
};

}  // namespace throng::server
