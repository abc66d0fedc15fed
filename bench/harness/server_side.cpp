#include <cmath>
#include <thread>

#include "bench/harness/server_run.hpp"
#include "bench/harness/sides.hpp"
#include "bench/harness/usage.hpp"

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
        board_(setup.board),
        tick_rate_(setup.options.config.server.tick_rate),
        run_(setup.options.workload, setup.options.config, environment(setup)) {}

  void run() {
    board_.address = run_.server().address();
    board_.listening.pass();
    while (await_turn() && run_.run_tick(board_.window_last)) {
      after_tick(run_.server().tick());
    }
    if (run_.measuring()) {
      run_.stop_measuring();
    }
    board_.report.server = run_.report();
    if (setup_.floor) {
      board_.report.floor = setup_.floor->report();
    }
  }

 private:
  static engine::ServerEnvironment environment(const Setup& setup) {
    engine::ServerEnvironment environment{.clock = setup.clock};
    if (setup.options.stepped) {
      // No tick is late here, so each can wait for all that the bots have sent.
      environment.drain_patience = 5s;
    }
    return environment;
  }

  bool await_turn() {
    if (setup_.options.stepped) {
      board_.steps.to_server.take();
    }
    return !board_.bots_done;
  }

  void after_tick(Tick tick) {
    const bool closing = run_.measuring() && tick >= board_.window_last;
    const bool floor_is_due = setup_.floor && run_.measuring() && (closing || tick >= next_floor_);
    if (closing) {
      run_.stop_measuring();
    } else if (!opened_ && tick + 1 >= board_.window_first) {
      opened_ = true;
      next_floor_ = tick + tick_rate_;
      run_.start_measuring();
    }

    // The call to the floor goes up before the tick does, so the bots cannot finish and miss it.
    const Traffic traffic = floor_is_due ? call_floor() : Traffic{};
    board_.server_tick = tick;
    if (setup_.options.stepped) {
      // The clock moves first. Otherwise the receive threads would stamp some of the bots' replies
      // with this tick and some with the next, and the engine would take that for a full link.
      setup_.clock->sleep_until(setup_.clock->now() + (io::Duration(1s) / tick_rate_));
      board_.steps.to_bots.pass();
    }
    if (floor_is_due) {
      next_floor_ = tick + tick_rate_;
      lead_floor(mean_size(traffic.bytes_sent, traffic.datagrams_sent));
    }
  }

  /// Half a second of the floor follows each second of ours, so that both meet the same noise.
  [[nodiscard]] std::uint32_t floor_ticks() const { return (tick_rate_ + 1) / 2; }

  Traffic call_floor() {
    const Traffic traffic = run_.traffic_so_far();
    board_.floor_input_bytes = mean_size(traffic.bytes_received, traffic.datagrams_received);
    board_.floor_ticks_due = floor_ticks();
    return traffic;
  }

  void lead_floor(std::size_t datagram_bytes) {
    const io::Duration cpu_before = process_cpu_time();
    setup_.clock->pause_for([&] {
      // At our pace, so that its caches cool between ticks as ours do.
      const io::Duration period = setup_.options.stepped ? 0s : io::Duration(1s) / tick_rate_;
      auto due = std::chrono::steady_clock::now();
      for (std::uint32_t i = 0; i < floor_ticks(); ++i) {
        board_.floor_turns.to_server.take();
        std::this_thread::sleep_until(due += period);
        setup_.floor->serve_tick(datagram_bytes);
        board_.floor_turns.to_bots.pass();
      }
    });
    run_.discount(process_cpu_time() - cpu_before);
  }

  const Setup& setup_;
  Board& board_;
  std::uint32_t tick_rate_;
  ServerRun run_;
  bool opened_ = false;
  Tick next_floor_ = never;
};

}  // namespace

void run_server_side(const Setup& setup) {
  ServerSide(setup).run();
}

}  // namespace throng::bench
