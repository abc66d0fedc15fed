#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "engine/protocol/pose.hpp"
#include "engine/server/world/relevancy_index.hpp"

namespace throng::server {

/// The two trees that actors form. In the tree of ownership a child belongs to the player of its
/// root. In the tree of attachment a child's position is in its parent's frame. Callers rule out
/// cycles.
class Hierarchy {
 public:
  /// &Extras::ownership or &Extras::attachment.
  using Tree = HierarchyNode Extras::*;

  Hierarchy(ActorTable& actors, TickChanges& changes, RelevancyIndex& relevancy)
      : actors_(actors), changes_(changes), relevancy_(relevancy) {}

  /// Makes the actor a root of ownership, and gives all that it owns to the same player.
  void set_owner(ActorIndex index, const Owner& owner);
  /// Makes the actor, and all that it owns, follow the owner of another.
  void set_owner(ActorIndex index, ActorIndex owner);
  /// For an actor that is destroyed. What it owned is left without an owner.
  void remove_from_ownership(ActorIndex index);
  [[nodiscard]] std::vector<ActorIndex> owned_by(PlayerId player) const;

  /// The actor's position is from now on in the frame of `parent`, or with `no_actor` in the
  /// world's. With the parent that it has, this is a teleport.
  void attach(ActorIndex index, ActorIndex parent);
  /// Call before a tick is encoded, `elapsed` ticks after the last. Sets Extras::jumped for each
  /// actor whose change of parent has moved it further than its speed and its parents' explain.
  void find_jumps(Tick elapsed);
  /// Leaves the actor where it is in the world.
  void detach(ActorIndex index);
  /// Detaches the actor from its parent, and its children from it.
  void detach_all(ActorIndex index);
  /// Turns the position and rotation in `state`, the actor's or a copy, into the world's.
  void to_world_frame(ActorIndex index, void* state) const;
  [[nodiscard]] protocol::Point world_position(ActorIndex index) const;

  /// `no_actor` for a root.
  [[nodiscard]] ActorIndex parent(ActorIndex index, Tree tree) const {
    const Extras* extras = actors_[index].extras.get();
    return extras == nullptr ? no_actor : (extras->*tree).parent;
  }
  [[nodiscard]] std::span<const ActorIndex> children(ActorIndex index, Tree tree) const {
    const Extras* extras = actors_[index].extras.get();
    return extras == nullptr ? std::span<const ActorIndex>() : (extras->*tree).children;
  }
  /// Appends all that is attached to the list's actors from `first` on, however deep.
  void add_attached(std::vector<ActorIndex>& list, std::size_t first = 0) const;
  /// Whether the actor, or one that owns it, stays when its player leaves.
  [[nodiscard]] bool outlives_owner(ActorIndex index) const;
  /// Whether `ancestor` is the actor, or is reached from it by parents.
  [[nodiscard]] bool descends(ActorIndex index, ActorIndex ancestor, Tree tree) const;

 private:
  struct Reattached {
    ActorId actor{};
    double speed = 0;  ///< Its speed_bound() under the old parent.
  };

  /// About the furthest that the actor and its parents have lately moved it in a tick.
  [[nodiscard]] double speed_bound(ActorIndex index) const;
  void set_parent(ActorIndex index, ActorIndex parent, Tree tree);
  void spread_owner(ActorIndex index, const Owner& owner);

  ActorTable& actors_;
  TickChanges& changes_;
  RelevancyIndex& relevancy_;
  /// Pairs of a player's slot and an actor that the player owns.
  std::set<std::pair<std::uint32_t, ActorIndex>> owned_;
  std::vector<Reattached> reattached_;
};

}  // namespace throng::server
