// The command line, as plain values. docs/commands.md describes each flag.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include <throng/server_config.hpp>

#include "bench/workloads/workload.hpp"

namespace throng::cli {

/// What `serve`, `bench` and `check` share. What is unset comes from the config or the workload.
struct ServerFlags {
  bench::WorkloadKind workload = bench::WorkloadKind::field;
  std::optional<std::uint32_t> players{};
  std::optional<std::uint32_t> props{};
  std::uint64_t seed = 1;
  std::optional<std::string> config{};
  std::optional<std::uint32_t> threads{};
  std::optional<IoBackend> io{};
  std::optional<std::string> listen{};
  bool open = false;
};

struct RunFlags {
  std::optional<double> seconds{};
  bool json = false;
};

struct NetworkFlags {
  double loss_ratio = 0;
  double latency_ms = 0;
  double jitter_ms = 0;
};

struct ServeCommand {
  ServerFlags server{};
  RunFlags run{};
};

struct BotsCommand {
  std::string address{};
  std::uint32_t count = 1;
  std::optional<std::string> keys_file{};
  std::string server_id{};
  std::uint32_t game_version = 0;
  std::optional<double> connect_timeout_seconds{};
  NetworkFlags network{};
  RunFlags run{};
};

struct BenchCommand {
  ServerFlags server{};
  NetworkFlags network{};
  RunFlags run{};
  bool stepped = false;
  bool baselines = false;
  std::uint32_t junk_per_second = 0;
};

struct CheckCommand {
  ServerFlags server{};
  bool any_game = false;
};

struct TicketKeyCommand {
  std::optional<std::string> file{};
};

struct TicketMintCommand {
  std::string keys_file{};
  std::string user_id{};
  std::string server_id{};
  std::string user_data{};
  std::uint32_t valid_seconds = 60;
};

/// For --help and --version.
struct PrintCommand {
  std::string text{};
};

using Command = std::variant<PrintCommand, ServeCommand, BotsCommand, BenchCommand, CheckCommand,
                             TicketKeyCommand, TicketMintCommand>;

/// Throws Error for bad usage.
[[nodiscard]] Command parse_arguments(int argc, const char* const* argv);

}  // namespace throng::cli
