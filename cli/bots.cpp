#include <functional>

#include <throng/host/key_file.hpp>

#include "bench/harness/swarm_run.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/print_report.hpp"
#include "cli/progress_line.hpp"
#include "host/config/text_file.hpp"
#include "tools/bots/script_run.hpp"
#include "tools/bots/ticket_file.hpp"

namespace throng::cli {
namespace {

struct BotsCommand {
  std::string address{};
  std::uint32_t count = 1;
  std::optional<std::string> script_file{};
  std::optional<double> ramp_per_second{};
  std::vector<std::string> ticket_files{};
  std::optional<std::string> keys_file{};
  std::string server_id{};
  std::uint32_t game_version = 0;
  std::optional<double> connect_timeout_seconds{};
  NetworkFlags network{};
  RunFlags running{};

  void describe(Command& command);
  [[nodiscard]] ExitStatus run() const;
  [[nodiscard]] bench::BotsOptions options() const;
};

void BotsCommand::describe(Command& command) {
  add_string(command,
             {.name = "ADDRESS",
              .help = "The server, as HOST:PORT, or a ws:// or wss:// URL",
              .required = true},
             address);
  add_number(command, {"--count", "N", "How many bots (1)"}, count, Count{1, bench::most_players});
  add_string(command,
             {.name = "--script",
              .value = "FILE",
              .help = "Play any game whose server allows tools, with the calls in this TOML",
              .excludes = {"--game-version"}},
             script_file);
  add_number(command, {"--ramp", "N", "Start this many bots a second (all at once)"},
             ramp_per_second, Amount{0.01, 1e6});
  add_strings(command,
              {.name = "--tickets",
               .value = "FILE",
               .help = "Take each bot's ticket from this file, which has one a line",
               .excludes = {"--keys"}},
              ticket_files);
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

bench::BotsOptions BotsCommand::options() const {
  bench::BotsOptions options = bench::bots_for(address);
  options.count = count;
  options.game_version = game_version;
  options.connect_timeout_seconds = connect_timeout_seconds;
  options.ramp_per_second = ramp_per_second;
  options.server_id = server_id;
  options.faults = faults_of(network);
  options.seconds = running.seconds.value_or(options.seconds);
  if (keys_file) {
    options.ticket_key = host::read_key_file(*keys_file).back();
  }
  for (const std::string& file : ticket_files) {
    const std::vector<std::string> tickets = tools::read_ticket_file(file);
    options.tickets.insert(options.tickets.end(), tickets.begin(), tickets.end());
  }
  const std::size_t needed = std::size_t{count} + (script_file ? 1 : 0);
  if (!ticket_files.empty() && options.tickets.size() < needed) {
    throw Error(fmt::format("--tickets gave {}, and this run takes {}: one for each bot{}",
                            options.tickets.size(), needed,
                            script_file ? ", and one to fetch the schema" : ""));
  }
  return options;
}

ExitStatus BotsCommand::run() const {
  ProgressLine line;
  const auto show = std::bind_front(&ProgressLine::show, &line);
  const auto conclude = [&](const auto& report) {
    line.erase();
    print(report, running);
    return verdict(report, running);
  };
  if (script_file) {
    const tools::ScriptFile script{.path = *script_file,
                                   .text = host::read_text_file(*script_file)};
    return conclude(run_script(options(), script, show));
  }
  return conclude(run_bots(options(), show));
}

}  // namespace

void add_bots(Command& root) {
  add_command<BotsCommand>(root, "bots", "Join a server with many real clients");
}

}  // namespace throng::cli
