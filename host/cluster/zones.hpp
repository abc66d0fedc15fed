// The geometry of zones.
#pragma once

#include <algorithm>
#include <array>

#include <throng/host/config_file.hpp>

#include "engine/protocol/pose.hpp"

namespace throng::cluster {

using host::Zone;
using protocol::Point;

[[nodiscard]] inline std::array<Zone::Side, 3> sides_of(const Zone& zone) {
  return {zone.x, zone.y, zone.z};
}

[[nodiscard]] inline bool contains(const Zone& zone, const Point& point) {
  const auto holds = [](const Zone::Side& side, double at) {
    return at >= side[0] && at < side[1];
  };
  return holds(zone.x, point[0]) && holds(zone.y, point[1]) && holds(zone.z, point[2]);
}

/// Whether the point is in the zone, or no further than `reach` from it along any axis.
[[nodiscard]] inline bool is_near(const Zone& zone, const Point& point, double reach) {
  const auto holds = [&](const Zone::Side& side, double at) {
    return at >= side[0] - reach && at <= side[1] + reach;
  };
  return holds(zone.x, point[0]) && holds(zone.y, point[1]) && holds(zone.z, point[2]);
}

/// With a `reach`, whether they come nearer than that along every axis.
[[nodiscard]] inline bool overlap(const Zone& one, const Zone& other, double reach = 0) {
  return std::ranges::equal(sides_of(one), sides_of(other),
                            [&](const Zone::Side& left, const Zone::Side& right) {
                              return left[0] < right[1] + reach && right[0] < left[1] + reach;
                            });
}

}  // namespace throng::cluster
