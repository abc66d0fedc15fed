#include <algorithm>
#include <functional>
#include <optional>

#include "bench/harness/junk.hpp"
#include "bench/harness/sides.hpp"
#include "bench/harness/swarm_run.hpp"

namespace throng::bench {
namespace {

constexpr double warm_up_seconds = 1;

BotsOptions bots_options(const BenchOptions& options, const Address& server) {
  const ServerConfig& config = options.config;
  BotsOptions bots{.server = server,
                   .count = options.workload.players,
                   .tick_rate = config.server.tick_rate,
                   .game_version = config.server.game_version,
                   .server_id = config.tickets.server_id,
                   .virtual_time = options.stepped,
                   .faults = options.faults,
                   .fault_seed = options.workload.seed};
  if (options.websocket) {
    bots.websocket.emplace("ws://" + server.to_string());
  }
  if (options.stepped) {
    bots.ramp_per_second = stepped_joins_per_second;
  }
  if (options.workload.kind == WorkloadKind::churn) {
    // A first view or a burst after loss reaches this limit; a usual tick does not.
    bots.max_updates_per_frame = 400;
  }
  if (!config.tickets.keys.empty()) {
    bots.ticket_key = config.tickets.keys.back();
  }
  return bots;
}

class BotsSide {
 public:
  explicit BotsSide(const Setup& setup)
      : setup_(setup), shared_(setup.shared), tick_rate_(setup.options.config.server.tick_rate) {
    if (setup.options.junk_per_second != 0) {
      junk_.emplace(shared_.address, setup.options.workload.seed);
    }
  }

  void run() {
    SwarmRun bots(bots_options(setup_.options, shared_.address), setup_.clock, hooks());
    if (bots.join()) {
      const Tick warm = shared_.server_tick + ticks_in(warm_up_seconds, tick_rate_);
      window_ = Window::after(warm, ticks_in(setup_.options.seconds, tick_rate_));
      bots.swarm().expect_rest_after(window_.last);
      shared_.window_last = window_.last;
      shared_.window_first = window_.first;
      bots.measure(window_, [&] { return shared_.server_tick.load(); });
      bots.drain(setup_.options.config.policy);
    }
    shared_.report.bots = bots.finish();
    for (const auto& baseline : setup_.baselines) {
      baseline->report_peers(shared_.report);
    }
    if (junk_) {
      shared_.report.junk_datagrams = junk_->sent();
    }
    dismiss_server();
  }

 private:
  SwarmHooks hooks() {
    SwarmHooks hooks{.before_round = [this] { return before_round(); },
                     .progress = [this](Progress progress) { shared_.progress = progress; }};
    if (junk_) {
      hooks.tap = std::bind_front(&Junk::tap, &*junk_);
    }
    return hooks;
  }

  bool before_round() {
    if (setup_.options.stepped) {
      shared_.steps.to_server.post();
      shared_.steps.to_bots.wait();
    }
    follow_baselines();
    if (const Tick tick = shared_.server_tick; junk_ && tick + 1 >= window_.first) {
      const Tick ticks = std::min(tick + 1, window_.last) + 1 - window_.first;
      junk_->send_up_to(ticks * setup_.options.junk_per_second / tick_rate_);
    }
    return true;
  }

  void follow_baselines() {
    if (!shared_.baseline_due.exchange(false)) {
      return;
    }
    setup_.clock->pause_for([&] {
      for (const auto& baseline : setup_.baselines) {
        for (std::uint32_t tick = 0; tick < setup_.baseline_ticks(); ++tick) {
          baseline->peers_round({.received_bytes = shared_.baseline_input_bytes});
          shared_.baseline_turns.to_server.post();
          shared_.baseline_turns.to_bots.wait();
        }
      }
    });
  }

  /// If all bots were dropped, this process ends early, perhaps just as the server starts a run
  /// of the baselines. So each semaphore is posted as often as the server could wait on it.
  void dismiss_server() {
    shared_.bots_done = true;
    shared_.steps.to_server.post();
    for (std::size_t turn = 0; turn < 2 * setup_.baselines.size() * setup_.baseline_ticks();
         ++turn) {
      shared_.baseline_turns.to_server.post();
    }
  }

  const Setup& setup_;
  SharedState& shared_;
  std::uint32_t tick_rate_;
  std::optional<Junk> junk_;
  Window window_;
};

}  // namespace

void run_bots_side(const Setup& setup) {
  setup.shared.listening.wait();
  BotsSide(setup).run();
}

}  // namespace throng::bench
