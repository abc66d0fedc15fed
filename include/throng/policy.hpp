// Who is sent which actors, and how often. Distances are in the game's own unit.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <throng/types.hpp>

namespace throng {

/// More may be added.
enum class NodeKind : std::uint8_t {
  grid,       ///< Relevant within the class's cull distance of a viewpoint.
  always,     ///< Relevant to everyone.
  owner,      ///< Relevant to its owner alone.
  team,       ///< Relevant to the players of its team.
  group,      ///< Relevant to the players in its group: a room, an instance, a streamed level.
  rotation,   ///< Relevant to everyone, but only a few of its actors are updated in each tick.
  dependent,  ///< Relevant whenever the actor that it depends on is.
  custom,     ///< Decided by the game's function in Policy::custom_kinds.
};

/// The axis that a grid does not divide. Distance is in three dimensions whichever it is.
enum class UpAxis : std::uint8_t { x, y, z, none };

struct NodePolicy {
  NodeKind kind = NodeKind::grid;
  /// Grid only: the side of a cell. About half the cull distance works best.
  double cell_size = 75;
  /// Grid only. `none` makes cubic cells.
  UpAxis up = UpAxis::z;
  /// Rotation only: how many of its actors have their turn in one tick.
  std::uint32_t per_tick = 2;
  /// Custom only: a name in Policy::custom_kinds.
  std::string custom_kind{};
};

struct RatePoint {
  double distance = 0;
  double hz = 0;
};

enum class OnLeave : std::uint8_t {
  despawn,
  freeze,  ///< The client keeps the actor, paused, until it returns or is destroyed.
};

struct ClassPolicy {
  /// Names in Policy::nodes. An actor is relevant when any of them says so, and to its owner
  /// anyway. Empty: a default grid, or everyone for a class without a position.
  std::vector<std::string> nodes{};
  /// Names in Policy::nodes that must all agree too, such as "in the same instance".
  std::vector<std::string> require{};
  /// In three dimensions.
  double cull_distance = 150;
  /// An actor in view stays until it is this much beyond the cull distance,
  double leave_margin = 10;
  /// and has been out of range for this long.
  double linger_seconds = 0;
  /// The most updates a second, by rising distance: linear between points and level beyond them.
  /// Empty: every tick.
  std::vector<RatePoint> rate{};
  /// Scales the rate and priority of an actor that is behind every viewpoint.
  double behind_factor = 1;
  /// Under a tight budget, an actor of twice the priority is sent twice as often.
  double priority = 1;
  /// Of those that a grid finds, only this many are relevant, the nearest. 0: all.
  std::uint32_t nearest = 0;
  /// A change that has waited this long is overdue. Overdue changes are owed half of the budget.
  double max_wait_seconds = 1;
  OnLeave on_leave = OnLeave::despawn;
  /// The most of a connection's budget that the class's updates take, from 0.01 to 1. Those that
  /// are overdue, forced or the player's own are exempt.
  double max_share = 1;
};

/// The game's own verdict on a batch of actors for one player: `passes` comes in all 1, and it
/// writes 0 for each that fails. Workers call it at the same time for different players, while the
/// world stands still: it may read the Server but not change it. If it throws, all fail.
using ActorTest = std::function<void(PlayerId player, std::span<const ActorId> actors,
                                     std::span<std::uint8_t> passes)>;

struct Policy {
  std::map<std::string, NodePolicy> nodes{};
  /// By class name. A class that is missing here has its base class's, or the defaults.
  std::map<std::string, ClassPolicy> classes{};
  /// Kinds of node that the game supplies. Each is asked about all its actors at every re-gather.
  std::map<std::string, ActorTest> custom_kinds{};
  /// By class name; asked in every tick about the relevant actors, for line of sight and the like.
  /// One that fails is paused for that player, and resumes without a new spawn.
  std::map<std::string, ActorTest> filters{};
};

/// A place that a player looks from.
struct Viewpoint {
  /// If set, `position` is an offset from this actor, and the viewpoint goes with it.
  ActorId actor{};
  Vec3 position{};
  /// Of any length. Zero: nothing is behind this viewpoint, and it has no cone.
  Vec3 direction{};
  /// Within a cone of this full angle around `direction`, distances are multiplied by
  /// `cone_scale`, from 0.05 to 1. A scope that magnifies four times has 0.25.
  float cone_degrees = 0;
  float cone_scale = 1;
};

/// Why an actor is relevant to a player, or is not. More may be added.
enum class Relevance : std::uint8_t {
  by_node,       ///< A node says so.
  by_default,    ///< Its class names no node, and it is in range or has no position.
  owned,         ///< The player owns it.
  shown,         ///< Server::set_visibility().
  carries,       ///< A relevant actor is attached to it.
  in_margin,     ///< Out of range, but it stays if it is in view.
  hidden,        ///< Server::set_visibility().
  out_of_range,  ///< Past the cull distance and the margin, and no other node has it.
  no_node,       ///< None of its nodes has it for this player.
  not_required,  ///< A node in `require` says no.
  not_nearest,   ///< `nearest` others of its class are closer.
  torn_off,
  other_space,  ///< The player is not in its space.
};

}  // namespace throng
