// What the server and its clients share: the schema, the level, and how things move.
#pragma once

#include <cstdint>
#include <string>

#include <throng/schema.hpp>

namespace outpost {

using throng::Vec3;

inline constexpr int ticks_per_second = 30;
inline constexpr int full_health = 100;
inline constexpr int bag_size = 6;
inline constexpr int wood_per_tree = 3;
/// How near a hero must be to use something.
inline constexpr float reach = 3;
inline constexpr int bow_ticks = 20;

struct Hero {
  Vec3 position{};
  float yaw = 0;
  std::string name{};
  int health = full_health;
  bool away = false;  ///< The player's link is down.
  int wood = 0;
  int busy_ticks = 0;        ///< Until the bow is ready.
  int visits = 0;            ///< Saved, and never sent. So is the next.
  throng::ActorId errand{};  ///< What to use on reaching the server that has it.
};

/// The first who boards it drives, and one more can ride.
struct Cart {
  Vec3 position{};
  float yaw = 0;
  float speed = 0;
};

struct Arrow {
  Vec3 position{};
  float yaw = 0;
};

struct Tree {
  Vec3 position{};
  int wood = wood_per_tree;
};

/// When its lifetime ends, the tree is back.
struct Stump {
  Vec3 position{};
  std::uint64_t tree = 0;  ///< Its key in the level. Saved, and never sent.
};

struct Chest {
  Vec3 position{};
  int wood = 0;
  throng::ActorId last_giver{};  ///< None while that hero is not in the world.
};

/// Leads into a cave of the hero's own, or out of it.
struct Gate {
  Vec3 position{};
};

/// Names a server's zone to its players.
struct Signpost {
  std::string name{};
  float border = 0;  ///< The x at which the next begins.
};

struct Controls {
  Vec3 move{};
  float aim = 0;
  std::uint32_t arrow = 0;  ///< Not 0: shoot, and confirm this prediction.
};

/// On a tree, a chest, a gate or a cart.
struct Use {};

struct Say {
  std::string text{};
};

/// To every server, and from each to its players.
struct News {
  std::string text{};
};

/// From the archer's server to the victim's.
struct Hit {};

/// Carries a waiting player's place in the queue, as text.
inline constexpr throng::ChannelId queue_channel{1};

[[nodiscard]] throng::Schema make_schema();

/// The level's trees have the keys from 1 to this.
inline constexpr std::uint64_t tree_count = 1600;
[[nodiscard]] Tree tree_at(std::uint64_t key);
inline constexpr Vec3 camp{0, 0};
inline constexpr Vec3 gate_site{0, 12};

// One tick of each.
void walk(Hero& hero, const Controls& controls);
void drive(Cart& cart, const Controls& controls);
void fly(Arrow& arrow);

[[nodiscard]] float distance(Vec3 from, Vec3 to);
[[nodiscard]] float bearing(Vec3 from, Vec3 to);
/// The place that lies so far from `from`, in the direction of `degrees`.
[[nodiscard]] Vec3 ahead(Vec3 from, float degrees, float metres);

}  // namespace outpost
