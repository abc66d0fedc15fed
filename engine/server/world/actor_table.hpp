#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/server/world/actor.hpp"

namespace throng::server {

struct SpawnRequest {
  std::uint32_t class_index = 0;
  const void* state = nullptr;  ///< Null to start from the archetype, or the class's defaults.
  std::uint32_t archetype = 0;  ///< Counts from 1; 0 is none.
  std::uint64_t placed_key = 0;
  bool temporary = false;
  std::uint32_t space = 0;
};

/// Every actor by its index, with the game's structs, and the list of those that were edited.
class ActorTable {
 public:
  explicit ActorTable(const schema::Layout& layout);

  /// The new actor counts as edited.
  [[nodiscard]] ActorIndex add(const SpawnRequest& request);
  /// Frees the actor's state and subobjects. Its index will be used again.
  void remove(ActorIndex index);

  /// Marks the actor as edited, and returns its struct. Safe from several threads for different
  /// actors.
  void* edit(ActorIndex index) {
    Actor& actor = actors_[index];
    if (!actor.edited) {
      actor.edited = true;
      edited_[edited_count_.fetch_add(1, std::memory_order_relaxed)] = index;
    }
    actor.saved = false;
    unindex(index);
    return stores_[actor.class_index]->state(actor.row);
  }
  void* edit(ActorIndex index, Subobject& subobject);
  /// Returns the new subobject's key.
  std::uint32_t add_subobject(ActorIndex index, Subobject subobject, const void* state);
  void remove_subobject(ActorIndex index, std::uint32_t key);
  /// Frees the subobjects that have been removed. Call before an encode.
  void finish_removals();

  /// The actors edited or spawned since the last take_edited(), in no particular order.
  [[nodiscard]] std::span<const ActorIndex> edited() const {
    return {edited_.data(), edited_count_.load(std::memory_order_relaxed)};
  }
  /// Starts a new list, and returns the old one. The caller clears each actor's `edited`.
  std::span<const ActorIndex> take_edited() {
    taken_count_ = edited_count_.exchange(0);
    return taken();
  }
  /// What take_edited() last returned. Valid until the next edit.
  [[nodiscard]] std::span<const ActorIndex> taken() const { return {edited_.data(), taken_count_}; }

  /// Lists the actor for take_unindexed(), if it was indexed. As safe as edit().
  void unindex(ActorIndex index) {
    if (actors_[index].indexed) [[unlikely]] {
      actors_[index].indexed = false;
      unindexed_[unindexed_count_.fetch_add(1, std::memory_order_relaxed)] = index;
    }
  }
  /// For the SearchIndex: the slots that are new or edited since the last call, which count as
  /// indexed from now on. Valid until the next edit.
  [[nodiscard]] std::span<const ActorIndex> take_unindexed();

  /// By row of the class's store: its actor, or `no_actor`. Those that are being destroyed are
  /// here.
  [[nodiscard]] std::span<const ActorIndex> of_class(std::uint32_t class_index) const {
    return by_row_[class_index];
  }
  [[nodiscard]] const void* state(ActorIndex index) const {
    return stores_[actors_[index].class_index]->state(actors_[index].row);
  }
  [[nodiscard]] const schema::ClassLayout& layout_of(ActorIndex index) const {
    return stores_[actors_[index].class_index]->layout();
  }

  /// Null unless the actor exists for the game.
  [[nodiscard]] const Actor* find(ActorId id) const {
    const Actor* actor = id.slot < actors_.size() ? &actors_[id.slot] : nullptr;
    return actor != nullptr && actor->generation == id.generation &&
                   actor->lifecycle != Lifecycle::pending_destroy &&
                   actor->lifecycle != Lifecycle::free
               ? actor
               : nullptr;
  }
  /// Null unless the subobject exists for the game.
  [[nodiscard]] const Subobject* find_subobject(ActorIndex index, std::uint32_t key) const;
  [[nodiscard]] Subobject* find_subobject(ActorIndex index, std::uint32_t key);
  [[nodiscard]] const Actor& operator[](ActorIndex index) const { return actors_[index]; }
  [[nodiscard]] Actor& operator[](ActorIndex index) { return actors_[index]; }
  [[nodiscard]] ActorId id(ActorIndex index) const {
    return index == no_actor ? ActorId{} : ActorId{index, actors_[index].generation};
  }
  [[nodiscard]] std::vector<ActorId> ids(std::span<const ActorIndex> indices) const;
  /// Allocates the actor's Extras on first use.
  [[nodiscard]] Extras& extras(ActorIndex index);
  [[nodiscard]] const Stores& stores() const { return stores_; }
  [[nodiscard]] Stores& stores() { return stores_; }
  /// Every actor's index is below this.
  [[nodiscard]] ActorIndex index_limit() const { return static_cast<ActorIndex>(actors_.size()); }

  /// The class of an existing actor or, with a key, subobject.
  [[nodiscard]] std::uint32_t class_of(SubobjectId target) const {
    return target.key == 0 ? (*this)[target.actor.slot].class_index
                           : find_subobject(target.actor.slot, target.key)->class_index;
  }

 private:
  [[nodiscard]] std::uint32_t create_state(const SpawnRequest& request);

  Stores stores_;
  std::vector<Actor> actors_;
  std::vector<ActorIndex> free_;
  std::vector<ActorIndex> removing_;  ///< Actors with subobjects for finish_removals().
  std::vector<ActorIndex> edited_;    ///< Has room for every actor, so that edit() never grows it.
  std::atomic<std::size_t> edited_count_ = 0;
  std::size_t taken_count_ = 0;
  std::vector<std::vector<ActorIndex>> by_row_;  ///< By class.
  std::vector<ActorIndex> unindexed_;            ///< Has room for every slot that was ever indexed.
  std::atomic<std::size_t> unindexed_count_ = 0;
};

}  // namespace throng::server
