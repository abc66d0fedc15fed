#include <cmath>
#include <iostream>

#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

/// What a bystander makes of one actor.
struct Watch {
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { visitor.listener = {}; }
  Watch(Visitor& own, ActorId watched) : visitor(own), actor(watched) {
    visitor.listener = [this](const Event& event) {
      despawns += event.as<Despawned>() != nullptr && event.actor() == actor ? 1 : 0;
    };
  }

  /// Call it in each step.
  void look() {
    const float x = visitor.client.interpolated_pose(actor).value_or(Pose{}).position.x;
    const float sent = visitor.client.world_position(actor).value_or(Vec3{}).x;
    longest_drawn = std::max(longest_drawn, std::abs(x - last_drawn.value_or(x)));
    longest_sent = std::max(longest_sent, std::abs(sent - last_sent.value_or(sent)));
    last_drawn = x;
    last_sent = sent;
  }

  Visitor& visitor;
  ActorId actor;
  int despawns = 0;
  std::optional<float> last_drawn;
  std::optional<float> last_sent;
  float longest_drawn = 0;  ///< From one frame to the next.
  float longest_sent = 0;   ///< From one update to the next.
};

TEST_CASE("at 60 ms a crossing player loses control for under 600 ms, and bystanders see no jump") {
  const std::uint64_t seed = GENERATE(range<std::uint64_t>(1, 13));
  constexpr float step = 0.2F;
  Realm realm({.seed = seed,
               .faults = {.delay = 30ms},
               .between = {.seed = seed, .delay = 1ms, .jitter = 1ms, .disk_delay = 20ms},
               .tickets = true,
               .servers = {"west"}});
  realm.run(8ms * static_cast<int>(seed));  // The two tick at different moments.
  realm.start("east");
  realm.start("mid");
  Visitor& ann = realm.join("ann", "west", -6);
  Visitor& bob = realm.join("bob", "west", -4);
  Visitor& cy = realm.join("cy", "mid", 4);
  realm.run(1s);
  std::array<Watch, 2> watches{Watch(bob, realm["west"].trader("ann")),
                               Watch(cy, realm["mid"].trader("ann"))};

  // From the last input that moves her on one server to the first that does on the other.
  std::chrono::nanoseconds steered_at{};
  std::chrono::nanoseconds longest{};
  realm["west"].listener = realm["mid"].listener = [&](const Event& event) {
    if (const auto* steer = event.call<Steer>(); steer != nullptr && steer->step != 0) {
      const auto now = realm.network.elapsed();
      longest = std::max(longest, steered_at.count() == 0 ? 0ns : now - steered_at);
      steered_at = now;
    }
  };
  ann.step = step;
  REQUIRE(realm.comes_to([&] {
    std::ranges::for_each(watches, &Watch::look);
    return watches[0].last_drawn > 12;
  }));
  CHECK(ann.redirects >= 1);
  CHECK(realm["mid"].plays("ann"));
  CHECK(longest > 100ms);
  CHECK(longest < 600ms);
  for (const Watch& watch : watches) {
    CHECK(watch.despawns == 0);
    CHECK(watch.longest_drawn <= 2 * step);
    CHECK(watch.longest_sent <= (2 * step) + 0.011F);
  }
  std::cout << "without control for " << longest / 1ms << " ms; jumps of "
            << watches[0].longest_sent / step << " and " << watches[1].longest_sent / step
            << " ticks\n";
}

TEST_CASE("a wagon that drives itself over a border is not seen to jump either") {
  Realm realm({.faults = {.delay = 30ms}, .between = {.delay = 1ms, .disk_delay = 20ms}});
  const ActorId wagon = realm["west"].server().spawn(Wagon{{-6, 0}}, {.lasting = true});
  Visitor& bob = realm.join("bob", "west", -4);
  Visitor& cy = realm.join("cy", "mid", 4);
  realm.run(1s);
  std::array<Watch, 2> watches{Watch(bob, wagon), Watch(cy, cy.client.actors<Wagon>().at(0))};
  realm["west"].server().edit<Wagon>(wagon)->speed = 0.2F;
  REQUIRE(realm.comes_to([&] {
    std::ranges::for_each(watches, &Watch::look);
    return watches[0].last_drawn > 12;
  }));
  CHECK(realm["mid"].server().actors<Wagon>().size() == 1);
  for (const Watch& watch : watches) {
    CHECK(watch.despawns == 0);
    CHECK(watch.longest_drawn <= 0.4F);
    CHECK(watch.longest_sent <= 0.411F);
  }
}

