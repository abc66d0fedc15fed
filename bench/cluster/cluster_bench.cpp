// What a cluster costs each of two servers in `town`. docs/cluster.md has the method.
// Usage: cluster_bench NEW_FOLDER NATS_URL [PLAYERS [CUT_PERCENT [SECONDS [ROUNDS]]]]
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
#include "host/cluster_part.hpp"
#include "host/host_environment.hpp"

namespace throng::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array<const char*, 2> half_names{"west", "east"};
constexpr std::chrono::seconds settling_time{8};

struct Setup {
  std::string folder{};
  std::string nats{};
  Workload workload{};
  double cut = 0;
  std::chrono::seconds window{};
  bool in_cluster = false;
};

struct HalfReport {
  double cpu_ms_per_tick = 0;
  std::size_t players = 0;
  std::size_t copies = 0;
  double arrivals_per_second = 0;
  double kilobytes_per_second = 0;
  std::uint64_t skipped_ticks = 0;
};

/// Between the bots and the two servers.
struct Board {
  enum class Phase : std::uint8_t { settling, measuring, over };

  Clock::time_point start = Clock::now();
  std::atomic<Phase> phase{};
  std::array<std::atomic<std::uint16_t>, 2> ports{};
  std::array<HalfReport, 2> reports{};
};

host::Settings settings_of(const Setup& setup, std::size_t half) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  host::Settings settings{.config = setup.workload.config(),
                          .log = {.level = LogLevel::error},
                          .store = {.file = setup.folder + '/' + half_names.at(half) + ".db"}};
  settings.config.server.listen = "127.0.0.1:0";
  settings.config.server.threads = 1;
  // Room for the seats that are kept, and for the connections that are closing.
  settings.config.server.max_players *= 2;
  settings.config.limits.handshakes_per_address_second =
      settings.config.limits.handshakes_per_second;
  if (setup.in_cluster) {
    settings.cluster = {.name = half_names.at(half),
                        .nats = setup.nats,
                        .world = "bench-" + std::to_string(getppid()),
                        .homes = {"west"}};
    settings.zones = {{"west", {.x = {-endless, setup.cut}}},
                      {"east", {.x = {setup.cut, endless}}}};
  }
  return settings;
}

