// Hosts the outpost for up to ten minutes, and plays in it over UDP as a woodcutter. It prints
// "saw NAME move" for each hero that this client has seen walk. It takes a Host's flags. A player
// whose name is a ws:// URL is redirected there.
#include <iostream>
#include <set>

#include <throng/host/host.hpp>

#include "examples/outpost/bot.hpp"
#include "examples/outpost/game.hpp"

int main(int argc, char** argv) try {
  throng::host::Host host(outpost::make_schema(), {.defaults = {.config = outpost::make_config()},
                                                   .arguments = {argv + 1, argv + argc}});
  throng::Server& server = host.server();
  outpost::Game game(server, true);
  throng::Client client(outpost::make_schema(), {.game_version = 2});
  client.connect(server.address(), {.name = "witness"});
  outpost::Bot bot(std::move(client), outpost::Bot::Trade::woodcutter);
  std::set<std::string> seen;
  while (server.tick() < 18'000 && host.begin_tick()) {
    game.tick();
    for (const throng::PlayerId player : server.players()) {
      if (const std::string id = server.user_id(player);
          id.starts_with("guest:ws://") && seen.insert(id).second) {
        server.redirect_to_url(player, id.substr(6));
      }
    }
    host.end_tick();
    bot.update();
    const throng::Client& own = bot.player().client();
    for (const throng::ActorId actor : own.actors<outpost::Hero>()) {
      const outpost::Hero& hero = *own.get<outpost::Hero>(actor);
      if (outpost::distance(hero.position, outpost::camp) > 5 && seen.insert(hero.name).second) {
        std::cerr << "saw " + hero.name + " move\n";
      }
    }
  }
} catch (const std::exception& error) {
  std::cerr << "outpost_witness: " << error.what() << '\n';
  return 2;
}