TEST_CASE("a driver crosses with the wagon, a passenger, and all that they have") {
  Realm realm({.tickets = true});
  Node& west = realm["west"];
  Node& mid = realm["mid"];
  Visitor& ann = realm.join("ann", "west", -8);
  Visitor& bob = realm.join("bob", "west", -8);
  Server& before = west.server();
  const ActorId wagon = before.spawn(Wagon{{-8, 0}, 0, {1, 2}},
                                     {.user_value = 77, .outlives_owner = true, .lasting = true});
  const LastingId id = before.lasting_id(wagon);
  const ActorId driver = west.trader("ann");
  for (const ActorId rider : {driver, west.trader("bob")}) {
    before.attach(rider, wagon);
    before.edit<Trader>(rider)->position = {};
  }
  before.possess(west.player("ann"), wagon);
  before.edit<Trader>(driver)->diary = "dear diary";
  before.edit<Trader>(driver)->pact = "pact";
  before.edit<Trader>(driver)->plan = "plan";
  before.edit<Trader>(driver)->partner = west.trader("bob");
  before.set_member(driver, west.player("bob"), true);
  before.set_team(driver, 3);
  before.set_team(west.player("bob"), 3);
  before.add(driver, Pouch{1}, {.audience = Audience::owner});
  before.add(driver, Pouch{2});
  before.set_owner_actor(before.spawn(Beacon{{-8, 0}, "mine"}, {.lifetime_seconds = 100}), driver);
  const ActorId house =
      before.spawn(Tree{{-9, 0}}, {.owner = west.player("ann"), .outlives_owner = true});

  std::vector<std::string> story;
  west.listener = [&](const Event& event) {
    if (const auto* gone = event.as<cluster::Departed>(); gone != nullptr && gone->actor == wagon) {
      story.push_back(std::string(gone->to) + ' ' + std::to_string(event.actor_value()));
    }
  };
  mid.listener = [&](const Event& event) {
    if (const auto* come = event.as<cluster::Arrived>();
        come != nullptr && mid.server().lasting_id(come->actor) == id) {
      story.emplace_back(come->from);
    } else if (const auto* joined = event.as<Joined>(); joined != nullptr && joined->handed_over) {
      story.push_back(joined->ticket->user_data);
    }
  };
  ann.step = 0.3F;
  REQUIRE(realm.comes_to([&] { return mid.plays("ann") && mid.plays("bob"); }));
  ann.step = 0;
  realm.run(1s);
  std::ranges::sort(story);
  CHECK(story == std::vector<std::string>{"data of ann", "data of bob", "mid 77", "west"});

  Server& after = mid.server();
  const ActorId rider = mid.trader("ann");
  CHECK(after.possessed(mid.player("ann")) == after.find(id));
  CHECK(after.children(after.find(id)).size() == 2);
  CHECK(after.get<Trader>(rider)->diary == "dear diary");
  CHECK(after.get<Trader>(rider)->partner == mid.trader("bob"));
  CHECK(ann.client.get<Trader>(rider)->bag == first_items("ann"));
  CHECK(ann.client.subobjects(rider).size() == 2);
  CHECK(ann.client.actors<Beacon>().size() == 1);
  CHECK(bob.client.get<Trader>(rider)->pact == "pact");
  CHECK(bob.client.get<Trader>(rider)->plan == "plan");

  // What stays behind is a copy, with nothing private left in it.
  CHECK(before.is_copy(driver));
  CHECK(before.get<Trader>(driver)->bag.empty());
  CHECK(before.get<Trader>(driver)->diary.empty());
  CHECK(before.subobjects(driver).size() == 1);
  CHECK(before.actors() == std::vector{house});
  CHECK(!before.owner(house));
}

