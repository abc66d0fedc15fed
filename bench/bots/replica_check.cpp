#include "bench/bots/replica_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace throng::bench {
namespace {

bool same_coordinate(float replica, float truth) {
  const double float_error = std::abs(truth) * std::numeric_limits<float>::epsilon() + 1e-4;
  return std::abs(replica - truth) <= position_precision / 2 + float_error;
}

bool same_yaw(float replica, float truth) {
  constexpr double step_degrees = 360.0 / (1U << unsigned{yaw_bits});
  return std::abs(std::remainder(replica - truth, 360.0)) <= step_degrees / 2 + 1e-3;
}

}  // namespace

bool matches(const Body& replica, const Body& truth) {
  return same_coordinate(replica.position.x, truth.position.x) &&
         same_coordinate(replica.position.y, truth.position.y) &&
         same_coordinate(replica.position.z, truth.position.z) &&
         same_yaw(replica.yaw, truth.yaw) && replica.health == truth.health;
}

bool matches_after_update(const Body& replica, const Body& before, const Body& truth) {
  return matches(replica,
                 {.position = truth.position,
                  .yaw = replica.yaw == before.yaw ? before.yaw : truth.yaw,
                  .health = replica.health == before.health ? before.health : truth.health});
}

ReplicaCheck::ReplicaCheck(const World& world, Tick tick, const Policy& policy,
                           std::vector<std::uint32_t> teams)
    : teams_(std::move(teams)) {
  truth_.reserve(world.actors());
  for (std::uint32_t actor = 0; actor < world.actors(); ++actor) {
    truth_.push_back(world.body(actor, tick));
    const ClassId class_id = world.class_of(actor);
    if (actor == 0 || class_id != world.class_of(actor - 1)) {
      groups_.push_back(
          {.reach = class_reach(policy, {class_names.at(class_id.number - 1)}), .first = actor});
    }
    groups_.back().end = actor + 1;
  }
}

void ReplicaCheck::count(ActorId pawn, std::span<const Replica> replicas,
                         WrongReplicas& wrong) const {
  if (!pawn || pawn.slot >= truth_.size()) {
    ++wrong.missing;
    return;
  }
  std::vector<const Body*> held(truth_.size());
  for (const Replica& replica : replicas) {
    if (replica.actor >= held.size() || held[replica.actor] != nullptr) {
      ++wrong.extra;
    } else {
      held[replica.actor] = &replica.body;
    }
  }

  const Vec3 viewpoint = truth_[pawn.slot].position;
  for (const Group& group : groups_) {
    const Reach of_stranger = reach_from(viewpoint, group);
    for (std::uint32_t actor = group.first; actor < group.end; ++actor) {
      const bool by_team = std::max(actor, pawn.slot) < teams_.size() &&
                           teams_[actor] == teams_[pawn.slot] &&
                           group.reach.of_team_mate.allowed > group.reach.of_stranger.allowed;
      const Reach reach = by_team ? group.reach.of_team_mate : of_stranger;
      const double distance = squared_distance(truth_[actor].position, viewpoint);
      const bool required = actor == pawn.slot || distance < reach.required;
      if (held[actor] == nullptr) {
        wrong.missing += required ? 1U : 0U;
      } else if (!required && group.reach.rules.on_leave == OnLeave::freeze) {
        continue;  // It may have been frozen anywhere, with any values.
      } else if (!required && distance > reach.allowed) {
        ++wrong.extra;
      } else if (!matches(*held[actor], truth_[actor])) {
        ++wrong.differing;
      }
    }
  }
}

Reach ReplicaCheck::reach_from(Vec3 viewpoint, const Group& group) const {
  const std::uint32_t nearest = group.reach.rules.nearest;
  const Reach reach = group.reach.of_stranger;
  if (nearest == 0 || nearest >= group.end - group.first || reach.allowed == everywhere.allowed) {
    return reach;
  }
  std::vector<double> distances;
  for (std::uint32_t actor = group.first; actor < group.end; ++actor) {
    distances.push_back(std::sqrt(squared_distance(truth_[actor].position, viewpoint)));
  }
  std::ranges::sort(distances);
  const double first_left_out = distances[nearest];
  const double margin = group.reach.rules.leave_margin;
  return {.required = std::min(reach.required, squared(first_left_out - 2 * edge_metres)),
          .allowed = std::min(reach.allowed, squared(first_left_out + margin + 2 * edge_metres))};
}

}  // namespace throng::bench
