#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <throng/policy.hpp>
#include <throng/types.hpp>

namespace throng::relevancy {

/// Divides space into cells, and gives each cell a key.
///
/// A key holds the low 21 bits of each cell coordinate, so cells two million apart share a key.
/// That costs a few more distance tests in a world so wide, but no world has to declare its bounds.
class Lattice {
 public:
  using Point = std::array<double, 3>;  ///< In cells. Always positive, so a cast rounds it down.
  using Coordinates = std::array<std::int64_t, 3>;

  Lattice(double cell_size, UpAxis up) : cells_per_unit_(1 / cell_size) {
    scale_.fill(cells_per_unit_);
    if (up != UpAxis::none) {
      scale_[static_cast<std::size_t>(up)] = 0;
      up_[static_cast<std::size_t>(up)] = 1;
    }
  }

  /// The same lattice with cells of half the size.
  [[nodiscard]] Lattice halved() const {
    Lattice finer = *this;
    finer.cells_per_unit_ *= 2;
    for (double& scale : finer.scale_) {
      scale *= 2;
    }
    return finer;
  }

  [[nodiscard]] double cells_per_unit() const { return cells_per_unit_; }
  [[nodiscard]] bool divides(std::size_t axis) const { return scale_[axis] != 0; }
  /// The coordinate along the axis that is not divided, or 0 if all are.
  [[nodiscard]] float height(Vec3 position) const {
    return (position.x * up_[0]) + (position.y * up_[1]) + (position.z * up_[2]);
  }

  [[nodiscard]] Point locate(Vec3 position) const {
    return {along(0, position.x), along(1, position.y), along(2, position.z)};
  }

  [[nodiscard]] std::uint64_t key(Vec3 position) const {
    const Point point = locate(position);
    return key(Coordinates{static_cast<std::int64_t>(point[0]), static_cast<std::int64_t>(point[1]),
                           static_cast<std::int64_t>(point[2])});
  }

  [[nodiscard]] static std::uint64_t key(const Coordinates& cell) {
    return static_cast<std::uint64_t>((cell[0] & mask) | (cell[1] & mask) << bits |
                                      (cell[2] & mask) << (2 * bits));
  }

  /// The cells of a row get consecutive numbers, so that a table has them in one cache line.
  [[nodiscard]] static std::size_t hash(std::uint64_t key) {
    const std::uint64_t row = (key >> bits) * 0x9e37'79b9'7f4a'7c15U;
    return static_cast<std::size_t>(key + (row ^ (row >> 29U) ^ (row >> 47U)));
  }

  /// Of the cells with this key, the first that is not below `low` on any axis.
  [[nodiscard]] static Coordinates first_from(const Coordinates& low, std::uint64_t key) {
    Coordinates cell{};
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
      const auto field = static_cast<std::int64_t>(key >> (axis * bits));
      cell[axis] = low[axis] + ((field - low[axis]) & mask);
    }
    return cell;
  }

  friend bool operator==(const Lattice&, const Lattice&) = default;

 private:
  static constexpr std::size_t bits = 21;
  static constexpr std::int64_t mask = (std::int64_t{1} << bits) - 1;

  /// Clamping only brings points closer together, so no search misses what is past the edge.
  [[nodiscard]] double along(std::size_t axis, float coordinate) const {
    constexpr double edge = 0x1p40;
    return std::min(edge, std::max(-edge, coordinate * scale_[axis])) + 2 * edge;
  }

  double cells_per_unit_;
  Point scale_{};
  std::array<float, 3> up_{};
};

}  // namespace throng::relevancy
