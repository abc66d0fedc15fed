#include "bench/bots/replica_check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "bench/workloads/town/classes.hpp"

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

ClassReach reach_of_class(const Policy& policy, ClassId class_id, bool in_group) {
  if (class_id == town::citizen_class) {
    return class_reach(policy, {"citizen", "pawn"}, in_group);
  }
  if (class_id == town::villager_class || class_id == town::vehicle_class) {
    return class_reach(policy, {class_id == town::vehicle_class ? "vehicle" : "villager", "npc"},
                       in_group);
  }
  return class_reach(policy, {class_names.at(class_id.number - 1)}, in_group);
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
                           const std::vector<std::uint32_t>& teams) {
  const town::Census* census = world.census();
  truth_.reserve(world.actors());
  for (std::uint32_t actor = 0; actor < world.actors(); ++actor) {
    const ClassId class_id = world.class_of(actor);
    if (actor == 0 || class_id != world.class_of(actor - 1)) {
      classes_.push_back({.reach = {reach_of_class(policy, class_id, false),
                                    reach_of_class(policy, class_id, true)}});
    }
    const std::uint32_t given_team = actor < teams.size() ? teams[actor] : 0;
    truth_.push_back({.body = world.body(actor, tick),
                      .class_index = static_cast<std::uint32_t>(classes_.size() - 1),
                      .team = census != nullptr ? census->team(actor) : given_team,
                      .group = census != nullptr ? census->group(actor) : 0});
    classes_.back().by_x.push_back({.position = truth_.back().body.position, .actor = actor});
    if (truth_.back().team != 0) {
      by_team_.emplace(truth_.back().team, actor);
    }
  }
  for (ClassActors& actors : classes_) {
    std::ranges::sort(actors.by_x, {}, [](const Spot& spot) { return spot.position.x; });
  }
}

void ReplicaCheck::count(ActorId pawn, std::span<const Replica> replicas,
                         WrongReplicas& wrong) const {
  if (!pawn || pawn.slot >= truth_.size()) {
    ++wrong.missing;
    return;
  }
  const Truth& viewer = truth_[pawn.slot];
  std::vector<std::array<Reach, 2>> of_strangers;
  const auto reach = [&](std::uint32_t actor) {
    return reach_of(actor, viewer, of_strangers[truth_[actor].class_index]);
  };
  const auto distance = [&](std::uint32_t actor) {
    return squared_distance(truth_[actor].body.position, viewer.body.position);
  };
  const auto required = [&](std::uint32_t actor) {
    return actor == pawn.slot || distance(actor) < reach(actor).required;
  };

  std::vector<std::uint32_t> wanted{pawn.slot};
  for (const ClassActors& actors : classes_) {
    const auto [outside, inside] = of_strangers.emplace_back(reach_from(viewer, actors));
    const double farthest = std::sqrt(std::max({outside.required, inside.required, 0.0}));
    for (const Spot& spot : strip(viewer, actors, farthest)) {
      if (std::abs(double{spot.position.y} - viewer.body.position.y) <= farthest &&
          required(spot.actor)) {
        wanted.push_back(spot.actor);
      }
    }
  }
  for (auto [mate, end] = by_team_.equal_range(viewer.team); mate != end; ++mate) {
    wanted.push_back(required(mate->second) ? mate->second : pawn.slot);
  }

  std::vector<bool> held(truth_.size());
  for (const auto& [actor, body] : replicas) {
    if (actor >= held.size() || held[actor]) {
      ++wrong.extra;
      continue;
    }
    held[actor] = true;
    if (!required(actor) &&
        classes_[truth_[actor].class_index].reach[0].rules.on_leave == OnLeave::freeze) {
      continue;  // It may have been frozen anywhere, with any values.
    }
    if (!required(actor) && distance(actor) > reach(actor).allowed) {
      ++wrong.extra;
    } else if (!matches(body, truth_[actor].body)) {
      ++wrong.differing;
    }
  }
  for (const std::uint32_t actor : wanted) {
    wrong.missing += held[actor] ? 0U : 1U;
    held[actor] = true;  // An actor may be listed twice.
  }
}

Reach ReplicaCheck::reach_of(std::uint32_t actor, const Truth& viewer,
                             const std::array<Reach, 2>& of_strangers) const {
  const Truth& truth = truth_[actor];
  const std::size_t in_group = truth.group != 0 && truth.group == viewer.group ? 1 : 0;
  const ClassReach& reach = classes_[truth.class_index].reach.at(in_group);
  const bool by_team = truth.team != 0 && truth.team == viewer.team &&
                       reach.of_team_mate.allowed > reach.of_stranger.allowed;
  return by_team ? reach.of_team_mate : of_strangers.at(in_group);
}

std::array<Reach, 2> ReplicaCheck::reach_from(const Truth& viewer,
                                              const ClassActors& actors) const {
  std::array reaches{actors.reach[0].of_stranger, actors.reach[1].of_stranger};
  const ClassPolicy& rules = actors.reach[0].rules;
  if (rules.nearest == 0 || reaches[1].allowed == everywhere.allowed) {
    return reaches;
  }
  std::vector<double> distances;
  for (const auto& [position, actor] : actors.by_x) {
    if (reaches[0].allowed >= 0 || truth_[actor].group == viewer.group) {
      distances.push_back(squared_distance(position, viewer.body.position));
    }
  }
  if (rules.nearest < distances.size()) {
    std::ranges::nth_element(distances, distances.begin() + rules.nearest);
    const double first_left_out = std::sqrt(distances[rules.nearest]);
    for (Reach& reach : reaches) {
      reach = {.required = std::min(reach.required, squared(first_left_out - 2 * edge_metres)),
               .allowed = std::min(reach.allowed,
                                   squared(first_left_out + rules.leave_margin + 2 * edge_metres))};
    }
  }
  return reaches;
}

std::span<const ReplicaCheck::Spot> ReplicaCheck::strip(const Truth& viewer,
                                                        const ClassActors& actors,
                                                        double distance) {
  const auto x_of = [](const Spot& spot) { return double{spot.position.x}; };
  const double x = viewer.body.position.x;
  return {std::ranges::lower_bound(actors.by_x, x - distance, {}, x_of),
          std::ranges::upper_bound(actors.by_x, x + distance, {}, x_of)};
}

}  // namespace throng::bench
