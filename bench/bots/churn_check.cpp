#include "bench/bots/churn_check.hpp"

#include <algorithm>
#include <utility>

#include "bench/bots/replica_check.hpp"

namespace throng::bench::churn {
namespace {

/// Whether a client should have a replica. Ordered from weakest to strongest, for min() and max().
enum class Duty : std::uint8_t { must_lack, may_hold, must_hold };

struct Demand {
  Duty duty = Duty::must_lack;
  bool may_be_stale = false;
};

Demand demand_of(const ClassReach& reach, double distance, bool team_mate, bool owned) {
  const Reach limits = team_mate ? reach.of_team_mate : reach.of_stranger;
  // This check does not rank actors by distance, so under `nearest` any may be left out.
  if (owned || (distance < limits.required && reach.rules.nearest == 0)) {
    return {.duty = Duty::must_hold};
  }
  if (reach.rules.on_leave == OnLeave::freeze) {
    return {.duty = Duty::may_hold, .may_be_stale = true};
  }
  return {.duty = distance <= limits.allowed ? Duty::may_hold : Duty::must_lack};
}

template <class Matches>
void count_faults(Demand demand, ActorId replica, Matches matches, WrongReplicas& wrong) {
  if (!replica) {
    wrong.missing += demand.duty == Duty::must_hold ? 1U : 0U;
  } else if (demand.duty == Duty::must_lack) {
    ++wrong.extra;
  } else if (!demand.may_be_stale && !matches()) {
    ++wrong.differing;
  }
}

}  // namespace

/// A client's replicas of one unit.
struct Check::UnitReplicas {
  ActorId crate{};
  ActorId rider{};
  ActorId door{};
  ActorId sign{};
};

struct Check::View {
  const Client& client;
  std::vector<UnitReplicas> replicas;
  Viewer viewer;
  Vec3 viewpoint;
  WrongReplicas& wrong;
};

Check::Check(const Script& script, Tick tick, const Policy& policy)
    : script_(&script),
      tick_(tick),
      crates_(class_reach(policy, {"crate", "piece", "prop"})),
      riders_(class_reach(policy, {"rider", "piece", "prop"})),
      doors_(class_reach(policy, {"door", "piece", "prop"})),
      signs_(class_reach(policy, {"sign"})) {
  for (std::uint32_t unit = 0; unit < script.units(); ++unit) {
    plans_.push_back(script.plan(unit, Script::step_at(unit, tick)));
  }
  for (std::uint32_t pawn = 0; pawn < script.pawns(); ++pawn) {
    teams_.push_back(script.team(pawn, tick));
  }
}

void Check::count(const Client& client, ActorId pawn, const std::set<std::uint64_t>& gone_doors,
                  WrongReplicas& wrong) const {
  if (!pawn || pawn.slot >= teams_.size()) {
    return;  // ReplicaCheck counts this.
  }
  const View view{.client = client,
                  .replicas = replicas_by_unit(client, wrong),
                  .viewer = {.pawn = pawn.slot, .team = teams_[pawn.slot]},
                  .viewpoint = script_->world().body(pawn.slot, tick_).position,
                  .wrong = wrong};
  for (std::uint32_t unit = 0; unit < plans_.size(); ++unit) {
    count_crate_and_rider(view, unit);
    count_scenery(view, unit);
    const bool is_gone = unit < script_->doors() && !script_->door(unit, plans_[unit].crate.step);
    const bool is_near =
        is_gone && squared_distance(script_->door(unit, 0).value_or(Piece{}).position,
                                    view.viewpoint) < doors_.of_stranger.required;
    wrong.differing += (gone_doors.contains(Script::door_key(unit)) ? !is_gone : is_near) ? 1U : 0U;
  }
  for (std::uint32_t other = 0; other < teams_.size(); ++other) {
    const ActorId id = first_in_slot(other);
    if (client.knows(id) && !client.paused(id) &&
        !pawn_parts_match(client, id, teams_[other], view.viewer)) {
      ++wrong.differing;
    }
  }
}

std::vector<Check::UnitReplicas> Check::replicas_by_unit(const Client& client,
                                                         WrongReplicas& wrong) const {
  std::vector<UnitReplicas> replicas(plans_.size());
  const auto note = [&](ActorId actor, std::uint32_t unit, ActorId UnitReplicas::* role) {
    const bool fits = role != nullptr && unit < replicas.size() && !(replicas[unit].*role);
    if (fits) {
      replicas[unit].*role = actor;
    } else {
      ++wrong.extra;
    }
  };
  for (const ActorId actor : client.actors()) {
    if (actor.slot < script_->world().actors()) {
      continue;
    }
    if (const auto* piece = client.get<Piece>(actor)) {
      // No client keeps a spark.
      const ClassId id{.number = piece->class_number};
      note(actor, piece->unit,
           id == crate_class   ? &UnitReplicas::crate
           : id == rider_class ? &UnitReplicas::rider
           : id == door_class  ? &UnitReplicas::door
                               : nullptr);
    } else {
      const auto* unit = client.get_field<std::uint32_t>(actor, "unit");
      note(actor, unit != nullptr ? *unit : nobody, &UnitReplicas::sign);
    }
  }
  return replicas;
}

void Check::count_crate_and_rider(const View& view, std::uint32_t unit) const {
  const Plan& plan = plans_[unit];
  const UnitReplicas& replicas = view.replicas[unit];
  const bool owned = plan.owner == view.viewer.pawn;
  Demand rider =
      demand_of(riders_, squared_distance(plan.rider.position, view.viewpoint), false, owned);
  Demand crate = demand_of(crates_, squared_distance(plan.crate.position, view.viewpoint),
                           plan.team == view.viewer.team, owned);
  if (plan.carried) {
    crate.duty = std::max(crate.duty, rider.duty);
  }
  if (plan.paused_for == view.viewer.pawn) {
    // A paused crate is not spawned, and its rider waits for it.
    crate = {.duty = std::min(crate.duty, Duty::may_hold), .may_be_stale = true};
    rider.duty = plan.carried ? std::min(rider.duty, Duty::may_hold) : rider.duty;
    view.wrong.differing += replicas.crate && !view.client.paused(replicas.crate) ? 1U : 0U;
  }
  count_faults(crate, replicas.crate, [&] { return crate_matches(view, plan); }, view.wrong);
  rider.may_be_stale = rider.may_be_stale || (plan.carried && crate.may_be_stale);
  count_faults(rider, replicas.rider, [&] { return rider_matches(view, plan); }, view.wrong);
}

void Check::count_scenery(const View& view, std::uint32_t unit) const {
  const UnitReplicas& replicas = view.replicas[unit];
  const std::uint64_t step = plans_[unit].crate.step;
  const auto demand_at = [&](const ClassReach& reach, Vec3 position) {
    return demand_of(reach, squared_distance(position, view.viewpoint), false, false);
  };

  const std::optional door = unit < script_->doors() ? script_->door(unit, step) : std::nullopt;
  const auto door_matches = [&] { return matches(*view.client.get<Body>(replicas.door), *door); };
  count_faults(door ? demand_at(doors_, door->position) : Demand{}, replicas.door, door_matches,
               view.wrong);

  const Vec3 position = script_->sign_position(unit);
  const auto sign_matches = [&] {
    return matches({.position = *view.client.get_field<Vec3>(replicas.sign, "position")},
                   {.position = position}) &&
           *view.client.get_field<std::uint64_t>(replicas.sign, "step") == step;
  };
  count_faults(Script::is_rejected(unit) ? Demand{} : demand_at(signs_, position), replicas.sign,
               sign_matches, view.wrong);
}

bool Check::crate_matches(const View& view, const Plan& plan) {
  const Client& client = view.client;
  const ActorId id = view.replicas[plan.crate.unit].crate;
  const Crate& crate = *client.get<Crate>(id);

  // A reference reads as null unless this client holds its very target.
  ActorId partner = view.replicas[plan.crate.unit ^ 1U].crate;
  partner = partner && client.get<Piece>(partner)->life == plan.partner_life ? partner : ActorId{};
  std::vector<ActorId> contacts;
  contacts.reserve(plan.contacts.size());
  for (const std::uint32_t pawn : plan.contacts) {
    contacts.push_back(client.knows(first_in_slot(pawn)) ? first_in_slot(pawn) : ActorId{});
  }
  // A spectator is sent what the owner is, but owns nothing.
  const bool owned = plan.owner == view.viewer.pawn && client.possessed();
  return values_match(crate, plan, view.viewer) && parts_match(client, id, plan, view.viewer) &&
         crate.partner == partner && crate.contacts == contacts &&
         client.asset_name(crate.model) == plan.model && client.owns(id) == owned &&
         !client.paused(id);
}

bool Check::rider_matches(const View& view, const Plan& plan) {
  const Client& client = view.client;
  const UnitReplicas& replicas = view.replicas[plan.crate.unit];
  const std::optional<Vec3> position = client.world_position(replicas.rider);
  const bool owned = plan.owner == view.viewer.pawn && client.possessed();
  return position && squared_distance(*position, plan.rider.position) < squared(edge_metres) &&
         client.get<Piece>(replicas.rider)->life == plan.rider.life &&
         client.parent(replicas.rider) == (plan.carried ? replicas.crate : ActorId{}) &&
         client.owns(replicas.rider) == owned;
}

}  // namespace throng::bench::churn
