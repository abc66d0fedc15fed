#include "engine/server/rewind/client_scene.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace throng::server {
namespace {

/// A position and then a quaternion.
using PoseNumbers = std::array<double, 7>;

/// With the quaternion on the side of the one in `last`, so that they blend the short way round.
PoseNumbers to_numbers(const protocol::Placement& placement, std::span<const double> last) {
  const auto [x, y, z] = placement.position;
  const auto [i, j, k, w] = placement.rotation;
  const double side =
      !last.empty() && (i * last[3]) + (j * last[4]) + (k * last[5]) + (w * last[6]) < 0 ? -1 : 1;
  return {x, y, z, side * i, side * j, side * k, side * w};
}

}  // namespace

bool ClientScene::find_updates(ActorId actor) {
  const std::optional channel = poses_.has(actor) ? channels_.find(actor.slot) : std::nullopt;
  if (!channel) {
    return false;
  }
  std::vector<Tick>& ticks = scratch_.ticks;
  const bool since_opening = channels_.history().find(*channel, ticks, scratch_.resumes);
  std::erase_if(ticks, [&](Tick tick) { return static_cast<double>(tick) > frame_.newest_tick; });
  const bool paused = !scratch_.resumes.empty() &&
                      static_cast<double>(scratch_.resumes.front()) > frame_.newest_tick;
  if (paused || (since_opening && ticks.empty())) {
    return false;
  }
  // Updates in every tick leave the delay as it starts, so only the last of such a run matter.
  std::size_t run = ticks.size();
  while (run > 1 && ticks[run - 2] == ticks[run - 1] + 1 &&
         static_cast<double>(ticks[run - 2]) <
             frame_.render_time.tick - (frame_.render_time.tick_rate / 2)) {
    --run;
  }
  if (run + protocol::RenderDelay::most_gaps < ticks.size()) {
    ticks.resize(run + protocol::RenderDelay::most_gaps);
  } else if (!since_opening) {
    // The client's last update before those is too old to be on record, or was of an actor at rest.
    ticks.push_back(channels_.history().start());
  }
  return true;
}

void ClientScene::play_updates(ActorId actor, const schema::ClassLayout& layout) {
  protocol::MotionTrack& track = scratch_.track;
  const double now = frame_.render_time.tick;
  track.reset(std::tuple_size_v<PoseNumbers>, layout.interpolation->extrapolation_seconds);
  const auto resume_up_to = [&](Tick tick) {
    for (std::vector<Tick>& resumes = scratch_.resumes; !resumes.empty() && resumes.back() <= tick;
         resumes.pop_back()) {
      track.halt();
      track.resume(resumes.back());
    }
  };
  for (std::size_t index = scratch_.ticks.size(); index-- > 0;) {
    const Tick tick = scratch_.ticks[index];
    resume_up_to(tick);
    const double arrival = static_cast<double>(tick) - protocol::MotionTrack::lead_ticks;
    track.add(poses_.update_at(actor, tick),
              to_numbers(poses_.local_at(actor, tick), track.newest()),
              {std::min(arrival, now), frame_.render_time.tick_rate});
  }
  resume_up_to(~Tick{0});
  track.advance(frame_.render_time);
}

std::optional<ClientScene::LocalPose> ClientScene::local_pose(ActorId actor, unsigned back) {
  if (!find_updates(actor)) {
    return std::nullopt;
  }
  const schema::ClassLayout& layout = world_.layout().classes[world_.actor(actor.slot).class_index];
  const Tick newest = scratch_.ticks.front();
  // A client that cuts its link keeps its targets standing still, but gains nothing by it.
  if (newest < frame_.oldest &&
      poses_.local_at(actor, newest).position != poses_.local_at(actor, frame_.oldest).position) {
    time_ = time_.value_or(frame_.render_time.tick);
    return std::nullopt;
  }
  if (!layout.interpolation) {
    time_ = time_.value_or(frame_.newest_tick);
    return LocalPose{.placement = poses_.local_at(actor, newest),
                     .frame = {.parent = poses_.update_at(actor, newest).parent}};
  }
  play_updates(actor, layout);
  time_ = time_.value_or(scratch_.track.time(frame_.render_time));
  PoseNumbers numbers{};
  const protocol::MotionTrack::Frame frame =
      scratch_.track.sample(frame_.render_time, numbers, back);
  const auto [x, y, z, i, j, k, w] = numbers;
  return LocalPose{
      .placement = {.position = {x, y, z}, .rotation = protocol::normalized({i, j, k, w})},
      .frame = frame};
}

}  // namespace throng::server
