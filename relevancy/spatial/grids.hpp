#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <throng/policy.hpp>
#include <throng/types.hpp>

#include "base/flat_map.hpp"
#include "relevancy/relevant_actors.hpp"
#include "relevancy/spatial/displacement_bound.hpp"
#include "relevancy/spatial/geometry.hpp"
#include "relevancy/spatial/grid_layer.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

/// The work that move() leaves to its caller.
struct Move {
  bool changes_cell = false;  ///< Call rebin() before the graph is read again.
  /// The actor has moved so far that viewers should not wait for their next gather.
  bool jumped = false;
};

/// The movement and time since a viewer's last gather or sweep.
struct ViewerMovement {
  Vec3 from{};     ///< Where the viewpoint was then.
  float path = 0;  ///< The length of the path that it has travelled since.
  std::uint64_t ticks = 0;
};

/// The result of a sweep: the actors that may have crossed the boundary of a viewer's range.
struct SweepResult {
  std::vector<RelevantActor> inside;             ///< Within the cull distance.
  std::vector<ActorIndex> outside;               ///< Beyond the leave margin.
  std::vector<const GridLayer::Entry*> entries;  ///< Working memory.
};

/// Every actor's position, and a layer of grids for each range at which some actors are relevant.
/// In each space a layer has one grid, or one for each group if its actors are seen only from
/// within their group.
class Grids {
 public:
  /// Decides which grid holds an actor.
  struct LayerSpec {
    const NodePolicy* node = nullptr;  ///< The grid node. Null puts the actor in no grid.
    Range range{};
    /// In its grid, range alone makes the actor relevant. Otherwise an actor in range is only a
    /// candidate for the rules.
    bool decisive = false;
    std::optional<std::uint32_t> group{};  ///< Only the viewers in this group search the grid.
    float jump_distance = std::numeric_limits<float>::infinity();
    std::uint32_t space = 0;
  };

  /// Viewers look at the grids every `interval` ticks.
  explicit Grids(std::uint32_t interval)
      : interval_squared_(static_cast<float>(interval * interval)) {}

  /// The actor is in no grid until assign_layer() is called.
  void add(ActorIndex actor, Vec3 position);
  /// Returns whether the actor's grid has changed.
  bool assign_layer(ActorIndex actor, const LayerSpec& spec);
  /// Removes all layers, and keeps every actor's position.
  void drop_layers();

  [[nodiscard]] Move move(ActorIndex actor, Vec3 position, bool announced) {
    ActorLocation& location = locations_[actor];
    const float step_squared = squared_distance(location.position, position);
    const float jump_squared = location.jump_distance * location.jump_distance;
    bool jumped = false;
    // An actor that covers a jump between two gathers counts as jumping each time that it has.
    const bool quick = step_squared * interval_squared_ > jump_squared;
    if (quick) [[unlikely]] {
      location.unannounced += std::sqrt(step_squared);
      jumped = location.unannounced > location.jump_distance;
      location.unannounced = jumped ? 0 : location.unannounced;
    }
    location.position = position;
    if (location.grid == no_grid) {
      return {.jumped = jumped};
    }
    Grid& grid = grids_[location.grid];
    Layer& layer = layers_[grid.layer];
    GridLayer::Speed speed = GridLayer::Speed::still;
    if (!announced && !jumped) {
      const bool fast = step_squared * interval_squared_ > jump_squared * (slow_part * slow_part);
      speed = fast ? GridLayer::Speed::fast : GridLayer::Speed::slow;
      DisplacementBound& not_quick = fast ? layer.fast_steps : layer.slow_steps;
      (quick ? layer.quick_steps : not_quick).step(step_squared);
    }
    return {.changes_cell = !grid.cells.overwrite(location.address, position, speed),
            .jumped = jumped};
  }
  void end_tick();
  void rebin(ActorIndex actor);
  void prefetch(ActorIndex actor) const { prefetch_memory(&locations_[actor]); }
  /// Cache hints for what move() reads and writes. Call them in this order, after prefetch().
  void prefetch_cell(ActorIndex actor) const {
    if (const ActorLocation& location = locations_[actor]; location.grid != no_grid) {
      grids_[location.grid].cells.prefetch_cell(location.address);
    }
  }
  void prefetch_entry(ActorIndex actor) const {
    if (const ActorLocation& location = locations_[actor]; location.grid != no_grid) {
      prefetch_memory(&grids_[location.grid].cells[location.address]);
    }
  }

  [[nodiscard]] Vec3 position(ActorIndex actor) const { return locations_[actor].position; }
  [[nodiscard]] bool is_decisive(ActorIndex actor) const {
    const std::uint32_t grid = locations_[actor].grid;
    return grid != no_grid && layers_[grids_[grid].layer].decisive;
  }
  /// Whether the viewer searches the actor's grid. The actor must be in one.
  [[nodiscard]] bool is_searched(ActorIndex actor, const Viewer& viewer) const;
  /// What search() would give for one actor of a decisive layer.
  [[nodiscard]] std::optional<RelevantActor> test(ActorIndex actor, const Viewer& viewer) const;

  /// Adds each actor within reach, of the layers that are `decisive` or of those that are not.
  /// `found` must not have any of them yet.
  void search(const Viewer& viewer, bool decisive, std::vector<GridLayer::Run>& scratch,
              RelevantActors& found) const;
  /// Fills `edge` from the decisive layers, for the viewer's first viewpoint. Returns false if so
  /// much may have moved that search() is quicker.
  [[nodiscard]] bool sweep(const Viewer& viewer, ViewerMovement movement,
                           std::vector<GridLayer::Run>& scratch, SweepResult& edge) const;

 private:
  static constexpr std::uint32_t no_grid = ~std::uint32_t{0};
  /// A slow actor covers at most this part of a jump between two gathers.
  static constexpr float slow_part = 0.25F;

  struct Layer {
    Lattice lattice;
    Range range;
    bool decisive;
    bool by_group;
    /// Indices in `grids_`, by the key_in() of their space and group, which is 0 unless the layer
    /// is `by_group`. No grid here is empty.
    FlatMap<std::uint64_t, std::uint32_t> grids{};
    DisplacementBound slow_steps{};
    DisplacementBound fast_steps{};
    /// The fast steps that count towards ActorLocation::unannounced. Since viewers last tested an
    /// actor, its own add up to less than a jump.
    DisplacementBound quick_steps{};
  };

  struct Grid {
    GridLayer cells;
    std::uint32_t layer = 0;
    std::uint32_t group = 0;
    std::uint32_t space = 0;
  };

  struct alignas(32) ActorLocation {
    Vec3 position{};
    float jump_distance = std::numeric_limits<float>::infinity();
    float unannounced = 0;  ///< How far the actor has moved quickly since its last jump.
    std::uint32_t grid = no_grid;
    GridLayer::Address address{};
  };

  /// Calls `visit(cells)` for each of the layer's grids that the viewer searches.
  template <class Visit>
  void for_each_grid(const Layer& layer, const Viewer& viewer, Visit visit) const;
  [[nodiscard]] std::uint32_t layer_for(const LayerSpec& spec);
  [[nodiscard]] std::uint32_t grid_for(const LayerSpec& spec);
  void transfer(ActorIndex actor, std::uint32_t grid);
  void subdivide_if_dense(Grid& grid);

  float interval_squared_;
  std::vector<Layer> layers_;
  std::vector<Grid> grids_;
  std::vector<std::uint32_t> spare_grids_;  ///< Emptied grids, which keep their memory.
  std::vector<ActorLocation> locations_;
};

}  // namespace throng::relevancy
