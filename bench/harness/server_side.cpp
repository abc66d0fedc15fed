#include <cmath>
#include <optional>
#include <thread>

#include "bench/harness/server_run.hpp"
#include "bench/harness/sides.hpp"
#include "bench/harness/trace.hpp"
#include "bench/harness/usage.hpp"
#include "engine/server/server_internals.hpp"
#include "scheduler/workers.hpp"

namespace throng::bench {
namespace {

using namespace std::chrono_literals;

std::size_t mean_size(std::uint64_t bytes, std::uint64_t datagrams) {
  return static_cast<std::size_t>(std::lround(per(bytes, datagrams)));
}

class ServerSide {
 public:
  explicit ServerSide(const Setup& setup)
      : setup_(setup),
        shared_(setup.shared),
        tick_rate_(setup.options.config.server.tick_rate),
        run_(setup.options.workload, setup.options.config, environment(setup),
             setup.options.admin) {
    if (!setup.options.trace.empty()) {
      trace_.emplace(setup.options.trace);
    }
  }

  void run() {
    shared_.address = setup_.options.websocket ? run_.server().stats().websocket.address
                                               : run_.server().address();
    shared_.listening.post();
    while (await_turn() && run_.run_tick(shared_.window_last)) {
      after_tick(run_.server().tick());
    }
    if (run_.measuring()) {
      run_.stop_measuring();
    }
    shared_.report.server = run_.report();
    for (const auto& baseline : setup_.baselines) {
      baseline->report_server(shared_.report);
    }
    if (workers().count() > 1) {
      const TickTimes& steps = shared_.report.server.step_totals;
      shared_.report.serial_ratio =
          1 - per(parallel_.count(), (steps.total() - steps.game).count());
    }
    if (trace_) {
      trace_->finish();
    }
  }

 private:
  static server::ServerEnvironment environment(const Setup& setup) {
    server::ServerEnvironment environment{.clock = setup.clock};
    if (setup.options.stepped) {
      // No tick is late here, so each can wait for all that the bots have sent.
      environment.drain_timeout = 5s;
    }
    return environment;
  }

  const scheduler::Workers& workers() { return server::ServerInternals(run_.server()).workers(); }

  bool await_turn() {
    if (setup_.options.stepped) {
      shared_.steps.to_server.wait();
    }
    return !shared_.bots_done;
  }

  void after_tick(Tick tick) {
    if (run_.measuring()) {
      parallel_ += workers().parallel_time();
      if (trace_) {
        trace_->add_tick(run_.server());
      }
    }
    const bool closing = run_.measuring() && tick >= shared_.window_last;
    const bool baselines_are_due =
        !setup_.baselines.empty() && run_.measuring() && (closing || tick >= next_baselines_);
    if (closing) {
      run_.stop_measuring();
    } else if (!opened_ && tick + 1 >= shared_.window_first) {
      opened_ = true;
      next_baselines_ = tick + tick_rate_;
      run_.start_measuring();
    }

    // `baseline_due` is published before `server_tick`, so the bots cannot finish and miss a run
    // of the baselines.
    const DatagramSizes sizes = baselines_are_due ? call_baselines() : DatagramSizes{};
    shared_.server_tick = tick;
    if (setup_.options.stepped) {
      // The clock moves first. Otherwise the receive threads would stamp some of the bots' replies
      // with this tick and some with the next, and the engine would take that for a full link.
      setup_.clock->sleep_until(setup_.clock->now() + (Duration(1s) / tick_rate_));
      shared_.steps.to_bots.post();
    }
    if (baselines_are_due) {
      next_baselines_ = tick + tick_rate_;
      lead_baselines(sizes);
    }
  }

  DatagramSizes call_baselines() {
    const Traffic traffic = run_.traffic_so_far();
    shared_.baseline_input_bytes = mean_size(traffic.bytes_received, traffic.datagrams_received);
    shared_.baseline_due = true;
    return {.sent_bytes = mean_size(traffic.bytes_sent, traffic.datagrams_sent)};
  }

  void lead_baselines(DatagramSizes sizes) {
    const Duration cpu_before = process_cpu_time();
    setup_.clock->pause_for([&] {
      // The baselines tick at Throng's rate, so that their caches cool between ticks just as much.
      const Duration period = setup_.options.stepped ? 0s : Duration(1s) / tick_rate_;
      auto due = std::chrono::steady_clock::now();
      for (const auto& baseline : setup_.baselines) {
        for (std::uint32_t tick = 0; tick < setup_.baseline_ticks(); ++tick) {
          shared_.baseline_turns.to_server.wait();
          std::this_thread::sleep_until(due += period);
          baseline->serve_tick(sizes, tick != 0);
          shared_.baseline_turns.to_bots.post();
        }
      }
    });
    run_.discount(process_cpu_time() - cpu_before);
  }

  const Setup& setup_;
  SharedState& shared_;
  std::uint32_t tick_rate_;
  ServerRun run_;
  std::optional<Trace> trace_;
  Duration parallel_{};
  bool opened_ = false;
  Tick next_baselines_ = never;
};

}  // namespace

void run_server_side(const Setup& setup) {
  ServerSide(setup).run();
}

}  // namespace throng::bench
