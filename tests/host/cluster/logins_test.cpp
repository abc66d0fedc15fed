#include "host/host_environment.hpp"
#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

TEST_CASE("a login on any server leads to the one character") {
  Realm realm({.tickets = GENERATE(false, true)});
  Node& mid = realm["mid"];
  Visitor& first = realm.join("ann", "mid", 30);
  const LastingId id = mid.server().lasting_id(mid.trader("ann"));
  Visitor* last = &first;
  for (const char* name : server_names) {
    Visitor& again = realm.add_visitor();
    realm.connect(again, "ann", name, 99);
    REQUIRE(realm.comes_to([&] { return again.client.possessed() && last->ending; }));
    CHECK(last->ending == CloseReason::replaced);
    CHECK(mid.server().lasting_id(again.client.possessed()) == id);
    last = &again;
  }
}

TEST_CASE("while the server that has a user is down, they are refused and never made anew") {
  Realm realm;
  Visitor& ann = realm.join("ann", "mid", 30);
  realm.stop("mid");
  for (const char* name : {"west", "east"}) {
    realm.connect(ann, "ann", name);
    REQUIRE(realm.comes_to([&] { return ann.ending.has_value(); }));
    CHECK(ann.ending == CloseReason::join_refused);
    CHECK_THAT(ann.ending_text, Catch::Contains("does not answer"));
    CHECK(realm[name].server().actors<Trader>().empty());
  }
  SECTION("until it is back") {
    realm.start("mid");
    realm.connect(ann, "ann", "west", -50);
    REQUIRE(realm.comes_to([&] { return realm["mid"].plays("ann"); }));
    CHECK(realm["mid"].server().world_position(realm["mid"].trader("ann")).x == 30);
  }
  SECTION("or an operator has their home forget them") {
    CHECK(realm["west"].part().forget_user("guest:ann") !=
          realm["east"].part().forget_user("guest:ann"));
    realm.connect(ann, "ann", "west", -50);
    CHECK(realm.comes_to([&] { return realm["west"].plays("ann"); }));
  }
}

TEST_CASE("all the seats of a connection cross together, and one that was left behind is fetched") {
  Realm realm({.tickets = true});
  Node& west = realm["west"];
  Node& mid = realm["mid"];
  Visitor& ann = realm.join("ann", "west", -4);
  const Seat seat = ann.client.add_player({.name = "kid", .options = "-30"});
  REQUIRE(realm.comes_to([&] { return west.plays("kid"); }));
  west.server().edit<Trader>(west.trader("kid"))->bag = {5};
  ann.step = 0.3F;
  REQUIRE(realm.comes_to([&] { return mid.plays("ann") && mid.plays("kid"); }));
  ann.step = 0;
  realm.run(3s);
  REQUIRE(mid.plays("kid"));

  ann.client.remove_player(seat);
  realm.run(500ms);
  ann.step = 1;
  REQUIRE(realm.comes_to([&] { return realm["east"].plays("ann") && ann.client.possessed(); }));
  ann.step = 0;
  ann.client.add_player({.name = "kid"});
  REQUIRE(realm.comes_to([&] { return realm["east"].plays("kid"); }));
  CHECK(realm["east"].server().get<Trader>(realm["east"].trader("kid"))->bag == std::vector{5});
}

TEST_CASE("a seat is kept for a player who is handed over") {
  Realm realm({.faults = {.delay = 100ms}, .servers = {"west", "east"}});
  Node& mid = realm.start("mid", {"server.max_players=1"});
  Visitor& ann = realm.join("ann", "west", -4);
  ann.step = 0.3F;
  REQUIRE(realm.comes_to([&] { return !mid.server().actors<Trader>().empty(); }));
  Visitor rival(mid.server().local_client({.keeper_thread = false}, {.name = "bob"}));
  REQUIRE(realm.comes_to([&] {
    rival.update();
    return mid.plays("ann");
  }));
  CHECK(rival.ending == CloseReason::server_full);
}

TEST_CASE("a guest without a name is not handed over, and the log says why") {
  Realm realm;
  Visitor& nobody = realm.add_visitor();
  realm.connect(nobody, "", "west", 10);
  realm.run(2s);
  CHECK(realm["west"].plays(""));
  CHECK(realm["west"].has_logged("give each player a name or a ticket"));
}

TEST_CASE("a world that ran alone becomes a cluster's, and cannot then run alone") {
  Realm realm({.servers = {}});
  host::HostOptions alone{.defaults = caravan_settings("west", realm.folder.path())};
  alone.defaults.cluster = {};
  alone.defaults.zones.clear();
  {
    host::Host host = realm.nats.make_host(caravan_schema(), alone);
    CHECK(host.cluster() == nullptr);
    std::vector<Client> clients;
    for (const char* name : {"ann", "bob", "cy", "dee"}) {
      clients.push_back(host.server().local_client({}, {.name = name}));
    }
    while (host.server().actors<Trader>().size() < clients.size() && host.begin_tick()) {
      while (const Event* event = host.server().poll()) {
        if (const auto* joined = event->as<Joined>()) {
          host.server().spawn(
              Trader{.position = {80, 0}, .name = std::string(joined->name), .bag = {1}},
              {.owner = joined->player, .lasting = true});
        }
      }
      host.end_tick();
      std::ranges::for_each(clients, &Client::update);
    }
  }
  CHECK_THROWS_WITH(realm.start("west"), Catch::Contains(R"(set cluster.homes = ["west"])"));
  realm.start("west", {R"(cluster.homes=["west"])"});
  Node& east = realm.start("east", {R"(cluster.homes=["west"])"});
  realm.join("ann", "east", 70);
  CHECK(east.server().get<Trader>(east.trader("ann"))->bag == std::vector{1});
  realm.stop("west");
  CHECK_THROWS_WITH(realm.nats.make_host(caravan_schema(), alone),
                    Catch::Contains("set cluster.name"));
}

}  // namespace
}  // namespace throng::test
