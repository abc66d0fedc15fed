// A small open world that lasts, with bots in it. README.md says what each file shows.
#include <array>
#include <charconv>
#include <cmath>
#include <deque>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <throng/host/host.hpp>

#include "bot.hpp"
#include "game.hpp"

namespace {

constexpr const char* usage = R"(Usage: outpost [OPTIONS]

  --bots COUNT     How many bots play (40)
  --seconds COUNT  Stop after this long

The world is kept in outpost.db. The server also takes --config FILE, --listen ADDRESS,
--admin PORT, --record FILE and --set TABLE.KEY=VALUE.
)";

struct Options {
  bool help = false;
  std::uint32_t bots = 40;
  std::uint32_t seconds = 0;
  std::vector<std::string> for_host;
};

Options parse(const std::vector<std::string>& words) {
  Options options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (const std::string& flag = *word; flag == "--bots" || flag == "--seconds") {
      const std::string text = word + 1 == words.end() ? "" : *++word;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(),
                                                flag == "--bots" ? options.bots : options.seconds);
      if (error != std::errc() || end != text.data() + text.size()) {
        throw std::runtime_error(flag + " takes a whole number");
      }
    } else {
      options.help = options.help || flag == "--help" || flag == "-h";
      options.for_host.push_back(flag);
    }
  }
  return options;
}

std::string bot_name(std::uint32_t number) {
  constexpr std::array starts{"Al",  "Bre", "Cor", "Da",  "El", "Fen",
                              "Gil", "Ho",  "Is",  "Jun", "Ka"};
  constexpr std::array ends{"da", "wyn", "rin", "mar", "lo", "sa", "dric"};
  const std::size_t round = number / (starts.size() * ends.size());
  return std::string(starts[number % starts.size()]) + ends[number % ends.size()] +
         (round == 0 ? "" : std::to_string(round));
}

void report(const throng::Server& server) {
  int wood = 0;
  for (const throng::SearchResult& chest : server.in_sphere<outpost::Chest>(outpost::camp, 1)) {
    wood += server.get<outpost::Chest>(chest.actor)->wood;
  }
  std::cout << server.players().size() << " players, " << server.actors<outpost::Stump>().size()
            << " trees felled, " << wood << " wood in the camp\n"
            << std::flush;
}

void run(const Options& options) {
  throng::host::Host host(outpost::make_schema(), {.defaults = {.config = outpost::make_config(),
                                                                .store = {.file = "outpost.db"}},
                                                   .arguments = options.for_host,
                                                   .handle_signals = true});
  throng::Server& server = host.server();
  const std::optional store = host.store();
  outpost::Game game(server, !store || store->is_new, 60, host.cluster());
  const throng::host::Settings& settings = host.settings();
  if (const auto zone = settings.zones.find(settings.cluster.name); zone != settings.zones.end()) {
    const auto [from, to] = zone->second.x;
    server.spawn(outpost::Signpost{zone->first, static_cast<float>(std::isinf(from) ? to : from)});
  }
  std::deque<outpost::Bot> bots;
  for (std::uint32_t number = 0; number < options.bots; ++number) {
    bots.emplace_back(server.local_client({.game_version = 2, .keeper_thread = false},
                                          {.name = bot_name(number)}),
                      static_cast<outpost::Bot::Trade>(number % 4), number);
  }
  report(server);
  for (std::uint64_t ticks = 1; host.begin_tick(); ++ticks) {
    game.tick();
    if (ticks % (std::uint64_t{5} * outpost::ticks_per_second) == 0) {
      report(server);
    }
    if (ticks == std::uint64_t{options.seconds} * outpost::ticks_per_second) {
      server.stop();
    }
    host.end_tick();
    for (outpost::Bot& bot : bots) {
      bot.update();
    }
  }
  report(server);
}

}  // namespace

int main(int argc, char** argv) try {
  if (const Options options = parse({argv + 1, argv + argc}); options.help) {
    std::cout << usage;
  } else {
    run(options);
  }
} catch (const std::exception& error) {
  std::cerr << "outpost: " << error.what() << '\n';
  return 2;
}
