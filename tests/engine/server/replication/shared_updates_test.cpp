// An update is encoded once for all who need the same bits. No client can tell.
#include <algorithm>
#include <vector>

#include "tests/engine/quick_paths.hpp"
#include "tests/engine/rig.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

struct Runner {
  Vec3 position{};
  int lap = 0;
  int secret = 0;
};

struct Shoe {
  int wear = 0;
};

Schema race_schema() {
  Schema schema("race");
  schema.actor<Runner>("runner")
      .position(&Runner::position)
      .field("lap", &Runner::lap, Range{0, 1000})
      .field("secret", &Runner::secret, Range{0, 1000}, {.audience = Audience::owner});
  schema.subobject<Shoe>("shoe").field("wear", &Shoe::wear);
  return schema;
}

struct Race : Rig {
  std::vector<ActorId> runners;
  bool running = true;
  TestClient* watcher;
  std::size_t updates = 0;

  explicit Race(std::size_t count, const RigOptions& options = {})
      : Rig(race_schema(), options), watcher(&join({.config = {.report_updates = true}})) {
    server().set_viewpoint(watcher->player, {});
    while (runners.size() < count) {
      runners.push_back(server().spawn(state(runners.size(), 0)));
    }
    on_tick = [this] {
      for (std::size_t index = 0; running && index < runners.size(); ++index) {
        *server().edit<Runner>(runners[index]) = state(index, server().tick());
      }
    };
    watcher->on_event = [this](const Event& event) { updates += event.as<Updated>() ? 1U : 0U; };
    run(2s);
    REQUIRE(encodings_in(300ms) == 0);
  }

  static Runner state(std::size_t index, Tick tick) {
    const int step = static_cast<int>(tick % 1000);
    return {.position = {static_cast<float>(index) / 4, static_cast<float>(step) / 10},
            .lap = (step + static_cast<int>(index)) / 16,
            .secret = step};
  }

  /// How many updates are encoded in this time, beyond the shared ones.
  std::uint64_t encodings_in(Duration duration) {
    const std::uint64_t before = count_paths(server()).encodings;
    run(duration);
    return count_paths(server()).encodings - before;
  }

  /// Runs for `duration`, and gives each runner's number of updates in it.
  std::vector<int> count_updates(Duration duration) {
    std::vector<int> counts(runners.size());
    watcher->on_event = [&](const Event& event) {
      counts[event.actor().slot] += event.as<Updated>() != nullptr ? 1 : 0;
    };
    run(duration);
    watcher->on_event = nullptr;
    return counts;
  }

  bool is_current(ActorId runner) {
    const Runner& held = *(*watcher)->get<Runner>(runner);
    const Runner& truth = *server().get<Runner>(runner);
    return held.lap == truth.lap && std::abs(held.position.y - truth.position.y) < 0.01F;
  }
};

TEST_CASE("runners that stop are right whichever of their last packets is lost") {
  const int lost = GENERATE(range(0, 8));
  Race race(400, {.faults = {.delay = 40ms}});
  int sent = 0;
  race.tap = [&](const Address& from, const Address&, auto) {
    return from != race.server_address || sent++ != lost;
  };
  for (int tick = 0; tick < 4; ++tick) {
    race.tick();
  }
  REQUIRE(sent == 8);
  race.running = false;
  race.run(1s);
  CHECK(std::ranges::all_of(race.runners, [&](ActorId id) { return race.is_current(id); }));
}

TEST_CASE("every position of a runner is of its own tick, through loss and a long silence") {
  Race race(100, {.faults = {.delay = 60ms}});
  std::size_t wrong = 0;
  race.watcher->on_event = [&](const Event& event) {
    if (event.as<Updated>() != nullptr) {
      const Runner truth = Race::state(event.actor().slot, event.tick());
      const Runner& held = *event.state<Runner>();
      wrong += held.lap > truth.lap || std::abs(held.position.y - truth.position.y) > 0.01F;
    }
  };
  for (const int silence : {1, 2, 5, 30}) {
    race.drop_to(*race.watcher, silence);
    race.run(3s);
    race.drop_from(*race.watcher, silence);
    race.run(3s);
  }
  CHECK(wrong == 0);
  CHECK(race.encodings_in(1s) == 0);
}

TEST_CASE("a loss that leaves nothing to repair does not keep a runner on the slow path") {
  Race race(1, {.faults = {.delay = 60ms}});
  race.running = false;
  race.run(1s);
  const ActorId late = race.server().spawn(Race::state(1, race.server().tick()));
  race.tick();
  // The spawn goes again for a change that this client may not see, and that packet is lost.
  ++race.server().edit<Runner>(late)->secret;
  race.drop_to(*race.watcher);
  race.run(1s);
  race.runners.push_back(late);
  race.running = true;
  race.run(1s);
  CHECK(race.encodings_in(1s) == 0);
}

TEST_CASE("a lowered rate, a long round trip and a repair seldom need an encoding of their own") {
  Race race(50);
  race.server().set_policy({.classes = {{"runner", {.rate = {{.distance = 0, .hz = 5}}}}}});
  race.network.set_faults({.loss_ratio = 0.1, .delay = 200ms});
  race.run(2s);
  race.updates = 0;
  // Every few seconds, a change of each runner finds out whether any client still lags.
  CHECK(race.encodings_in(5s) <= 50);
  CHECK(race.updates > 50 * 15);
}

