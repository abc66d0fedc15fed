// What each of a benchmark's two child processes does.
#pragma once

#include <memory>
#include <vector>

#include "bench/baselines/baseline.hpp"
#include "bench/harness/bench.hpp"
#include "bench/harness/pausable_clock.hpp"
#include "bench/harness/shared_state.hpp"

namespace throng::bench {

/// In a stepped run. Each tick of joining takes nearly as long as a measured one.
inline constexpr std::uint32_t stepped_joins_per_second = 7'500;

/// Made before the fork, so that each child has a copy of the clock and the baselines.
struct Setup {
  const BenchOptions& options;
  SharedState& shared;
  std::shared_ptr<PausableClock> clock;
  std::vector<std::unique_ptr<Baseline>> baselines;

  /// The ticks in one run of a baseline. Half a second of each baseline follows each second of
  /// Throng, so that all meet the same noise. The first tick of a run is not measured.
  [[nodiscard]] std::uint32_t baseline_ticks() const {
    return ((options.config.server.tick_rate + 1) / 2) + 1;
  }
};

/// Each process fills in its own part of `shared.report`.
void run_server_side(const Setup& setup);
void run_bots_side(const Setup& setup);

}  // namespace throng::bench
