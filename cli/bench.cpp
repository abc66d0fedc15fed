#include "bench/harness/bench.hpp"

#include <algorithm>
#include <functional>

#include "bench/harness/limit.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/print_report.hpp"
#include "cli/progress_line.hpp"

namespace throng::cli {
namespace {

struct BenchCommand {
  ServerFlags server{};
  NetworkFlags network{};
  RunFlags running{};
  bool stepped = false;
  bool baselines = false;
  bool websocket = false;
  bool finds_limit = false;
  std::uint32_t junk_per_second = 0;
  std::string admin{};
  std::string trace{};

  void describe(Command& command);
  [[nodiscard]] ExitStatus run() const;
  [[nodiscard]] bench::BenchReport run_once(const ServerFlags& sized, double seconds) const;
  [[nodiscard]] ExitStatus find_limit() const;
};

void BenchCommand::describe(Command& command) {
  add_server_flags(command, server);
  add_network_flags(command, network);
  add_switch(command, "--stepped", "Move the clock only when both sides have finished", stepped);
  add_switch(command, "--baselines", "Also measure bare sockets and cipher, and an ENet server",
             baselines);
  // The floor copies the mean size of what the server receives, which junk would change.
  add_number(command,
             {.name = "--junk",
              .value = "N",
              .help = "Also send the server N junk datagrams a second",
              .excludes = {"--baselines"}},
             junk_per_second, Count{0, 10'000'000});
  add_string(
      command,
      {.name = "--admin", .value = "ADDRESS:PORT", .help = "Serve the admin page and metrics"},
      admin);
  add_string(command,
             {.name = "--trace", .value = "FILE", .help = "Write the measured ticks for Perfetto"},
             trace);
  add_switch(command, "--websocket", "Join the bots over WebSocket, in place of UDP", websocket);
  command.flags.back().excludes = {"--baselines", "--junk"};
  add_switch(command, "--find-limit", "Find the most players that hold in real time", finds_limit);
  command.flags.back().excludes = {"--stepped", "--baselines", "--trace"};
  add_run_flags(command, running, "Game time to measure, after the warm-up (10; 4 for each trial)");
}

bench::BenchReport BenchCommand::run_once(const ServerFlags& sized, double seconds) const {
  ProgressLine line;
  return run_bench({.workload = workload_of(sized),
                    .config = settings_of(sized).config,
                    .seconds = running.seconds.value_or(seconds),
                    .faults = faults_of(network, sized.workload),
                    .stepped = stepped,
                    .baselines = baselines,
                    .junk_per_second = junk_per_second,
                    .admin = admin,
                    .trace = trace,
                    .websocket = websocket},
                   std::bind_front(&ProgressLine::show, &line));
}

ExitStatus BenchCommand::run() const {
  if (finds_limit) {
    return find_limit();
  }
  const bench::BenchReport report = run_once(server, 10);
  print(report, running);
  return verdict(report.bots, running);
}

ExitStatus BenchCommand::find_limit() const {
  const auto most = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(bench::most_players, bench::most_sockets()));
  const bench::LimitReport limit =
      bench::find_limit(workload_of(server).players, most, [&](std::uint32_t players) {
        fmt::print(stderr, "trying {} players\n", players);
        ServerFlags sized = server;
        sized.players = players;
        return run_once(sized, 4);
      });
  print(limit, running);
  return limit.players != 0 ? ExitStatus::fine : ExitStatus::run_failed;
}

}  // namespace

void add_bench(Command& root) {
  add_command<BenchCommand>(root, "bench", "Run a server and bots, and report the cost");
}

}  // namespace throng::cli
