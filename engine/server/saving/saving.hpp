#pragma once

#include <cstdint>
#include <vector>

#include "engine/server/saving/lasting_actors.hpp"
#include "engine/server/saving/save_format.hpp"
#include "engine/server/world/assets.hpp"
#include "engine/server/world/expiry.hpp"

namespace throng::server {

/// What all that saves or restores actors works on.
struct Saving {
  Saving(World& game_world, Assets& game_assets, Expiry& game_expiry, link::Random random)
      : world(game_world), assets(game_assets), expiry(game_expiry), lasting(game_world, random) {
    for (const schema::ClassLayout& layout : world.layout().classes) {
      own_shapes.push_back(shapes.add(shape_of(layout)));
    }
  }

  World& world;
  Assets& assets;
  Expiry& expiry;
  LastingActors lasting;
  Shapes shapes;                          ///< This schema's, and all that have been read.
  std::vector<std::uint64_t> own_shapes;  ///< Keys in `shapes`, by class.
};

}  // namespace throng::server
