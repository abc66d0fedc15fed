#include "bench/bots/replica_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

namespace throng::bench {
namespace {

/// Both ends of a distance may be rounded, on three axes.
constexpr double edge_metres = 2 * position_precision;
constexpr double everywhere = std::numeric_limits<double>::infinity();

double squared(double metres) {
  return metres > 0 ? metres * metres : 0;
}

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

ReplicaCheck::ReplicaCheck(const World& world, Tick tick, const Policy& policy) {
  truth_.reserve(world.actors());
  for (std::uint32_t actor = 0; actor < world.actors(); ++actor) {
    truth_.push_back(world.body(actor, tick));
    const ClassId class_id = world.class_of(actor);
    if (actor == 0 || class_id != world.class_of(actor - 1)) {
      const auto found = policy.classes.find(std::string(class_names.at(class_id.number - 1)));
      const ClassPolicy rules = found == policy.classes.end() ? ClassPolicy{} : found->second;
      groups_.push_back({.policy = rules, .reach = reach_of(rules, policy), .first = actor});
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
    const Reach reach = reach_from(viewpoint, group);
    for (std::uint32_t actor = group.first; actor < group.end; ++actor) {
      const double distance = squared_distance(truth_[actor].position, viewpoint);
      const bool required = actor == pawn.slot || distance < reach.required;
      if (held[actor] == nullptr) {
        wrong.missing += required ? 1 : 0;
      } else if (!required && group.policy.on_leave == OnLeave::freeze) {
        continue;  // It may have been frozen anywhere, with any values.
      } else if (!required && distance > reach.allowed) {
        ++wrong.extra;
      } else if (!matches(*held[actor], truth_[actor])) {
        ++wrong.differing;
      }
    }
  }
}

ReplicaCheck::Reach ReplicaCheck::reach_of(const ClassPolicy& rules, const Policy& policy) {
  const Reach in_range{.required = squared(rules.cull_distance - edge_metres),
                       .allowed = squared(rules.cull_distance + rules.leave_margin + edge_metres)};
  // These workloads have no teams, groups or dependents, and a player owns only their pawn.
  const Reach nowhere{.required = -1, .allowed = -1};
  const auto reach_of_node = [&](const std::string& name) {
    const NodeKind kind = policy.nodes.at(name).kind;
    if (kind == NodeKind::always || kind == NodeKind::rotation) {
      return Reach{.required = everywhere, .allowed = everywhere};
    }
    return kind == NodeKind::grid ? in_range : nowhere;
  };

  Reach reach = rules.nodes.empty() ? in_range : nowhere;
  for (const std::string& node : rules.nodes) {
    reach = std::ranges::max(reach, reach_of_node(node), {}, &Reach::allowed);
  }
  for (const std::string& node : rules.require) {
    reach = std::ranges::min(reach, reach_of_node(node), {}, &Reach::allowed);
  }
  return reach;
}

ReplicaCheck::Reach ReplicaCheck::reach_from(Vec3 viewpoint, const Group& group) const {
  const std::uint32_t nearest = group.policy.nearest;
  if (nearest == 0 || nearest >= group.end - group.first || group.reach.allowed == everywhere) {
    return group.reach;
  }
  std::vector<double> distances;
  for (std::uint32_t actor = group.first; actor < group.end; ++actor) {
    distances.push_back(std::sqrt(squared_distance(truth_[actor].position, viewpoint)));
  }
  std::ranges::sort(distances);
  const double first_left_out = distances[nearest];
  const double margin = group.policy.leave_margin;
  return {
      .required = std::min(group.reach.required, squared(first_left_out - 2 * edge_metres)),
      .allowed = std::min(group.reach.allowed, squared(first_left_out + margin + 2 * edge_metres))};
}

}  // namespace throng::bench