TEST_CASE("what is hidden from a player stays so, whichever of the two crosses") {
  Realm realm;
  Node& west = realm["west"];
  Node& mid = realm["mid"];
  Visitor& ann = realm.join("ann", "west", -4);
  realm.join("cy", "mid", 8);
  const ActorId wagon = west.server().spawn(Wagon{{-3, 0}}, {.lasting = true});
  const LastingId id = west.server().lasting_id(wagon);
  west.server().set_visibility(wagon, west.player("ann"), Visibility::hidden);
  int sightings = 0;
  ann.listener = [&](const Event& event) { sightings += event.state<Wagon>() != nullptr ? 1 : 0; };
  const auto move_ann = [&](float step, Node& to) {
    ann.step = step;
    REQUIRE(realm.comes_to([&] { return to.plays("ann"); }));
    ann.step = 0;
    realm.run(1s);
  };
  move_ann(0.2F, mid);
  CHECK(!mid.server().find(id));
  west.server().edit<Wagon>(wagon)->position.x = 5;
  realm.run(2s);
  REQUIRE(mid.server().actors<Wagon>().size() == 1);
  move_ann(-0.2F, west);
  CHECK(!west.server().find(id));
  CHECK(sightings == 0);

  ann.client.disconnect();
  realm.run(3s);
  CHECK(west.server().find(id));
}

TEST_CASE("an actor that paces along the border, or is pinned, is not handed over") {
  Realm realm;
  Server& west = realm["west"].server();
  const ActorId wagon = west.spawn(Wagon{});
  for (int tick = 0; tick < 150; ++tick, realm.run(33ms)) {
    west.edit<Wagon>(wagon)->position.x = 1.9F * std::sin(static_cast<float>(tick) / 10);
  }
  realm["west"].cluster().set_pinned(wagon, true);
  west.edit<Wagon>(wagon)->position.x = 10;
  realm.run(2s);
  CHECK(!west.is_copy(wagon));
  realm["west"].cluster().set_pinned(wagon, false);
  realm.run(1s);
  CHECK(west.is_copy(wagon));
}

TEST_CASE("a portal takes a player to a server without a zone, and in another level") {
  Realm realm;
  Node& dungeon = realm.start("dungeon", {"server.level=crypt"});
  Visitor& ann = realm.join("ann", "west", -30);
  std::string level;
  ann.listener = [&](const Event& event) {
    level = event.as<LoadLevel>() != nullptr ? event.as<LoadLevel>()->level : level;
  };
  realm["west"].cluster().hand_over(realm["west"].player("ann"), "dungeon");
  realm.run(2s);
  CHECK(dungeon.plays("ann"));
  CHECK(level == "crypt");
  CHECK(!realm["west"].trader("ann"));
  dungeon.server().edit<Trader>(dungeon.trader("ann"))->position.x = 90;
  dungeon.cluster().hand_over(dungeon.trader("ann"), "east");
  realm.run(2s);
  CHECK(realm["east"].plays("ann"));
  CHECK(ann.client.get<Trader>(ann.client.possessed())->bag == first_items("ann"));
  CHECK_THROWS_WITH(dungeon.cluster().hand_over(dungeon.server().spawn(Wagon{}), "dungeon"),
                    Catch::Contains("is this server"));
}

