#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/server/world/world.hpp"
#include "relevancy/spatial/grid_layer.hpp"

namespace throng::server {

/// The points within `radius` of a line. A sphere's two ends are the same.
struct Capsule {
  protocol::Point from{};
  protocol::Point to{};
  double radius = 0;

  struct Nearest {
    double along = 0;  ///< From `from` to the line's nearest point.
    double aside = 0;  ///< From there to the point.
  };
  [[nodiscard]] Nearest nearest_to(const protocol::Point& point) const;
};

/// Finds actors by where they are at this moment of the tick, whatever the policy says of them. The
/// relevancy graph cannot: it has only some classes, and only as of the last tick.
///
/// It holds nothing until the first search. Each search first files the actors that have been
/// edited since the last.
class SearchIndex {
 public:
  SearchIndex(World& world, const Policy& policy);

  /// Gives at least the replicated actors of the space that are in the shape, each once. Valid
  /// until the next call.
  [[nodiscard]] const std::vector<ActorIndex>& find(std::uint32_t space, const Capsule& shape);
  /// Call before the world is encoded. The game may have moved an actor since a search, through a
  /// pointer from before it.
  void end_tick();

 private:
  struct Place {
    std::optional<std::uint32_t> space{};  ///< Nothing unless the actor is in a grid.
    relevancy::GridLayer::Address address{};
  };

  void catch_up();
  void file(ActorIndex index);

  World& world_;
  relevancy::Lattice lattice_;
  std::map<std::uint32_t, relevancy::GridLayer> grids_;  ///< By space. None is empty.
  std::vector<Place> places_;                            ///< By actor.
  bool searched_ = false;                                ///< In this tick.
  std::vector<ActorIndex> found_;
  std::vector<relevancy::GridLayer::Run> cells_;
};

}  // namespace throng::server
