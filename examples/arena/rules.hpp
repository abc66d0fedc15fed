// What the server and its clients share: the structs that travel, and the step that both run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <throng/schema.hpp>

#include "map.hpp"

namespace arena {

/// Speeds and times are counted in ticks, so another `server.tick_rate` changes the pace of the
/// game.
constexpr int ticks_per_second = 30;
constexpr float tick_seconds = 1.0F / ticks_per_second;

constexpr int full_health = 100;
constexpr float fighter_radius = 0.7F;
constexpr float rifle_range = 20;
constexpr float blast_radius = 4;
constexpr std::uint32_t inventory_size = 8;
constexpr std::uint32_t leader_count = 10;
constexpr std::uint32_t chat_bytes = 48;

/// A player who logs in with these options is sent every fighter, not just those nearby.
constexpr const char* with_radar = "radar";

enum class Team : std::uint8_t { ember, tide };
enum class Item : std::uint8_t { rocket, medkit };
enum class Phase : std::uint8_t { warmup, playing, over };
enum class Action : std::uint8_t { none, shoot, launch, heal };

// Actors.

struct Fighter {
  Vec3 position{};
  float yaw = 0;
  std::string name{};
  Team team = Team::ember;
  int health = full_health;
  // Only its owner is sent these.
  std::vector<Item> inventory{};
  int busy_ticks = 0;
  int kills = 0;
  int deaths = 0;
  // The schema leaves these out, so they stay on the server.
  int ticks_down = 0;
  throng::Tick silent_until = 0;
};

struct Rocket {
  Vec3 position{};
  float yaw = 0;
  Team team = Team::ember;
  // These stay on the server.
  throng::ActorId shooter{};
  int ticks_flown = 0;
};

struct Crate {
  Vec3 position{};
  Item item = Item::rocket;
};

struct Standing {
  std::string name{};
  Team team = Team::ember;
  int kills = 0;
  int deaths = 0;
};

/// It has no position, so everyone is sent it.
struct Match {
  Phase phase = Phase::warmup;
  int seconds_left = 0;
  int players = 0;
  int ember_score = 0;
  int tide_score = 0;
  std::vector<Standing> leaders{};
};

// The input, and the calls.

struct Controls {
  Vec3 move{};
  float aim = 0;
  Action action = Action::none;
};

struct Shot {
  Vec3 from{};
  Vec3 to{};
  bool hit = false;
};

struct Say {
  std::string text{};
};

struct Chat {
  std::string name{};
  Team team = Team::ember;
  std::string text{};
};

[[nodiscard]] throng::Schema make_schema();

[[nodiscard]] int count(const Fighter& fighter, Item item);
/// The action that the controls ask for, or none if the fighter cannot take it now.
[[nodiscard]] Action allowed_action(const Fighter& fighter, const Controls& controls);
/// One tick of one fighter. It touches nothing else, so its client can run it ahead of the server.
void step(Fighter& fighter, const Controls& controls);

}  // namespace arena
