// What saving costs a tick, and how long a start takes. docs/performance.md has the method.
// Usage: store_bench NEW_FILE [ACTORS [CHANGING [SECONDS]]]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <throng/host/host.hpp>

namespace {

using Clock = std::chrono::steady_clock;

struct Chest {
  throng::Vec3 position;
  int health = 100;
  std::vector<int> items = std::vector(4, 1);
};

struct Load {
  std::size_t actors = 0;
  std::size_t changing = 0;
  std::size_t seconds = 0;
};

std::mt19937 seeded_dice() {
  return std::mt19937(1);  // NOLINT(bugprone-random-generator-seed): each run is the same game.
}

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

throng::host::Host make_host(const std::string& file) {
  throng::Schema schema("store_bench");
  schema.actor<Chest>("chest")
      .position(&Chest::position)
      .field("health", &Chest::health)
      .field("items", &Chest::items);
  return throng::host::Host(schema,
                            {.defaults = {.config = {.server = {.listen = "", .threads = 1}},
                                          .log = {.level = throng::LogLevel::error},
                                          .store = {.file = file}}});
}

/// In real time, since the store's thread needs its share. Other actors change in each tick.
void play(const char* name, throng::host::Host& host, const Load& load) {
  throng::Server& server = host.server();
  const std::vector actors = server.actors();
  std::mt19937 dice = seeded_dice();
  std::vector<double> times;
  const std::size_t warm_up = 2 * std::size_t{server.tick_rate()};
  for (std::size_t tick = 0;
       tick < warm_up + (load.seconds * server.tick_rate()) && host.begin_tick(); ++tick) {
    const Clock::time_point start = Clock::now();
    for (std::size_t count = 0; count < load.changing; ++count) {
      Chest& chest = *server.edit<Chest>(actors[dice() % actors.size()]);
      chest.position.x += 0.5F;
      ++chest.items[0];
    }
    host.end_tick();
    if (tick >= warm_up) {
      times.push_back(milliseconds_since(start));
    }
  }
  std::ranges::sort(times);
  if (!times.empty()) {
    std::printf("%-14s tick: median %.2f ms, p99 %.2f ms, slowest %.2f ms\n", name,
                times[times.size() / 2], times[times.size() * 99 / 100], times.back());
  }
}

void populate(throng::Server& server, const Load& load) {
  // In no order, as a store restores them.
  std::vector<std::size_t> order(load.actors);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, seeded_dice());
  for (const std::size_t index : order) {
    const std::size_t row = index / 1000;
    server.spawn(
        Chest{.position = {8 * static_cast<float>(index % 1000), 8 * static_cast<float>(row)}},
        {.lasting = true});
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto number = [&](std::size_t index, std::size_t usual) {
    return index < words.size() ? std::max(std::stoul(words[index]), 1UL) : usual;
  };
  if (words.empty() || std::filesystem::exists(words[0])) {
    throw throng::Error("usage: store_bench NEW_FILE [ACTORS [CHANGING [SECONDS]]]");
  }
  const Load load{
      .actors = number(1, 500'000), .changing = number(2, 5000), .seconds = number(3, 20)};
  {
    throng::host::Host host = make_host("");
    populate(host.server(), load);
    play("without store", host, load);
  }
  populate(make_host(words[0]).server(), load);
  const Clock::time_point start = Clock::now();
  throng::host::Host host = make_host(words[0]);
  host.begin_tick();
  host.end_tick();
  std::printf("start, to the end of the first tick: %.0f ms, %zu actors, %ju MB\n",
              milliseconds_since(start), host.server().actors().size(),
              std::filesystem::file_size(words[0]) / 1'000'000);
  play("with store", host, load);
  std::printf("the disk is %ju ticks behind\n",
              host.server().tick() - host.store().value_or(throng::host::StoreStatus{}).saved_tick);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "store_bench: %s\n", error.what()));
  return 2;
}
