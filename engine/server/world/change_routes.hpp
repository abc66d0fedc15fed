#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/server/world/actor_holders.hpp"
#include "engine/server/world/tick_changes.hpp"
#include "relevancy/graph.hpp"

namespace throng::server {

/// For each connection, the tick's changes to the actors that it holds, to the dependents of those,
/// and the calls that are for it alone.
class ChangeRoutes {
 public:
  /// Replaces the last tick's routes.
  void build(const TickChanges& changes, const ActorHolders& holders,
             const relevancy::Graph& graph);

  /// It may repeat some.
  [[nodiscard]] std::span<const ActorIndex> of(std::uint32_t connection) const {
    if (connection + 1 >= starts_.size()) {
      return {};
    }
    return {actors_.data() + starts_[connection], actors_.data() + starts_[connection + 1]};
  }

 private:
  struct Route {
    std::uint32_t connection = 0;
    ActorIndex actor = 0;
  };

  void add(std::uint32_t connection, ActorIndex actor);

  std::vector<Route> unsorted_;
  std::vector<ActorIndex> actors_;     ///< Sorted by connection.
  std::vector<std::uint32_t> starts_;  ///< By connection: where its part of `actors_` starts.
};

}  // namespace throng::server
