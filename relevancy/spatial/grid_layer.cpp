#include "relevancy/spatial/grid_layer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "relevancy/spatial/geometry.hpp"

namespace throng::relevancy {
namespace {

/// In cells. Covers the rounding of distances and of cell coordinates.
constexpr double slack = 0.01;
/// In cells. Heights get this much room, so that an actor on a slope seldom leaves them.
constexpr double headroom = 0.125;

/// How far a cone of length 1 extends along an axis, given the cosines of its half angle and of
/// the angle between its direction and that axis.
double cone_extent(double cone_cosine, double axis_cosine) {
  // Widened, because the cone test itself is in single precision.
  const double cosine = std::max(cone_cosine - 1e-4, -1.0);
  if (axis_cosine >= cosine) {
    return 1;
  }
  const double sines = (1 - cosine * cosine) * (1 - axis_cosine * axis_cosine);
  return std::max(0.0, cosine * axis_cosine + std::sqrt(std::max(0.0, sines)));
}

}  // namespace

/// One cell of a Region, whether it is occupied or not.
struct GridLayer::Place {
  std::uint64_t key;
  /// From the centre to the cell's furthest corner, in cells, along the axes that are divided.
  double furthest_squared;
};

/// The cells that touch a ball, or the box around one cone of that ball.
class GridLayer::Region {
 public:
  Region(const Lattice& lattice, Vec3 centre, double radius, const WorldViewpoint* cone)
      : centre_(lattice.locate(centre)) {
    const double cells = radius * lattice.cells_per_unit();
    radius_squared_ = (cells + slack) * (cells + slack);
    const Vec3 aim = cone != nullptr ? cone->direction : Vec3{};
    const Lattice::Point direction{aim.x, aim.y, aim.z};
    for (std::size_t axis = 0; axis < centre_.size(); ++axis) {
      const auto extent = [&](double sign) {
        const double share =
            cone != nullptr ? cone_extent(cone->cone_cosine, sign * direction[axis]) : 1;
        return lattice.divides(axis) ? cells * share + slack : 0;
      };
      divided_[axis] = lattice.divides(axis) ? 1 : 0;
      low_[axis] = static_cast<std::int64_t>(centre_[axis] - extent(-1));
      high_[axis] = static_cast<std::int64_t>(centre_[axis] + extent(1));
    }
  }

  /// At least as many as for_each() visits.
  [[nodiscard]] std::size_t most_cells() const {
    return static_cast<std::size_t>((high_[0] - low_[0] + 1) * (high_[1] - low_[1] + 1) *
                                    (high_[2] - low_[2] + 1));
  }

  /// The region's cell with that key, if it has one.
  [[nodiscard]] std::optional<Place> find(std::uint64_t key) const {
    const auto [x, y, z] = Lattice::first_from(low_, key);
    if (x > high_[0] || y > high_[1] || z > high_[2] ||
        gap_squared(0, x) + gap_squared(1, y) + gap_squared(2, z) > radius_squared_) {
      return std::nullopt;
    }
    return Place{key, span_squared(0, x) + span_squared(1, y) + span_squared(2, z)};
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::int64_t z = low_[2]; z <= high_[2]; ++z) {
      for (std::int64_t y = low_[1]; y <= high_[1]; ++y) {
        const double left = radius_squared_ - gap_squared(2, z) - gap_squared(1, y);
        if (left < 0) {
          continue;
        }
        const double half_row = std::sqrt(left);
        const auto first = std::max(low_[0], static_cast<std::int64_t>(centre_[0] - half_row));
        const auto last = std::min(high_[0], static_cast<std::int64_t>(centre_[0] + half_row));
        const double row_span = span_squared(1, y) + span_squared(2, z);
        for (std::int64_t x = first; x <= last; ++x) {
          visit(Place{Lattice::key(Lattice::Coordinates{x, y, z}), row_span + span_squared(0, x)});
        }
      }
    }
  }

