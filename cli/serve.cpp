#include "bench/harness/serve.hpp"

#include "host/config_watch.hpp"

#include "bench/workloads/schema.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/print_report.hpp"

namespace throng::cli {
namespace {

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

struct ServeCommand {
  ServerFlags server{};
  RunFlags running{};

  void describe(Command& command);
  [[nodiscard]] ExitStatus run() const;
};

void ServeCommand::describe(Command& command) {
  add_server_flags(command, server);
  add_string(command, {"--listen", "ADDRESS:PORT", "Where to listen (127.0.0.1:7777)"},
             server.listen);
  add_switch(command, "--open", "Admit players without a ticket, on any address", server.open);
  add_run_flags(command, running, "Stop after this much game time");
}

ExitStatus ServeCommand::run() const {
  const ServerFlags& flags = server;
  bench::ServeOptions options{
      .workload = workload_of(flags), .config = base_of(flags), .seconds = running.seconds};
  std::optional<host::ConfigWatch> watch;
  if (flags.config) {
    const Schema schema = bench::make_schema();
    options.config = watch.emplace(host::SettingsSources{{options.config}, *flags.config}, schema).settings().config;
    options.between_ticks = [&](Server& live) {
      if (const std::optional<host::Reload> reload = watch->apply_to(live)) {
        fmt::print(stderr, "{}\n", reload->message);
      }
    };
  }
  apply(flags, options.config.server);
  check_listen(options.config);
  print(bench::serve(options, announce), running);
  return ExitStatus::fine;
}

}  // namespace

void add_serve(Command& root) {
  add_command<ServeCommand>(root, "serve", "Host a workload");
}

}  // namespace throng::cli
