#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/ring.hpp"
#include "engine/protocol/motion_track.hpp"
#include "engine/protocol/pose.hpp"
#include "engine/server/world/world.hpp"

namespace throng::server {

/// Where a server's rewindable actors, and all that they have been attached to, were at the end of
/// each recent tick. A tick is clamped to those on record.
class PoseHistory {
 public:
  PoseHistory(const World& world, std::uint32_t tick_rate);

  /// Call in each tick, just after ChangeEncoder::encode().
  void record(Tick tick);

  /// For how many ticks an actor's parents and Motion are known. 0 while no actor is rewindable.
  [[nodiscard]] Tick motion_ticks() const { return tracked_.empty() ? 0 : motion_ticks_; }
  /// False for an actor that is new in this tick, torn off or gone.
  [[nodiscard]] bool has(ActorId actor) const {
    return actor && actor.slot < tracks_.size() && tracks_[actor.slot] &&
           tracks_[actor.slot]->generation == actor.generation;
  }
  // These three are for an actor that it has().
  /// What an update of that tick said, besides the pose.
  [[nodiscard]] protocol::MotionTrack::Update update_at(ActorId actor, Tick tick) const;
  /// In the frame of the parent that it had then.
  [[nodiscard]] protocol::Placement local_at(ActorId actor, Tick tick) const;
  struct Ball {
    protocol::Point centre{};
    double radius = 0;
  };
  /// Holds every place where a client that extrapolates for so many ticks can have drawn the actor.
  /// Nothing if it has been attached.
  [[nodiscard]] std::optional<Ball> bounds(ActorId actor, double extrapolation_ticks) const;
  /// In the world, between two ticks.
  [[nodiscard]] std::optional<protocol::Placement> world_at(ActorId actor, double tick) const;

 private:
  struct Entry {
    Tick tick = 0;
    protocol::Point position{};
    Quat rotation{};
  };

  /// A tick in which the actor's Motion or parent changed.
  struct Change {
    protocol::MotionTrack::Update update{};
    Tick jumped_at = 0;  ///< The last jump so far.
  };

  struct Track {
    std::uint32_t generation = 0;  ///< 0 unless the actor is in `tracked_`.
    Change newest{};               ///< For the cache, a copy of the last of `changes`.
    Ring<Entry> entries{};
    Ring<Change> changes{};
  };

  void start_track(ActorIndex index);
  void extend_track(ActorIndex index, Tick tick);
  /// `place` is in `tracked_`.
  void prefetch_ahead(std::size_t place) const;
  [[nodiscard]] const Change& change_at(ActorId actor, Tick tick) const;
  /// Sets `jumped` if the actor or any of its parents jumped in that tick.
  [[nodiscard]] std::optional<protocol::Placement> world_at(ActorId actor, Tick tick,
                                                            bool& jumped) const;

  const World& world_;
  Tick pose_ticks_ = 0;
  Tick motion_ticks_ = 0;
  /// By the actor's slot. Null for the many slots that have never needed one.
  std::vector<std::unique_ptr<Track>> tracks_;
  std::vector<ActorIndex> tracked_;
};

}  // namespace throng::server
