#pragma once

#include <cstdint>
#include <string>

#include <throng/server_config.hpp>

#include "bench/harness/progress.hpp"
#include "bench/report.hpp"
#include "bench/workloads/workload.hpp"
#include "io/memory/faults.hpp"

namespace throng::bench {

struct BenchOptions {
  Workload workload{};
  /// `server.listen` is replaced by a free port on loopback, and `server.threads` 0 by 1.
  ServerConfig config{};
  /// Game time to measure, after the warm-up.
  double seconds = 10;
  io::Faults faults{};
  /// Runs in virtual time: the clock moves one tick when the server and the bots have both
  /// finished.
  bool stepped = false;
  bool baselines = false;
  std::uint32_t junk_per_second = 0;
  /// Where the server's admin page and metrics listen. Empty for none.
  std::string admin{};
  /// The file for a trace of the measured ticks. Empty for none.
  std::string trace{};
  /// The bots join over `ws://`. The config's own `[websocket]` is left out in any case.
  bool websocket = false;
};

/// Runs a server and its bots, each in a process of its own. The caller must have no other thread.
/// Throws Error for a bad setting, and std::runtime_error if either process fails.
[[nodiscard]] BenchReport run_bench(BenchOptions options, const ProgressSink& progress);

}  // namespace throng::bench
