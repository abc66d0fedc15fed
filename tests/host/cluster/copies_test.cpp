#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

/// The only one that the server has, its own or a copy. None if it has none.
template <class T>
ActorId the(Server& server) {
  const std::vector found = server.in_sphere<T>({}, 1e5);
  REQUIRE(found.size() <= 1);
  return found.empty() ? ActorId{} : found[0].actor;
}

TEST_CASE("a copy comes with its actor near the border, follows it exactly, and goes") {
  Realm realm;
  Server& west = realm["west"].server();
  Server& mid = realm["mid"].server();
  const ActorId wagon = west.spawn(Wagon{{-40.123F, 1}, 0, {7}}, {.lasting = true});
  realm.run(500ms);
  CHECK(!the<Wagon>(mid));

  west.edit<Wagon>(wagon)->position.x = -10.123F;
  realm.run(200ms);
  const ActorId copy = the<Wagon>(mid);
  REQUIRE(copy);
  CHECK(mid.is_copy(copy));
  CHECK(!west.is_copy(wagon));
  CHECK(mid.find(west.lasting_id(wagon)) == copy);
  CHECK(realm["mid"].cluster().authority(copy) == "west");
  CHECK(mid.actors<Wagon>().empty());
  CHECK(!the<Wagon>(realm["east"].server()));

  *west.edit<Wagon>(wagon) = {{-9.87654F, 1}, 0, {7, 8}};
  west.set_group(wagon, 5);
  realm.run(200ms);
  west.edit<Wagon>(wagon)->load.push_back(9);
  realm.run(200ms);
  CHECK(mid.get<Wagon>(copy)->position.x == -9.87654F);
  CHECK(mid.get<Wagon>(copy)->load == std::vector{7, 8, 9});
  CHECK(mid.group(copy) == 5);

  SECTION("out of sight") {
    west.edit<Wagon>(wagon)->position.x = -40;
  }
  SECTION("into another space") {
    west.set_space(wagon, 3);
  }
  SECTION("destroyed") {
    west.destroy(wagon);
  }
  realm.run(200ms);
  CHECK(!mid.exists(copy));
}

TEST_CASE("whatever would change a copy throws, and a store never has one") {
  Realm realm;
  const ActorId wagon = realm["west"].server().spawn(Wagon{{-5, 0}}, {.lasting = true});
  realm["west"].server().add(wagon, Pouch{1});
  realm.join("ann", "mid", 5);
  Server& mid = realm["mid"].server();
  const ActorId copy = the<Wagon>(mid);
  const ActorId own = realm["mid"].trader("ann");
  const SubobjectId pouch = mid.subobjects(copy).at(0);
  const std::vector<std::function<void()>> changes{
      [&] { mid.edit<Wagon>(copy); },
      [&] { mid.edit<Pouch>(pouch); },
      [&] { mid.edit_field<float>(copy, "speed"); },
      [&] { mid.destroy(copy); },
      [&] { mid.tear_off(copy); },
      [&] { mid.set_lifetime(copy, 1); },
      [&] { mid.attach(own, copy); },
      [&] { mid.attach(copy, own); },
      [&] { mid.detach(copy); },
      [&] { mid.teleport(copy); },
      [&] { mid.set_owner(copy, mid.owner(own)); },
      [&] { mid.set_owner_actor(own, copy); },
      [&] { mid.possess(mid.owner(own), copy); },
      [&] { mid.set_team(copy, 1); },
      [&] { mid.set_switch(copy, true); },
      [&] { mid.set_space(copy, 1); },
      [&] { mid.set_group(copy, 1); },
      [&] { mid.add(copy, Pouch{}); },
      [&] { mid.remove(pouch); },
      [&] { static_cast<void>(mid.save({copy})); },
      [&] { realm["mid"].cluster().hand_over(copy, "east"); }};
  for (const auto& change : changes) {
    CHECK_THROWS_WITH(change(), Catch::Contains("is a copy"));
  }
  realm.stop("mid");
  CHECK(!the<Wagon>(realm.start("mid").server()));
}

