// What ends by itself, what stays behind, and what comes back.
#include <throng/ticket.hpp>

#include "tests/engine/server/game.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

Prop tree(std::uint64_t key) {
  return {.position = {.x = key == 1 ? 5 : 5000 + static_cast<float>(key % 100)}};
}

Player& enter_forest(Game& game, std::uint64_t trees) {
  Player& player = game.invite();
  player.on_event = [&player, trees](const Event& event) {
    for (std::uint64_t key = 1; event.as<LoadLevel>() != nullptr && key <= trees; ++key) {
      player->place(key, tree(key));
    }
  };
  REQUIRE(game.run_until([&] { return player.link.view_complete; }));
  return player;
}

RigOptions with_grace() {
  return {.config = {.connection = {.timeout_seconds = 3, .resume_seconds = 20}}};
}

TEST_CASE("an actor goes when its lifetime ends, unless it is given another") {
  Game game;
  Server& server = game.server();
  const ActorId brief = game.crate({}, {.lifetime_seconds = 1});
  const ActorId spared = game.crate({}, {.lifetime_seconds = 1});
  const ActorId renewed = game.crate({}, {.lifetime_seconds = 1});
  server.set_lifetime(spared, 0);
  game.on_server_event = [&](const Event& event) {
    if (event.actor() == renewed) {
      server.set_lifetime(renewed, 1);
    }
  };
  game.run(900ms);
  CHECK(server.exists(brief));
  game.run(1500ms);
  CHECK(!server.exists(brief));
  CHECK(game.heard.of(brief) == "ended");
  CHECK(game.heard.of(renewed) == "ended, ended");
  CHECK(server.exists(renewed));
  CHECK(server.exists(spared));
  CHECK_THROWS_WITH(server.set_lifetime(spared, -1), Catch::Contains("lifetime"));
}

TEST_CASE("an actor that outlives its owner stays, with what it owns") {
  Game game;
  Server& server = game.server();
  Player& ann = game.enter();
  const ActorId hero = game.crate({}, {.owner = ann.id});
  const ActorId house = game.crate({}, {.outlives_owner = true});
  const ActorId door = game.crate();
  server.set_owner_actor(house, hero);
  server.set_owner_actor(door, house);
  ann->disconnect();
  game.settle();
  CHECK(!server.exists(hero));
  REQUIRE(server.exists(door));
  CHECK(server.owner_actor(door) == house);
  CHECK(!server.owner(door));
}

TEST_CASE("a player hears of the gone placed actors near them, and of one's return") {
  constexpr std::uint64_t trees = 3000;
  Game game;
  Server& server = game.server();
  for (std::uint64_t key = 1; key <= trees; ++key) {
    server.destroy(server.place(key, tree(key)));
  }
  Player& ann = enter_forest(game, trees);
  CHECK(ann.heard.count("gone") == 1);
  CHECK_THROWS_WITH(server.place_again(trees + 1, Prop{}), Catch::Contains("never placed"));

  const ActorId again = server.place_again(1, tree(1));
  CHECK_THROWS_WITH(server.place_again(1, Prop{}), Catch::Contains("has its actor"));
  CHECK(game.converges(ann, {again}));
  CHECK(ann.heard.count("placed 1") == 1);

  server.set_viewpoint(ann.id, Vec3{.x = 5000});
  game.run(5s);
  CHECK(ann.heard.count("gone") == trees);

  // One returns while she is away.
  server.set_viewpoint(ann.id, {});
  game.settle();
  const ActorId far = server.place_again(777, tree(777));
  game.settle();
  server.set_viewpoint(ann.id, Vec3{.x = 5000});
  CHECK(game.converges(ann, {far}));
  CHECK(ann.heard.count("placed 777") == 1);
}

TEST_CASE("a client whose link was down resumes as the same player, and misses nothing reliable") {
  Game game(with_grace());
  Server& server = game.server();
  Player& ann = game.enter();
  const ActorId own = game.crate({}, {.owner = ann.id});
  REQUIRE(game.converges(ann, {own}));
  game.black_out(ann.link);
  game.run(4s);
  CHECK(game.heard.count("lost") == 1);
  CHECK(ann.heard.count("lost") == 1);
  server.edit<Crate>(own)->a = 5;
  server.call(own, Tell{.number = 1});
  CHECK(ann->call(own, Ask{.number = 2}) == Status::ok);
  const ActorId built = game.crate();
  game.run(12s);

  game.network.set_faults(game.server_address, ann.link.address, {});
  game.network.set_faults(ann.link.address, game.server_address, {});
  CHECK(game.run_until([&] { return ann.heard.count("back") == 1; }, 1500ms));
  CHECK(game.converges(ann, {own, built}));
  CHECK(ann.heard.of(own) == "spawn, owned, tell 1");
  CHECK(game.heard.of(own) == "ask 2");
  CHECK(game.heard.count("back") == 1);
  CHECK(game.departures.empty());
}

TEST_CASE("a client resumes from another address") {
  Game game(with_grace());
  Player& ann = game.enter();
  game.black_out(ann.link);
  ann.link.address = address_of("10.9.9.9:1234");
  CHECK(game.run_until([&] { return ann.heard.count("back") == 1; }, 10s));
  CHECK(game.converges(ann, {game.crate()}));
  CHECK(game.departures.empty());
}

