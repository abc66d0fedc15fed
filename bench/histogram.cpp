#include "bench/histogram.hpp"

#include <algorithm>
#include <bit>

namespace throng::bench {
namespace {

/// A bucket keeps a value's leading eight bits, of which the first is always set.
constexpr std::uint64_t buckets_per_doubling = 128;

std::size_t bucket_of(std::uint64_t value) {
  const auto dropped_bits = static_cast<std::uint64_t>(std::bit_width(value >> 8U));
  return dropped_bits * buckets_per_doubling + (value >> dropped_bits);
}

std::uint64_t highest_in(std::size_t bucket) {
  const std::uint64_t dropped_bits = std::max<std::uint64_t>(bucket / buckets_per_doubling, 1) - 1;
  return ((bucket - dropped_bits * buckets_per_doubling + 1) << dropped_bits) - 1;
}

}  // namespace

void Histogram::add(std::uint64_t value) {
  const std::size_t bucket = bucket_of(value);
  if (bucket >= counts_.size()) {
    counts_.resize(bucket + 1);
  }
  ++counts_[bucket];
  ++total_;
  max_ = std::max(max_, value);
}

Percentiles Histogram::percentiles(double unit) const {
  return {.p50 = static_cast<double>(at_percent(50)) * unit,
          .p99 = static_cast<double>(at_percent(99)) * unit,
          .max = static_cast<double>(max_) * unit};
}

std::uint64_t Histogram::at_percent(std::uint64_t percent) const {
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
    seen += counts_[bucket];
    if (seen * 100 >= total_ * percent) {
      return std::min(highest_in(bucket), max_);
    }
  }
  return 0;
}

}  // namespace throng::bench
