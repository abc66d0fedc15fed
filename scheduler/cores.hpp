#pragma once

#include <cstddef>
#include <vector>

namespace throng::scheduler {

/// The cores that the calling thread may run on, in rising order. Never empty.
[[nodiscard]] std::vector<std::size_t> allowed_cores();

/// How many threads can be kept busy: the allowed cores, or fewer under a container's CPU quota.
[[nodiscard]] std::size_t usable_cores();

/// Keeps the calling thread on one core. If the kernel refuses, it stays as it was.
void pin_to_core(std::size_t core);

}  // namespace throng::scheduler
