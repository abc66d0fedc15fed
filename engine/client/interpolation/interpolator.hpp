#pragma once

#include <optional>

#include "engine/client/prediction/predicted_poses.hpp"
#include "engine/client/world/replica_store.hpp"
#include "engine/protocol/drawn_pose.hpp"

namespace throng::client {

/// Gives replicas as they are to be drawn at the render time. It keeps an InterpolationBuffer for
/// each actor of an interpolated class, but only from start() on, so a client that draws nothing,
/// such as a bot, pays for none.
class Interpolator final : private protocol::DrawnScene {
 public:
  explicit Interpolator(const ReplicaStore& replicas) : replicas_(replicas) {}

  void set_render_time(const RenderTime& render_time) { render_time_ = render_time; }
  void set_time(Time now) { predicted_.set_time(now); }
  [[nodiscard]] PredictedPoses& predicted() { return predicted_; }
  /// Takes each replica's present state as that of `tick`. Does nothing after the first call.
  void start(Tick tick);

  /// The spawn or update of `tick` has been applied to the replica.
  void on_update(Replica& replica, Tick tick) {
    if (started_ && replica.layout->interpolation) {
      record(replica, tick);
    }
  }
  /// Call before on_update(), if the update is a spawn.
  void on_spawn(Replica& replica, Tick tick, bool new_owner) {
    if (started_ && replica.layout->interpolation) {
      buffer_of(replica).on_spawn(tick, new_owner, render_time_);
    }
  }
  static void on_pause(const Replica& replica, bool paused, Tick tick) {
    if (replica.extras && replica.extras->buffer) {
      replica.extras->buffer->on_pause(paused, tick);
    }
  }

  // After start().

  /// The latest state, if the replica's class is not interpolated.
  [[nodiscard]] InterpolatedState state(const Replica& replica, unsigned back = 0);
  /// In the world's frame. Nothing unless the actor and all its parents are here, and have
  /// positions. A parent that is predicted is where its predictor has it, and with `as_predicted`
  /// so is the actor itself.
  [[nodiscard]] std::optional<protocol::Placement> pose(ActorId actor, bool as_predicted = false) {
    unpredicted_ = as_predicted ? ActorId{} : actor;
    return actor ? world_placement(actor, replicas_.open_count()) : std::nullopt;
  }
  /// The actor's own render time, in ticks. Nothing unless it is here and interpolated.
  [[nodiscard]] std::optional<double> time(ActorId actor) const;

 private:
  [[nodiscard]] static InterpolationBuffer& buffer_of(Replica& replica);
  void record(Replica& replica, Tick tick);
  [[nodiscard]] std::optional<LocalPose> local_pose(ActorId actor, unsigned back) override;

  const ReplicaStore& replicas_;
  RenderTime render_time_;
  bool started_ = false;
  PredictedPoses predicted_;
  ActorId unpredicted_{};  ///< During pose(): the actor to take from the server in any case.
};

}  // namespace throng::client
