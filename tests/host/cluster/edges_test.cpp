// Hand-overs that meet the rest of the engine at an awkward moment.
#include <ranges>

#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

TEST_CASE("a travel on either side of a hand-over makes no second character") {
  Realm realm({.faults = {.delay = 100ms}, .between = {.disk_delay = 400ms}});
  Node& west = realm["west"];
  Node& far = realm.start("far");
  realm.join("ann", "west", -30);
  west.server().edit<Trader>(west.trader("ann"))->bag = {42};
  west.cluster().hand_over(west.player("ann"), "far");
  SECTION("the source") {
    west.server().travel("cellar");
  }
  SECTION("the target") {
    REQUIRE(realm.comes_to([&] { return static_cast<bool>(far.trader("ann")); }));
    REQUIRE(!far.plays("ann"));
    far.server().travel("cellar");
  }
  REQUIRE(realm.comes_to([&] { return far.plays("ann"); }));
  CHECK(far.server().get<Trader>(far.trader("ann"))->bag == std::vector{42});
}

TEST_CASE("a placed actor that has crossed is placed again in the next run, unless it is lasting") {
  const bool lasting = GENERATE(false, true);
  const float x = GENERATE(5.0F, 40.0F);
  Realm realm;
  const ActorId tree = realm["west"].server().place(5, Tree{{-5, 0}}, {.lasting = lasting});
  realm.run(500ms);
  realm["west"].server().edit<Tree>(tree)->position.x = x;
  realm.run(2s);
  REQUIRE(realm["mid"].server().actors<Tree>().size() == 1);
  realm.stop("west");
  CHECK(static_cast<bool>(
            realm.start("west").server().place(5, Tree{{-5, 0}}, {.lasting = lasting})) != lasting);
}

TEST_CASE("a neighbour's next level leaves no trace in this one") {
  Realm realm;
  Server& mid = realm["mid"].server();
  mid.destroy(mid.place(7, Tree{{5, 0}}, {.lasting = true}));
  Server& west = realm["west"].server();
  realm["west"].listener = [&](const Event& event) {
    if (event.call<Note>() != nullptr) {
      west.travel("other");
      west.place(7, Tree{{-5, 0}});
    }
  };
  realm["mid"].cluster().send("west", Note{});
  CHECK(!realm.comes_to([&] { return !mid.in_sphere<Tree>({}, 100).empty(); }, 2s));
  REQUIRE(west.actors<Tree>().size() == 1);
  realm.stop("mid");
  CHECK(!realm.start("mid").server().place(7, Tree{{5, 0}}, {.lasting = true}));
}

TEST_CASE("what a placed actor has in the store crosses when its zone has shrunk") {
  Realm realm({.servers = {"west", "east"}});
  Server& before = realm["east"].server();
  const ActorId chest = before.place(3, Wagon{{500, 0}, 0, {1}}, {.lasting = true});
  before.edit<Wagon>(chest)->load = {2};
  before.set_owner_actor(before.spawn(Title{"deed"}, {.lasting = true}), chest);
  realm.stop("east");
  const std::vector<std::string> split{"zones.east.x=[60, 200]", "zones.far.x=[200, inf]"};
  realm.start("east", split).server().place(3, Wagon{{500, 0}, 0, {1}}, {.lasting = true});
  realm.run(2s);
  Server& far = realm.start("far", split).server();
  REQUIRE(realm.comes_to([&] { return !far.actors<Title>().empty(); }));
  CHECK(far.get<Wagon>(far.owner_actor(far.actors<Title>()[0]))->load == std::vector{2});
}

TEST_CASE("a parcel that cannot be taken stays in its outbox, and nobody is sent in behind it") {
  Schema newer = caravan_schema();
  const ClassId dragon = newer.dynamic_actor("dragon").id();
  Realm realm({.between = {.delay = 100ms}, .servers = {"east"}});
  Node& west = realm.start("west", {}, newer);
  realm.start("mid", {}, newer);
  Visitor& ann = realm.join("ann", "west", -4);
  west.cluster().hand_over(west.server().spawn({.class_id = dragon, .lasting = true}), "mid");
  REQUIRE(realm.comes_to([&] { return west.server().actors(dragon).empty(); }));
  realm.crash("mid");
  Node& mid = realm.start("mid");
  realm.run(3s);
  ann.step = 0.3F;
  realm.run(2s);
  ann.step = 0;
  CHECK(west.plays("ann"));
  CHECK(west.has_logged("there is no class of actor \"dragon\""));
  realm.stop("mid");
  realm.start("mid", {}, newer);
  CHECK(
      realm.comes_to([&] { return mid.plays("ann") && mid.server().actors(dragon).size() == 1; }));
}