TEST_CASE("a hand-over that cannot be says why, and leaves all as it was") {
  Realm realm;
  Node& west = realm["west"];
  Visitor& ann = realm.join("ann", "west", -30);
  std::string expected;
  SECTION("no such server") {
    expected = "\"far\" does not answer";
  }
  SECTION("full") {
    realm.start("far", {"server.max_players=1"});
    realm.join("bob", "west", -30);
    west.server().attach(west.trader("bob"), west.trader("ann"));
    expected = "\"far\" is full";
  }
  SECTION("draining") {
    realm.start("far", {"shutdown.drain_seconds=60"});
    realm.join("bob", "west", -30);
    west.cluster().hand_over(west.player("bob"), "far");
    REQUIRE(realm.comes_to([&] { return realm["far"].plays("bob"); }));
    realm["far"].host().shut_down();
    expected = "\"far\" is shutting down";
  }
  SECTION("an unknown class") {
    realm.stop("west");
    Schema newer = caravan_schema();
    const ClassId dragon = newer.dynamic_actor("dragon").id();
    realm.start("west", {}, newer);
    realm.start("far");
    realm.connect(ann, "ann", "west");
    REQUIRE(realm.comes_to([&] { return west.plays("ann"); }));
    west.server().set_owner_actor(west.server().spawn({.class_id = dragon}), west.trader("ann"));
    expected = R"("far" has no class of actor "dragon")";
  }
  SECTION("too large") {
    realm.start("far");
    west.server().edit<Trader>(west.trader("ann"))->diary.resize(17 << 20);
    expected = "a hand-over may have 16777216";
  }
  std::string text;
  west.listener = [&](const Event& event) {
    text = event.as<cluster::HandOverFailed>() != nullptr
               ? event.as<cluster::HandOverFailed>()->text
               : text;
  };
  west.cluster().hand_over(west.player("ann"), "far");
  REQUIRE(realm.comes_to([&] { return !text.empty(); }, 5100ms));
  CHECK_THAT(text, Catch::Contains(expected));
  CHECK(west.plays("ann"));
  CHECK(ann.client.state() == ClientState::playing);
}

TEST_CASE("the actors of a player who never arrives are put away for them, even through a crash") {
  Realm realm;
  Node& mid = realm["mid"];
  Visitor& ann = realm.join("ann", "west", -4);
  realm["west"].server().edit<Trader>(realm["west"].trader("ann"))->bag = {42};
  ann.listener = [&](const Event& event) {
    if (event.as<Redirected>() != nullptr) {
      ann.client.disconnect();
    }
  };
  ann.step = 0.3F;
  REQUIRE(realm.comes_to([&] { return !mid.server().actors<Trader>().empty(); }));
  ann.step = 0;
  ann.listener = {};
  realm.run(3s);
  CHECK(mid.part().status().awaited_players == 1);
  SECTION("in time") {
    realm.run(20s);
  }
  SECTION("by a crash") {
    realm.crash("mid");
    realm.start("mid");
  }
  CHECK(!mid.trader("ann"));
  realm.connect(ann, "ann", "east");
  REQUIRE(realm.comes_to([&] { return mid.plays("ann"); }));
  CHECK(mid.server().get<Trader>(mid.trader("ann"))->bag == std::vector{42});
}

TEST_CASE("a store that is put back from a backup is noticed, and waits for an operator") {
  Realm realm;
  Node& west = realm["west"];
  Node& mid = realm["mid"];
  const bool is_source = GENERATE(true, false);
  const std::string name = is_source ? "west" : "mid";
  west.server().spawn(Wagon{{-30, 0}}, {.lasting = true});
  realm.stop(name);
  const std::string file = realm.folder.path(name + ".db");
  const std::string backup = contents_of(file);
  realm.start(name);
  west.server().edit<Wagon>(west.server().actors<Wagon>().at(0))->position.x = 30;
  realm.run(5s);
  REQUIRE(mid.server().actors<Wagon>().size() == 1);
  realm.stop(name);
  static_cast<void>(realm.folder.write(name + ".db", backup));

  Node& restored = realm.start(name);
  const ActorId eastward = west.server().spawn(Tree{{10, 0}}, {.lasting = true});
  const ActorId westward = mid.server().spawn(Tree{{-10, 0}}, {.lasting = true});
  realm.run(5s);
  CHECK(restored.has_logged("is from a backup"));
  CHECK(restored.part().status().behind);
  CHECK(!west.server().is_copy(eastward));
  CHECK(!mid.server().is_copy(westward));
  CHECK(!realm["east"].part().accept_store());

  CHECK(restored.part().accept_store());
  realm.run(5s);
  CHECK(west.server().is_copy(eastward));
  CHECK(mid.server().is_copy(westward));
  CHECK(west.server().actors<Tree>().size() == 1);
  CHECK(mid.server().actors<Tree>().size() == 1);
  CHECK(realm.is_calm());
}

}  // namespace
}  // namespace throng::test
