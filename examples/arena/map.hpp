// The ground that everyone fights on. Server and clients compute it alike, so none of it is sent.
// Lengths are in metres, and z is always 0.
#pragma once

#include <cmath>
#include <numbers>
#include <random>
#include <span>

#include <throng/types.hpp>

namespace arena {

using throng::Vec3;

inline Vec3 operator+(Vec3 a, Vec3 b) {
  return {a.x + b.x, a.y + b.y};
}
inline Vec3 operator-(Vec3 a, Vec3 b) {
  return {a.x - b.x, a.y - b.y};
}
inline Vec3 operator*(Vec3 a, float factor) {
  return {a.x * factor, a.y * factor};
}
inline float dot(Vec3 a, Vec3 b) {
  return a.x * b.x + a.y * b.y;
}
inline float length(Vec3 a) {
  return std::sqrt(dot(a, a));
}

constexpr float radians_per_degree = std::numbers::pi_v<float> / 180;
inline Vec3 direction_of(float degrees) {
  return {std::cos(degrees * radians_per_degree), std::sin(degrees * radians_per_degree)};
}
inline float degrees_of(Vec3 direction) {
  return std::atan2(direction.y, direction.x) / radians_per_degree;
}

using Dice = std::minstd_rand;
inline float roll(Dice& dice, float low, float high) {
  return std::uniform_real_distribution<float>(low, high)(dice);
}

/// The map reaches from the origin to here.
constexpr Vec3 map_size{288, 168};

struct Wall {
  Vec3 low;
  Vec3 high;
};
[[nodiscard]] std::span<const Wall> walls();

/// The nearest place where a circle of at most 2 m is on the map and clear of walls.
[[nodiscard]] Vec3 push_clear(Vec3 centre, float radius);
/// How far a ray gets before a wall or the map's edge, up to `limit`.
[[nodiscard]] float free_distance(Vec3 from, Vec3 direction, float limit);
/// Clear of walls, away from the edges, and between two values of x.
[[nodiscard]] Vec3 random_place(Dice& dice, float west = 12, float east = map_size.x - 12);

}  // namespace arena
