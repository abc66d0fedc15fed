#include "engine/server/world/placed_actors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "relevancy/spatial/geometry.hpp"

namespace throng::server {
namespace {

/// Cells are looked for again when a viewpoint has moved this part of a class's reach, and so are
/// subscribed to that much early.
constexpr double scan_slack = 0.125;

std::int64_t cell_coordinate(double coordinate, double cell_size) {
  return static_cast<std::int64_t>(std::floor(std::clamp(coordinate / cell_size, -0x1p60, 0x1p60)));
}

}  // namespace

void PlacedActors::add(std::uint64_t key, const Site& site) {
  if (gone_.erase(key) != 0) {
    Cell& cell = cell_of(sites_[key]);
    cell.gone.erase(key);
    changes_.push_back({.key = key, .gone = false, .is_saved = site.is_saved, .cell = &cell});
  }
  sites_[key] = site;
}

void PlacedActors::on_destroyed(std::uint64_t key, bool anywhere) {
  Site& site = sites_[key];
  site.class_index = anywhere ? any_class : site.class_index;
  const std::size_t cells = cells_.size();
  Cell& cell = cell_of(site);
  cell.gone.insert(key);
  gone_.insert(key);
  changes_.push_back({.key = key,
                      .gone = true,
                      .is_saved = site.is_saved,
                      .is_first = cells_.size() != cells,
                      .cell = &cell});
}

void PlacedActors::add_destroyed(std::uint64_t key, const Site& site) {
  if (key != 0 && sites_.emplace(key, site).second) {
    on_destroyed(key);
  }
}

void PlacedActors::clear() {
  sites_.clear();
  gone_.clear();
  cells_.clear();
  cell_sizes_.clear();
  changes_.clear();
}

PlacedActors::Cell& PlacedActors::cell_of(const Site& site) {
  const double size =
      cell_sizes_.try_emplace(site.class_index, std::min(radius_of(site.class_index) / 2, 1e30))
          .first->second;
  const auto [x, y, z] = site.position;
  const CellKey key{site.space,
                    site.class_index,
                    {cell_coordinate(x, size), cell_coordinate(y, size), cell_coordinate(z, size)}};
  return cells_.try_emplace(key, Cell{.key = key}).first->second;
}

double PlacedActors::radius_of(std::uint32_t class_index) const {
  return class_index == any_class ? std::numeric_limits<double>::infinity()
                                  : graph_.reach_of_class(class_index) * (1 + scan_slack);
}

bool PlacedActors::has_moved(const relevancy::Viewer& then, const relevancy::Viewer& now) const {
  double slack = std::numeric_limits<double>::infinity();
  for (const auto& [class_index, size] : cell_sizes_) {
    slack = std::min(slack, radius_of(class_index) * scan_slack / (1 + scan_slack));
  }
  const auto stays = [&](const relevancy::WorldViewpoint& from,
                         const relevancy::WorldViewpoint& to) {
    return relevancy::squared_distance(from.position, to.position) <= slack * slack &&
           from.cone_scale == to.cone_scale;
  };
  return then.listed_spaces != now.listed_spaces ||
         !std::ranges::equal(then.viewpoints, now.viewpoints, stays);
}

bool PlacedActors::is_near(const CellKey& cell, const relevancy::Viewer& viewer) const {
  const double radius = radius_of(cell.class_index);
  const double size = cell_sizes_.at(cell.class_index);
  const auto reaches = [&](const relevancy::WorldViewpoint& viewpoint) {
    const auto gap = [&](std::size_t axis, double from) {
      const double low = static_cast<double>(cell.at[axis]) * size;
      return std::max({low - from, from - low - size, 0.0});
    };
    const auto [x, y, z] = viewpoint.position;
    return std::hypot(gap(0, x), gap(1, y), gap(2, z)) * viewpoint.cone_scale <= radius;
  };
  return viewer.is_in(cell.space) &&
         (std::isinf(radius) || std::ranges::any_of(viewer.viewpoints, reaches));
}

// Only the slab of cells within reach along x is walked, and of each of its columns only the part
// within reach along y.
void PlacedActors::find_cells(const relevancy::Viewer& viewer,
                              FunctionRef<const Cell&> visit) const {
  constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  const auto walk = [&](std::uint32_t space, std::uint32_t class_index, Vec3 from, double radius) {
    const double size = cell_sizes_.at(class_index);
    const std::int64_t first_y = cell_coordinate(from.y - radius, size);
    const std::int64_t last_y = cell_coordinate(from.y + radius, size);
    const auto column = [&](std::int64_t x) {
      return cells_.lower_bound({space, class_index, {x, first_y, lowest}});
    };
    const CellKey end{
        space, class_index, {cell_coordinate(from.x + radius, size) + 1, lowest, lowest}};
    for (auto next = column(cell_coordinate(from.x - radius, size));
         next != cells_.end() && next->first < end;) {
      const auto [x, y, z] = next->first.at;
      if (y < first_y || y > last_y) {
        next = column(y < first_y ? x : x + 1);
      } else {
        visit((next++)->second);
      }
    }
  };
  for (const std::uint32_t space : viewer.spaces()) {
    for (const auto& [class_index, size] : cell_sizes_) {
      const double radius = radius_of(class_index);
      if (std::isinf(radius)) {
        walk(space, class_index, {}, radius);
        continue;
      }
      for (const relevancy::WorldViewpoint& viewpoint : viewer.viewpoints) {
        walk(space, class_index, viewpoint.position, radius / viewpoint.cone_scale);
      }
    }
  }
}

void PlacedActors::tell_of_cells(const relevancy::Viewer& viewer, Subscriptions& subscriptions,
                                 FunctionRef<std::uint64_t, bool> hear) const {
  for (const Change& change : changes_) {
    if (subscriptions.cells.contains(change.cell)) {
      hear(change.key, change.gone);
    }
  }
  const auto consider = [&](const Cell& cell) {
    if (!subscriptions.cells.contains(&cell) && is_near(cell.key, subscriptions.scanned)) {
      subscriptions.cells.insert(&cell);
      for (const std::uint64_t key : cell.gone) {
        hear(key, true);
      }
    }
  };
  if (std::exchange(subscriptions.must_scan, false) || has_moved(subscriptions.scanned, viewer)) {
    subscriptions.scanned.viewpoints = viewer.viewpoints;
    subscriptions.scanned.listed_spaces = viewer.listed_spaces;
    find_cells(viewer, consider);
    return;
  }
  for (const Change& change : changes_) {
    // Any older cell has been judged from the same viewpoints.
    if (change.is_first) {
      consider(*change.cell);
    }
  }
}

}  // namespace throng::server
