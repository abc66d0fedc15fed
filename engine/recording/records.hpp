// What the blocks of a recording hold. Released files must open for good, so nothing here changes
// without a new `format_version`, and a reader for each older one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <throng/policy.hpp>
#include <throng/types.hpp>

#include "engine/wire/bits.hpp"

namespace throng::recording {

/// Players count from 1, in the order in which the recording met them. 0 is nobody.
using PlayerNumber = std::uint32_t;

/// Each record of a tick starts with one of these, as a gamma code.
enum class Record : std::uint8_t {
  update,
  stop,
  actor,
  settings,
  call,
  forced,
  destroyed,
  torn_off,
  player,
  left,
  asset,
  placed_gone,
  level,
  policy,
  // From format version 2.
  shares,        ///< Follows a policy in which some class has a `max_share`.
  space,         ///< Follows the `actor` or `settings` of an actor that is not in space 0.
  player_space,  ///< Follows the `player` of one who is not in space 0.
  placed_back,
  broadcast,
};

struct GameRecord {
  std::uint32_t game_version = 0;
  std::uint32_t tick_rate = 0;
  std::uint32_t bytes_per_second = 0;
  std::uint32_t server_message_bytes = 0;
  std::uint32_t reliable_queue_bytes = 0;
  std::string description{};  ///< The schema's description, as a server sends it at login.
};

/// The properties of an actor that are fixed when it is spawned.
struct Identity {
  std::uint32_t generation = 0;
  std::uint32_t archetype = 0;
  std::uint64_t placed_key = 0;
  bool temporary = false;
};

/// All that the game has set on an actor, but for its fields.
struct ActorSettings {
  struct Member {
    PlayerNumber player = 0;
    std::uint8_t sets = 0;
  };

  PlayerNumber owner = 0;
  bool possessed = false;
  std::uint32_t team = 0;
  std::uint32_t group = 0;
  ActorId parent{};
  ActorId dependency{};
  std::optional<float> cull_distance{};
  std::optional<float> priority{};
  std::uint8_t switches = 0;
  std::vector<Member> members{};
  std::uint32_t space = 0;  ///< It has a record of its own.
};

struct PlayerRecord {
  PlayerNumber number = 0;
  /// Players who are in the game at the same time share a connection if this number is equal.
  std::uint32_t connection = 0;
  ActorId possessed{};
  std::optional<Vec3> point{};
  std::vector<Viewpoint> viewpoints{};
  std::uint32_t team = 0;
  std::vector<std::uint32_t> groups{};
  std::vector<ActorId> shown{};
  std::vector<ActorId> hidden{};
  std::vector<ActorId> paused{};
  PlayerNumber spectating = 0;
  std::uint32_t space = 0;  ///< It has a record of its own.
};

struct AssetRecord {
  std::uint32_t number = 0;
  std::string name{};
};

struct LevelRecord {
  std::uint64_t travels = 0;  ///< Rises with each travel, even to a level of the same name.
  std::string name{};
};

/// ClassPolicy::max_share, by class name.
struct SharesRecord {
  std::map<std::string, double> shares{};
};

struct PolicyRecord {
  std::uint64_t revision = 0;
  /// Only the names of the game's filters and custom node tests are recorded. When read back, each
  /// such function passes every actor.
  Policy policy{};
};

// pack() and unpack() are instantiated for Identity, ActorSettings and each *Record struct.
template <class Item>
void pack(const Item& item, wire::BitBuffer& out);
/// Fails the reader at a value that no server could have had.
template <class Item>
[[nodiscard]] Item unpack(wire::BitReader& reader);

}  // namespace throng::recording
