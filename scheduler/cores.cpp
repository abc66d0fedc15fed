#include "scheduler/cores.hpp"

#include <algorithm>
#include <fstream>
#include <thread>

#include <sched.h>

namespace throng::scheduler {

std::vector<std::size_t> allowed_cores() {
  cpu_set_t set{};
  const bool known = ::sched_getaffinity(0, sizeof set, &set) == 0;
  const std::size_t limit = known ? CPU_SETSIZE : std::max(1U, std::thread::hardware_concurrency());
  std::vector<std::size_t> cores;
  for (std::size_t core = 0; core < limit; ++core) {
    if (!known || CPU_ISSET(core, &set)) {
      cores.push_back(core);
    }
  }
  return cores;
}

std::size_t usable_cores() {
  const std::size_t cores = allowed_cores().size();
  // A container sees every core of its host, but is stalled once it has used its quota. The file
  // holds the quota and its period, or starts with "max".
  std::size_t quota = 0;
  std::size_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && quota != 0 && period != 0) {
    return std::min(cores, (quota + period - 1) / period);
  }
  return cores;
}

void pin_to_core(std::size_t core) {
  cpu_set_t set{};
  CPU_SET(core, &set);
  ::sched_setaffinity(0, sizeof set, &set);
}

}  // namespace throng::scheduler
