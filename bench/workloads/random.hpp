#pragma once

#include <cstdint>

namespace throng::bench {

/// SplitMix64. The standard distributions differ between libraries, and server and bots may have
/// been built with different ones.
class Random {
 public:
  /// Each `stream` of one seed is a sequence of its own.
  Random(std::uint64_t seed, std::uint64_t stream) : state_(mix(mix(seed) + stream)) {}

  std::uint64_t next() { return mix(state_ += 0x9E37'79B9'7F4A'7C15); }
  std::uint32_t next32() { return static_cast<std::uint32_t>(next()); }
  std::uint32_t below(std::uint64_t limit) { return static_cast<std::uint32_t>(next() % limit); }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(next() >> 11U) * 0x1p-53;
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xBF58'476D'1CE4'E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D0'49BB'1331'11EB;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace throng::bench
