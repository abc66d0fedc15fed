#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "engine/server/world/actor_table.hpp"
#include "engine/server/world/audiences.hpp"
#include "engine/server/world/change_encoder.hpp"
#include "engine/server/world/change_routes.hpp"
#include "engine/server/world/hierarchy.hpp"
#include "engine/server/world/lifetimes.hpp"
#include "engine/server/world/placed_actors.hpp"
#include "engine/server/world/relevancy_index.hpp"
#include "engine/server/world/tick_changes.hpp"

namespace throng::server {

/// Every actor of a server: the parts that hold them, and the changes of lifecycle, which concern
/// all the parts.
///
/// The game's thread changes the world. From index_changes() until end_tick() it
/// stands still, and any number of threads may read it. Callers have checked all arguments.
class World {
 public:
  World(const schema::Layout& layout, const Policy& policy, std::uint32_t tick_rate,
        std::size_t workers);

  ActorId spawn(const SpawnRequest& request);
  /// The actor is gone for the game at once, but stays readable until end_tick().
  void destroy(ActorIndex index);
  /// `hook` runs at the start of each destroy(), while the actor still exists for the game.
  void set_destroy_hook(std::function<void(ActorIndex)> hook) { destroy_hook_ = std::move(hook); }
  /// Those that outlive their owner are left without one.
  void destroy_owned(PlayerId player);
  /// Moves the actor and all that is attached to it. Returns those whose space has changed.
  std::vector<ActorIndex> set_space(ActorIndex index, std::uint32_t space);
  void tear_off(ActorIndex index);
  /// Returns the new subobject's key.
  std::uint32_t add_subobject(ActorIndex index, const Subobject& subobject, const void* state);
  void remove_subobject(ActorIndex index, std::uint32_t key);
  /// Makes a copy that was spawned in this tick the one that clients have under the key, which is
  /// new or gone. 0 makes a placed actor an ordinary one, and its key gone.
  void set_placed_key(ActorIndex index, std::uint64_t key);
  void set_authority(ActorIndex index, Authority authority);
  /// Destroys all actors but `keep`, and forgets what the level had placed.
  void change_level(std::span<const ActorId> keep);

  void queue_call(ActorIndex index, const QueuedCall& call, wire::Bytes bytes) {
    changes_.add_call(index, actors_[index], call, bytes);
  }
  void queue_broadcast(std::uint32_t call, wire::Bytes bytes) {
    changes_.add_broadcast(call, bytes);
  }
  void force_update(ActorIndex index) { changes_.add(index, TickChanges::forced); }

  /// Step 4 of a tick: updates the graph, and works out which connections each change concerns.
  void index_changes();
  /// After every connection has been written: clears the tick's changes, and frees destroyed
  /// actors. Returns whether an actor has gone that some player's ViewerSettings may name.
  bool end_tick();

  [[nodiscard]] const schema::Layout& layout() const { return layout_; }
  [[nodiscard]] const ActorTable& actors() const { return actors_; }
  [[nodiscard]] ActorTable& actors() { return actors_; }
  [[nodiscard]] const TickChanges& changes() const { return changes_; }
  [[nodiscard]] const ChangeRoutes& routes() const { return routes_; }
  [[nodiscard]] const ActorHolders& holders() const { return holders_; }
  [[nodiscard]] ActorHolders& holders() { return holders_; }
  [[nodiscard]] const RelevancyIndex& relevancy() const { return relevancy_; }
  [[nodiscard]] RelevancyIndex& relevancy() { return relevancy_; }
  [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
  [[nodiscard]] Hierarchy& hierarchy() { return hierarchy_; }
  [[nodiscard]] Audiences& audiences() { return audiences_; }
  [[nodiscard]] const PlacedActors& placed() const { return placed_; }
  [[nodiscard]] PlacedActors& placed() { return placed_; }
  [[nodiscard]] Lifetimes& lifetimes() { return lifetimes_; }
  [[nodiscard]] const Lifetimes& lifetimes() const { return lifetimes_; }
  [[nodiscard]] const ChangeEncoder& encoder() const { return encoder_; }
  [[nodiscard]] ChangeEncoder& encoder() { return encoder_; }

  // Shorthands for the commonest uses of the parts.

  /// Null unless the actor exists for the game.
  [[nodiscard]] const Actor* find(ActorId id) const { return actors_.find(id); }
  [[nodiscard]] const Actor& actor(ActorIndex index) const { return actors_[index]; }
  [[nodiscard]] Actor& actor(ActorIndex index) { return actors_[index]; }
  [[nodiscard]] const relevancy::Graph& graph() const { return relevancy_.graph(); }
  /// The number of actors that exist for the game.
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  /// Makes the actor's next spawn hold every field, for clients that have other values or none.
  void drop_baseline(ActorIndex index);
  /// Ends the actor's replication with this tick.
  void retire(ActorIndex index, Lifecycle lifecycle);

  const schema::Layout& layout_;
  ActorTable actors_;
  TickChanges changes_;
  RelevancyIndex relevancy_;
  Hierarchy hierarchy_;
  Audiences audiences_;
  PlacedActors placed_;
  Lifetimes lifetimes_;
  ActorHolders holders_;
  ChangeRoutes routes_;
  ChangeEncoder encoder_;
  std::function<void(ActorIndex)> destroy_hook_;

  std::size_t count_ = 0;
  std::vector<ActorIndex> retiring_;        ///< Destroyed or torn off in this tick.
  std::vector<SubobjectId> late_removals_;  ///< Removed, but kept for this tick's calls.
};

}  // namespace throng::server
