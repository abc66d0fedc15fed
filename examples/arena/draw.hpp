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
  float pixels_per_metre = 20;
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

void draw_world(Canvas& canvas, const Scene& scene, const Display& display);
void draw_hud(Canvas& canvas, const Scene& scene, const Display& display);

}  // namespace arena
