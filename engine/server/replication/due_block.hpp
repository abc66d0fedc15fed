#pragma once

#include <cstdint>

#include "engine/server/replication/channel_block.hpp"

namespace throng::server {

/// The updates of one block of channels, on their way from being due to being written.
struct DueBlock {
  const ChannelBlock* block = nullptr;
  const Column<std::uint8_t>* caps = nullptr;  ///< See ActorChannels::caps().
  std::uint32_t index = 0;
  Lanes due = 0;      ///< Those that are found to have nothing to send drop out.
  Lanes wanted = 0;   ///< Those that are to be encoded next. None is `encoded` yet.
  Lanes encoded = 0;  ///< Those that have their `bits`, front and back.
  Lanes chosen = 0;
  Lanes together = 0;  ///< Chosen, and must all be in one state frame: parents and their children.
  Lanes children = 0;  ///< Those of `together` that may go in no other way.
  Column<std::uint16_t> bits{};  ///< Of the front and the back together.
  /// An update is a front Piece, which may be empty, and then a back in words of `wire::word_bits`.
  Column<std::uint64_t> fronts{};
  Column<const std::uint64_t*> backs{};
};

}  // namespace throng::server
