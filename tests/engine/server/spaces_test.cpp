#include "tests/engine/server/game.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

TEST_CASE("nothing crosses a space: not what is near, owned, shown or for everyone") {
  Game game(GENERATE(RigOptions{}, with_bad_link(3)));
  Server& server = game.server();
  const Player& ann = game.enter();
  const ActorId outside = game.crate();
  const ActorId near = game.crate({}, {.space = 7});
  const ActorId owned = game.crate({.position = {.x = 900}}, {.owner = ann.id, .space = 7});
  const ActorId shown = game.crate({.position = {.x = 900}}, {.space = 7});
  const ActorId score = server.spawn(Score{}, {.space = 7});
  server.set_visibility(shown, ann.id, Visibility::shown);
  CHECK(game.converges(ann, {outside}));
  CHECK(server.explain(ann.id, owned).relevance == Relevance::other_space);
  server.call(owned, Tell{});
  game.settle();
  CHECK(ann.heard.count("tell") == 0);

  server.set_space(ann.id, 7);
  CHECK(game.converges(ann, {near, owned, shown, score}));
  server.set_space(score, 8);
  server.set_space(outside, 7);
  CHECK(game.converges(ann, {near, owned, shown, outside}));
}

TEST_CASE(
    "what is attached shares its parent's space, and a possessed actor takes its player along") {
  Game game;
  Server& server = game.server();
  const Player& ann = game.enter();
  const Player& bob = game.enter();
  const ActorId cart = game.crate();
  const ActorId rider = game.crate({}, {.space = 4});
  const ActorId inside = game.crate({}, {.space = 9});
  server.possess(ann.id, rider);
  CHECK(server.space(ann.id) == 4);
  server.attach(rider, cart);
  CHECK(server.space(rider) == 0);
  CHECK(game.converges(ann, {cart, rider}));
  CHECK_THROWS_WITH(server.set_space(rider, 9), Catch::Contains("attached"));

  server.set_space(cart, 9);
  CHECK(server.space(ann.id) == 9);
  CHECK(game.converges(ann, {cart, rider, inside}));
  CHECK(game.converges(bob, {}));
  server.detach(rider);
  CHECK(server.space(rider) == 9);
}

TEST_CASE("a space is left at once, whatever the class's lingering or freezing") {
  Game game(with_class("crate", GENERATE(ClassPolicy{.linger_seconds = 60},
                                         ClassPolicy{.on_leave = OnLeave::freeze})));
  const Player& ann = game.enter();
  const ActorId crate = game.crate();
  REQUIRE(game.converges(ann, {crate}));
  GENERATE(true, false) ? game.server().set_space(crate, 1) : game.server().set_space(ann.id, 1);
  game.settle();
  CHECK(!ann->knows(crate));
}

TEST_CASE("each of a thousand spaces at one place holds only its own") {
  Game game;
  std::vector<ActorId> crates(1000);
  for (std::uint32_t space = 0; space < 1000; ++space) {
    crates[space] = game.crate({}, {.space = space * 4'000'000});
  }
  const Player& ann = game.enter();
  for (const std::uint32_t space : {0U, 999U, 512U}) {
    game.server().set_space(ann.id, space * 4'000'000);
    CHECK(game.converges(ann, {crates[space]}));
    CHECK(game.server().in_sphere({}, 5, {.space = space * 4'000'000}).size() == 1);
  }
}

TEST_CASE("a broadcast reaches every space once, on a bad link too") {
  Game game(with_bad_link(5));
  const Player& ann = game.enter();
  const Player& bob = game.enter();
  game.server().set_space(bob.id, 3);
  CHECK(game.server().broadcast(Shout{.number = 4}) == Status::ok);
  CHECK(game.server().broadcast_named("flash", {{"number", 5}}) == Status::ok);
  game.run(10s);
  CHECK(ann.heard.count("shout 4") == 1);
  CHECK(bob.heard.count("shout 4") == 1);
  CHECK(bob.heard.count("flash 5") == 1);
  CHECK_THROWS_AS(game.server().broadcast(Tell{}), Error);
  CHECK_THROWS_AS(game.server().broadcast(Whisper<Audience::team>{}), Error);
}

TEST_CASE("a broadcast just before a travel arrives") {
  Game game;
  const Player& ann = game.enter();
  game.server().broadcast(Shout{.number = 4});
  game.server().travel("next");
  game.settle();
  CHECK(ann.heard.count("shout 4") == 1);
}

TEST_CASE("a spectator's screen is searched in their target's space") {
  Game game;
  const Player& ann = game.enter();
  const Player& bob = game.enter();
  game.server().set_space(ann.id, 2);
  game.server().spectate(bob.id, ann.id);
  REQUIRE(game.converges(bob, {game.crate({}, {.space = 2})}));
  CHECK(game.server().in_sphere({}, 1, {.as_seen_by = bob.id}).size() == 1);
}

}  // namespace
}  // namespace throng::test
