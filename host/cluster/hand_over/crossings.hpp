#pragma once

#include <optional>
#include <set>
#include <vector>

#include "host/cluster/hand_over/departures.hpp"

namespace throng::cluster {

/// Finds the groups that have gone further than `cluster.slack` into another server's zone. It
/// looks at a share of the actors in each tick. Each hand-over needs a save, so they go in batches:
/// four times a second while players cross, and otherwise once.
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
  struct Crossing {
    ActorId leader{};
    const Peer* to = nullptr;
    bool has_players = false;
  };

  /// Whether it is this server's, is the root of a tree, and has left the zone.
  [[nodiscard]] bool is_astray(ActorIndex index) const;
  /// Nothing unless the actor leads a group that may go to the server whose zone it is in.
  [[nodiscard]] std::optional<Crossing> find_crossing(ActorIndex index) const;
  void offer_strays();

  const Context& context_;
  const Directory& directory_;
  Departures& departures_;
  std::vector<ActorIndex> strays_;
  std::set<ActorId> pinned_;
  Ticks next_batch_at_ = 0;  ///< For groups without a player.
};

}  // namespace throng::cluster
