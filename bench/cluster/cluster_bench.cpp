// What a cluster costs each of two servers in `town`. docs/cluster.md has the method.
// Usage: cluster_bench NEW_FOLDER NATS_URL [PLAYERS [CUT_PERCENT [SECONDS]]]
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <list>
#include <thread>

#include <unistd.h>

#include "bench/cluster/town_half.hpp"
#include "bench/harness/child_process.hpp"
#include "bench/harness/shared_memory.hpp"
#include "bench/harness/usage.hpp"
#include "engine/client/client_environment.hpp"
#include "engine/server/server_environment.hpp"
#include "host/host_environment.hpp"

namespace throng::bench {
namespace {

using namespace std::chrono_literals;

/// The two halves alone, and the two as a cluster. All four run at once on one core, so that a
/// noisy machine slows them alike.
struct Role {
  const char* name = nullptr;
  bool in_cluster = false;
};
constexpr std::array<Role, 4> roles{
    {{"west", false}, {"east", false}, {"west", true}, {"east", true}}};

/// Runs at a third of real time, which leaves room for all four.
class SlowClock final : public io::Clock {
 public:
  [[nodiscard]] Time now() const override { return start_ + ((real_.now() - start_) / slowdown); }
  [[nodiscard]] std::chrono::sys_seconds wall() const override { return real_.wall(); }
  void sleep_until(Time time) override { real_.sleep_until(start_ + ((time - start_) * slowdown)); }
  [[nodiscard]] Duration elapsed() const { return now() - start_; }

 private:
  static constexpr int slowdown = 3;

  io::SystemClock real_;
  Time start_ = real_.now();
};

struct Setup {
  std::string folder{};
  std::string nats{};
  Workload workload{};
  double cut = 0;
  std::chrono::seconds window{};
  std::vector<Core> cores =
      allowed_cores();  ///< The servers have the first, and the bots the last.
  std::shared_ptr<SlowClock> clock = std::make_shared<SlowClock>();
};

struct HalfReport {
  double cpu_ms_per_tick = 0;
  std::size_t players = 0;
  std::size_t copies = 0;
  double arrivals_per_second = 0;
  double kilobytes_per_second = 0;
  std::uint64_t skipped_ticks = 0;
};

/// Between the bots and the servers.
struct Board {
  enum class Phase : std::uint8_t { settling, measuring, over };

