// The server for client.c. It takes an address to listen on, and runs until it is interrupted.
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <throng/server.hpp>

#include "game.hpp"

namespace {

using coins::Coin;
using coins::Pawn;

struct Walker {
  std::string name;
  std::vector<throng::ActorId> coins{};  ///< The nearest is last.
};

void welcome(throng::Server& server, throng::PlayerId player, Walker& walker) {
  server.possess(player, server.spawn(Pawn{}));
  for (int place = 3; place > 0; --place) {
    const Coin coin{.position = {.x = static_cast<float>(2 * place)}, .worth = 10 * place};
    walker.coins.push_back(server.spawn(coin, {.owner = player}));
  }
}

void walk(throng::Server& server, throng::ActorId actor, float metres, Walker& walker) {
  Pawn& pawn = *server.edit<Pawn>(actor);
  pawn.position.x += metres;
  const Coin* next = walker.coins.empty() ? nullptr : server.get<Coin>(walker.coins.back());
  if (next != nullptr && pawn.position.x >= next->position.x) {
    pawn.bag.push_back(next->worth);
    server.destroy(walker.coins.back());
    walker.coins.pop_back();
    if (walker.coins.empty()) {
      server.call(actor, coins::Praise{"well done, " + walker.name});
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  throng::Server server(coins::make_schema(),
                        {.server = {.listen = argc > 1 ? argv[1] : "127.0.0.1:7777"}});
  std::cout << "listening on " << server.address().to_string() << '\n' << std::flush;
  std::map<std::uint32_t, Walker> walkers;
  while (server.begin_tick()) {
    while (const throng::Event* event = server.poll()) {
      const std::uint32_t slot = event->player().slot;
      if (const auto* login = event->as<throng::LoginRequested>()) {
        walkers[slot] = {.name = std::string(login->name)};
      } else if (event->as<throng::Joined>() != nullptr) {
        welcome(server, event->player(), walkers[slot]);
      } else if (const auto* input = event->call<coins::Walk>()) {
        walk(server, event->actor(), input->metres, walkers[slot]);
      }
    }
    server.end_tick();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
