#include "cli/commands.hpp"

#include <chrono>
#include <cstdio>
#include <functional>

#include <fmt/core.h>

#include <throng/host/config_file.hpp>
#include <throng/host/config_watch.hpp>
#include <throng/host/key_file.hpp>

#include "bench/harness/bench.hpp"
#include "bench/harness/serve.hpp"
#include "bench/harness/swarm_run.hpp"
#include "bench/workloads/schema.hpp"
#include "cli/json_report.hpp"
#include "cli/progress_line.hpp"
#include "cli/text_report.hpp"

namespace throng::cli {
namespace {

bench::Workload workload_of(const ServerFlags& flags) {
  bench::Workload workload = bench::Workload::sized(flags.workload, flags.players);
  workload.props = flags.props.value_or(workload.props);
  workload.seed = flags.seed;
  return workload;
}

void apply(const ServerFlags& flags, ServerOptions& server) {
  server.threads = flags.threads.value_or(server.threads);
  server.io = flags.io.value_or(server.io);
  server.listen = flags.listen.value_or(server.listen);
  server.open = flags.open || server.open;
}

/// What a config file is laid over.
ServerConfig base_of(const ServerFlags& flags) {
  ServerConfig base = workload_of(flags).config();
  // The file is checked as it is read, and may lean on this flag.
  base.server.open = flags.open;
  return base;
}

/// The workload's settings, then the file's, then the flags.
host::Settings settings_of(const ServerFlags& flags) {
  host::Settings settings{.config = base_of(flags)};
  if (flags.config) {
    const Schema schema = bench::make_schema();
    settings = host::read_config_file(*flags.config, settings.config, &schema);
  }
  apply(flags, settings.config.server);
  return settings;
}

io::Faults faults_of(const NetworkFlags& flags) {
  return {.loss_ratio = flags.loss_ratio,
          .delay = io::from_seconds(flags.latency_ms / 1000),
          .jitter = io::from_seconds(flags.jitter_ms / 1000)};
}

template <class Report>
void print(const Report& report, const RunFlags& flags) {
  fmt::print("{}", flags.json ? to_json(report) : to_text(report));
}

ExitStatus verdict(const bench::BotsReport& bots, const RunFlags& flags) {
  if (bots.passed()) {
    return ExitStatus::fine;
  }
  if (flags.json) {
    fmt::print(stderr, "throng: {}\n", failures(bots));
  }
  return ExitStatus::run_failed;
}

/// The library would refuse these too, but in terms of its config. Here the fix is a flag.
void check_listen(const ServerConfig& config) {
  const std::string& listen = config.server.listen;
  Address address;
  try {
    address = Address::resolve(listen);
  } catch (const Error& error) {
    throw Error(fmt::format("--listen must be like 127.0.0.1:7777: {}", error.what()));
  }
  if (!address.is_loopback() && !config.server.open && config.tickets.keys.empty()) {
    throw Error(fmt::format(
        "{} is not loopback; set tickets.keys_file in a --config, or admit anyone with --open",
        listen));
  }
}

void announce(const Address& address, const ServerStats& stats) {
  fmt::print(stderr, "listening on {}\n", address.to_string());
  fmt::print(stderr, "using {}{}, with a receive buffer of {} KiB\n", stats.io_backend,
             stats.io_note.empty() ? "" : fmt::format(" ({})", stats.io_note),
             stats.receive_buffer_bytes / 1024);
}

ExitStatus execute(const ServeCommand& command) {
  const ServerFlags& flags = command.server;
  bench::ServeOptions options{
      .workload = workload_of(flags), .config = base_of(flags), .seconds = command.run.seconds};
  std::optional<host::ConfigWatch> watch;
  if (flags.config) {
    const Schema schema = bench::make_schema();
    options.config = watch.emplace(*flags.config, options.config, &schema).settings().config;
    options.between_ticks = [&](Server& server) {
      if (const std::optional<host::Reload> reload = watch->apply_to(server)) {
        fmt::print(stderr, "{}\n", reload->message);
      }
    };
  }
  apply(flags, options.config.server);
  check_listen(options.config);
  print(bench::serve(options, announce), command.run);
  return ExitStatus::fine;
}

ExitStatus execute(const BotsCommand& command) {
  bench::BotsOptions options{.server = Address::resolve(command.address),
                             .count = command.count,
                             .game_version = command.game_version,
                             .connect_timeout_seconds = command.connect_timeout_seconds,
                             .server_id = command.server_id,
                             .faults = faults_of(command.network)};
  options.seconds = command.run.seconds.value_or(options.seconds);
  if (command.keys_file) {
    options.ticket_key = host::read_key_file(*command.keys_file).back();
  }
  ProgressLine line;
  const bench::BotsReport report = run_bots(options, std::bind_front(&ProgressLine::show, &line));
  line.erase();
  print(report, command.run);
  return verdict(report, command.run);
}

ExitStatus execute(const BenchCommand& command) {
  bench::BenchOptions options{.workload = workload_of(command.server),
                              .config = settings_of(command.server).config,
                              .faults = faults_of(command.network),
                              .stepped = command.stepped,
                              .baselines = command.baselines,
                              .junk_per_second = command.junk_per_second};
  options.seconds = command.run.seconds.value_or(options.seconds);
  ProgressLine line;
  const bench::BenchReport report = run_bench(options, std::bind_front(&ProgressLine::show, &line));
  line.erase();
  print(report, command.run);
  return verdict(report.bots, command.run);
}

ExitStatus execute(const CheckCommand& command) {
  const std::string path = command.server.config.value_or("");
  try {
    const host::Settings settings =
        command.any_game ? host::read_config_file(path) : settings_of(command.server);
    fmt::print("{}", host::to_toml(settings));
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (message.find("is not a class of") == std::string_view::npos) {
      throw;
    }
    throw Error(fmt::format("{} For your own game's file, add --any-game", message));
  }
  return ExitStatus::fine;
}

ExitStatus execute(const TicketKeyCommand& command) {
  const TicketKey key = TicketKey::generate();
  if (command.file) {
    host::create_key_file(*command.file, key);
  } else {
    fmt::print("{}\n", key.to_string());
  }
  return ExitStatus::fine;
}

ExitStatus execute(const TicketMintCommand& command) {
  const auto now = std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now());
  const TicketClaims claims{.user_id = command.user_id,
                            .server_id = command.server_id,
                            .expires_at = now + std::chrono::seconds(command.valid_seconds),
                            .user_data = command.user_data};
  fmt::print("{}\n", mint_ticket(host::read_key_file(command.keys_file).back(), claims));
  return ExitStatus::fine;
}

ExitStatus execute(const PrintCommand& command) {
  fmt::print("{}", command.text);
  return ExitStatus::fine;
}

}  // namespace

ExitStatus run(const Command& command) {
  return std::visit([](const auto& kind) { return execute(kind); }, command);
}

}  // namespace throng::cli
