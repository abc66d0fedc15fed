#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/prefetch.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

struct RelevantActor {
  ActorIndex actor = no_actor;
  /// To the nearest viewpoint, scaled by that viewpoint's cone. 0 if the actor has no position or
  /// the viewer has no viewpoint.
  float distance_squared = 0;
  /// False in the leave margin: the actor stays if it is in view, but does not enter.
  bool enters = true;
  /// The actor stays relevant until it crosses the boundary of the range, where a sweep finds it.
  bool by_range = false;
};

/// A sparse set of RelevantActor, at most one for each actor, that is cleared in constant time.
class RelevantActors {
 public:
  /// Empties the set, and makes room for actor indices below `actors`.
  void reset(std::size_t actors) {
    size_ = 0;
    if (indices_.size() < actors) {
      indices_.resize(actors);
    }
  }

  /// Makes room for the most that `other` has held.
  void reserve_like(const RelevantActors& other) {
    list_.resize(std::max(list_.size(), other.list_.size()));
    indices_.resize(std::max(indices_.size(), other.indices_.size()));
  }

  /// The actor must not be in the set yet.
  void add(RelevantActor relevant) {
    *room(1) = relevant;
    keep(1);
  }

  /// Space for `count` more entries, so that a loop can write an entry before it knows whether to
  /// keep() it. Valid until the next room() or add().
  [[nodiscard]] RelevantActor* room(std::size_t count) {
    if (list_.size() < size_ + count) {
      list_.resize(2 * (size_ + count));
    }
    return list_.data() + size_;
  }

  /// Adds the first `count` entries that were written to room().
  void keep(std::size_t count) {
    for (const std::size_t end = size_ + count; size_ < end; ++size_) {
      indices_[list_[size_].actor] = static_cast<std::uint32_t>(size_);
    }
  }

  /// Moves the last entry into the gap. Does nothing if the actor is not in the set.
  void erase(ActorIndex actor) {
    if (RelevantActor* relevant = find(actor)) {
      *relevant = list_[--size_];
      indices_[relevant->actor] = indices_[actor];
    }
  }

  [[nodiscard]] RelevantActor* find(ActorIndex actor) {
    if (actor >= indices_.size()) {
      return nullptr;
    }
    const std::uint32_t index = indices_[actor];
    return index < size_ && list_[index].actor == actor ? &list_[index] : nullptr;
  }

  /// For the cache, ahead of add() or find().
  void prefetch(ActorIndex actor) const {
    if (actor < indices_.size()) {
      prefetch_memory(&indices_[actor]);
    }
  }

  [[nodiscard]] std::span<RelevantActor> all() { return {list_.data(), size_}; }

 private:
  std::vector<RelevantActor> list_;  ///< Only the first `size_` entries are in use.
  std::size_t size_ = 0;
  /// By actor, its index in `list_`. Never cleared: valid only if that entry names the actor.
  std::vector<std::uint32_t> indices_;
};

}  // namespace throng::relevancy
