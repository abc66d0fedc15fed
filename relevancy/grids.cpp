#include "relevancy/grids.hpp"

#include <algorithm>
#include <cstddef>

namespace throng::relevancy {
namespace {

using Run = GridLayer::Run;

constexpr std::size_t entries_per_line = 64 / sizeof(GridLayer::Entry);

/// The innermost loop of a gather. Whether an entry is in range cannot be predicted, so each is
/// written, and kept or not without a branch. Vector code is no quicker on runs this short.
template <class Measure>
void scan(const std::vector<Run>& cells, Range range, Sightings& sightings, Measure measure) {
  std::size_t entries = 0;
  for (const Run cell : cells) {
    entries += cell.size();
    for (std::size_t entry = 0; entry < cell.size(); entry += entries_per_line) {
      relevancy::prefetch(&cell[entry]);
    }
  }
  const float cull_squared = range.cull * range.cull;
  const float reach_squared = range.reach * range.reach;
  Sighting* const first = sightings.room(entries);
  Sighting* next = first;
  for (const Run cell : cells) {
    for (const GridLayer::Entry& entry : cell) {
      const float squared = measure(entry.position);
      *next = {entry.actor, squared, squared <= cull_squared};
      next += squared <= reach_squared;
    }
  }
  sightings.keep(static_cast<std::size_t>(next - first));
}

void drop_repeats(std::vector<Run>& cells) {
  std::ranges::sort(cells, [](Run a, Run b) { return a.data() < b.data(); });
  const auto same = [](Run a, Run b) { return a.data() == b.data(); };
  cells.erase(std::ranges::unique(cells, same).begin(), cells.end());
}

}  // namespace

void Grids::add(ActorIndex actor, Vec3 position) {
  if (actor >= spots_.size()) {
    spots_.resize(actor + 1);
  }
  spots_[actor] = {.position = position};
}

void Grids::file(ActorIndex actor, const Filing& filing) {
  spots_[actor].jump_squared = filing.jump_distance * filing.jump_distance;
  const std::uint32_t layer = filing.node != nullptr ? layer_for(filing) : no_layer;
  if (layer != spots_[actor].layer) {
    transfer(actor, layer);
  }
}

void Grids::drop_layers() {
  layers_.clear();
  for (Spot& spot : spots_) {
    spot.layer = no_layer;
  }
}

void Grids::rebin(ActorIndex actor) {
  transfer(actor, spots_[actor].layer);
}

void Grids::search(const Viewer& viewer, std::vector<Run>& scratch, Sightings& decided,
                   Sightings& candidates) const {
  const bool one_plain_eye = viewer.eyes.size() == 1 && !has_cone(viewer.eyes.front());
  for (const Layer& layer : layers_) {
    if (layer.cells.empty()) {
      continue;
    }
    scratch.clear();
    for (const Eye& eye : viewer.eyes) {
      layer.cells.find_cells(eye, layer.range.reach, scratch);
    }
    Sightings& found = layer.decisive ? decided : candidates;
    if (one_plain_eye) {
      const Vec3 eye = viewer.eyes.front().position;
      scan(scratch, layer.range, found, [eye](Vec3 at) { return squared_distance(eye, at); });
    } else {
      drop_repeats(scratch);
      scan(scratch, layer.range, found, [&](Vec3 at) { return squared_distance(viewer, at); });
    }
  }
}

std::uint32_t Grids::layer_for(const Filing& filing) {
  // Cells grow with the reach, so a search spans at most ten of them however far it sees.
  constexpr double most_cells_in_reach = 4;
  const double cell_size =
      std::max(filing.node->cell_size, filing.range.reach / most_cells_in_reach);
  const Lattice lattice(cell_size, filing.node->up);
  for (std::uint32_t index = 0; index < layers_.size(); ++index) {
    const Layer& layer = layers_[index];
    if (layer.range == filing.range && layer.decisive == filing.decisive &&
        layer.cells.lattice() == lattice) {
      return index;
    }
  }
  layers_.push_back({GridLayer(lattice), filing.range, filing.decisive});
  return static_cast<std::uint32_t>(layers_.size() - 1);
}

void Grids::transfer(ActorIndex actor, std::uint32_t layer) {
  Spot& spot = spots_[actor];
  if (spot.layer != no_layer) {
    const ActorIndex successor = layers_[spot.layer].cells.erase(spot.address);
    if (successor != no_actor) {
      spots_[successor].address = spot.address;
    }
  }
  spot.layer = layer;
  if (layer != no_layer) {
    spot.address = layers_[layer].cells.insert(actor, spot.position);
  }
}

}  // namespace throng::relevancy