 private:
  [[nodiscard]] double gap_squared(std::size_t axis, std::int64_t cell) const {
    const double start = static_cast<double>(cell) - centre_[axis];
    const double gap = std::max({start, -start - 1, 0.0});
    return gap * gap;
  }

  /// To the cell's further side, or 0 along an axis that is not divided.
  [[nodiscard]] double span_squared(std::size_t axis, std::int64_t cell) const {
    const double span = std::abs(static_cast<double>(cell) + 0.5 - centre_[axis]) + 0.5;
    return span * span * divided_[axis];
  }

  Lattice::Point centre_;
  Lattice::Point divided_{};  ///< 1 for each axis that is.
  double radius_squared_ = 0;
  Lattice::Coordinates low_{};
  Lattice::Coordinates high_{};
};

inline std::uint32_t GridLayer::find_from(std::uint32_t first, std::uint64_t key) const {
  while (first != 0 && cells_[first].key != key) {
    first = cells_[first].next;
  }
  return first;
}

template <class Wanted, class Visit>
void GridLayer::for_each_cell(const Region& region, Wanted wanted, Visit visit) const {
  // Testing a cell that exists costs about three times what looking up one of the region does.
  if (3 * cells_.size() < region.most_cells()) {
    for (const Cell& cell : cells_) {
      if (const std::optional place = cell.size != 0 ? region.find(cell.key) : std::nullopt) {
        visit(*place, cell);
      }
    }
    return;
  }
  // A trick for the cache: a batch's cells are all asked for before any is read.
  constexpr std::size_t batch = 48;
  std::array<Place, batch> places;
  std::array<std::uint32_t, batch> firsts;
  std::size_t count = 0;
  const auto visit_batch = [&] {
    for (std::size_t item = 0; item < count; ++item) {
      firsts[item] = slots_[slot_of(places[item].key)];
      prefetch_memory(&cells_[firsts[item]]);
    }
    for (std::size_t item = 0; item < count; ++item) {
      if (const std::uint32_t index = find_from(firsts[item], places[item].key); index != 0) {
        visit(places[item], cells_[index]);
      }
    }
    count = 0;
  };
  region.for_each([&](const Place& place) {
    places[count] = place;
    count += wanted(place) ? 1U : 0U;
    if (count == batch) {
      visit_batch();
    }
  });
  visit_batch();
}

void GridLayer::find_cells(const WorldViewpoint& viewpoint, float reach,
                           std::vector<Run>& found) const {
  const auto add = [&](const Place&, const Cell& cell) { found.push_back(run(cell)); };
  const auto any = [](const Place&) { return true; };
  for_each_cell(Region(lattice_, viewpoint.position, reach, nullptr), any, add);
  if (has_cone(viewpoint)) {
    for_each_cell(
        Region(lattice_, viewpoint.position, double{reach} / viewpoint.cone_scale, &viewpoint), any,
        add);
  }
}

void GridLayer::find_cells_in_shell(Vec3 centre, float inner, float outer,
                                    std::vector<Run>& found) const {
  const Region region(lattice_, centre, outer, nullptr);
  const double height = lattice_.height(centre);
  const double hollow = std::max(0.0, (inner * lattice_.cells_per_unit()) - slack);
  // How far a cell with these heights must extend in the plane, squared, to leave the hollow.
  const auto least_extent = [height, hollow, scale = lattice_.cells_per_unit()](float bottom,
                                                                                float top) {
    const double rise = std::max(top - height, height - bottom) * scale;
    return (hollow * hollow) - (rise * rise);
  };
  for_each_cell(
      region,
      [least = least_extent(bottom_, top_)](const Place& place) {
        return place.furthest_squared >= least;
      },
      [&](const Place& place, const Cell& cell) {
        if (place.furthest_squared >= least_extent(cell.bottom, cell.top)) {
          found.push_back(run(cell));
        }
      });
}

void GridLayer::drop_repeats(std::vector<Run>& cells) {
  std::ranges::sort(cells, [](Run a, Run b) { return a.data() < b.data(); });
  const auto same = [](Run a, Run b) { return a.data() == b.data(); };
  cells.erase(std::ranges::unique(cells, same).begin(), cells.end());
}

