#include "bench/harness/swarm_run.hpp"

#include <algorithm>
#include <utility>

#include <sys/resource.h>

#include "base/seeded_random.hpp"
#include "bench/harness/usage.hpp"
#include "bench/workloads/schema.hpp"
#include "host/platform/process.hpp"
#include "io/memory/faulty_transport.hpp"
#include "io/udp/udp_socket.hpp"

namespace throng::bench {
namespace {

using namespace std::chrono_literals;
using Stage = Bot::Stage;

constexpr std::uint64_t other_files = 64;

Duration ramp_time(const BotsOptions& options) {
  return from_seconds(per(options.count, options.ramp_per_second.value_or(0)));
}

/// A socket that does not say when a datagram arrived.
class Unstamped final : public io::Transport {
 public:
  explicit Unstamped(std::shared_ptr<io::Transport> inner) : inner_(std::move(inner)) {}

  bool receive(io::Datagram& datagram) override {
    const Time now = datagram.received_at;
    const bool received = inner_->receive(datagram);
    datagram.received_at = now;
    return received;
  }
  std::size_t send(std::span<const io::Datagram> datagrams) override {
    return inner_->send(datagrams);
  }
  [[nodiscard]] Address address() const override { return inner_->address(); }

 private:
  std::shared_ptr<io::Transport> inner_;
};

std::shared_ptr<io::Transport> behind_faults(std::shared_ptr<io::Transport> socket,
                                             const std::shared_ptr<io::Clock>& clock,
                                             const io::Faults& faults, std::uint64_t seed) {
  if (faults.loss_ratio == 0 && faults.delay == 0s && faults.jitter == 0s) {
    return socket;
  }
  return std::make_shared<io::FaultyTransport>(std::move(socket), clock, faults, seed);
}

SwarmOptions swarm_options(const BotsOptions& options, const std::shared_ptr<io::Clock>& clock,
                           const SwarmHooks& hooks) {
  SwarmOptions swarm{.count = options.count,
                     .client = {.game_version = options.game_version,
                                .connect_timeout_seconds = connect_timeout_seconds(options),
                                .max_updates_per_frame = options.max_updates_per_frame}};
  swarm.make_client = [&, layout = client::compile_schema(make_schema())](
                          const Schema& schema, const ClientConfig& config, std::uint32_t bot) {
    client::ClientEnvironment environment = bot_environment(options, clock, hooks, bot);
    environment.layout = layout;
    return client::make_client(schema, config, environment);
  };
  swarm.make_ticket = ticket_source(options, clock);
  return swarm;
}

}  // namespace

BotsOptions bots_for(const std::string& address) {
  if (address.find("://") == std::string::npos) {
    return {.server = Address::resolve(address)};
  }
  const io::WebSocketDialer dialer(address);
  dialer.probe(10s);
  return {.server = dialer.server(), .websocket = dialer};
}

TicketSource ticket_source(const BotsOptions& options, const std::shared_ptr<io::Clock>& clock) {
  if (!options.ticket_key) {
    return
        [&](std::uint32_t bot) { return options.tickets.empty() ? "" : options.tickets.at(bot); };
  }
  // A user who logs in twice replaces themselves, so two swarms must not share names.
  const std::string swarm_name = "bot-" + std::to_string(TicketKey::generate().id) + "-";
  return [&, swarm_name, key = *options.ticket_key](std::uint32_t bot) {
    const auto life = 5min + std::chrono::ceil<std::chrono::seconds>(ramp_time(options));
    return mint_ticket(key, {.user_id = swarm_name + std::to_string(bot),
                             .server_id = options.server_id,
                             .expires_at = clock->wall() + life});
  };
}

client::ClientEnvironment bot_environment(const BotsOptions& options,
                                          const std::shared_ptr<io::Clock>& clock,
                                          const SwarmHooks& hooks, std::uint32_t bot) {
  const auto open = [clock, faults = options.faults, websocket = options.websocket,
                     virtual_time = options.virtual_time, tap = bot == 0 ? hooks.tap : nullptr,
                     seed = SeededRandom(options.fault_seed, bot).next()](const Address& server) {
    std::shared_ptr<io::Transport> socket =
        websocket ? websocket->open() : io::UdpSocket::any_for(server);
    if (virtual_time) {
      socket = std::make_shared<Unstamped>(std::move(socket));
    }
    return behind_faults(tap ? tap(socket) : socket, clock, faults, seed);
  };
  return {.open_transport = open, .clock = clock, .aes_gcm = &link::fastest_aes_gcm()};
}

double connect_timeout_seconds(const BotsOptions& options) {
  return options.connect_timeout_seconds.value_or(10 + options.count / 1000.0);
}

std::uint32_t bots_due(const BotsOptions& options, Duration elapsed) {
  const double due = 1 + (to_seconds(elapsed) * options.ramp_per_second.value_or(0));
  return options.ramp_per_second && due < options.count ? static_cast<std::uint32_t>(due)
                                                        : options.count;
}

Duration join_timeout(const BotsOptions& options) {
  return ramp_time(options) + from_seconds(connect_timeout_seconds(options)) + 30s;
}

Progress progress_of(Phase phase, double ratio) {
  return {.phase = phase, .percent = static_cast<std::uint8_t>(100 * std::min(ratio, 1.0))};
}

SwarmRun::SwarmRun(const BotsOptions& options, std::shared_ptr<io::Clock> clock, SwarmHooks hooks)
    : options_(options),
      clock_(std::move(clock)),
      hooks_(std::move(hooks)),
      swarm_(swarm_options(options_, clock_, hooks_)),
      round_rate_(options.tick_rate),
      round_clock_(round_rate_, 0, clock_->now()) {}

bool SwarmRun::join() {
  const Duration timeout = join_timeout(options_);
  const Time start = clock_->now();
  const auto all_answered = [&] {
    swarm_.connect(options_.server, bots_due(options_, clock_->now() - start));
    report_progress(Phase::joining, 1 - per(swarm_.count(Stage::joining), swarm_.count()));
    return swarm_.count(Stage::joining) == 0;
  };
  run_until(all_answered, timeout);
  join_seconds_ = to_seconds(clock_->now() - start);

  report_progress(Phase::warming_up);
  run_until([&] { return swarm_.count(Stage::filling_view) == 0; }, timeout);
  return swarm_.count(Stage::playing) + swarm_.count(Stage::filling_view) != 0;
}

void SwarmRun::measure(const Window& window, const std::function<Tick()>& server_tick) {
  swarm_.measure(window);
  const auto reached = [&](Tick tick) {
    return server_tick() >= tick || swarm_.count(Stage::gone) == swarm_.count();
  };
  run_until([&] { return reached(window.first - 1); }, Duration::max());

  rounds_ = 0;
  busy_ = {};
  const auto closed = [&] {
    const Tick done = std::max(server_tick() + 1, window.first) - window.first;
    report_progress(Phase::measuring, per(done, window.last + 1 - window.first));
    return reached(window.last);
  };
  run_until(closed, Duration::max());
  busy_ratio_ = per(to_seconds(busy_) * round_rate_, rounds_);

  if (server_tick() < window.last) {
    swarm_.measure({.first = window.first, .last = std::max(server_tick(), window.first - 1)});
  }
}

void SwarmRun::await_echoes() {
  report_progress(Phase::draining);
  run_until([&] { return swarm_.unanswered_pings() == 0; }, drain_timeout());
}

void SwarmRun::drain(const Policy& policy) {
  report_progress(Phase::draining);
  double linger_seconds = 0;
  for (const auto& [name, rules] : policy.classes) {
    linger_seconds = std::max(linger_seconds, rules.linger_seconds);
  }
  const Time deadline = clock_->now() + drain_timeout() + from_seconds(linger_seconds);
  const Duration quiet_period = 300ms + longest_round_trip();
  bool drained = false;
  while (!drained && clock_->now() < deadline) {
    const std::uint64_t changes = swarm_.seen().changes;
    const bool quiet = !run_until([&] { return swarm_.seen().changes != changes; }, quiet_period);
    drained =
        quiet && swarm_.unanswered_pings() == 0 && swarm_.compare_replicas(policy).total() == 0;
  }
  if (!drained) {
    wrong_at_rest_ = swarm_.compare_replicas(policy);
  }
}

BotsReport SwarmRun::finish() {
  BotsReport report = swarm_.report();
  report.join_seconds = join_seconds_;
  report.busy_ratio = busy_ratio_;
  wrong_at_rest_.during_run = report.wrong.during_run;
  report.wrong = wrong_at_rest_;

  swarm_.leave();
  run_until([&] { return swarm_.count(Stage::gone) == swarm_.count(); }, 2s);
  return report;
}

bool SwarmRun::run_until(const std::function<bool()>& done, Duration timeout) {
  const Time start = clock_->now();
  while (!done()) {
    if (clock_->now() - start >= timeout) {
      return false;
    }
    wait_for_next_round();
    if (hooks_.before_round && !hooks_.before_round()) {
      return false;
    }
    const Duration cpu_before = thread_cpu_time();
    swarm_.run_round();
    busy_ += thread_cpu_time() - cpu_before;
    ++rounds_;
  }
  return true;
}

void SwarmRun::wait_for_next_round() {
  const std::uint32_t rate = swarm_.tick_rate().value_or(round_rate_);
  if (rate != round_rate_) {
    round_rate_ = rate;
    round_clock_ = scheduler::TickClock(round_rate_, 0, clock_->now());
  }
  clock_->sleep_until(round_clock_.next_due());
  round_clock_.advance(clock_->now());
}

void SwarmRun::report_progress(Phase phase, double ratio) const {
  if (hooks_.progress) {
    hooks_.progress(progress_of(phase, ratio));
  }
}

Duration SwarmRun::longest_round_trip() const {
  // Each side may hold a datagram until its next tick.
  return 2 * (options_.faults.delay + options_.faults.jitter + Duration(1s) / round_rate_);
}

Duration SwarmRun::drain_timeout() const {
  return 10s + 20 * longest_round_trip();
}

BotsReport run_bots(const BotsOptions& options, const ProgressSink& progress) {
  reserve_sockets(options.count);
  const host::StopSignals signals;
  // A signal ends only joining and measuring: the bots still collect their echoes and disconnect.
  bool ending = false;
  SwarmRun run(
      options, std::make_shared<io::SystemClock>(),
      {.before_round = [&] { return ending || !signals.received(); }, .progress = progress});
  const Swarm& swarm = run.swarm();
  if (run.join()) {
    const auto newest_tick = [&] { return swarm.seen().newest_tick; };
    const Tick ticks = ticks_in(options.seconds, swarm.tick_rate().value_or(options.tick_rate));
    run.measure(Window::after(newest_tick(), ticks), newest_tick);
  }
  ending = true;
  run.await_echoes();
  return run.finish();
}

void reserve_sockets(std::uint64_t count) {
  host::reserve_open_files(count + other_files);
}

std::uint64_t most_sockets() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::max<std::uint64_t>(limit.rlim_max, other_files + 1) - other_files;
}

}  // namespace throng::bench
