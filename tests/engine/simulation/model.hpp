// What the world should be, kept in plain structs that share nothing with the engine.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/engine/simulation/game.hpp"

namespace throng::test {

inline constexpr std::size_t player_count = 3;
inline constexpr std::size_t nobody = player_count;

/// A guarantee does not hold.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void expect(bool holds, const char* guarantee) {
  if (!holds) {
    throw Violation(guarantee);
  }
}

struct ModelPart {
  game::Part state{};
  std::uint32_t parent = 0;
  bool for_owner = false;
};

/// The last ticks in which one player had each right.
struct LastRights {
  Tick owner = 0;
  Tick team = 0;
  Tick member = 0;
  Tick switched = 0;
};

struct ModelActor {
  struct Place {
    Tick tick = 0;
    Vec3 position{};
    ActorId carrier{};
  };

  ActorId id{};
  game::Unit state{};
  std::map<std::uint32_t, ModelPart> parts{};
  bool alive = true;
  bool temporary = false;
  bool torn_off = false;
  bool is_pawn = false;
  bool switched = false;
  std::uint32_t team = 0;
  std::size_t owner = nobody;
  ModelActor* owner_actor = nullptr;
  ModelActor* carrier = nullptr;
  std::array<bool, player_count> members{};
  std::array<bool, player_count> hidden{};
  std::array<bool, player_count> shown{};
  std::array<bool, player_count> paused{};
  std::uint32_t notices = 0;
  std::uint32_t sparks = 0;

  std::vector<Place> places{};  ///< Everywhere it has been.
  std::array<LastRights, player_count> rights{};
  std::array<std::vector<Tick>, player_count>
      barred{};  ///< Ticks in which it was hidden or paused.

  [[nodiscard]] std::size_t effective_owner() const {
    const ModelActor* top = this;
    while (top->owner_actor != nullptr) {
      top = top->owner_actor;
    }
    return top->owner;
  }

  [[nodiscard]] Vec3 world_position() const {
    Vec3 sum{};
    for (const ModelActor* at = this; at != nullptr; at = at->carrier) {
      sum = {sum.x + at->state.position.x, sum.y + at->state.position.y,
             sum.z + at->state.position.z};
    }
    return sum;
  }
};

/// Counts of what one side has sent, and the other has had.
struct Tally {
  std::uint32_t sent = 0;
  std::uint32_t received = 0;
};

struct ModelPlayer {
  PlayerId id{};
  ModelActor* pawn = nullptr;
  std::uint32_t team = 0;
  Tally orders{};
  Tally whispers{};
  Tally bulk_down{};
  Tally bulk_up{};
  Tally voice{};
};

struct Model {
  std::map<std::uint64_t, ModelActor> actors;  ///< The dead too.
  std::array<ModelPlayer, player_count> players;
  bool travelled = false;

  [[nodiscard]] static std::uint64_t key(ActorId id) {
    return (std::uint64_t{id.generation} << 32U) | id.slot;
  }
  [[nodiscard]] ModelActor& operator[](ActorId id) { return actors.at(key(id)); }
};

}  // namespace throng::test
