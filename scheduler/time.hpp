#pragma once

#include <chrono>

namespace throng::scheduler {

// The same types as in io/, which this layer may not include.
using Duration = std::chrono::nanoseconds;
using Time = std::chrono::time_point<std::chrono::steady_clock, Duration>;

}  // namespace throng::scheduler
