#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/server/world/actor_holders.hpp"
#include "engine/server/world/hierarchy.hpp"
#include "engine/server/world/motion_tracker.hpp"
#include "engine/server/world/shared_update.hpp"
#include "scheduler/per_worker.hpp"
#include "scheduler/workers.hpp"

namespace throng::server {

/// An actor's channels stay awake for this many ticks after a change.
inline constexpr Tick ticks_awake = 16;

/// Whether a change at the tick `changed` still keeps channels awake at `now`.
[[nodiscard]] constexpr bool is_recent(Tick changed, Tick now) {
  return changed + ticks_awake > now;
}

/// Steps 3 and 4 of a tick. In each tick, call encode() and then update_graph().
class ChangeEncoder {
 public:
  struct Parts {
    ActorTable& actors;
    TickChanges& changes;
    Hierarchy& hierarchy;
    const ActorHolders& holders;
    relevancy::Graph& graph;
  };

  ChangeEncoder(const schema::Layout& layout, const Parts& parts, std::size_t workers)
      : actors_(parts.actors),
        changes_(parts.changes),
        hierarchy_(parts.hierarchy),
        holders_(parts.holders),
        graph_(parts.graph),
        motion_(layout),
        workers_(workers) {}

  void on_spawned(ActorIndex index);

  /// Step 3, in parallel: quantizes the edited actors, finds the fields that changed, and builds
  /// each actor's SharedUpdate.
  void encode(Tick tick, scheduler::Workers& workers);
  /// Step 4: does the part of moving actors in the graph that cannot run in parallel.
  void update_graph();
  /// Between steps, for a still actor: keeps its spawn in its SharedUpdate, if that has room.
  void keep_spawn(ActorIndex index);
  /// Between steps: some client's `sent` was `lag` ticks behind, which the actor's SharedUpdate did
  /// not serve. Only then do its next changes get the backs for such clients.
  void on_lagged(ActorIndex index, std::uint8_t lag) {
    std::uint8_t& wanted = actors_[index].wanted_lag;
    wanted = std::max(wanted, static_cast<std::uint8_t>(2 * lag));
  }

  /// The actors that the last encode() looked at, in no particular order. Valid until the next
  /// edit.
  [[nodiscard]] std::span<const ActorIndex> encoded() const { return actors_.taken(); }
  /// Indexed by ActorIndex.
  [[nodiscard]] const SharedUpdate* shared() const { return shared_.data(); }
  /// The tick that ran before this one.
  [[nodiscard]] Tick previous_tick() const { return previous_tick_; }
  /// How many values have been out of their codec's range.
  [[nodiscard]] std::uint64_t clamps() const;

 private:
  /// What one worker leaves for update_graph() to do.
  struct Worker {
    EncodeContext encoding;
    std::vector<ActorIndex> woken;  ///< Changed after `ticks_awake` or more without a change.
    std::vector<ActorIndex> changed_cell;
    std::vector<ActorIndex> jumped;
    std::vector<ActorIndex> attached;   ///< Changed, and part of a tree of attachments.
    std::vector<ActorIndex> unsettled;  ///< See MotionTracker::Result.

    void reserve_like(const Worker& other);
  };

  void prefetch_ahead(std::span<const ActorIndex> rest) const;
  void encode_actor(ActorIndex index, Worker& worker);
  void move(ActorIndex index, Vec3 position, Worker& worker);
  /// Gives `use` one list with the entries of all the workers, and empties their lists.
  template <class Use>
  void merge(std::vector<ActorIndex> Worker::* list, Use use);

  ActorTable& actors_;
  TickChanges& changes_;
  Hierarchy& hierarchy_;
  const ActorHolders& holders_;
  relevancy::Graph& graph_;
  MotionTracker motion_;
  std::vector<SharedUpdate> shared_;
  scheduler::PerWorker<Worker> workers_;
  Tick tick_ = 0;
  Tick previous_tick_ = 0;
};

}  // namespace throng::server
