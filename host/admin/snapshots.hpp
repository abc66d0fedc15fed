// The snapshots that the game's thread takes for a browser, and the forms in which they are sent.
// They are plain data, so that an HTTP thread can format them while the game goes on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <throng/server.hpp>

#include "engine/schema/info.hpp"

namespace throng::host {
struct ClusterStatus;
}

namespace throng::host::admin {

struct TickSample {
  Tick tick = 0;
  TickTimes times{};
};

struct StatusSnapshot {
  std::string run{};  ///< Differs after each restart, when ids come round again.
  Tick tick = 0;
  std::uint32_t tick_rate = 0;
  std::string level{};
  ServerStats stats{};
  Policy policy{};
  std::vector<TickSample> ticks{};
  std::vector<bool> has_position{};  ///< By class.
};

struct PlayerSnapshot {
  PlayerId id{};
  std::string name{};
  std::string user{};
  Address address{};
  std::chrono::microseconds round_trip{};
  double loss_ratio = 0;
  std::uint64_t bytes_sent = 0;
  std::size_t in_view = 0;
};

struct PlayersSnapshot {
  std::string run{};
  double seconds = 0;  ///< Of the server's clock.
  std::uint32_t next_slot = 0;
  std::vector<PlayerSnapshot> players{};
};

struct BytesSnapshot {
  double seconds = 0;  ///< Of the server's clock, which goes on through skipped ticks.
  ByteCounts counts{};
};

struct ActorSnapshot {
  Tick tick = 0;
  std::uint32_t class_index = 0;
  std::optional<Vec3> position{};
  PlayerId owner{};
  std::uint32_t team = 0;
  std::optional<Explanation> explanation{};
};

struct WorldSnapshot {
  /// Higher slots are left out.
  static constexpr std::uint32_t max_slots = 262'144;
  static constexpr std::uint16_t possessed_bit = 0x8000;

  struct Actor {
    std::uint32_t generation = 0;  ///< 0 for an empty slot.
    std::uint16_t kind = 0;        ///< The index of its class, and `possessed_bit`.
    std::optional<Vec3> position{};
  };

  UpAxis up = UpAxis::z;
  bool is_partial = false;
  std::vector<Actor> actors{};  ///< By slot.
  bool has_view = false;
  std::vector<Vec3> viewpoints{};
  std::vector<std::uint32_t> seen{};  ///< The slots of the actors in view.
  std::vector<float> rates_hz{};      ///< One for each of `seen`.
};

/// An id is written "SLOT.GENERATION".
template <class Id>
[[nodiscard]] std::string id_text(Id id) {
  return std::to_string(id.slot) + '.' + std::to_string(id.generation);
}

// In JSON, each byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string to_json(const StatusSnapshot& status, const SchemaInfo& schema);
[[nodiscard]] std::string to_json(const PlayersSnapshot& snapshot);
[[nodiscard]] std::string to_json(const ActorSnapshot& actor, const SchemaInfo& schema);
[[nodiscard]] std::string to_json(const BytesSnapshot& snapshot);
[[nodiscard]] std::string to_json(const ClusterStatus& status);

/// Little-endian columns, for N slots, V actors in view and E viewpoints:
/// | N, V, E, flags: u32 | E × (x, y: f32) | V × slot: u32 | V × rate: f32 |
/// | N × generation: u32 | N × x: f32 | N × y: f32 | N × kind: u16 |
/// Flags: 1, it has a view; 2, it is partial. x and y are the two axes that are not up.
[[nodiscard]] std::string to_bytes(const WorldSnapshot& world);

}  // namespace throng::host::admin
