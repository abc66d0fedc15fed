// Finds the few entries of a grid that are near the boundary of a viewer's range, in vector code.
#pragma once

#include <span>
#include <vector>

#include <throng/types.hpp>

#include "relevancy/spatial/grid_layer.hpp"

namespace throng::relevancy {

/// Two shells around a viewpoint, as squared distances. An actor that may have entered the range
/// lies from `inner` to Boundary::cull. An actor that may have left lies beyond Boundary::reach,
/// up to `outer`.
struct Shells {
  float inner = 0;
  float outer = 0;
};

struct Boundary {
  float cull = 0;
  float reach = 0;
  // For the entries of each GridLayer::Speed.
  Shells still{};
  Shells slow{};
  Shells fast{};
};

/// Appends the entries that lie in either shell around `viewpoint`, in the order of `cells`.
void find_near_boundary(std::span<const GridLayer::Run> cells, Vec3 viewpoint,
                        const Boundary& boundary, std::vector<const GridLayer::Entry*>& found);

}  // namespace throng::relevancy
