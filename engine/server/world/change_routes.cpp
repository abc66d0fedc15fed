#include "engine/server/world/change_routes.hpp"

#include <numeric>

#include "base/reuse.hpp"

namespace throng::server {

void ChangeRoutes::build(const TickChanges& changes, const ActorHolders& holders,
                         const relevancy::Graph& graph) {
  starts_.clear();
  clear_for_reuse(actors_, actors_.size());
  clear_for_reuse(unsorted_, unsorted_.size());
  for (const ActorIndex actor : changes.actors()) {
    holders.for_each(actor, [&](std::uint32_t connection) { add(connection, actor); });
  }
  for (const ActorIndex actor : changes.relevancy_changes()) {
    if (const ActorIndex dependency = graph.dependency(actor); dependency != no_actor) {
      holders.for_each(dependency, [&](std::uint32_t connection) { add(connection, actor); });
    }
  }
  for (const auto [connection, actor] : changes.owner_calls()) {
    add(connection, actor);
  }
  // A counting sort. add() counts two places on, and placing the actors moves each sum back by one.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  actors_.reserve(unsorted_.capacity());
  actors_.resize(unsorted_.size());
  for (const auto [connection, actor] : unsorted_) {
    actors_[starts_[connection + 1]++] = actor;
  }
}

void ChangeRoutes::add(std::uint32_t connection, ActorIndex actor) {
  if (connection + 2 >= starts_.size()) [[unlikely]] {
    starts_.resize(connection + 3);
  }
  ++starts_[connection + 2];
  unsorted_.push_back({.connection = connection, .actor = actor});
}

}  // namespace throng::server
