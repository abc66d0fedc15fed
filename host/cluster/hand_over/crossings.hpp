#pragma once

#include <set>
#include <vector>

#include "host/cluster/hand_over/departures.hpp"

namespace throng::cluster {

/// Finds the groups that have gone further than `cluster.slack` into another server's zone. It
/// looks at a share of the actors in each tick, and offers what it has found four times a second,
/// so that hand-overs share saves.
class Crossings {
 public:
  Crossings(const Context& context, const Directory& directory, Departures& departures)
      : context_(context), directory_(directory), departures_(departures) {}

  /// Call once in each tick, after the game has run.
  void update();
  void set_pinned(ActorId actor, bool pinned) {
    pinned ? void(pinned_.insert(actor)) : void(pinned_.erase(actor));
  }

 private:
  /// Whether it is this server's, is the root of a tree, and has left the zone.
  [[nodiscard]] bool is_astray(ActorIndex index) const;
  void offer(ActorIndex index);

  const Context& context_;
  const Directory& directory_;
  Departures& departures_;
  std::vector<ActorIndex> strays_;
  std::set<ActorId> pinned_;
};

}  // namespace throng::cluster
