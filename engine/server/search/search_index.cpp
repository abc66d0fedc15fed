#include "engine/server/search/search_index.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace throng::server {
namespace {

/// Searches are mostly far smaller than views, so the cells are smaller than the policy's.
relevancy::Lattice search_lattice(const Policy& policy) {
  const auto first = std::ranges::find(policy.nodes, NodeKind::grid,
                                       [](const auto& entry) { return entry.second.kind; });
  const NodePolicy grid = first == policy.nodes.end() ? NodePolicy{} : first->second;
  return {grid.cell_size / 4, grid.up};
}

protocol::Point line_between(const protocol::Point& from, const protocol::Point& to) {
  return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}

double length_of(const protocol::Point& line) {
  return std::sqrt((line[0] * line[0]) + (line[1] * line[1]) + (line[2] * line[2]));
}

protocol::Point part_of(const Capsule& shape, double part) {
  const protocol::Point line = line_between(shape.from, shape.to);
  return {shape.from[0] + (line[0] * part), shape.from[1] + (line[1] * part),
          shape.from[2] + (line[2] * part)};
}

}  // namespace

Capsule::Nearest Capsule::nearest_to(const protocol::Point& point) const {
  const protocol::Point line = line_between(from, to);
  const protocol::Point way = line_between(from, point);
  const double length = length_of(line);
  const double dot = (line[0] * way[0]) + (line[1] * way[1]) + (line[2] * way[2]);
  const double part = length > 0 ? std::clamp(dot / (length * length), 0.0, 1.0) : 0;
  return {.along = part * length, .aside = length_of(line_between(part_of(*this, part), point))};
}

SearchIndex::SearchIndex(World& world, const Policy& policy)
    : world_(world), lattice_(search_lattice(policy)) {}

const std::vector<ActorIndex>& SearchIndex::find(std::uint32_t space, const Capsule& shape) {
  catch_up();
  found_.clear();
  const auto grid = grids_.find(space);
  if (grid == grids_.end()) {
    return found_;
  }
  // The grid holds floats.
  const double radius =
      shape.radius + ((length_of(shape.from) + length_of(shape.to) + shape.radius) * 4 *
                      std::numeric_limits<float>::epsilon());
  const auto test = [&](const relevancy::GridLayer::Entry& entry) {
    const auto [x, y, z] = entry.position;
    if (shape.nearest_to({x, y, z}).aside <= radius &&
        world_.actor(entry.actor()).lifecycle == Lifecycle::replicated) {
      found_.push_back(entry.actor());
    }
  };
  // The line is covered by a row of balls, unless it is quicker to look at every cell.
  const double step = std::max(radius, 1 / lattice_.cells_per_unit());
  const double length = length_of(line_between(shape.from, shape.to));
  const double balls = std::max(1.0, std::ceil(length / step));
  const double across = 2 * step * lattice_.cells_per_unit();
  if (balls * across * across > static_cast<double>(grid->second.occupied_cells())) {
    grid->second.for_each_entry(test);
    return found_;
  }
  cells_.clear();
  for (std::size_t ball = 0; static_cast<double>(ball) < balls; ++ball) {
    const protocol::Point centre = part_of(shape, (static_cast<double>(ball) + 0.5) / balls);
    grid->second.find_cells({.position = protocol::to_vec3(centre)},
                            static_cast<float>(radius + (length / balls / 2)), cells_);
  }
  relevancy::GridLayer::drop_repeats(cells_);
  for (const relevancy::GridLayer::Run cell : cells_) {
    std::ranges::for_each(cell, test);
  }
  return found_;
}

void SearchIndex::end_tick() {
  if (std::exchange(searched_, false)) {
    for (const ActorIndex index : world_.actors().edited()) {
      world_.actors().unindex(index);
    }
  }
}

void SearchIndex::catch_up() {
  searched_ = true;
  const std::span edited = world_.actors().take_unindexed();
  places_.resize(world_.actors().index_limit());
  found_.assign(edited.begin(), edited.end());
  world_.hierarchy().add_attached(found_);
  for (const ActorIndex index : found_) {
    file(index);
  }
}

void SearchIndex::file(ActorIndex index) {
  using relevancy::GridLayer;
  Place& place = places_[index];
  const bool belongs = world_.actor(index).lifecycle == Lifecycle::replicated &&
                       world_.actors().layout_of(index).position;
  const std::uint32_t space = belongs ? world_.graph().settings(index).space : 0;
  const Vec3 position =
      belongs ? protocol::to_vec3(world_.hierarchy().world_position(index)) : Vec3{};
  if (place.space) {
    const auto grid = grids_.find(*place.space);
    if (belongs && space == place.space &&
        grid->second.overwrite(place.address, position, GridLayer::Speed::still)) {
      return;
    }
    if (const ActorIndex successor = grid->second.erase(place.address); successor != no_actor) {
      places_[successor].address = place.address;
    }
    if (grid->second.empty() && !(belongs && space == place.space)) {
      grids_.erase(grid);
    }
    place = {};
  }
  if (belongs) {
    place = {space, grids_.try_emplace(space, lattice_).first->second.insert({position, index})};
  }
}

}  // namespace throng::server
