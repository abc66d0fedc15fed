#include <chrono>
#include <list>

#include <throng/cluster/test_cluster.hpp>

#include "examples/outpost/game.hpp"
#include "examples/outpost/player.hpp"
#include "tests/host/scratch_folder.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using namespace std::chrono_literals;

struct Ranger {
  outpost::Player player;
  outpost::Wish wish{};
};

/// The example on two servers, whose border is at x = 10.
struct TwoZones {
  TwoZones() {
    for (const std::string name : {"west", "east"}) {
      host::Host& host = hosts.emplace_back(
          nats.make_host(outpost::make_schema(),
                         {.defaults = {.config = outpost::make_config(),
                                       .log = {.level = LogLevel::error},
                                       .store = {.file = folder.path(name + ".db")}},
                          .arguments = {"--config=" THRONG_ZONES, "--set=cluster.name=" + name,
                                        "--listen=127.0.0.1:0"}}));
      games.emplace_back(host.server(), true, 60, host.cluster());
    }
  }

  [[nodiscard]] Server& west() { return hosts.front().server(); }
  [[nodiscard]] Server& east() { return hosts.back().server(); }

  /// Their hero is put at `place`, and so may be handed to the east.
  Ranger& add(const std::string& name, Vec3 place, int wood = 0) {
    Client client = network.make_client(outpost::make_schema(), {.game_version = 2});
    client.connect(west().address(), {.name = name});
    Ranger& ranger = rangers.emplace_back(Ranger{outpost::Player(std::move(client))});
    REQUIRE(comes_to([&] { return static_cast<bool>(ranger.player.hero()); }));
    outpost::Hero& hero = *west().edit<outpost::Hero>(ranger.player.hero());
    hero.position = place;
    hero.wood = wood;
    const auto end = network.elapsed() + 2s;
    REQUIRE(comes_to([&] { return network.elapsed() > end; }));
    return ranger;
  }

  [[nodiscard]] bool comes_to(const std::function<bool()>& done) {
    for (const auto end = network.elapsed() + 20s; !done() && network.elapsed() < end;) {
      network.advance(1000ms / 60);
      for (auto game = games.begin(); host::Host& host : hosts) {
        if (outpost::Game& own = *game++; host.try_begin_tick()) {
          own.tick();
          host.end_tick();
        }
      }
      for (Ranger& ranger : rangers) {
        ranger.player.update([&] { return ranger.wish; });
      }
    }
    return done();
  }

  ScratchFolder folder;
  TestNetwork network{{.faults = {.delay = 30ms}}};
  cluster::TestCluster nats{network, {.delay = 1ms}};
  std::list<host::Host> hosts;
  std::list<outpost::Game> games;
  std::list<Ranger> rangers;
};

TEST_CASE("in an outpost of two zones a player sees, shoots and chats across the border") {
  TwoZones world;
  Ranger& ann = world.add("ann", {5, 5});
  Ranger& bob = world.add("bob", {16, 5});
  REQUIRE(world.east().players().size() == 1);
  CHECK(world.west().actors<outpost::Tree>().size() + world.east().actors<outpost::Tree>().size() ==
        outpost::tree_count);
  CHECK(ann.player.client().actors<outpost::Hero>().size() == 2);
  CHECK(bob.player.client().actors<outpost::Chest>().size() == 1);

  bob.player.client().call(bob.player.hero(), outpost::Say{"who goes there?"});
  CHECK(world.comes_to([&] { return ann.player.notice() == "bob: who goes there?"; }));
  ann.wish.shoot = true;
  CHECK(world.comes_to([&] { return ann.player.notice() == "bob was knocked out"; }));
}

TEST_CASE("in an outpost of two zones a driver crosses with a passenger and a full bag") {
  TwoZones world;
  Server& west = world.west();
  const ActorId cart = west.in_sphere<outpost::Cart>(outpost::camp, 20).at(0).actor;
  *west.edit<outpost::Cart>(cart) = {.position = {0, 5}, .yaw = 0};
  Ranger& ann = world.add("ann", {0, 6}, outpost::bag_size);
  Ranger& bob = world.add("bob", {0, 4}, outpost::bag_size);
  for (Ranger* rider : {&ann, &bob}) {
    rider->player.client().call(cart, outpost::Use{});
    REQUIRE(world.comes_to([&] { return west.parent(rider->player.hero()) == cart; }));
  }
  ann.wish.move = {0, 1};
  REQUIRE(world.comes_to([&] { return bob.player.drawn_at(bob.player.hero()).x > 60; }));
  CHECK(west.players().empty());
  CHECK(west.actors<outpost::Cart>().size() == 2);
  const ActorId driven = world.east().actors<outpost::Cart>().at(0);
  CHECK(ann.player.client().possessed() == driven);
  for (Ranger* rider : {&ann, &bob}) {
    CHECK(rider->player.client().parent(rider->player.hero()) == driven);
    CHECK(rider->player.client().get<outpost::Hero>(rider->player.hero())->wood ==
          outpost::bag_size);
    CHECK(world.east().get<outpost::Hero>(rider->player.hero())->visits == 1);
  }
}

TEST_CASE("in an outpost of two zones, to use what is across the border takes the hero there") {
  TwoZones world;
  const ActorId chest = world.east().spawn(outpost::Chest{{11, 5}}, {.lasting = true});
  Ranger& ann = world.add("ann", {9, 5}, 4);
  ann.player.client().call(world.west().find(world.east().lasting_id(chest)), outpost::Use{});
  CHECK(world.comes_to([&] { return world.east().get<outpost::Chest>(chest)->wood == 4; }));
}

}  // namespace
}  // namespace throng::test
