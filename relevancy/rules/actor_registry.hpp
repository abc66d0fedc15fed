#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <throng/types.hpp>

#include "relevancy/rules/buckets.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

/// Everything that the game has set on an actor, except its position.
struct Actor {
  ActorId id{};  ///< Empty while the slot is free.
  std::uint32_t class_index = 0;
  PlayerId owner{};
  std::uint32_t team = 0;
  std::uint32_t group = 0;
  std::uint32_t space = 0;
  ActorIndex parent = no_actor;
  ActorIndex dependency = no_actor;
  std::optional<float> cull_distance{};
  std::optional<float> priority{};
};

/// The actors' settings, with lookups by class, owner, team, group, parent and dependency.
/// Those by class, team and group look within one space.
class ActorRegistry {
 public:
  void add(ActorId id, std::uint32_t class_index);
  void remove(ActorIndex actor);

  void set_owner(ActorIndex actor, PlayerId owner);
  /// in_team() finds the actor only if `listed`.
  void set_team(ActorIndex actor, std::uint32_t team, bool listed);
  /// in_group() finds the actor only if `listed`.
  void set_group(ActorIndex actor, std::uint32_t group, bool listed);
  /// Call set_team() and set_group() afterwards.
  void set_space(ActorIndex actor, std::uint32_t space);
  void set_parent(ActorIndex actor, ActorIndex parent);
  void set_dependency(ActorIndex actor, ActorIndex dependency);
  void set_cull_distance(ActorIndex actor, std::optional<float> distance) {
    actors_[actor].cull_distance = distance;
  }
  void set_priority(ActorIndex actor, std::optional<float> priority) {
    actors_[actor].priority = priority;
  }

  [[nodiscard]] const Actor& operator[](ActorIndex actor) const { return actors_[actor]; }
  /// One more than the highest index that has been used.
  [[nodiscard]] std::size_t index_limit() const { return actors_.size(); }
  [[nodiscard]] bool exists(ActorIndex actor) const {
    return actor < actors_.size() && actors_[actor].id;
  }

  using List = std::span<const ActorIndex>;
  [[nodiscard]] List of_class(std::uint32_t space, std::uint32_t class_index) const {
    return classes_[key_in(space, class_index)];
  }
  [[nodiscard]] std::uint32_t index_in_class(ActorIndex actor) const {
    return classes_.place(actor);
  }
  /// Includes the actors still owned by earlier players who had the same slot.
  [[nodiscard]] List owned_by(PlayerId player) const { return owners_[player.slot]; }
  [[nodiscard]] List in_team(std::uint32_t space, std::uint32_t team) const {
    return teams_[key_in(space, team)];
  }
  [[nodiscard]] List in_group(std::uint32_t space, std::uint32_t group) const {
    return groups_[key_in(space, group)];
  }
  [[nodiscard]] List children(ActorIndex parent) const { return children_[parent]; }
  [[nodiscard]] List dependents(ActorIndex dependency) const {
    return any_relatives() ? dependents_[dependency] : List{};
  }

  /// See Graph::prefetch_query().
  void prefetch_lists(const Viewer& viewer, PrefetchStage step) const;

  /// Whether the actor has a parent or dependents.
  [[nodiscard]] bool has_relatives(ActorIndex actor) const {
    return any_relatives() && has_relatives_[actor];
  }
  [[nodiscard]] bool any_relatives() const { return !children_.empty() || !dependents_.empty(); }

 private:
  void update_relatives(ActorIndex actor);

  std::vector<Actor> actors_;
  /// One bit per actor, to stay in the cache: a gather reads it for every relevant actor.
  std::vector<bool> has_relatives_;
  Buckets classes_;
  Buckets owners_;
  Buckets teams_;
  Buckets groups_;
  Buckets children_;
  Buckets dependents_;
};

}  // namespace throng::relevancy