int serve_half(const Setup& setup, std::size_t half, Board& board) {
  host::Host host = host::make_host(make_numbered_schema(), {.defaults = settings_of(setup, half)},
                                    {.announces = false});
  Server& server = host.server();
  TownHalf game(host, setup.workload, half == 0, setup.cut);
  const double rate = setup.workload.tick_rate;
  const auto first_tick = static_cast<Tick>(to_seconds(Clock::now() - board.start) * rate);
  const auto play_while = [&](Board::Phase phase) {
    std::uint64_t ticks = 0;
    for (; board.phase == phase && host.begin_tick(); ++ticks) {
      game.play(first_tick + server.tick());
      host.end_tick();
    }
    return static_cast<double>(ticks);
  };
  const auto bytes_sent = [&] {
    return setup.in_cluster ? host::cluster_part_of(host)->status().bytes_sent : 0;
  };
  board.ports.at(half) = server.address().port;
  play_while(Board::Phase::settling);

  const Duration cpu = process_cpu_time();
  const std::uint64_t arrivals = game.arrivals();
  const std::uint64_t bytes = bytes_sent();
  const std::uint64_t skipped = server.stats().skipped_ticks;
  const double ticks = play_while(Board::Phase::measuring);
  const double seconds = to_seconds(setup.window);
  board.reports.at(half) = {1000 * to_seconds(process_cpu_time() - cpu) / ticks,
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
  const Duration period = Duration(std::chrono::seconds(1)) / setup.workload.tick_rate;
  const Clock::time_point end = Clock::now() + time;
  for (Clock::time_point next = Clock::now(); next < end;
       next = std::max(next + period, Clock::now())) {
    std::this_thread::sleep_until(next);
    for (Client& bot : bots) {
      while (bot.input_progress().due &&
             bot.send_input(town::Controls{.forward = 1}) == Status::ok) {
      }
      bot.update();
      while (bot.poll() != nullptr) {
      }
    }
  }
}

std::array<HalfReport, 2> measure(const Setup& setup) {
  std::filesystem::create_directories(setup.folder);
  const std::shared_ptr board = make_shared_with_children<Board>();
  std::list<ChildProcess> servers;
  for (std::size_t half = 0; half < 2; ++half) {
    servers.emplace_back([&] { return serve_half(setup, half, *board); });
    while (board->ports.at(half) == 0 && !servers.back().status()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
  const World world(setup.workload);
  const Schema schema = make_numbered_schema();
  std::vector<Client> bots;
  for (std::uint32_t pawn = 0; pawn < setup.workload.players; ++pawn) {
    const std::size_t half = setup.in_cluster || world.body(pawn, 0).position.x < setup.cut ? 0 : 1;
    bots.emplace_back(schema, ClientConfig{.keeper_thread = false})
        .connect(Address::resolve("127.0.0.1:" + std::to_string(board->ports.at(half))),
                 {.name = std::to_string(pawn)});
    if (pawn % 20 == 0) {
      run_bots(bots, setup, std::chrono::milliseconds(50));
    }
  }
  run_bots(bots, setup, settling_time);
  board->phase = Board::Phase::measuring;
  run_bots(bots, setup, setup.window);
  board->phase = Board::Phase::over;
  for (ChildProcess& server : servers) {
    while (!server.status()) {
      run_bots(bots, setup, std::chrono::milliseconds(100));
    }
    if (server.status() != 0) {
      throw Error("a server has failed");
    }
  }
  if (setup.in_cluster && board->reports[1].players == 0) {
    throw Error("no player has reached the east; is NATS at " + setup.nats + '?');
  }
  return board->reports;
}

void compare(Setup setup, std::size_t rounds) {
  const std::string folder = setup.folder;
  std::array<std::vector<double>, 2> ratios;
  for (std::size_t round = 0; round < rounds; ++round) {
    std::array<std::array<HalfReport, 2>, 2> reports;
    for (const bool in_cluster : {round % 2 == 0, round % 2 != 0}) {
      setup.in_cluster = in_cluster;
      setup.folder = folder + '/' + std::to_string(round) + (in_cluster ? "-cluster" : "-alone");
      reports.at(in_cluster ? 1 : 0) = measure(setup);
    }
    for (std::size_t half = 0; half < 2; ++half) {
      const HalfReport& alone = reports[0].at(half);
      const HalfReport& joined = reports[1].at(half);
      ratios.at(half).push_back(joined.cpu_ms_per_tick / alone.cpu_ms_per_tick);
      std::printf(
          "%s: alone %.2f ms for %zu players; joined %.2f ms for %zu, with %zu copies, "
          "%.0f arrivals/s and %.0f kB/s; %ju ticks skipped\n",
          half_names.at(half), alone.cpu_ms_per_tick, alone.players, joined.cpu_ms_per_tick,
          joined.players, joined.copies, joined.arrivals_per_second, joined.kilobytes_per_second,
          alone.skipped_ticks + joined.skipped_ticks);
    }
  }
  for (std::size_t half = 0; half < 2; ++half) {
    std::vector<double>& own = ratios.at(half);
    std::ranges::sort(own);
    std::printf("%s costs %.2f times its half alone (from %.2f to %.2f)\n", half_names.at(half),
                own[own.size() / 2], own.front(), own.back());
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
  if (words.size() < 2 || std::filesystem::exists(words[0])) {
    throw throng::Error(
        "usage: cluster_bench NEW_FOLDER NATS_URL [PLAYERS [CUT_PERCENT [SECONDS [ROUNDS]]]]");
  }
  const auto workload = bench::Workload::sized(bench::WorkloadKind::town, number(2, 1000));
  bench::compare({words[0], words[1], workload, workload.side_metres() * number(3, 50) / 100,
                  std::chrono::seconds(number(4, 10))},
                 number(5, 3));
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "cluster_bench: %s\n", error.what()));
  return 2;
}
