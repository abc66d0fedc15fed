// A game that uses everything. Each number that it writes is the tick of writing, so that any
// value a client holds tells when it was made.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <throng/schema.hpp>
#include <throng/server_config.hpp>

namespace throng::test::game {

inline constexpr float cull_distance = 40;
inline constexpr float leave_margin = 5;

struct Item {
  std::int32_t kind = 0;
  ActorId maker{};
  friend bool operator==(const Item&, const Item&) = default;
};

struct Unit {
  Vec3 position{};
  std::uint64_t stamp = 0;
  std::uint64_t twin = 0;  ///< Always written with `stamp`.
  std::uint64_t for_owner = 0;
  std::uint64_t for_team = 0;
  std::uint64_t for_members = 0;
  std::uint64_t when_switched = 0;
  std::string text{};
  std::vector<Item> items{};
  ActorId target{};
  AssetId skin{};
  std::optional<std::int32_t> charge{};
  friend bool operator==(const Unit&, const Unit&) = default;
};

struct Part {
  std::uint64_t stamp = 0;
  std::uint64_t for_owner = 0;
  friend bool operator==(const Part&, const Part&) = default;
};

struct Order {  // To the server.
  std::uint32_t number = 0;
  ActorId about{};
};

struct Whisper {  // To the owner.
  std::uint32_t number = 0;
};

struct Notice {  // To viewers.
  std::uint32_t number = 0;
  ActorId about{};
};

struct Spark {  // To viewers, unreliable.
  std::uint32_t number = 0;
};

inline constexpr ChannelId bulk{1};
inline constexpr ChannelId voice{2};
inline constexpr ArchetypeId veteran{.class_id = {1}, .number = 1};

[[nodiscard]] Schema make_schema();
[[nodiscard]] Policy make_policy();

}  // namespace throng::test::game
