#pragma once

#include <chrono>
#include <cstdint>

namespace throng {

/// What a simulated link does to the datagrams of one direction. The default is a perfect link.
/// Ratios are from 0 to 1, and times from 0 to an hour.
struct Faults {
  double loss_ratio = 0;
  /// These arrive twice, each copy with its own jitter.
  double duplicate_ratio = 0;
  /// These are held back for up to 50 ms more, so that later ones overtake them.
  double reorder_ratio = 0;
  /// Half of a round trip.
  std::chrono::nanoseconds delay{};
  /// Each datagram takes `delay` plus an even draw from 0 to this, which can also reorder them.
  std::chrono::nanoseconds jitter{};
  /// With IP and UDP headers. 0: unlimited.
  std::uint32_t bytes_per_second = 0;
  /// What may wait for a link of limited rate. A datagram that does not fit is dropped.
  std::uint32_t queue_bytes = 64 * 1024;
};

}  // namespace throng
