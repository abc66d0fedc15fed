#pragma once

#include <cstdint>

#include "engine/server/replication/channel_block.hpp"
#include "engine/server/replication/update_list.hpp"

namespace throng::server {

/// The updates of one block of channels, on their way from being due to being written.
struct DueBlock {
  const ChannelBlock* block = nullptr;
  const UpdateList* list = nullptr;
  std::uint32_t index = 0;
  std::uint32_t first_place = 0;  ///< `block_lanes` times its index among the DueBlocks.
  Lanes due = 0;                  ///< Those that are found to have nothing to send drop out.
  Lanes wanted = 0;               ///< Those that are to be encoded next. None is `encoded` yet.
  Lanes encoded = 0;              ///< Those that have an item in the list.
  Lanes chosen = 0;
  Lanes together = 0;  ///< Chosen, and must all be in one state frame: parents and their children.
  Lanes children = 0;  ///< Those of `together` that may go in no other way.

  /// For a lane that is `encoded`: its item in the list, and the size of its update.
  [[nodiscard]] std::uint32_t item(unsigned lane) const { return list->items[first_place + lane]; }
  [[nodiscard]] std::uint32_t bits(unsigned lane) const { return list->bits[item(lane)]; }
};

}  // namespace throng::server
