// How the three processes of a benchmark talk: through memory that they share.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include <semaphore.h>

#include <throng/address.hpp>

#include "bench/harness/progress.hpp"
#include "bench/report.hpp"
#include "bench/window.hpp"

namespace throng::bench {

/// A semaphore that works between processes.
class Semaphore {
 public:
  Semaphore();
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore();

  void post();
  void wait();

 private:
  sem_t semaphore_{};
};

/// Makes the server's process and the bots' alternate: each waits on its own semaphore, and posts
/// the other's.
struct Turns {
  Semaphore to_server;
  Semaphore to_bots;
};

/// Why a child process could not go on.
struct Failure {
  InlineText message{};
  bool is_users = false;  ///< An Error: a bad setting, not a fault of ours.
};

struct SharedState {
  /// The server posts this once `address` is set.
  Semaphore listening;
  Address address{};

  std::atomic<Progress> progress{};
  std::atomic<Tick> server_tick = 0;
  /// The bots choose the window, a second ahead. The game writes nothing after it.
  std::atomic<Tick> window_first = never;
  std::atomic<Tick> window_last = never;
  std::atomic<bool> bots_done = false;

  /// With `stepped`, a tick of the server and a round of the bots alternate.
  Turns steps;
  /// The server sets this to start a stretch in which Throng pauses and the baselines run.
  std::atomic<bool> baseline_due = false;
  std::atomic<std::size_t> baseline_input_bytes = 0;
  Turns baseline_turns;

  /// The parent reads the report and the failures once the children have ended.
  BenchReport report{};
  Failure server_failure{};
  Failure bots_failure{};
};

}  // namespace throng::bench
