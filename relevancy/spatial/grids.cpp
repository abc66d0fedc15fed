#include "relevancy/spatial/grids.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "relevancy/spatial/boundary_test.hpp"
#include "relevancy/spatial/cell_prefetcher.hpp"

namespace throng::relevancy {
namespace {

using Run = GridLayer::Run;

/// The innermost loop of a gather. Whether an entry is in range cannot be predicted, so each is
/// written, and kept or not without a branch.
template <class Measure>
void scan(const std::vector<Run>& cells, Range range, bool decisive,
          RelevantActors& relevant_actors, Measure measure) {
  std::size_t entries = 0;
  for (const Run cell : cells) {
    entries += cell.size();
  }
  const float cull_squared = range.cull * range.cull;
  const float reach_squared = range.reach * range.reach;
  RelevantActor* const first = relevant_actors.room(entries);
  RelevantActor* next = first;
  CellPrefetcher ahead(cells);
  for (const Run cell : cells) {
    ahead.before(cell);
    for (const GridLayer::Entry& entry : cell) {
      const float squared = measure(entry.position);
      *next = {entry.actor(), squared, squared <= cull_squared, decisive};
      next += squared <= reach_squared;
    }
  }
  relevant_actors.keep(static_cast<std::size_t>(next - first));
}

/// `change` is the most that the distance to an actor can have changed.
Shells shells_of(Range range, float change) {
  const auto squared = [](float distance) { return distance > 0 ? distance * distance : 0; };
  return {.inner = squared(range.cull - change), .outer = squared(range.reach + change)};
}

/// Tells which actors near the boundary can have crossed it, given where the viewpoint came from.
/// A shell goes all the way round, but a viewpoint on a straight path gains actors only ahead of
/// it, and loses them only behind.
///
/// The viewpoint has stayed close to the line between its two ends. On that line, an actor's
/// squared distance is at most that from the further end, and at least that from the nearer end
/// less a quarter of the line's squared length.
class CrossingTest {
 public:
  /// The distance to an actor has strayed at most `stray` from what it is along the line.
  CrossingTest(Range range, float stray, float line_squared)
      : surely_inside_(range.cull > stray ? (range.cull - stray) * (range.cull - stray) : 0),
        surely_outside_(((range.reach + stray) * (range.reach + stray)) + (line_squared / 4)) {}

  // Each takes the actor's squared distances from the two ends.
  [[nodiscard]] bool may_have_entered(float then, float now) const {
    return std::max(then, now) >= surely_inside_;
  }
  [[nodiscard]] bool may_have_left(float then, float now) const {
    return std::min(then, now) <= surely_outside_;
  }

