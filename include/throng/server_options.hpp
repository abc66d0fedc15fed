// What the functions of <throng/server.hpp> take and give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <throng/policy.hpp>
#include <throng/schema_options.hpp>
#include <throng/types.hpp>

namespace throng {

struct SpawnOptions {
  /// Needed only when the struct backs several classes.
  ClassId class_id{};
  /// The spawn is sent as its difference from this preset.
  ArchetypeId archetype{};
  PlayerId owner{};
  std::uint64_t user_value = 0;
  /// Each client is sent it once, and then gets a despawn with `torn_off`.
  bool temporary = false;
  /// Only the players in the same space are sent it. Any number but the largest.
  std::uint32_t space = 0;
  /// See Server::set_lifetime(). 0: none.
  double lifetime_seconds = 0;
  /// When a player who owns it leaves, it stays without an owner, and so does all that it owns.
  bool outlives_owner = false;
  /// Confirms what the owner's client has predicted: the number from its Client::predict_spawn().
  /// The class must be predictable().
  std::uint32_t prediction = 0;
  /// Gives it a LastingId, by which references to it outlive a save. A Host's store keeps it.
  bool lasting = false;
};

struct SubobjectOptions {
  /// Needed only when the struct backs several classes.
  ClassId class_id{};
  /// Who has it, and all that hangs on it.
  Audience audience = Audience::all;
  std::uint8_t audience_number = 0;
};

struct SearchOptions {
  /// Only the actors that are of this class, or extend it.
  ClassId class_id{};
  std::uint32_t space = 0;
  /// Searches this player's screen in place of `space`: only the actors that they have, and the
  /// rewindable ones where Server::rewind() puts them.
  PlayerId as_seen_by{};
};

struct SearchResult {
  ActorId actor{};
  Vec3 position{};      ///< In the world.
  double distance = 0;  ///< From the sphere's centre, or along the ray.
};

struct RestoreResult {
  /// Those that were named to Server::save() come first, in their order.
  std::vector<ActorId> actors{};
  /// A line for each thing that the schema has no place for. Such a field or subobject stays with
  /// its actor, unseen, and is saved with it again.
  std::vector<std::string> problems{};
  /// Unless empty, a save of the actors whose class is gone, with all that hangs on them.
  std::vector<std::byte> rest{};
};

enum class Visibility : std::uint8_t {
  by_policy,
  shown,
  hidden,  ///< Overrides everything else, from this tick on.
};

/// How one actor stands with one player.
struct Explanation {
  Relevance relevance = Relevance::no_node;
  std::string node{};  ///< The node that let it in, or the required one that kept it out.
  float distance = 0;
  bool in_view = false;
  bool paused = false;    ///< By the game, by a filter, or frozen out of range.
  bool filtered = false;  ///< By its class's filter.
  // The rest is for an actor in view.
  double rate_hz = 0;    ///< The cap on its updates.
  double priority = 0;   ///< With distance taken into account.
  std::size_t rank = 0;  ///< 1 for the highest priority in the view.
  Tick sent = 0;         ///< The tick of the newest state sent; 0 for none.
  Tick acknowledged = 0;
};

}  // namespace throng
