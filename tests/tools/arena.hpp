// A game that the tools have no code for. It has a value of every type and codec.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <throng/server.hpp>

namespace throng::test::arena {

struct Far {
  double x = 0;
  double y = 0;
  double z = 0;
  friend bool operator==(Far, Far) = default;
};

struct Spin {
  double w = 1;
  double x = 0;
  double y = 0;
  double z = 0;
};

struct Slot {
  std::uint8_t kind = 4;
  std::string label = "empty";
  std::vector<std::int16_t> marks{};
  friend bool operator==(const Slot&, const Slot&) = default;
};

/// Has a custom codec, which fails for "?".
struct Seal {
  std::string word{};
};

/// Backs the class "relic", and the call "probe".
struct Everything {
  Vec3 position{};
  Quat rotation{};
  bool flag = true;
  std::int8_t tiny = -3;
  std::uint64_t huge = 0;
  int ranged = 7;
  float exact = 0;
  float coarse = 0;  ///< Its last step is a short one.
  float yaw = 0;     ///< In finer steps than a float has near 360.
  Far far{};
  Vec3 speed{};
  Spin spin{};
  std::string text = "plain";
  std::vector<std::byte> blob{};
  ActorId friend_of{};
  SubobjectId part{};
  AssetId skin{};
  Slot hand{.kind = 9};
  std::optional<Slot> pocket{};
  std::vector<Slot> bag{{}};
  std::vector<std::optional<float>> gaps{};
  Seal seal{};
};

struct Fighter {
  Vec3 position{};
  int health = 100;
};

struct Champion : Fighter {
  Champion() { health = 150; }
  int fame = 0;
};

struct Weapon {
  int ammo = 30;
};

struct Move {
  Vec3 direction{};
  bool sprint = false;
};

struct Fire {
  ActorId target{};
  int rounds = 1;
};

struct Say {
  std::string text{};
};

struct Cheer {
  int loudness = 0;
};

inline constexpr ClassId champion_class{2};
inline constexpr ClassId relic_class{4};

[[nodiscard]] Schema make_schema();

/// Gives each player a champion with a weapon, moves it, and answers each "say" with a "cheer".
void serve(Server& server, const Event& event);

/// For a player who possesses nothing.
void look_from_origin(Server& server, const Event& event);

/// The text of examples/bots/shooter.toml.
[[nodiscard]] std::string example_script();

/// The message of the Error that `run` throws, or nothing.
[[nodiscard]] std::string error_of(const std::function<void()>& run);

}  // namespace throng::test::arena