 private:
  float surely_inside_;
  float surely_outside_;
};

/// How far a path can be from the line between its ends: half the width of an ellipse.
float stray_of(float path, float line_squared) {
  // Large, since the square root magnifies the rounding of a nearly straight path's length.
  constexpr float rounding_error = 4e-3F;
  return (std::sqrt(std::max(0.F, (path * path) - line_squared)) / 2) + (path * rounding_error);
}

}  // namespace

void Grids::add(ActorIndex actor, Vec3 position) {
  if (actor >= locations_.size()) {
    locations_.resize(actor + 1);
  }
  locations_[actor] = {.position = position};
}

bool Grids::assign_layer(ActorIndex actor, const LayerSpec& spec) {
  locations_[actor].jump_distance = spec.jump_distance;
  const std::uint32_t grid = spec.node != nullptr ? grid_for(spec) : no_grid;
  if (grid == locations_[actor].grid) {
    return false;
  }
  transfer(actor, grid);
  return true;
}

void Grids::drop_layers() {
  layers_.clear();
  grids_.clear();
  spare_grids_.clear();
  for (ActorLocation& location : locations_) {
    location.grid = no_grid;
  }
}

void Grids::rebin(ActorIndex actor) {
  transfer(actor, locations_[actor].grid);
}

void Grids::end_tick() {
  for (Layer& layer : layers_) {
    layer.slow_steps.end_tick();
    layer.fast_steps.end_tick();
    layer.quick_steps.end_tick();
  }
}

template <class Visit>
void Grids::for_each_grid(const Layer& layer, const Viewer& viewer, Visit visit) const {
  for (const std::uint32_t space : viewer.spaces()) {
    const auto visit_group = [&](std::uint32_t group) {
      if (const std::uint32_t* grid = layer.grids.find(key_in(space, group))) {
        visit(grids_[*grid].cells);
      }
    };
    if (layer.by_group) {
      std::ranges::for_each(viewer.groups, visit_group);
    } else {
      visit_group(0);
    }
  }
}

bool Grids::is_searched(ActorIndex actor, const Viewer& viewer) const {
  const Grid& grid = grids_[locations_[actor].grid];
  return viewer.is_in(grid.space) &&
         (!layers_[grid.layer].by_group ||
          std::ranges::find(viewer.groups, grid.group) != viewer.groups.end());
}

std::optional<RelevantActor> Grids::test(ActorIndex actor, const Viewer& viewer) const {
  const ActorLocation& location = locations_[actor];
  const Range range = layers_[grids_[location.grid].layer].range;
  const float squared = squared_distance(viewer, location.position);
  if (squared > range.reach * range.reach || !is_searched(actor, viewer)) {
    return std::nullopt;
  }
  return RelevantActor{actor, squared, squared <= range.cull * range.cull, true};
}

bool Grids::sweep(const Viewer& viewer, ViewerMovement movement, std::vector<Run>& scratch,
                  SweepResult& edge) const {
  constexpr float rounding_error = 1e-4F;
  const WorldViewpoint& viewpoint = viewer.viewpoints.front();
  edge.inside.clear();
  edge.outside.clear();
  const float line_squared = squared_distance(movement.from, viewpoint.position);
  const float stray = stray_of(movement.path, line_squared);
  for (const Layer& layer : layers_) {
    if (!layer.decisive || layer.grids.size() == 0) {
      continue;
    }
    const float rounding = layer.range.reach * rounding_error;
    const float slow = layer.slow_steps.in_last(movement.ticks);
    const float fast =
        slow + layer.fast_steps.in_last(movement.ticks) +
        std::min(layer.quick_steps.in_last(movement.ticks), layer.range.jump_distance());
    const float still = movement.path + rounding;
    const float moved = still + fast;
    if (moved > 4 * layer.range.reach) {
      return false;
    }
    scratch.clear();
    for_each_grid(layer, viewer, [&](const GridLayer& cells) {
      cells.find_cells_in_shell(viewpoint.position, layer.range.cull - moved,
                                layer.range.reach + moved, scratch);
    });
    if (layer.by_group && viewer.groups.size() > 1) {
      GridLayer::drop_repeats(scratch);
    }
    const Boundary boundary{.cull = layer.range.cull * layer.range.cull,
                            .reach = layer.range.reach * layer.range.reach,
                            .still = shells_of(layer.range, still),
                            .slow = shells_of(layer.range, still + slow),
                            .fast = shells_of(layer.range, moved)};
    edge.entries.clear();
    find_near_boundary(scratch, viewpoint.position, boundary, edge.entries);
    const auto test_for = [&](float displacement) {
      return CrossingTest(layer.range, stray + rounding + displacement, line_squared);
    };
    const std::array by_speed{test_for(0), test_for(0), test_for(slow), test_for(fast)};
    for (const GridLayer::Entry* entry : edge.entries) {
      const CrossingTest& test = by_speed[static_cast<std::size_t>(entry->speed())];
      const float then = squared_distance(movement.from, entry->position);
      const float now = squared_distance(viewpoint.position, entry->position);
      if (now <= boundary.cull && test.may_have_entered(then, now)) {
        edge.inside.push_back({entry->actor(), now, true, true});
      } else if (now > boundary.cull && test.may_have_left(then, now)) {
        edge.outside.push_back(entry->actor());
      }
    }
  }
  return true;
}

void Grids::search(const Viewer& viewer, bool decisive, std::vector<Run>& scratch,
                   RelevantActors& found) const {
  const bool one_plain_viewpoint =
      viewer.viewpoints.size() == 1 && !has_cone(viewer.viewpoints.front());
  for (const Layer& layer : layers_) {
    if (layer.decisive != decisive || layer.grids.size() == 0) {
      continue;
    }
    scratch.clear();
    for_each_grid(layer, viewer, [&](const GridLayer& cells) {
      for (const WorldViewpoint& viewpoint : viewer.viewpoints) {
        cells.find_cells(viewpoint, layer.range.reach, scratch);
      }
    });
    if (!one_plain_viewpoint || (layer.by_group && viewer.groups.size() > 1)) {
      GridLayer::drop_repeats(scratch);
    }
    if (one_plain_viewpoint) {
      const Vec3 viewpoint = viewer.viewpoints.front().position;
      scan(scratch, layer.range, decisive, found,
           [viewpoint](Vec3 at) { return squared_distance(viewpoint, at); });
    } else {
      scan(scratch, layer.range, decisive, found,
           [&](Vec3 at) { return squared_distance(viewer, at); });
    }
  }
}

std::uint32_t Grids::layer_for(const LayerSpec& spec) {
  // Cells grow with the reach, so a search spans at most ten cells along an axis at any range.
  constexpr double most_cells_in_reach = 4;
  const double cell_size = std::max(spec.node->cell_size, spec.range.reach / most_cells_in_reach);
  const Lattice lattice(cell_size, spec.node->up);
  for (std::uint32_t index = 0; index < layers_.size(); ++index) {
    const Layer& layer = layers_[index];
    if (layer.range == spec.range && layer.decisive == spec.decisive &&
        layer.by_group == spec.group.has_value() && layer.lattice == lattice) {
      return index;
    }
  }
  layers_.push_back({lattice, spec.range, spec.decisive, spec.group.has_value()});
  return static_cast<std::uint32_t>(layers_.size() - 1);
}

std::uint32_t Grids::grid_for(const LayerSpec& spec) {
  const std::uint32_t layer = layer_for(spec);
  const std::uint32_t group = spec.group.value_or(0);
  if (const std::uint32_t* known = layers_[layer].grids.find(key_in(spec.space, group))) {
    return *known;
  }
  const auto spare = std::ranges::find(spare_grids_, layer,
                                       [&](std::uint32_t grid) { return grids_[grid].layer; });
  auto grid = static_cast<std::uint32_t>(grids_.size());
  if (spare == spare_grids_.end()) {
    grids_.push_back({.cells = GridLayer(layers_[layer].lattice), .layer = layer});
  } else {
    grid = std::exchange(*spare, spare_grids_.back());
    spare_grids_.pop_back();
  }
  grids_[grid].group = group;
  grids_[grid].space = spec.space;
  layers_[layer].grids.insert(key_in(spec.space, group), grid);
  return grid;
}

void Grids::transfer(ActorIndex actor, std::uint32_t grid) {
  ActorLocation& location = locations_[actor];
  GridLayer::Entry entry{location.position, actor};
  if (location.grid != no_grid) {
    Grid& old = grids_[location.grid];
    entry = old.cells[location.address];
    const ActorIndex successor = old.cells.erase(location.address);
    if (successor != no_actor) {
      locations_[successor].address = location.address;
    }
    if (old.cells.empty() && grid != location.grid) {
      layers_[old.layer].grids.erase(key_in(old.space, old.group));
      spare_grids_.push_back(location.grid);
    }
  }
  location.grid = grid;
  if (grid != no_grid) {
    location.address = grids_[grid].cells.insert(entry);
    subdivide_if_dense(grids_[grid]);
  }
}

// A sweep reads every actor of each cell that the boundary passes through, so where cells are full,
// smaller ones pay. A crowd in a few cells is left alone: it is mostly all in range, or all out.
void Grids::subdivide_if_dense(Grid& grid) {
  constexpr std::size_t dense_cell = 96;
  constexpr std::size_t few_cells = 16;
  constexpr double most_cells_in_reach = 5;
  const GridLayer& cells = grid.cells;
  if (cells.size() <= dense_cell * cells.occupied_cells() || cells.occupied_cells() < few_cells ||
      layers_[grid.layer].range.reach * cells.lattice().cells_per_unit() > most_cells_in_reach)
      [[likely]] {
    return;
  }
  GridLayer finer(cells.lattice().halved());
  cells.for_each_entry([&](const GridLayer::Entry& entry) {
    locations_[entry.actor()].address = finer.insert(entry);
  });
  grid.cells = std::move(finer);
}

}  // namespace throng::relevancy