TEST_CASE("a player who is not back in time has timed out on both sides") {
  Game game(with_grace());
  Player& ann = game.enter();
  game.black_out(ann.link);
  game.run(22s);
  CHECK(game.departures.empty());
  game.run(2s);
  REQUIRE(game.departures.size() == 1);
  CHECK(game.departures[0].reason == CloseReason::timed_out);
  REQUIRE(ann.link.disconnects.size() == 1);
  CHECK(ann.link.disconnects[0].reason == CloseReason::timed_out);
}

TEST_CASE("a client learns of a restarted server within a second") {
  Game game(GENERATE(RigOptions{}, with_grace()));
  Player& ann = game.enter();
  game.black_out(ann.link);
  game.restart_server(99);
  game.run(GENERATE(0ms, 1500ms));
  game.network.set_faults(game.server_address, ann.link.address, {});
  game.network.set_faults(ann.link.address, game.server_address, {});
  REQUIRE(game.run_until([&] { return !ann.link.disconnects.empty(); }, 1s));
  CHECK(ann.link.disconnects[0].reason == CloseReason::server_restarted);
}

TEST_CASE("those in a login queue take no seat, get messages, and wait as long as it takes") {
  Game game({.config = {.server = {.max_players = 1, .max_waiting = 1},
                        .connection = {.login_timeout_seconds = 2}}});
  Server& server = game.server();
  Player& ann = game.enter();
  PlayerId waiting;
  game.on_server_event = [&](const Event& event) {
    if (event.as<LoginRequested>() != nullptr) {
      waiting = event.player();
      server.hold(waiting);
    }
  };
  const Player& bob = game.invite();
  game.run(40s);
  const Player& eve = game.invite();
  CHECK(!server.approve(waiting));
  CHECK(server.send(waiting, files, pattern(3)) == Status::ok);
  game.settle();
  CHECK(bob.heard.count("message") == 1);
  CHECK(server.stats().players == 1);
  CHECK(server.stats().waiting_players == 1);
  REQUIRE(eve.link.disconnects.size() == 1);
  CHECK(eve.link.disconnects[0].reason == CloseReason::server_full);

  ann->disconnect();
  game.settle();
  CHECK(server.approve(waiting));
  CHECK(game.run_until([&] { return bob.link.view_complete; }));
}

TEST_CASE("a server admits a range of game versions, and Joined has the ticket") {
  const TicketKey key{.id = 1};
  Game game({.config = {.server = {.game_version = 5, .min_game_version = 4, .max_game_version = 6},
                        .tickets = {.keys = {key}}}});
  std::string seen;
  game.on_server_event = [&](const Event& event) {
    if (const auto* login = event.as<LoginRequested>()) {
      seen += std::to_string(login->game_version);
    } else if (const auto* joined = event.as<Joined>()) {
      seen += joined->ticket->user_data;
    }
  };
  for (std::uint32_t version = 3; version <= 7; ++version) {
    const Player& player =
        game.invite({.config = {.game_version = version},
                     .ticket = mint_ticket(key, {.user_id = std::to_string(version),
                                                 .expires_at = game.clock->wall() + 1min,
                                                 .user_data = "+"})});
    game.settle();
    seen += player.link.disconnects.empty()
                ? " "
                : std::string(to_string(player.link.disconnects[0].reason)) + ' ';
  }
  CHECK(seen == "client_outdated 4+ 5+ 6+ server_outdated ");
}

TEST_CASE("a placed actor that returns at once never stands beside the old one") {
  Game game(GENERATE(RigOptions{}, with_bad_link(1), with_bad_link(2)));
  ActorId oak = game.server().place(1, tree(1));
  Player& ann = enter_forest(game, 1);
  std::size_t most = 0;
  ann.on_event = [&](const Event& /*event*/) { most = std::max(most, ann->actors().size()); };
  for (int round = 0; round < 20; ++round) {
    game.server().destroy(oak);
    oak = game.server().place_again(1, tree(1));
    game.run(300ms);
  }
  CHECK(game.converges(ann, {oak}));
  CHECK(most == 1);
}

TEST_CASE("an actor whose lifetime has ended waits until the game has polled that") {
  Game game;
  const ActorId brief = game.crate({}, {.lifetime_seconds = 0.1});
  for (int tick = 0; tick < 10 && game.server().begin_tick(); ++tick) {
    game.server().end_tick();
  }
  game.settle();
  CHECK(game.heard.of(brief) == "ended");
  CHECK(!game.server().exists(brief));
}

TEST_CASE("a login says whether it replaces a player who was in the game") {
  const TicketKey key{.id = 1};
  Game game({.config = {.tickets = {.keys = {key}}}});
  std::vector<bool> replaces;
  game.on_server_event = [&](const Event& event) {
    if (const auto* login = event.as<LoginRequested>()) {
      replaces.push_back(login->replaces);
    }
  };
  for (const char* user : {"ann", "bob", "ann"}) {
    game.enter(
        {.ticket = mint_ticket(key, {.user_id = user, .expires_at = game.clock->wall() + 1min})});
  }
  CHECK(replaces == std::vector{false, false, true});
}

}  // namespace
}  // namespace throng::test
