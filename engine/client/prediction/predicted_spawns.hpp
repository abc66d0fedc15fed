#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "engine/client/world/replica_store.hpp"

namespace throng::client {

/// The spawns that the game has predicted, from then until their actor despawns.
class PredictedSpawns {
 public:
  /// A spawn that is lost with its actor is never refused, so a prediction gives up after this.
  static constexpr std::chrono::seconds timeout{2};

  explicit PredictedSpawns(const ReplicaStore& replicas) : replicas_(replicas) {}

  void add(std::uint32_t number, Time now) { entries_.push_back({number, now + timeout}); }
  /// False unless the prediction was waiting.
  bool confirm(std::uint64_t number, ActorId actor) {
    const auto found = std::ranges::find(entries_, number, &Entry::number);
    const bool waits = found != entries_.end() && !found->actor;
    if (waits) {
      found->actor = actor;
    }
    return waits;
  }
  /// Does nothing if the prediction has been confirmed.
  void end(std::uint32_t number) {
    std::erase_if(entries_,
                  [&](const Entry& entry) { return entry.number == number && !entry.actor; });
  }
  void forget_old(Time now) {
    std::erase_if(entries_, [&](const Entry& entry) {
      return entry.actor ? replicas_.find(entry.actor) == nullptr : now >= entry.give_up_at;
    });
  }

  /// See Client::predicted_spawn().
  [[nodiscard]] std::optional<ActorId> find(std::uint32_t number) const {
    const auto found = std::ranges::find(entries_, number, &Entry::number);
    return found == entries_.end() || (found->actor && replicas_.find(found->actor) == nullptr)
               ? std::nullopt
               : std::optional(found->actor);
  }

 private:
  struct Entry {
    std::uint32_t number = 0;
    Time give_up_at{};
    ActorId actor{};  ///< None until confirmed.
  };

  const ReplicaStore& replicas_;
  std::vector<Entry> entries_;
};

}  // namespace throng::client
