// Runs the examples of docs/open-worlds.md.
#include "open_worlds.inc"
#include "tests/engine/server/game.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

TEST_CASE("the recipes for open worlds do what they say") {
  Game game({.config = {.connection = {.timeout_seconds = 3, .resume_seconds = 60}}}, frontier());
  Server& server = game.server();
  Player& ann = game.enter();
  Client& client = *ann.link.client;
  const ActorId ranger = server.spawn(Ranger{});
  const ActorId target = server.spawn(Ranger{.position = {.x = 9}});
  const ActorId door = server.spawn(Door{});
  server.possess(ann.id, ranger);
  game.on_server_event = [&](const Event& event) {
    on_link_event(server, event);
    if (event.call<::Knock>() != nullptr) {
      on_knock(server, event);
    } else if (event.call<Loose>() != nullptr) {
      on_loose(server, event, true);
    }
  };
  game.settle();
  CHECK(first_hit(server, ann.id, {}, {.x = 20}) == target);

  SpawnPredictor<Bolt> bolts(glide);
  shoot(client, bolts, ranger);
  client.call(door, ::Knock{});
  end_the_day(server);
  game.settle();
  REQUIRE(bolts.draw(client).size() == 1);
  CHECK(bolts.draw(client)[0].actor == server.actors<Bolt>().at(0));
  CHECK(ann.sees<Door>(door).open);

  server.destroy(server.place(1, Oak{{.x = 900}}));
  regrow(server, 1, Oak{{.x = 900}});
  CHECK(server.actors<Oak>().size() == 1);
  enter_dungeon(server, ranger, 5);
  game.settle();
  CHECK(!client.knows(door));

  game.black_out(ann.link);
  game.run(4s);
  CHECK(server.get<Ranger>(ranger)->away);
  game.network.set_faults(game.server_address, ann.link.address, {});
  game.network.set_faults(ann.link.address, game.server_address, {});
  take_the_reins(server, ann.id, server.spawn(Wagon{}));
  game.run(2s);
  Steering steering = make_steering();
  steering.reconcile(client);
  CHECK(steering.state<Wagon>() != nullptr);
}

}  // namespace
}  // namespace throng::test