TEST_CASE("what changes in an owner's subobject costs a stranger nothing") {
  Race race(1);
  const SubobjectId shoe =
      race.server().add(race.runners[0], Shoe{}, {.audience = Audience::owner});
  const auto bytes_in_a_second = [&] {
    race.run(1s);
    const std::uint64_t before = race.server().stats().traffic.bytes_sent;
    CHECK(race.encodings_in(1s) == 0);
    return race.server().stats().traffic.bytes_sent - before;
  };
  const std::uint64_t while_still = bytes_in_a_second();
  race.on_tick = [&, run = race.on_tick] {
    run();
    ++race.server().edit<Shoe>(shoe)->wear;
  };
  CHECK(bytes_in_a_second() <= while_still + 4);

  race.server().set_owner(race.runners[0], race.watcher->player);
  race.run(1s);
  CHECK((*race.watcher)->get<Shoe>(shoe) != nullptr);
  race.server().set_owner(race.runners[0], PlayerId{});
  race.run(1s);
  CHECK((*race.watcher)->get<Shoe>(shoe) == nullptr);
}

TEST_CASE("a teleport has no lasting cost") {
  Race race(1, {.faults = {.delay = 60ms}});
  race.server().teleport(race.runners[0]);
  CHECK(race.encodings_in(1s) > 0);
  CHECK(race.encodings_in(1s) == 0);
}

TEST_CASE("more viewers who need the same updates cost no more encodings") {
  const auto encodings_with = [](int viewers) {
    Race race(20);
    for (int more = 1; more < viewers; ++more) {
      race.server().set_viewpoint(race.join().player, {});
    }
    for (TestClient& client : race.clients) {
      race.server().set_team(client.player, 1);
    }
    for (const ActorId runner : race.runners) {
      race.server().set_team(runner, 1);
      race.server().add(runner, Shoe{}, {.audience = Audience::team});
    }
    race.run(1s);
    return race.encodings_in(1s);
  };
  const std::uint64_t for_one = encodings_with(1);
  CHECK(for_one >= 20 * 29);
  CHECK(encodings_with(5) == for_one);
}

TEST_CASE("a change in a subobject is shared like one in the actor") {
  Race race(1);
  race.running = false;
  const SubobjectId shoe = race.server().add(race.runners[0], Shoe{});
  race.on_tick = [&] { ++race.server().edit<Shoe>(shoe)->wear; };
  race.run(1s);
  CHECK(race.encodings_in(1s) == 0);
  CHECK((*race.watcher)->get<Shoe>(shoe)->wear >= race.server().get<Shoe>(shoe)->wear - 1);
}

TEST_CASE("a still actor's spawn is kept until it changes") {
  Race race(10);
  race.running = false;
  race.run(1s);
  const auto encodings_to_join = [&] {
    TestClient& late = race.join();
    race.server().set_viewpoint(late.player, {});
    const std::uint64_t encodings = race.encodings_in(1s);
    CHECK(late->get<Runner>(race.runners[0])->lap ==
          race.server().get<Runner>(race.runners[0])->lap);
    return encodings;
  };
  CHECK(encodings_to_join() == 10);
  CHECK(encodings_to_join() == 0);
  race.server().edit<Runner>(race.runners[0])->lap = 999;
  race.run(1s);
  CHECK(encodings_to_join() == 1);
}

TEST_CASE("a runner is explained with its latest ticks") {
  Race race(10);
  race.run(1s);
  const Explanation explanation = race.server().explain(race.watcher->player, race.runners[3]);
  CHECK(explanation.sent == race.server().tick());
  CHECK(explanation.acknowledged + 2 >= explanation.sent);
}

TEST_CASE("a runner that is paused, slowed or given away is treated so in that very tick") {
  Race race(1);
  const ActorId runner = race.runners[0];
  race.updates = 0;
  SECTION("paused") {
    race.server().set_paused(runner, race.watcher->player, true);
    race.run(1s);
    CHECK(race.updates == 0);
  }
  SECTION("slowed") {
    race.server().set_policy({.classes = {{"runner", {.rate = {{.distance = 0, .hz = 5}}}}}});
    race.run(1s);
    CHECK(race.updates == Approx(5).margin(1));
  }
  SECTION("given away") {
    race.server().set_owner(runner, race.watcher->player);
    race.run(1s);
    CHECK((*race.watcher)->get<Runner>(runner)->secret ==
          race.server().get<Runner>(runner)->secret);
  }
}

TEST_CASE("when the budget shrinks, the near runners go before the far") {
  // From either end, since channels are written in the order in which their runners were spawned.
  const bool from_the_last = GENERATE(false, true);
  CAPTURE(from_the_last);
  Race race(400);
  race.server().set_viewpoint(race.watcher->player, {from_the_last ? 100.F : 0.F, 0, 0});
  race.run(1s);

  (*race.watcher)->set_bytes_per_second(10'000);
  for (int tick = 0; tick < 15; ++tick) {
    race.updates = 0;
    race.tick();
    CHECK(race.updates > 0);
  }
  std::vector<int> counts = race.count_updates(3s);
  if (from_the_last) {
    std::ranges::reverse(counts);
  }
  CHECK(counts.front() > 4 * counts.back());
  CHECK(std::ranges::min(counts) >= 2);
}

TEST_CASE("runners that would still fit have no claim before newcomers who are nearer") {
  Race race(400);
  race.server().set_viewpoint(race.watcher->player, {140, 0, 0});
  race.run(1s);

  while (race.runners.size() < 1'100) {
    race.runners.push_back(
        race.server().spawn(Race::state(race.runners.size(), race.server().tick())));
  }
  race.run(1s);
  const std::vector<int> counts = race.count_updates(1s);
  constexpr std::size_t nearest = 560;
  CHECK(counts[nearest] > 25);
  CHECK(counts.front() < 20);
}

}  // namespace
}  // namespace throng::test
