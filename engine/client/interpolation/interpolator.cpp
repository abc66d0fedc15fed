#include "engine/client/interpolation/interpolator.hpp"

#include <utility>

#include "engine/protocol/pose.hpp"

namespace throng::client {

void Interpolator::start(Tick tick) {
  if (std::exchange(started_, true)) {
    return;
  }
  replicas_.for_each_open([&](Replica& replica) {
    if (replica.stage == Replica::Stage::alive) {
      on_update(replica, tick);
    }
  });
}

InterpolationBuffer& Interpolator::buffer_of(Replica& replica) {
  ReplicaExtras& extras = replica.ensure_extras();
  if (!extras.buffer) {
    extras.buffer = std::make_unique<InterpolationBuffer>(*replica.layout);
  }
  return *extras.buffer;
}

void Interpolator::record(Replica& replica, Tick tick) {
  InterpolationBuffer& buffer = buffer_of(replica);
  buffer.record(replica.state, tick, replica.extras->parent, render_time_);
}

InterpolatedState Interpolator::state(const Replica& replica, unsigned back) {
  const ActorId parent = replica.extras ? replica.extras->parent : ActorId{};
  if (!replica.extras || !replica.extras->buffer) {
    return {.state = replica.state, .frame = {.parent = parent}};
  }
  InterpolationBuffer& buffer = *replica.extras->buffer;
  const InterpolatedState past = buffer.interpolate(replica.state, render_time_, back);
  const ActorId then = past.frame.parent;
  if (back != 0 || !then || then == parent || replicas_.find(then) != nullptr) {
    return past;
  }
  // The parent that it had at the render time has despawned, so that position means nothing.
  buffer.skip_to_last_jump();
  return buffer.interpolate(replica.state, render_time_);
}

std::optional<Interpolator::LocalPose> Interpolator::local_pose(ActorId actor, unsigned back) {
  const Replica* replica = replicas_.find(actor);
  if (replica == nullptr || !replica->layout->position) {
    return std::nullopt;
  }
  if (actor != unpredicted_ && predicted_.has(*replica)) [[unlikely]] {
    return LocalPose{
        .placement = protocol::local_placement(*replica->layout, predicted_.draw(*replica)),
        .frame = {.parent = replica->extras ? replica->extras->parent : ActorId{}}};
  }
  const InterpolatedState drawn = state(*replica, back);
  return LocalPose{.placement = protocol::local_placement(*replica->layout, drawn.state),
                   .frame = drawn.frame};
}

std::optional<double> Interpolator::time(ActorId actor) const {
  const Replica* replica = replicas_.find(actor);
  return replica != nullptr && replica->extras && replica->extras->buffer
             ? std::optional(replica->extras->buffer->time(render_time_))
             : std::nullopt;
}

}  // namespace throng::client
