#include "cli/arguments.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <throng/error.hpp>

#include "host/config_keys.hpp"
#include "host/nearest_name.hpp"

namespace throng::cli {
namespace {

template <class Number>
struct Bounds {
  Number low = 0;
  Number high = std::numeric_limits<Number>::max();
};

using Count = Bounds<std::uint32_t>;
using Amount = Bounds<double>;

/// A flag's name, the word for its value in the help, and what it is for.
struct Flag {
  std::string name;
  std::string value;
  std::string help;
};

CLI::Option* add_text(CLI::App& app, const Flag& flag,
                      const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(flag.name, take, flag.help)
      ->type_name(flag.value)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <class Target>
CLI::Option* add_string(CLI::App& app, const Flag& flag, Target& target) {
  return add_text(app, flag, [&target](const std::string& text) { target = text; });
}

/// CLI11's own conversion would take "010" as octal, and let "nan" through any range.
template <class Target, class Number>
CLI::Option* add_number(CLI::App& app, const Flag& flag, Target& target, Bounds<Number> bounds) {
  return add_text(app, flag, [&target, name = flag.name, bounds](const std::string& text) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    const bool in_bounds = number >= bounds.low && number <= bounds.high;
    if (error != std::errc{} || stop != end || !in_bounds) {
      throw Error(fmt::format("{} must be a {}number from {} to {}, not \"{}\"", name,
                              std::is_integral_v<Number> ? "whole " : "", bounds.low, bounds.high,
                              text));
    }
    target = number;
  });
}

/// `words` are in the order of the enumerators.
template <class Enum, class Target, class Words>
void add_choice(CLI::App& app, const Flag& flag, Target& target, const Words& words) {
  add_text(app, flag, [&target, name = flag.name, words](const std::string& text) {
    const auto index = std::ranges::find(words, text) - words.begin();
    if (index == std::ssize(words)) {
      throw Error(
          fmt::format("{} must be one of {}, not \"{}\"", name, fmt::join(words, ", "), text));
    }
    target = static_cast<Enum>(index);
  });
}

void add_workload_flags(CLI::App& app, ServerFlags& flags) {
  add_choice<bench::WorkloadKind>(app,
                                  {"--workload", "NAME", "field (default), crowd, royale or churn"},
                                  flags.workload, bench::workload_names);
  add_number(app, {"--players", "N", "Sizes the world and the player limit (1000; royale 100)"},
             flags.players, Count{1, bench::most_players});
}

void add_server_flags(CLI::App& app, ServerFlags& flags) {
  add_workload_flags(app, flags);
  add_number(app, {"--props", "N", "Still actors, in place of the workload's own number"},
             flags.props, Count{0, bench::most_props});
  add_number(app, {"--seed", "N", "Picks the world (1)"}, flags.seed, Bounds<std::uint64_t>{});
  add_string(app, {"--config", "FILE", "TOML to lay over the workload's settings"}, flags.config);
  add_number(app, {"--threads", "N", "Server threads that work on a tick"}, flags.threads,
             Count{1, 256});
  add_choice<IoBackend>(app, {"--io", "NAME", "auto (default), uring or mmsg"}, flags.io,
                        host::words_for(IoBackend{}));
}

void add_run_flags(CLI::App& app, RunFlags& flags, const std::string& seconds_help) {
  add_number(app, {"--seconds", "S", seconds_help}, flags.seconds, Amount{0.001, 1e7});
  app.add_flag("--json", flags.json, "Print the report as one JSON object");
}

void add_network_flags(CLI::App& app, NetworkFlags& flags) {
  add_number(app, {"--loss", "RATIO", "Lose this part of the datagrams, each way"},
             flags.loss_ratio, Amount{0, 1});
  add_number(app, {"--latency-ms", "MS", "Delay each datagram, one way"}, flags.latency_ms,
             Amount{0, 10'000});
  add_number(app, {"--jitter-ms", "MS", "Delay each by up to this much more"}, flags.jitter_ms,
             Amount{0, 10'000});
}

void describe(CLI::App& app, ServeCommand& command) {
  add_server_flags(app, command.server);
  add_string(app, {"--listen", "ADDRESS:PORT", "Where to listen (127.0.0.1:7777)"},
             command.server.listen);
  app.add_flag("--open", command.server.open, "Admit players without a ticket, on any address");
  add_run_flags(app, command.run, "Stop after this much game time");
}

void describe(CLI::App& app, BotsCommand& command) {
  add_string(app, {"HOST:PORT", "", "The server"}, command.address)->required();
  add_number(app, {"--count", "N", "How many bots (1)"}, command.count,
             Count{1, bench::most_players});
  CLI::Option* keys =
      add_string(app, {"--keys", "FILE", "Mint each bot a ticket with the last key in this file"},
                 command.keys_file);
  add_string(app, {"--server-id", "ID", "The server that the tickets name"}, command.server_id)
      ->needs(keys);
  add_number(app, {"--game-version", "N", "Must equal the server's (0)"}, command.game_version,
             Count{});
  add_number(app, {"--connect-timeout", "S", "Give up on a silent server after this long"},
             command.connect_timeout_seconds, Amount{0.1, 3600});
  add_network_flags(app, command.network);
  add_run_flags(app, command.run, "Game time to play, once all have joined (10)");
}

void describe(CLI::App& app, BenchCommand& command) {
  add_server_flags(app, command.server);
  add_network_flags(app, command.network);
  app.add_flag("--stepped", command.stepped, "Move the clock only when both sides have finished");
  CLI::Option* baselines =
      app.add_flag("--baselines", command.baselines, "Also measure bare sockets and cipher");
  // The floor copies the mean size of what the server receives, which junk would change.
  add_number(app, {"--junk", "N", "Also send the server N junk datagrams a second"},
             command.junk_per_second, Count{0, 10'000'000})
      ->excludes(baselines);
  add_run_flags(app, command.run, "Game time to measure, after the warm-up (10)");
}

void describe(CLI::App& app, CheckCommand& command) {
  add_string(app, {"FILE", "", "The TOML file"}, command.server.config)->required();
  add_workload_flags(app, command.server);
  app.add_flag("--any-game", command.any_game, "Allow any class, and start from the defaults")
      ->excludes("--workload", "--players");
}

void describe(CLI::App& app, TicketKeyCommand& command) {
  add_string(app, {"FILE", "", "A key file to create; without one, the key is printed"},
             command.file);
}

void describe(CLI::App& app, TicketMintCommand& command) {
  add_string(app, {"--keys", "FILE", "Seal it with the last key in this file"}, command.keys_file)
      ->required();
  add_string(app, {"--user", "ID", "Whom it admits"}, command.user_id)->required();
  add_string(app, {"--server-id", "ID", "The server's tickets.server_id"}, command.server_id);
  add_string(app, {"--data", "TEXT", "Passed to the server's game"}, command.user_data);
  add_number(app, {"--valid-seconds", "S", "Time until it expires (60)"}, command.valid_seconds,
             Count{1});
}

template <class Kind>
void add_command(CLI::App& parent, const std::string& name, const std::string& help,
                 std::optional<Command>& chosen) {
  const auto command = std::make_shared<Kind>();
  CLI::App* app = parent.add_subcommand(name, help);
  describe(*app, *command);
  app->callback([command, &chosen] { chosen = *command; });
}

/// The last command that was named, with the words that lead to it.
std::pair<const CLI::App*, std::string> innermost(const CLI::App& root) {
  const CLI::App* app = &root;
  std::string words = root.get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    words += " " + app->get_name();
  }
  return {app, words};
}

std::vector<std::string> commands_of(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    names.push_back(command->get_name());
  }
  return names;
}

std::vector<std::string> flags_of(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options(&CLI::Option::nonpositional)) {
    names.push_back(option->get_name());
  }
  return names;
}

/// Throws if any word was not understood. That comes first, as it often causes the other faults.
void refuse_strays(const CLI::App& root) {
  const std::vector<std::string> strays = root.remaining(true);
  if (strays.empty()) {
    return;
  }
  const auto [app, words] = innermost(root);
  const std::string& stray = strays.front();
  const bool is_flag = stray.starts_with('-');
  const std::vector<std::string> known = is_flag ? flags_of(*app) : commands_of(*app);
  if (known.empty()) {
    throw Error(fmt::format("\"{}\" was not expected; see `{} --help`", stray, words));
  }
  const std::vector<std::string_view> names(known.begin(), known.end());
  const std::string typed = stray.substr(0, stray.find('='));
  throw Error(fmt::format("{0} is not a {1} of `{2}`; did you mean {3}? See `{2} --help`", typed,
                          is_flag ? "flag" : "command", words, host::nearest_name(typed, names)));
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Serves, load-tests and checks a replicated game world.", "throng");
  app.set_version_flag("--version", "throng " THRONG_VERSION);
  app.require_subcommand(0, 1);
  std::optional<Command> chosen;
  add_command<ServeCommand>(app, "serve", "Host a workload", chosen);
  add_command<BotsCommand>(app, "bots", "Join a server with many real clients", chosen);
  add_command<BenchCommand>(app, "bench", "Run a server and bots, and report the cost", chosen);
  add_command<CheckCommand>(app, "check", "Validate a config and print it in full", chosen);
  CLI::App* ticket = app.add_subcommand("ticket", "Make ticket keys and tickets");
  add_command<TicketKeyCommand>(*ticket, "key", "Make a key", chosen);
  add_command<TicketMintCommand>(*ticket, "mint", "Print a ticket for one user", chosen);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return PrintCommand{app.help()};
  } catch (const CLI::CallForVersion& version) {
    return PrintCommand{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    refuse_strays(app);
    throw Error(fmt::format("{}; see `{} --help`", error.what(), innermost(app).second));
  }
  if (!chosen) {
    const auto [last, words] = innermost(app);
    throw Error(fmt::format("name a command: {}; see `{} --help`",
                            fmt::join(commands_of(*last), ", "), words));
  }
  return *chosen;
}

}  // namespace throng::cli