  std::atomic<Phase> phase{};
  std::array<std::atomic<std::uint16_t>, roles.size()> ports{};
  std::array<HalfReport, roles.size()> reports{};
};

host::Host make_half(const Setup& setup, std::size_t index) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  host::Settings settings{.config = setup.workload.config(),
                          .log = {.level = LogLevel::error},
                          .store = {.file = setup.folder + '/' + std::to_string(index) + ".db"}};
  ServerOptions& options = settings.config.server;
  options.listen = "127.0.0.1:0";
  options.threads = 1;
  options.max_players *= 2;  // Room for the seats that are kept for players who cross.
  if (roles.at(index).in_cluster) {
    settings.cluster = {.name = roles.at(index).name,
                        .nats = setup.nats,
                        .world = "bench-" + std::to_string(getppid()),
                        .homes = {"west"}};
    settings.zones = {{"west", {.x = {-endless, setup.cut}}},
                      {"east", {.x = {setup.cut, endless}}}};
  }
  const auto make_server = [&](const Schema& schema, const ServerConfig& config) {
    return server::make_server(schema, config, {.clock = setup.clock});
  };
  return host::make_host(make_numbered_schema(), {.defaults = settings},
                         {.make_server = make_server, .announces = false});
}

int serve_half(const Setup& setup, std::size_t index, Board& board) {
  run_only_on(std::span(setup.cores).first(1));
  host::Host host = make_half(setup, index);
  Server& server = host.server();
  TownHalf game(host, setup.workload, index % 2 == 0, setup.cut);
  const double rate = setup.workload.tick_rate;
  // They take turns, so that none evicts another from the cache in the midst of its tick.
  const auto first_tick = static_cast<Tick>(to_seconds(setup.clock->elapsed()) * rate) + 1;
  setup.clock->sleep_until(
      setup.clock->now() - setup.clock->elapsed() +
      from_seconds((static_cast<double>(first_tick) + (static_cast<double>(index) / roles.size())) /
                   rate));
  const auto play_while = [&](Board::Phase phase) {
    double ticks = 0;
    for (; board.phase == phase && host.begin_tick(); host.end_tick()) {
      game.play(first_tick + server.tick());
      ++ticks;
    }
    return ticks;
  };
  const auto bytes_sent = [&] {
    return host.cluster() != nullptr ? host::cluster_part_of(host)->status().bytes_sent : 0;
  };
  board.ports.at(index) = server.address().port;
  play_while(Board::Phase::settling);

  const Duration cpu = process_cpu_time();
  const std::uint64_t arrivals = game.arrivals();
  const std::uint64_t bytes = bytes_sent();
  const std::uint64_t skipped = server.stats().skipped_ticks;
  const double ticks = play_while(Board::Phase::measuring);
  const double seconds = to_seconds(setup.window);
  board.reports.at(index) = {1000 * to_seconds(process_cpu_time() - cpu) / ticks,
                             server.players().size(),
                             server.stats().actors - server.actors().size(),
                             static_cast<double>(game.arrivals() - arrivals) / seconds,
                             static_cast<double>(bytes_sent() - bytes) / seconds / 1000,
                             server.stats().skipped_ticks - skipped};
  for (host.shut_down(); host.begin_tick(); host.end_tick()) {
  }
  return 0;
}

void run_bots(std::vector<Client>& bots, const Setup& setup, Duration time) {
  SlowClock& clock = *setup.clock;
  const Time end = clock.now() + time;
  for (Time next = clock.now(); next < end; clock.sleep_until(next)) {
    for (Client& bot : bots) {
      while (bot.input_progress().due &&
             bot.send_input(town::Controls{.forward = 1}) == Status::ok) {
      }
      bot.update();
      while (bot.poll() != nullptr) {
      }
    }
    next = std::max(next + (Duration(1s) / setup.workload.tick_rate), clock.now());
  }
}

/// Each pawn has a bot in the cluster, and one on its half alone.
std::vector<Client> connect_bots(const Setup& setup, const Board& board) {
  const World world(setup.workload);
  const Schema schema = make_numbered_schema();
  std::vector<Client> bots;
  for (std::uint32_t pawn = 0; pawn < setup.workload.players; ++pawn) {
    for (const std::size_t index : {world.body(pawn, 0).position.x < setup.cut ? 0U : 1U, 2U}) {
      bots.push_back(client::make_client(schema, {.keeper_thread = false}, {.clock = setup.clock}));
      bots.back().connect(Address::resolve("127.0.0.1:" + std::to_string(board.ports.at(index))),
                          {.name = std::to_string(pawn)});
    }
    if (pawn % 20 == 0) {
      run_bots(bots, setup, 1ms);
    }
  }
  return bots;
}

std::array<HalfReport, roles.size()> measure(const Setup& setup) {
  std::filesystem::create_directories(setup.folder);
  const std::shared_ptr board = make_shared_with_children<Board>();
  std::list<ChildProcess> servers;
  for (std::size_t index = 0; index < roles.size(); ++index) {
    servers.emplace_back([&] { return serve_half(setup, index, *board); });
    while (board->ports.at(index) == 0 && !servers.back().status()) {
      std::this_thread::sleep_for(10ms);
    }
  }
  run_only_on(std::span(setup.cores).last(1));
  std::vector bots = connect_bots(setup, *board);
  run_bots(bots, setup, 5s);
  board->phase = Board::Phase::measuring;
  run_bots(bots, setup, setup.window);
  board->phase = Board::Phase::over;
  for (ChildProcess& server : servers) {
    while (!server.status()) {
      run_bots(bots, setup, 100ms);
    }
    if (server.status() != 0) {
      throw Error("a server has failed");
    }
  }
  if (board->reports[3].players == 0) {
    throw Error("no player has reached the east; is NATS at " + setup.nats + '?');
  }
  return board->reports;
}

void print_costs(const std::array<HalfReport, roles.size()>& reports) {
  for (std::size_t half = 0; half < 2; ++half) {
    const HalfReport& alone = reports.at(half);
    const HalfReport& joined = reports.at(half + 2);
    std::printf(
        "%s costs %.2f times its half alone: %.2f ms a tick for %zu players, against %.2f for %zu\n"
        "  %zu copies, %.0f actors arrive a second, %.0f kB/s to NATS, %ju ticks skipped\n",
        roles.at(half).name, joined.cpu_ms_per_tick / alone.cpu_ms_per_tick, joined.cpu_ms_per_tick,
        joined.players, alone.cpu_ms_per_tick, alone.players, joined.copies,
        joined.arrivals_per_second, joined.kilobytes_per_second,
        alone.skipped_ticks + joined.skipped_ticks);
  }
}

}  // namespace
}  // namespace throng::bench

int main(int argc, char** argv) try {
  namespace bench = throng::bench;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto number = [&](std::size_t index, std::uint32_t usual) {
    return index < words.size()
               ? static_cast<std::uint32_t>(std::max(std::stoul(words[index]), 1UL))
               : usual;
  };
  if (words.size() < 2 || std::filesystem::exists(words[0]) || bench::allowed_cores().size() < 2) {
    throw throng::Error(
        "usage, on two cores or more: cluster_bench NEW_FOLDER NATS_URL [PLAYERS [CUT_PERCENT "
        "[SECONDS]]]");
  }
  const auto workload = bench::Workload::sized(bench::WorkloadKind::town, number(2, 1000));
  bench::print_costs(
      bench::measure({words[0], words[1], workload, workload.side_metres() * number(3, 50) / 100,
                      std::chrono::seconds(number(4, 10))}));
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "cluster_bench: %s\n", error.what()));
  return 2;
}
