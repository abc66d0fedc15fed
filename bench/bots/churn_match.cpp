#include "bench/bots/churn_match.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "bench/bots/replica_check.hpp"

namespace throng::bench::churn {
namespace {

bool within_half(double precision, double a, double b) {
  return std::abs(a - b) <= precision * 0.501;
}

bool same_rotation(Quat a, Quat b) {
  return std::abs((a.x * b.x) + (a.y * b.y) + (a.z * b.z) + (a.w * b.w)) > 0.999'99F;
}

std::vector<Part> parts_of(const Client& client, ActorId actor) {
  std::vector<Part> parts;
  for (const SubobjectId part : client.subobjects(actor)) {
    parts.push_back(*client.get<Part>(part));
  }
  return parts;
}

}  // namespace

bool may_see(Audience audience, const Plan& plan, Viewer viewer) {
  switch (audience) {
    case Audience::owner:
      return plan.owner == viewer.pawn;
    case Audience::all_but_owner:
      return plan.owner != viewer.pawn;
    case Audience::autonomous:
      return false;  // Nobody possesses a crate.
    case Audience::team:
      return plan.team == viewer.team;
    case Audience::members:
      return plan.member == viewer.pawn;
    case Audience::switched:
      return plan.lit;
    default:
      return true;
  }
}

bool values_match(const Crate& crate, const Plan& plan, Viewer viewer) {
  const Crate& truth = plan.crate;
  const auto guarded_matches = [&](const GuardedField& field) {
    return crate.*field.member == (may_see(field.audience, plan, viewer) ? truth.*field.member : 0);
  };
  return matches(crate, truth) && crate.life == truth.life &&
         static_cast<const Markings&>(crate) == truth &&
         same_rotation(crate.rotation, truth.rotation) &&
         within_half(drift_precision, crate.drift.x, truth.drift.x) &&
         within_half(drift_precision, crate.drift.y, truth.drift.y) &&
         within_half(drift_precision, crate.drift.z, truth.drift.z) &&
         within_half(heat_precision, crate.heat, truth.heat) &&
         crate.pressure == std::min(truth.pressure, most_pressure) && crate.first_step != 0 &&
         crate.first_step <= truth.first_step &&
         std::ranges::all_of(guarded_fields, guarded_matches);
}

bool parts_match(const Client& client, ActorId crate, const Plan& plan, Viewer viewer) {
  std::vector<Part> expected;
  for (std::size_t i = 0; i < plan.part_count; ++i) {
    if (may_see(crate_parts.at(i), plan, viewer)) {
      expected.push_back({.audience = crate_parts.at(i), .wear = plan.wear});
    }
  }
  const std::vector<SubobjectId> ids = client.subobjects(crate);
  return parts_of(client, crate) == expected &&
         client.get<Crate>(crate)->engine == (ids.empty() ? SubobjectId{} : ids.front());
}

bool pawn_parts_match(const Client& client, ActorId pawn, std::uint32_t team, Viewer viewer) {
  const Audience audience = pawn.slot == viewer.pawn ? Audience::autonomous : Audience::simulated;
  return parts_of(client, pawn) == std::vector<Part>{{.audience = audience, .wear = team}};
}

}  // namespace throng::bench::churn
