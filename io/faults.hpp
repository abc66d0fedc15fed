#pragma once

#include <cstdint>

#include "io/time.hpp"

namespace throng::io {

/// What one direction of a simulated link does to datagrams. The default is a perfect link.
struct Faults {
  double loss_ratio = 0;
  /// These arrive twice, each copy with its own jitter.
  double duplicate_ratio = 0;
  /// These are held back for up to `reorder_window` more, so that later ones overtake them.
  double reorder_ratio = 0;
  Duration delay{};
  /// Each datagram takes `delay` plus an even draw from 0 to this, which can also reorder them.
  Duration jitter{};
  /// With IP and UDP headers. 0: unlimited.
  std::uint32_t bytes_per_second = 0;
  /// What may wait for a link of limited rate. A datagram that does not fit is dropped.
  std::uint32_t queue_bytes = 64 * 1024;
};

/// More than a tick at the usual rates, so that reordering also crosses ticks.
inline constexpr Duration reorder_window = std::chrono::milliseconds(50);

}  // namespace throng::io