TEST_CASE("thousands of strays cross a few hundred at a time") {
  Realm realm;
  for (int count = 0; count < 3000; ++count) {
    realm["west"].server().spawn(Tree{{40, 0}});
  }
  std::map<Tick, int> departures;
  realm["west"].listener = [&](const Event& event) {
    departures[event.tick()] += event.as<cluster::Departed>() != nullptr ? 1 : 0;
  };
  CHECK(realm.comes_to([&] { return realm["mid"].server().actors<Tree>().size() == 3000; }, 10s));
  CHECK(std::ranges::max(departures | std::views::values) <= 256);
}

TEST_CASE("a game may send all of a party through a portal, and ask again in each tick") {
  Realm realm({.between = {.delay = 100ms}});
  Node& west = realm["west"];
  Node& far = realm.start("far");
  realm.join("ann", "west", -30);
  realm.join("bob", "west", -30);
  west.server().attach(west.trader("bob"), west.trader("ann"));
  int failures = 0;
  west.listener = [&](const Event& event) {
    failures += event.as<cluster::HandOverFailed>() != nullptr ? 1 : 0;
  };
  REQUIRE(realm.comes_to([&] {
    for (const PlayerId player : west.server().players()) {
      west.cluster().hand_over(player, "far");
    }
    return far.plays("ann") && far.plays("bob");
  }));
  CHECK(failures == 0);
}

TEST_CASE("what a player is given as they cross waits for their return") {
  Realm realm;
  Node& west = realm["west"];
  Visitor& ann = realm.join("ann", "west", -4);
  west.listener = [&](const Event& event) {
    if (event.as<Left>() != nullptr) {
      west.server().spawn(Title{"gift"}, {.owner = event.player(), .lasting = true});
    }
  };
  ann.step = 0.3F;
  REQUIRE(realm.comes_to([&] { return realm["mid"].plays("ann"); }));
  ann.step = -0.3F;
  CHECK(realm.comes_to([&] { return ann.client.actors<Title>().size() == 1; }, 5s));
}

TEST_CASE("a hide outlasts the copy, and a restart of the actor's server") {
  Realm realm;
  Node& west = realm["west"];
  Visitor& ann = realm.join("ann", "west", -4);
  const auto hide_wagon = [&] {
    west.server().set_visibility(west.server().in_sphere<Wagon>({}, 50).at(0).actor,
                                 west.player("ann"), Visibility::hidden);
  };
  SECTION("set on the actor") {
    const ActorId wagon = west.server().spawn(Wagon{{-3, 0}}, {.lasting = true});
    hide_wagon();
    west.server().edit<Wagon>(wagon)->position.x = 5;
  }
  SECTION("set on a copy") {
    realm["mid"].server().spawn(Wagon{{5, 0}}, {.lasting = true});
    realm.run(500ms);
    hide_wagon();
  }
  realm.run(3s);
  realm.stop("mid");
  realm.run(6s);
  realm.start("mid");
  CHECK(!realm.comes_to([&] { return !ann.client.actors<Wagon>().empty(); }, 3s));
  CHECK(west.server().in_sphere<Wagon>({}, 50).size() == 1);
}

TEST_CASE(
    "a game that names its users itself has them handed over, and no other takes their place") {
  Realm realm({.faults = {.delay = 100ms}});
  std::vector<std::string> story;
  for (const char* name : server_names) {
    realm[name].listener = [&, name](const Event& event) {
      if (const auto* login = event.as<LoginRequested>()) {
        realm[name].server().set_user_id(login->player, login->options);
        CHECK(!login->handed_over);
      } else if (const auto* joined = event.as<Joined>();
                 joined != nullptr && joined->handed_over) {
        story.push_back(name + (": " + realm[name].server().user_id(joined->player)));
      }
    };
  }
  Visitor& nameless = realm.add_visitor();
  realm.connect(nameless, "", "west", 30);
  REQUIRE(realm.comes_to([&] { return realm["mid"].plays(""); }));
  CHECK(story == std::vector<std::string>{"mid: 30.000000"});
}

TEST_CASE("a new store creates no user until it has reached NATS") {
  Realm realm({.servers = {}});
  realm.nats.set_nats_running(false);
  Node& west = realm.start("west", {R"(cluster.homes=["west"])"});
  realm.connect(realm.add_visitor(), "ann", "west", -30);
  CHECK(!realm.comes_to([&] { return west.plays("ann"); }, 5s));
  realm.nats.set_nats_running(true);
  CHECK(realm.comes_to([&] { return west.plays("ann"); }, 4s));
}

}  // namespace
}  // namespace throng::test
