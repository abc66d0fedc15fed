#pragma once

#include <cstdint>

#include <hwy/targets.h>

namespace throng::relevancy {

/// Holds Highway to one instruction set while it lives.
struct OnlyTarget {
  explicit OnlyTarget(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  OnlyTarget(const OnlyTarget&) = delete;
  OnlyTarget& operator=(const OnlyTarget&) = delete;
  ~OnlyTarget() { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace throng::relevancy
