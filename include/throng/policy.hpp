// Who is sent which actors, and how often. Distances are in the game's own unit.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace throng {

enum class NodeKind : std::uint8_t {
  grid,    ///< Relevant within the class's cull distance of a viewpoint.
  always,  ///< Relevant to everyone.
  owner,   ///< Relevant to its owner alone.
  team,    ///< Relevant to the players of its team.
};

struct NodePolicy {
  NodeKind kind = NodeKind::grid;
  /// Grid only: the side of a cell, across x and y. About half the cull distance works best.
  double cell_size = 75;
};

struct RatePoint {
  double distance = 0;
  double hz = 0;
};

struct ClassPolicy {
  /// Names in Policy::nodes. An actor is relevant when any of them says so, and always to its
  /// owner. Empty: a default grid, or everyone for a class without a position.
  std::vector<std::string> nodes{};
  /// In three dimensions.
  double cull_distance = 150;
  /// An actor in view stays until it is this much beyond the cull distance.
  double leave_margin = 10;
  /// The most updates a second, by rising distance: linear between points and level beyond them.
  /// Empty: every tick.
  std::vector<RatePoint> rate{};
  /// Under a tight budget, an actor of twice the priority is sent twice as often.
  double priority = 1;
  /// A change that has waited this long goes before any that has not.
  double max_wait_seconds = 1;
};

struct Policy {
  std::map<std::string, NodePolicy> nodes{};
  /// By class name. A class that is missing here has the defaults.
  std::map<std::string, ClassPolicy> classes{};
};

}  // namespace throng