TEST_CASE("a player sees a neighbour's riders, parts, references, dependents and calls") {
  Realm realm;
  Server& west = realm["west"].server();
  Visitor& ann = realm.join("ann", "mid", 5);
  const ActorId wagon = west.spawn(Wagon{{-5, 0}});
  const ActorId rider = west.spawn(Trader{.position = {0, 1}, .name = "rider", .partner = wagon});
  west.attach(rider, wagon);
  west.set_dependency(west.spawn(Title{"bold"}), rider);
  const SubobjectId pouch = west.add(wagon, Pouch{4});
  realm.run(300ms);
  REQUIRE(ann.client.actors<Wagon>().size() == 1);
  const ActorId seen = ann.client.actors<Wagon>()[0];
  const ActorId seen_rider = realm["mid"].trader("rider");
  CHECK(ann.client.parent(seen_rider) == seen);
  CHECK(ann.client.get<Trader>(seen_rider)->partner == seen);
  CHECK(ann.client.get<Title>(ann.client.actors<Title>().at(0))->text == "bold");

  std::vector<std::string> heard;
  ann.listener = [&](const Event& event) {
    if (const auto* wave = event.call<Wave>(); wave != nullptr && wave->at == seen_rider) {
      heard.push_back(wave->text);
    } else if (const auto* gone = event.as<Despawned>(); gone != nullptr && gone->actor == seen) {
      heard.emplace_back(gone->reason == DespawnReason::torn_off ? "torn off" : "gone");
    }
  };
  west.edit<Pouch>(pouch)->item = 5;
  west.detach(rider);
  west.call(wagon, Wave{"hello", rider});
  realm.run(300ms);
  CHECK(ann.client.get<Pouch>(ann.client.subobjects(seen).at(0))->item == 5);
  CHECK(!ann.client.parent(seen_rider));
  CHECK(ann.client.get<Trader>(seen_rider)->position.x == Approx(-5).margin(0.02));
  west.call(wagon, Wave{"farewell", rider});
  west.tear_off(wagon);
  realm.run(300ms);
  CHECK(heard == std::vector<std::string>{"hello", "farewell", "torn off"});
}

TEST_CASE("a client's call on a copy reaches the game only if it is declared on_copies") {
  Realm realm;
  realm["west"].server().spawn(Wagon{{-5, 0}});
  Visitor& ann = realm.join("ann", "mid", 5);
  realm.run(300ms);
  std::vector<std::string> calls;
  realm["mid"].listener = [&](const Event& event) {
    if (!event.call_name().empty() && event.call<Steer>() == nullptr) {
      calls.emplace_back(event.call_name());
    }
  };
  ann.client.call(ann.client.actors<Wagon>().at(0), Touch{});
  ann.client.call(ann.client.actors<Wagon>().at(0), Poke{});
  realm.run(300ms);
  CHECK(calls == std::vector<std::string>{"poke"});
}

TEST_CASE("each server places its own zone's part of the level, and tells of its neighbour's") {
  Realm realm;
  std::map<std::string, std::vector<ActorId>> trees;
  for (const char* name : server_names) {
    for (const std::uint64_t key : {1U, 2U}) {
      trees[name].push_back(
          realm[name].server().place(key, Tree{{-3, static_cast<float>(key)}, 4}));
    }
  }
  CHECK(trees["mid"] == std::vector<ActorId>(2));
  Server& west = realm["west"].server();
  west.destroy(trees["west"][0]);
  west.edit<Tree>(trees["west"][1])->height = 1;
  realm.crash("mid");
  realm.start("mid");

  Visitor& ann = realm.add_visitor();
  std::vector<std::string> story;
  ann.listener = [&](const Event& event) {
    if (event.as<LoadLevel>() != nullptr) {
      story.clear();
      ann.client.place(1, Tree{{-3, 1}, 4});
      ann.client.place(2, Tree{{-3, 2}, 4});
    } else if (const auto* spawned = event.as<Spawned>();
               spawned != nullptr && spawned->placed_key != 0) {
      story.push_back(std::to_string(spawned->placed_key) + " is " +
                      std::to_string(event.state<Tree>()->height));
    } else if (const auto* gone = event.as<PlacedGone>()) {
      story.push_back(std::to_string(gone->key) + " gone");
    } else if (const auto* back = event.as<PlacedBack>()) {
      story.push_back(std::to_string(back->key) + " back");
    }
  };
  realm.connect(ann, "ann", "mid", 5);
  realm.run(5s);
  REQUIRE(realm["mid"].plays("ann"));
  west.destroy(trees["west"][1]);
  west.place_again(1, Tree{{-3, 1}, 4});
  realm.run(500ms);
  std::ranges::sort(story);
  CHECK(story == std::vector<std::string>{"1 back", "1 gone", "1 is 4", "2 gone", "2 is 1"});
}

