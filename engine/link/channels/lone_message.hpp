#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/link/channels/streams.hpp"

namespace throng::link {

/// The final message of an actor channel on which nothing else was sent, as most despawns are. It
/// is one whole bunch at the stream's first offset, so it needs no SendStream.
struct LoneMessage {
  static constexpr std::size_t max_bytes = 9;

  std::uint32_t actor_channel = 0;
  std::uint8_t epoch = 0;  ///< Once the channel's is another, a copy of this has been delivered.
  std::uint8_t size = 0;
  std::array<std::byte, max_bytes + 1> framed{};  ///< As in a stream.

  /// `message` has at most `max_bytes`.
  [[nodiscard]] static LoneMessage of(std::uint32_t actor_channel, std::uint8_t epoch,
                                      wire::Bytes message) {
    LoneMessage lone{.actor_channel = actor_channel,
                     .epoch = epoch,
                     .size = static_cast<std::uint8_t>(message.size() + 1),
                     .framed = {static_cast<std::byte>(message_prefix(message.size(), true))}};
    std::ranges::copy(message, lone.framed.begin() + 1);
    return lone;
  }

  [[nodiscard]] wire::Bytes bytes() const { return {framed.data(), size}; }
};

}  // namespace throng::link
