#include "bench/harness/bench.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>

#include <throng/error.hpp>

#include "bench/baselines/enet_server.hpp"
#include "bench/baselines/floor.hpp"
#include "bench/harness/child_process.hpp"
#include "bench/harness/shared_memory.hpp"
#include "bench/harness/sides.hpp"
#include "bench/harness/swarm_run.hpp"
#include "bench/harness/usage.hpp"

namespace throng::bench {
namespace {

using namespace std::chrono_literals;

/// The server's or the bots' child process, and the shared Failure in which it reports an
/// exception.
class BenchProcess {
 public:
  BenchProcess(std::string_view name, void (*run)(const Setup&), const Setup& setup,
               std::span<const Core> cores, Failure& failure)
      : name_(name), failure_(&failure), process_([&] {
          try {
            run_only_on(cores);
            run(setup);
            return EXIT_SUCCESS;
          } catch (const std::exception& error) {
            failure = {.message = InlineText(error.what()),
                       .is_users = dynamic_cast<const Error*>(&error) != nullptr};
            return EXIT_FAILURE;
          }
        }) {}

  /// Throws if the process has failed.
  [[nodiscard]] bool finished() {
    const std::optional<int> status = process_.status();
    if (status.value_or(EXIT_SUCCESS) == EXIT_SUCCESS) {
      return status.has_value();
    }
    std::string message(failure_->message.view());
    if (failure_->is_users) {
      throw Error(message);
    }
    if (message.empty()) {
      const int code = status.value_or(0);
      message = (code < 0 ? "signal " : "exit status ") + std::to_string(std::abs(code));
    }
    throw std::runtime_error(std::string(name_) + " process failed: " + message);
  }

 private:
  std::string_view name_;
  const Failure* failure_;
  ChildProcess process_;
};

std::unique_ptr<io::Clock> make_clock(bool stepped) {
  if (stepped) {
    return std::make_unique<io::VirtualClock>();
  }
  return std::make_unique<io::SystemClock>();
}

/// The floor's cost is per datagram, so more peers would only need more open files than many
/// systems allow.
std::uint32_t floor_peers(const BenchOptions& options) {
  return options.baselines ? std::min(options.workload.players, 8192U) : 0;
}

bool has_enet(const BenchOptions& options) {
  return options.baselines && options.workload.kind == WorkloadKind::field &&
         options.workload.players <= most_enet_players;
}

std::vector<std::unique_ptr<Baseline>> make_baselines(const BenchOptions& options) {
  std::vector<std::unique_ptr<Baseline>> baselines;
  if (options.baselines) {
    baselines.push_back(std::make_unique<Floor>(floor_peers(options)));
  }
  if (has_enet(options)) {
    Workload workload = options.workload;
    workload.tick_rate = options.config.server.tick_rate;
    baselines.push_back(make_enet_server(workload));
  }
  return baselines;
}

}  // namespace

BenchReport run_bench(BenchOptions options, const ProgressSink& progress) {
  ServerOptions& server_options = options.config.server;
  server_options.listen = "127.0.0.1:0";
  options.config.websocket = {.listen = options.websocket ? server_options.listen : ""};
  server_options.threads = std::max(server_options.threads, 1U);
  if (options.stepped) {
    // The limit spares the processor, which in virtual time would only wait the longer for it.
    std::uint32_t& handshakes = options.config.limits.handshakes_per_second;
    handshakes = std::max(handshakes, 2 * stepped_joins_per_second);
  }
  reserve_sockets((std::uint64_t{options.workload.players} * (has_enet(options) ? 2 : 1)) +
                  floor_peers(options));

  const std::shared_ptr<SharedState> shared = make_shared_with_children<SharedState>();
  const Setup setup{.options = options,
                    .shared = *shared,
                    .clock = std::make_shared<PausableClock>(make_clock(options.stepped)),
                    .baselines = make_baselines(options)};

  const std::vector<Core> all_cores = allowed_cores();
  const std::span<const Core> cores(all_cores);
  const bool separate = server_options.threads < cores.size();
  BenchProcess server("the server's", run_server_side, setup,
                      separate ? cores.first(server_options.threads) : cores,
                      shared->server_failure);
  BenchProcess bots("the bots'", run_bots_side, setup,
                    separate ? cores.subspan(server_options.threads) : cores, shared->bots_failure);
  for (bool running = true; running;) {
    std::this_thread::sleep_for(50ms);
    progress(shared->progress);
    const bool server_finished = server.finished();
    running = !bots.finished() || !server_finished;
  }

  BenchReport report = shared->report;
  report.threads = server_options.threads;
  report.stepped = options.stepped;
  report.separate_cores = separate;
  return report;
}

}  // namespace throng::bench