TEST_CASE(
    "a server that loses NATS says so and plays on, and its copies pause, go, and come back") {
  Realm realm;
  Server& west = realm["west"].server();
  const ActorId wagon = west.spawn(Wagon{{-5, 0}});
  Visitor& ann = realm.join("ann", "mid", 5);
  Visitor& bob = realm.join("bob", "west", -40);
  const ActorId seen = ann.client.actors<Wagon>().at(0);

  realm.nats.set_cut_off("west", true);
  west.edit<Wagon>(wagon)->load = {1};
  bob.step = 0.4F;
  realm.run(2s);
  CHECK(realm["west"].has_logged("cannot reach NATS"));
  CHECK(!realm["west"].cluster().connected());
  CHECK(ann.client.paused(seen));
  SECTION("briefly") {
    realm.nats.set_cut_off("west", false);
    realm.run(1s);
    CHECK(ann.client.knows(seen));
  }
  SECTION("for long") {
    realm.run(4s);
    CHECK(!ann.client.knows(seen));
    CHECK(realm["mid"].has_logged("has lost touch with \"west\""));
    CHECK(west.world_position(realm["west"].trader("bob")).x > 10);
    bob.step = 0;
    realm.nats.set_cut_off("west", false);
    realm.run(2s);
    CHECK(realm["mid"].plays("bob"));
  }
  CHECK(realm["west"].has_logged("reaches NATS again"));
  const ActorId again = the<Wagon>(realm["mid"].server());
  CHECK(!ann.client.paused(again));
  CHECK(realm["mid"].server().get<Wagon>(again)->load == std::vector{1});
}

TEST_CASE("after lost frames, and with frames in pieces, the copies are whole again") {
  Realm realm({.between = {.jitter = 30ms, .loss_ratio = 0.02, .max_payload = 1024}});
  Server& west = realm["west"].server();
  SeededRandom dice(1);
  std::vector<ActorId> wagons;
  for (int round = 0; round < 600; ++round, realm.run(30ms)) {
    if (wagons.size() < 50) {
      wagons.push_back(west.spawn(Wagon{{-5, 0}}, {.lasting = true}));
    }
    ActorId& wagon = wagons[dice.below(wagons.size())];
    west.edit<Wagon>(wagon)->load = {round};
    if (round % 7 == 0) {
      west.destroy(std::exchange(wagon, west.spawn(Wagon{{-6, 0}}, {.lasting = true})));
    }
  }
  Server& mid = realm["mid"].server();
  CHECK(realm.comes_to(
      [&] {
        return mid.in_sphere<Wagon>({}, 100).size() == wagons.size() &&
               std::ranges::all_of(wagons, [&](ActorId wagon) {
                 const auto* copy = mid.get<Wagon>(mid.find(west.lasting_id(wagon)));
                 return copy != nullptr && copy->load == west.get<Wagon>(wagon)->load;
               });
      },
      3s));
}

TEST_CASE("servers in different levels have no copies of each other's actors") {
  Realm realm;
  realm["west"].server().spawn(Wagon{{-5, 0}});
  realm.run(300ms);
  REQUIRE(the<Wagon>(realm["mid"].server()));
  realm["mid"].server().travel("cellar");
  realm.run(2s);
  CHECK(!the<Wagon>(realm["mid"].server()));
  realm["mid"].server().travel("");
  realm.run(2s);
  CHECK(the<Wagon>(realm["mid"].server()));
}

}  // namespace
}  // namespace throng::test
