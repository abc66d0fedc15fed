// What each of a benchmark's two child processes does.
#pragma once

#include <memory>

#include "bench/harness/bench.hpp"
#include "bench/harness/board.hpp"
#include "bench/harness/floor.hpp"
#include "bench/harness/pausable_clock.hpp"

namespace throng::bench {

/// Made before the fork, so that each side has a copy of the clock and the floor.
struct Setup {
  const BenchOptions& options;
  Board& board;
  std::shared_ptr<PausableClock> clock;
  /// Null without baselines.
  std::unique_ptr<Floor> floor;
};

/// Each fills in its part of `board.report`.
void run_server_side(const Setup& setup);
void run_bots_side(const Setup& setup);

}  // namespace throng::bench
