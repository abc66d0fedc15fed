// Draws a Scene.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "canvas.hpp"
#include "scene.hpp"

namespace arena {

/// What the player has chosen at this window. The server knows none of it.
struct Display {
  static constexpr float usual_scale = 20;
  static constexpr float whole_map_scale = 4;

  float pixels_per_metre = usual_scale;
  Point pointer{Canvas::width, Canvas::height / 2};
  bool scoreboard = false;
  std::optional<std::string> typing;  ///< The line of chat being written.
  std::string_view network;           ///< The name of the conditions.
};

constexpr Colour white{236, 241, 250, 255};
constexpr Colour gold{255, 214, 102, 255};
constexpr Colour green{110, 231, 160, 255};

constexpr Colour colour_of(Team team) {
  return team == Team::ember ? Colour{255, 122, 69, 255} : Colour{64, 196, 255, 255};
}

/// Where a place of the map is in the window.
[[nodiscard]] Point to_window(Vec3 place, const Scene& scene, const Display& display);

void draw_world(Canvas& canvas, const Scene& scene, const Display& display);
void draw_hud(Canvas& canvas, const Scene& scene, const Display& display);

}  // namespace arena
