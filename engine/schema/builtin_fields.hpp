// Built-in fields are fields that the engine adds to a class, and that the server writes. They are
// sent, matched by name and recorded like any other field. In memory they follow the game's struct,
// so nothing that the game does to its struct touches them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/schema/layout.hpp"
#include "engine/schema/numbers.hpp"
#include "engine/schema/object.hpp"

namespace throng::schema {

/// The built-in field "throng.input" holds the number of the last input applied, for the player who
/// possesses the actor.
inline constexpr std::uint64_t max_input_number = (std::uint64_t{1} << 40U) - 1;

/// The built-in field "throng.prediction" holds the number under which the owner's client has
/// predicted the spawn, or 0. As a field it cannot arrive apart from the spawn.
inline constexpr std::uint64_t max_prediction = 0xFFFF'FFFF;

/// The built-in field "throng.motion": | age:2 | runs:8 | teleports:6 |
///
/// Lets a client tell an actor that stands still from one whose updates are rare or lost. `age`
/// makes the field change for a few ticks in a row, so that a start or stop survives a lost packet.
struct Motion {
  static constexpr unsigned oldest_run = 3;
  static constexpr unsigned oldest_rest = 1;

  unsigned age = 0;   ///< Ticks since the last start or stop, up to `oldest_run` or `oldest_rest`.
  unsigned runs = 0;  ///< Counts starts and stops, so it is odd while the actor moves.
  unsigned teleports = 0;  ///< Counts teleports, and changes of parent that were jumps.

  [[nodiscard]] bool moving() const { return runs % 2 != 0; }
  [[nodiscard]] std::uint64_t pack() const {
    return age | ((runs & 0xFFU) << 2U) | ((teleports & 0x3FU) << 10U);
  }
  [[nodiscard]] static Motion unpack(std::uint64_t packed) {
    const auto bits = static_cast<unsigned>(packed);
    return {.age = bits & 3U, .runs = (bits >> 2U) & 0xFFU, .teleports = (bits >> 10U) & 0x3FU};
  }
};

[[nodiscard]] inline bool can_blend(const Value& field) {
  return field.storage == Storage::position || field.coding == Coding::angle ||
         is_quaternion(field.type);
}

/// Whether a field of an interpolated class is interpolated. Private fields are not: every viewer
/// is sent "throng.motion", which must not give away when they change.
[[nodiscard]] inline bool is_smooth(const Value& field) {
  return can_blend(field) &&
         (field.audience == Audience::all || field.audience == Audience::all_but_owner ||
          field.audience == Audience::simulated);
}

/// The value of the built-in field at `index`. 0 unless the class has that field on both sides.
[[nodiscard]] inline std::uint64_t load_builtin(const ClassLayout& layout,
                                                std::optional<std::uint32_t> index,
                                                const void* object) {
  return index && layout.fields[*index].bound
             ? load<std::uint64_t>(at(object, layout.fields[*index].offset))
             : 0;
}

inline void store_builtin(const ClassLayout& layout, std::uint32_t index, void* object,
                          std::uint64_t value) {
  store(static_cast<std::byte*>(object) + layout.fields[index].offset, value);
}

/// Adds the interpolation and rewind options and the built-in fields that the class or its base
/// asks for. The game's fields must already be in `layout`.
void add_builtin_fields(const ClassInfo& info, const ClassLayout* base, ClassLayout& layout);
/// If the field at `index` is built in, stores `index` in the layout's member for it.
void note_builtin(ClassLayout& layout, std::uint32_t index);
/// Says what is wrong with a class's options of interpolation and rewinding, if anything.
[[nodiscard]] std::optional<std::string> check_motion_options(const ClassLayout& layout);

}  // namespace throng::schema
