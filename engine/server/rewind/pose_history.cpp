#include "engine/server/rewind/pose_history.hpp"

#include <algorithm>
#include <cmath>

#include "engine/schema/builtin_fields.hpp"

namespace throng::server {
namespace {

/// What a client draws at one time can come from an update this much older.
constexpr double longest_gap_seconds = 1;

/// The index of the last item whose tick is at most `tick`, or else 0.
template <class Item, class TickOf>
std::size_t last_up_to(const Ring<Item>& items, Tick tick, TickOf tick_of) {
  std::size_t low = 0;
  for (std::size_t high = items.size(); high - low > 1;) {
    const std::size_t middle = (low + high) / 2;
    (tick_of(items[middle]) <= tick ? low : high) = middle;
  }
  return low;
}

}  // namespace

PoseHistory::PoseHistory(const World& world, std::uint32_t tick_rate) : world_(world) {
  for (const schema::ClassLayout& entry : world.layout().classes) {
    const auto ticks = [&](double more_seconds) {
      return entry.rewind ? static_cast<Tick>(
                                std::ceil((entry.rewind->max_seconds + more_seconds) * tick_rate))
                          : 0;
    };
    pose_ticks_ = std::max(pose_ticks_, ticks(longest_gap_seconds));
    motion_ticks_ = std::max(motion_ticks_, ticks(protocol::RenderDelay::memory_seconds));
  }
}

void PoseHistory::record(Tick tick) {
  if (motion_ticks_ == 0) {
    return;
  }
  for (const ActorIndex index : world_.encoder().encoded()) {
    const Actor& actor = world_.actor(index);
    if (actor.spawned_at == tick && world_.layout().classes[actor.class_index].rewind) {
      start_track(index);
    }
  }
  // A destroyed actor is dropped here in its last tick, before its slot can be used again.
  std::size_t kept = 0;
  for (std::size_t place = 0; place < tracked_.size(); ++place) {
    prefetch_ahead(place);
    const ActorIndex index = tracked_[place];
    if (world_.actor(index).lifecycle == Lifecycle::replicated) {
      extend_track(index, tick);
      tracked_[kept++] = index;
    } else {
      tracks_[index]->generation = 0;
    }
  }
  tracked_.resize(kept);
}

void PoseHistory::start_track(ActorIndex index) {
  tracks_.resize(world_.actors().index_limit());
  if (!tracks_[index]) {
    tracks_[index] = std::make_unique<Track>();
  }
  Track& track = *tracks_[index];
  track.generation = world_.actor(index).generation;
  track.newest = {};
  track.entries.clear();
  track.changes.clear();
  track.changes.reserve(motion_ticks_ / 4);
  tracked_.push_back(index);
}

void PoseHistory::extend_track(ActorIndex index, Tick tick) {
  const Actor& actor = world_.actor(index);
  const ObjectStore& store = *world_.actors().stores()[actor.class_index];
  const schema::ClassLayout& layout = store.layout();
  const void* state = store.state(actor.row);
  Track& track = *tracks_[index];
  while (track.entries.size() > 1 && track.entries[1].tick + pose_ticks_ <= tick) {
    track.entries.pop();
  }
  protocol::Placement placement = protocol::local_placement(layout, state);
  // As clients have it, since extrapolating from one step to the next magnifies the rounding.
  if (layout.position) {
    std::ranges::transform(
        store.track(actor.row).steps(), placement.position.begin(),
        [&](auto steps) { return steps * layout.fields[*layout.position].step; });
  }
  track.entries.push({.tick = tick,
                      .position = placement.position,
                      .rotation = protocol::to_pose(placement).rotation});

  const std::optional motion =
      layout.motion ? std::optional(schema::load_builtin(layout, layout.motion, state))
                    : std::nullopt;
  const bool reattached = actor.extras && actor.extras->attached_at == tick;
  if (!track.changes.empty() && !reattached && motion == track.newest.update.motion) [[likely]] {
    return;
  }
  while (track.changes.size() > 1 && track.changes[1].update.tick + motion_ticks_ <= tick) {
    track.changes.pop();
  }
  const ActorId parent = world_.actors().id(world_.hierarchy().parent(index, &Extras::attachment));
  track.newest = {.update = {.tick = tick, .parent = parent, .motion = motion},
                  .jumped_at = reattached && actor.extras->jumped ? tick : track.newest.jumped_at};
  track.changes.push(track.newest);
  if (parent && !has(parent)) {
    start_track(parent.slot);
  }
}

// A trick for the cache: each actor's ring is somewhere else, and a tick touches both its ends.
void PoseHistory::prefetch_ahead(std::size_t place) const {
  constexpr std::size_t lead = 8;
  if (place + (2 * lead) < tracked_.size()) {
    prefetch_object(*tracks_[tracked_[place + (2 * lead)]]);
    const Ring<Entry>& entries = tracks_[tracked_[place + lead]]->entries;
    if (entries.size() > 2) {
      prefetch_memory(&entries[1]);
      prefetch_memory(&entries[2]);
      prefetch_object(entries[entries.size()]);
    }
  }
}

const PoseHistory::Change& PoseHistory::change_at(ActorId actor, Tick tick) const {
  const Ring<Change>& changes = tracks_[actor.slot]->changes;
  return changes[last_up_to(changes, tick, [](const Change& one) { return one.update.tick; })];
}

protocol::MotionTrack::Update PoseHistory::update_at(ActorId actor, Tick tick) const {
  protocol::MotionTrack::Update update = change_at(actor, tick).update;
  update.tick = tick;
  return update;
}

protocol::Placement PoseHistory::local_at(ActorId actor, Tick tick) const {
  const Ring<Entry>& entries = tracks_[actor.slot]->entries;
  const auto placement = [&](std::size_t index) {
    const auto [x, y, z, w] = entries[index].rotation;
    return protocol::Placement{.position = entries[index].position, .rotation = {x, y, z, w}};
  };
  // A parent is on record only since it was first attached to. Before, it is taken to have moved as
  // it did then.
  const Tick first = entries.front().tick;
  if (tick < first && entries.size() > 1 &&
      first == tracks_[actor.slot]->changes.front().update.tick &&
      tick >= world_.actor(actor.slot).spawned_at &&
      change_at(actor, entries[1].tick).update.parent == change_at(actor, first).update.parent &&
      change_at(actor, entries[1].tick).jumped_at <= first) {
    return protocol::between(
        placement(0), placement(1),
        -static_cast<double>(first - tick) / static_cast<double>(entries[1].tick - first));
  }
  return placement(last_up_to(entries, tick, [](const Entry& one) { return one.tick; }));
}

std::optional<PoseHistory::Ball> PoseHistory::bounds(ActorId actor,
                                                     double extrapolation_ticks) const {
  const Track& track = *tracks_[actor.slot];
  for (std::size_t index = 0; index < track.changes.size(); ++index) {
    if (track.changes[index].update.parent) {
      return std::nullopt;
    }
  }
  const auto distance = [](const protocol::Point& from, const protocol::Point& to) {
    return std::abs(to[0] - from[0]) + std::abs(to[1] - from[1]) + std::abs(to[2] - from[2]);
  };
  const protocol::Point& centre = track.entries[track.entries.size() - 1].position;
  double furthest = 0;
  double longest_step = 0;
  for (std::size_t index = 0; index + 1 < track.entries.size(); ++index) {
    const protocol::Point& position = track.entries[index].position;
    furthest = std::max(furthest, distance(position, centre));
    longest_step = std::max(longest_step, distance(position, track.entries[index + 1].position));
  }
  return Ball{.centre = centre, .radius = furthest + (longest_step * extrapolation_ticks)};
}

std::optional<protocol::Placement> PoseHistory::world_at(ActorId actor, Tick tick,
                                                         bool& jumped) const {
  protocol::Placement placement;
  // Bounded, since the clamping of ticks could join two parents of different times into a cycle.
  for (std::size_t levels = 0; actor; ++levels) {
    if (!has(actor) || levels > tracked_.size()) {
      return std::nullopt;
    }
    const Change& change = change_at(actor, tick);
    placement = protocol::to_parent_frame(local_at(actor, tick), placement);
    jumped = jumped || change.jumped_at == tick;
    actor = change.update.parent;
  }
  return placement;
}

std::optional<protocol::Placement> PoseHistory::world_at(ActorId actor, double tick) const {
  if (!has(actor)) {
    return std::nullopt;
  }
  const Ring<Entry>& entries = tracks_[actor.slot]->entries;
  const auto whole = static_cast<Tick>(std::clamp(tick, 0.0, 0x1p62));
  std::size_t index = last_up_to(entries, whole, [](const Entry& one) { return one.tick; });
  bool jumped = false;
  std::optional from = world_at(actor, entries[index].tick, jumped);
  // If its parent of that time is gone, the first pose without that parent is the nearest known.
  while (!from && index + 1 < entries.size()) {
    from = world_at(actor, entries[++index].tick, jumped);
  }
  const double past = tick - static_cast<double>(entries[index].tick);
  if (!from || index + 1 == entries.size() || past <= 0) {
    return from;
  }
  jumped = false;
  const std::optional to = world_at(actor, entries[index + 1].tick, jumped);
  const auto ticks = static_cast<double>(entries[index + 1].tick - entries[index].tick);
  return to && !jumped ? protocol::between(*from, *to, past / ticks) : from;
}

}  // namespace throng::server
