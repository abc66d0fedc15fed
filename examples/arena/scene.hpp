// All that one frame shows, as plain values. Player fills it in, and the drawing only reads it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <throng/stats.hpp>

#include "rules.hpp"

namespace arena {

struct Effect {
  enum class Kind : std::uint8_t { tracer, spark, blast, wreck };
  static constexpr float lasts_seconds = 0.6F;

  Kind kind = Kind::tracer;
  Team team = Team::ember;
  Vec3 position{};
  Vec3 end{};             ///< Of a tracer.
  float age_seconds = 0;  ///< Negative until it begins.
};

struct Scene {
  /// Why there is nothing to play, or empty.
  std::string notice = "Connecting";
  Match match;
  Fighter self;                 ///< Predicted.
  std::vector<Fighter> others;  ///< Interpolated.
  std::vector<Rocket> rockets;  ///< Interpolated.
  std::vector<Crate> crates;
  std::vector<Effect> effects;
  std::vector<Chat> chat;  ///< The last few lines, oldest first.
  throng::ConnectionStats network;
};

}  // namespace arena
