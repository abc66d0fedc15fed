#include "bench/harness/bench.hpp"

#include <functional>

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
  std::uint32_t junk_per_second = 0;

  void describe(Command& command);
  [[nodiscard]] ExitStatus run() const;
};

void BenchCommand::describe(Command& command) {
  add_server_flags(command, server);
  add_network_flags(command, network);
  add_switch(command, "--stepped", "Move the clock only when both sides have finished", stepped);
  add_switch(command, "--baselines", "Also measure bare sockets and cipher", baselines);
  // The floor copies the mean size of what the server receives, which junk would change.
  add_number(command,
             {.name = "--junk",
              .value = "N",
              .help = "Also send the server N junk datagrams a second",
              .excludes = {"--baselines"}},
             junk_per_second, Count{0, 10'000'000});
  add_run_flags(command, running, "Game time to measure, after the warm-up (10)");
}

ExitStatus BenchCommand::run() const {
  bench::BenchOptions options{.workload = workload_of(server),
                              .config = settings_of(server).config,
                              .faults = faults_of(network),
                              .stepped = stepped,
                              .baselines = baselines,
                              .junk_per_second = junk_per_second};
  options.seconds = running.seconds.value_or(options.seconds);
  ProgressLine line;
  const bench::BenchReport report = run_bench(options, std::bind_front(&ProgressLine::show, &line));
  line.erase();
  print(report, running);
  return verdict(report.bots, running);
}

}  // namespace

void add_bench(Command& root) {
  add_command<BenchCommand>(root, "bench", "Run a server and bots, and report the cost");
}

}  // namespace throng::cli
