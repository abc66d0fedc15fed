#include <functional>

#include <throng/host/key_file.hpp>

#include "bench/harness/swarm_run.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/print_report.hpp"
#include "cli/progress_line.hpp"

namespace throng::cli {
namespace {

struct BotsCommand {
  std::string address{};
  std::uint32_t count = 1;
  std::optional<std::string> keys_file{};
  std::string server_id{};
  std::uint32_t game_version = 0;
  std::optional<double> connect_timeout_seconds{};
  NetworkFlags network{};
  RunFlags running{};

  void describe(Command& command);
  [[nodiscard]] ExitStatus run() const;
};

void BotsCommand::describe(Command& command) {
  add_string(command, {.name = "HOST:PORT", .help = "The server", .required = true}, address);
  add_number(command, {"--count", "N", "How many bots (1)"}, count, Count{1, bench::most_players});
  add_string(command, {"--keys", "FILE", "Mint each bot a ticket with the last key in this file"},
             keys_file);
  add_string(command,
             {.name = "--server-id",
              .value = "ID",
              .help = "The server that the tickets name",
              .needs = {"--keys"}},
             server_id);
  add_number(command, {"--game-version", "N", "Must equal the server's (0)"}, game_version,
             Count{});
  add_number(command, {"--connect-timeout", "S", "Give up on a silent server after this long"},
             connect_timeout_seconds, Amount{0.1, 3600});
  add_network_flags(command, network);
  add_run_flags(command, running, "Game time to play, once all have joined (10)");
}

ExitStatus BotsCommand::run() const {
  bench::BotsOptions options{.server = Address::resolve(address),
                             .count = count,
                             .game_version = game_version,
                             .connect_timeout_seconds = connect_timeout_seconds,
                             .server_id = server_id,
                             .faults = faults_of(network)};
  options.seconds = running.seconds.value_or(options.seconds);
  if (keys_file) {
    options.ticket_key = host::read_key_file(*keys_file).back();
  }
  ProgressLine line;
  const bench::BotsReport report = run_bots(options, std::bind_front(&ProgressLine::show, &line));
  line.erase();
  print(report, running);
  return verdict(report, running);
}

}  // namespace

void add_bots(Command& root) {
  add_command<BotsCommand>(root, "bots", "Join a server with many real clients");
}

}  // namespace throng::cli