GridLayer::Address GridLayer::insert(const Entry& entry) {
  // Room is made as the layer gains actors, so that none is needed when they only move about.
  constexpr std::size_t entries_per_actor = std::size_t{1} << least_order;
  if ((++size_ * entries_per_actor) + spare_entries > entries_.capacity()) {
    entries_.reserve((2 * size_ * entries_per_actor) + spare_entries);
  }
  const std::uint32_t index = open_cell(lattice_.key(entry.position));
  Cell& cell = cells_[index];
  if (cell.size == 1U << cell.order) {
    resize_block(cell, cell.order + 1);
  }
  const float height = lattice_.height(entry.position);
  const auto room = static_cast<float>(headroom / lattice_.cells_per_unit());
  cell.bottom = std::min(cell.bottom, height - room);
  cell.top = std::max(cell.top, height + room);
  bottom_ = std::min(bottom_, cell.bottom);
  top_ = std::max(top_, cell.top);
  entries_[cell.block + cell.size] = entry;
  return {index, cell.size++};
}

ActorIndex GridLayer::erase(Address address) {
  Cell& cell = cells_[address.cell];
  --size_;
  const Entry last = entries_[cell.block + --cell.size];
  entries_[cell.block + address.place] = last;
  if (cell.size == 0) {
    free_block(cell);
    close_cell(address.cell);
  } else if (cell.order > least_order && cell.size <= 1U << (cell.order - 2)) {
    // Shrink, or a moving crowd would leave a large block behind in every cell that it crossed.
    resize_block(cell, cell.order - 1);
  }
  return address.place < cell.size ? last.actor() : no_actor;
}

std::uint32_t GridLayer::open_cell(std::uint64_t key) {
  if (const std::uint32_t known = find_from(slots_[slot_of(key)], key); known != 0) {
    return known;
  }
  if (constexpr std::size_t slots_per_cell = 4; slots_.size() < slots_per_cell * cells_.size()) {
    slots_.assign(2 * slots_.size(), 0);
    for (std::uint32_t index = 1; index < cells_.size(); ++index) {
      if (cells_[index].size != 0) {
        link_cell(index);
      }
    }
  }
  if (spare_cells_.empty()) {
    cells_.emplace_back();
    spare_cells_.reserve(cells_.capacity());
    spare_cells_.push_back(static_cast<std::uint32_t>(cells_.size() - 1));
  }
  const std::uint32_t index = spare_cells_.back();
  spare_cells_.pop_back();
  cells_[index] = {.key = key, .block = take_block(least_order), .order = least_order};
  link_cell(index);
  return index;
}

void GridLayer::link_cell(std::uint32_t index) {
  cells_[index].next = std::exchange(slots_[slot_of(cells_[index].key)], index);
}

void GridLayer::close_cell(std::uint32_t index) {
  std::uint32_t* link = &slots_[slot_of(cells_[index].key)];
  while (*link != index) {
    link = &cells_[*link].next;
  }
  *link = cells_[index].next;
  spare_cells_.push_back(index);
}

void GridLayer::resize_block(Cell& cell, int order) {
  const Cell old = cell;
  cell.order = static_cast<std::uint8_t>(order);
  cell.block = take_block(cell.order);
  std::copy_n(&entries_[old.block], cell.size, &entries_[cell.block]);
  free_block(old);
}

std::uint32_t GridLayer::take_block(std::uint8_t order) {
  const std::uint32_t block = free_blocks_[order];
  if (block != no_block) {
    free_blocks_[order] = entries_[block].label;
    return block;
  }
  const std::size_t end = entries_.size() - spare_entries;
  entries_.resize(entries_.size() + (std::size_t{1} << order));
  return static_cast<std::uint32_t>(end);
}

void GridLayer::free_block(const Cell& cell) {
  entries_[cell.block].label = free_blocks_[cell.order];
  free_blocks_[cell.order] = cell.block;
}

}  // namespace throng::relevancy
