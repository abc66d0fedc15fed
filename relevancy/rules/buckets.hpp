#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/flat_map.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

/// Lists of actors by a key, such as their team. An actor is in at most one list.
class Buckets {
 public:
  /// Takes the actor out of any other list first.
  void put(ActorIndex actor, std::uint64_t key);
  /// Does nothing if the actor is in no list. The last actor of the list moves into the gap.
  void remove(ActorIndex actor);

  /// Valid until the next change.
  [[nodiscard]] std::span<const ActorIndex> operator[](std::uint64_t key) const {
    const std::uint32_t* bucket = by_key_.find(key);
    return bucket != nullptr ? buckets_[*bucket].actors : std::span<const ActorIndex>{};
  }

  /// Cache hint, in two stages: call it with `contents`, and later with `referents`.
  void prefetch(std::uint64_t key, PrefetchStage step) const {
    if (step == PrefetchStage::contents) {
      by_key_.prefetch(key);
    } else if (const std::uint32_t* bucket = by_key_.find(key)) {
      prefetch_object(buckets_[*bucket]);
    }
  }

  /// The actor's index in its list.
  [[nodiscard]] std::uint32_t place(ActorIndex actor) const { return memberships_[actor].place; }
  [[nodiscard]] bool empty() const { return by_key_.size() == 0; }

 private:
  static constexpr std::uint32_t no_bucket = ~std::uint32_t{0};

  struct Bucket {
    std::uint64_t key = 0;
    std::vector<ActorIndex> actors{};
  };

  struct Membership {
    std::uint32_t bucket = no_bucket;
    std::uint32_t place = 0;
  };

  [[nodiscard]] std::uint32_t open(std::uint64_t key);

  /// Indices in `buckets_`.
  FlatMap<std::uint64_t, std::uint32_t> by_key_;
  std::vector<Bucket> buckets_;
  std::vector<std::uint32_t> spare_;  ///< Emptied buckets, which keep their memory.
  std::vector<Membership> memberships_;
};

}  // namespace throng::relevancy
