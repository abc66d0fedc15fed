#include "map.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace arena {
namespace {

// The map is a grid of blocks with one wall each. A wall keeps 2 m from its block's edge, so a
// point need only be tested against the wall of its own block.
constexpr float block_size = 12;
constexpr auto columns = static_cast<std::size_t>(map_size.x / block_size);
constexpr auto rows = static_cast<std::size_t>(map_size.y / block_size);

constexpr Wall make_wall(std::size_t column, std::size_t row) {
  constexpr std::array<Wall, 7> shapes{{{{2, 3}, {9, 4.5F}},
                                        {{7, 2}, {8.5F, 9}},
                                        {{4, 4}, {8, 8}},
                                        {{8, 8}, {10, 10}},
                                        {{3, 4}, {4.5F, 10}},
                                        {{4, 8}, {10, 9.5F}},
                                        {{2, 2}, {4, 4}}}};
  const Wall& shape = shapes[(column * column * 3 + row * row + column * row * 5) % shapes.size()];
  const float x = static_cast<float>(column) * block_size;
  const float y = static_cast<float>(row) * block_size;
  return {{x + shape.low.x, y + shape.low.y}, {x + shape.high.x, y + shape.high.y}};
}

constexpr auto all_walls = [] {
  std::array<Wall, columns * rows> made{};
  for (std::size_t index = 0; index < made.size(); ++index) {
    made[index] = make_wall(index % columns, index / columns);
  }
  return made;
}();

Vec3 nearest_in(const Wall& box, Vec3 point) {
  return {std::clamp(point.x, box.low.x, box.high.x), std::clamp(point.y, box.low.y, box.high.y)};
}

/// `point` must be on the map.
const Wall& wall_near(Vec3 point) {
  const std::size_t column = std::min(static_cast<std::size_t>(point.x / block_size), columns - 1);
  const std::size_t row = std::min(static_cast<std::size_t>(point.y / block_size), rows - 1);
  return all_walls[row * columns + column];
}

bool is_open(Vec3 point) {
  return nearest_in({{}, map_size}, point) == point && nearest_in(wall_near(point), point) != point;
}

}  // namespace

std::span<const Wall> walls() {
  return all_walls;
}

Vec3 push_clear(Vec3 centre, float radius) {
  const Vec3 margin{radius, radius};
  centre = nearest_in({margin, map_size - margin}, centre);
  const Wall& wall = wall_near(centre);
  const Vec3 touch = nearest_in(wall, centre);
  const float gap = length(centre - touch);
  if (gap == 0) {
    return {centre.x, wall.low.y - radius};
  }
  return gap < radius ? touch + (centre - touch) * (radius / gap) : centre;
}

float free_distance(Vec3 from, Vec3 direction, float limit) {
  constexpr float stride = 0.25F;
  float distance = 0;
  while (distance < limit && is_open(from + direction * distance)) {
    distance += stride;
  }
  return std::min(distance, limit);
}

Vec3 random_place(Dice& dice, float west, float east) {
  return push_clear({roll(dice, west, east), roll(dice, 12, map_size.y - 12)}, 1);
}

}  // namespace arena
