#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <throng/address.hpp>
#include <throng/policy.hpp>
#include <throng/ticket.hpp>

#include "bench/bots/swarm.hpp"
#include "bench/harness/progress.hpp"
#include "engine/client/client_environment.hpp"
#include "io/clock.hpp"
#include "io/memory/faults.hpp"
#include "io/transport.hpp"
#include "io/websocket/dialer.hpp"
#include "scheduler/tick_clock.hpp"

namespace throng::bench {

struct BotsOptions {
  Address server{};
  std::uint32_t count = 1;
  /// Game time to measure.
  double seconds = 10;
  /// Rounds a second, until the server has said how often it ticks.
  std::uint32_t tick_rate = 30;
  std::uint32_t game_version = 0;
  std::uint32_t max_updates_per_frame = 0;
  /// By default it grows with `count`, since a server limits its rate of handshakes.
  std::optional<double> connect_timeout_seconds{};
  /// Bots that start to connect each second. Without it, all start at once.
  std::optional<double> ramp_per_second{};
  /// One for each bot, or none.
  std::vector<std::string> tickets{};
  /// With a key, each bot mints its own ticket for `server_id`.
  std::optional<TicketKey> ticket_key{};
  std::string server_id{};
  /// The clock is not the machine's, so how long a datagram really waited means nothing.
  bool virtual_time = false;
  /// Applied in both directions of each bot's link.
  io::Faults faults{};
  std::uint64_t fault_seed = 1;
  /// If set, the bots reach `server` through it, and not by UDP.
  std::optional<io::WebSocketDialer> websocket{};
};

/// Callbacks for the owner of a SwarmRun. Any may be empty.
struct SwarmHooks {
  /// Runs before each round. False ends the phase at once.
  std::function<bool()> before_round{};
  /// Wraps the first bot's socket.
  std::function<std::shared_ptr<io::Transport>(std::shared_ptr<io::Transport>)> tap{};
  ProgressSink progress{};
};

/// Options with the server at HOST:PORT, or at a WebSocket's URL, which is tried once. Throws
/// Error.
[[nodiscard]] BotsOptions bots_for(const std::string& address);

/// Gives the ticket of a bot, or an empty text if the bots have none.
using TicketSource = std::function<std::string(std::uint32_t bot)>;

/// `options` and `clock` must outlive the result.
[[nodiscard]] TicketSource ticket_source(const BotsOptions& options,
                                         const std::shared_ptr<io::Clock>& clock);
/// Gives the bot a socket of its own, with `options.faults` applied.
[[nodiscard]] client::ClientEnvironment bot_environment(const BotsOptions& options,
                                                        const std::shared_ptr<io::Clock>& clock,
                                                        const SwarmHooks& hooks, std::uint32_t bot);
[[nodiscard]] double connect_timeout_seconds(const BotsOptions& options);
/// How many bots have started to connect, this long after the first.
[[nodiscard]] std::uint32_t bots_due(const BotsOptions& options, Duration elapsed);
/// From the start of the first bot to the answer to the last.
[[nodiscard]] Duration join_timeout(const BotsOptions& options);
[[nodiscard]] Progress progress_of(Phase phase, double ratio);

/// Takes a Swarm on real sockets through the phases of a run, one round each tick. Call join(),
/// measure(), then await_echoes() or drain(), and last finish().
class SwarmRun {
 public:
  SwarmRun(const BotsOptions& options, std::shared_ptr<io::Clock> clock, SwarmHooks hooks);

  /// Connects, and waits for each bot's first view or refusal. False if no bot got in.
  [[nodiscard]] bool join();
  /// Runs until `server_tick` gives the window's last tick, or every bot is gone.
  void measure(const Window& window, const std::function<Tick()>& server_tick);
  /// For a server that goes on: waits for the last echoes.
  void await_echoes();
  /// For a server whose world is at rest: waits until every replica is right and nothing more
  /// arrives, or until a timeout that allows for the link's delay and the policy's linger.
  void drain(const Policy& policy);
  /// Disconnects the bots.
  [[nodiscard]] BotsReport finish();

  [[nodiscard]] Swarm& swarm() { return swarm_; }

 private:
  /// Runs rounds until `done`. False if it gave up instead.
  bool run_until(const std::function<bool()>& done, Duration timeout);
  void wait_for_next_round();
  void report_progress(Phase phase, double ratio = 0) const;
  [[nodiscard]] Duration longest_round_trip() const;
  [[nodiscard]] Duration drain_timeout() const;

  BotsOptions options_;
  std::shared_ptr<io::Clock> clock_;
  SwarmHooks hooks_;
  Swarm swarm_;
  std::uint32_t round_rate_;
  scheduler::TickClock round_clock_;
  std::uint64_t rounds_ = 0;
  Duration busy_{};
  double busy_ratio_ = 0;
  double join_seconds_ = 0;
  WrongReplicas wrong_at_rest_;
};

/// Runs bots in this process, until their time is up or SIGINT or SIGTERM comes. Throws Error.
[[nodiscard]] BotsReport run_bots(const BotsOptions& options, const ProgressSink& progress);

/// Raises the open-file limit to fit. Throws Error.
void reserve_sockets(std::uint64_t count);
/// How many sockets the hard limit on open files leaves room for.
[[nodiscard]] std::uint64_t most_sockets();

}  // namespace throng::bench
