// Between gathers, a view looks only at the edge of its range. No client can tell.
#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/seeded_random.hpp"
#include "engine/server/server_core.hpp"
#include "tests/engine/quick_paths.hpp"
#include "tests/engine/rig.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

struct Sheep {
  Vec3 position{};
};

Schema sweep_schema() {
  Schema schema("meadow");
  schema.actor<Sheep>("sheep").position(&Sheep::position);
  return schema;
}

/// A shepherd who rests, zigzags and strides among sheep that stand, wander, bolt, leap, die and
/// are born.
struct Meadow : Rig {
  SeededRandom dice;
  TestClient* shepherd;
  bool sweeps;
  Vec3 eye{};
  std::vector<ActorId> flock;

  Meadow(const RigOptions& options, bool may_sweep)
      : Rig(sweep_schema(), options), dice(options.seed), shepherd(&join()), sweeps(may_sweep) {
    server().set_groups(shepherd->player, std::array{1U, 2U});
    server().set_team(shepherd->player, 1);
    while (flock.size() < 300) {
      flock.push_back(server().spawn(Sheep{step({}, 70)}));
      server().set_group(flock.back(), static_cast<std::uint32_t>(1 + (flock.size() % 3)));
    }
    on_tick = [this] { graze(); };
  }

  Vec3 step(Vec3 from, float most) {
    const auto part = [&] { return (static_cast<float>(dice.next() % 2'001) / 1'000 - 1) * most; };
    return {from.x + part(), from.y + part(), from.z + (part() / 8)};
  }

  void graze() {
    if (!sweeps) {
      replicator_of(server(), shepherd->player).rule_out_sweep();
    }
    const Tick phase = server().tick() % 100;
    if (phase < 60) {
      eye = step(eye, phase < 20 ? 0 : 0.6F);
    } else {
      eye.x += server().tick() % 200 < 100 ? 0.4F : -0.4F;
    }
    server().set_viewpoint(shepherd->player, eye);
    for (std::size_t index = 0; index < 100; ++index) {
      Vec3& position = server().edit<Sheep>(flock[index])->position;
      position = step(position, index < 10 ? 0.8F : (index < 50 ? 0.3F : 0.08F));
    }
    ActorId& chosen = flock[dice.next() % flock.size()];
    // Ties go from a later sheep to an earlier one, so that they form no ring.
    const ActorId earlier =
        flock[dice.next() % (static_cast<std::size_t>(&chosen - flock.data()) + 1)];
    switch (dice.next() % 16) {
      case 0:
        server().destroy(chosen);
        chosen = server().spawn(Sheep{step(eye, 45)});
        break;
      case 1:
        server().edit<Sheep>(chosen)->position = step(eye, 45);
        break;
      case 2:
        server().set_team(chosen, static_cast<std::uint32_t>(dice.next() % 2));
        break;
      case 3:
        server().set_visibility(chosen, shepherd->player, static_cast<Visibility>(dice.next() % 3));
        break;
      case 4:
        server().edit<Sheep>(chosen)->position = step(server().get<Sheep>(chosen)->position, 2);
        break;
      case 5:
        server().set_group(chosen, static_cast<std::uint32_t>(dice.next() % 4));
        break;
      case 6:
        server().set_dependency(chosen, earlier == chosen ? ActorId{} : earlier);
        break;
      case 7:
        if (earlier != chosen) {
          server().attach(chosen, earlier);
          server().edit<Sheep>(chosen)->position = step({}, 5);
        }
        break;
      case 8:
        server().detach(chosen);
        break;
      case 9:
        server().set_cull_distance(chosen,
                                   dice.next() % 2 == 0 ? std::optional(25.0) : std::nullopt);
        break;
      default:
        break;
    }
  }

  /// The actors in view, each with whether it is paused.
  std::vector<std::pair<std::uint32_t, bool>> seen() {
    const server::ActorChannels& channels = replicator_of(server(), shepherd->player).channels();
    std::vector<std::pair<std::uint32_t, bool>> all;
    channels.for_each_linked([&](std::uint32_t channel) {
      if (!channels.has(channel, server::ChannelState::ended)) {
        all.emplace_back(channels.actor(channel),
                         channels.has(channel, server::ChannelState::any_pause));
      }
    });
    std::ranges::sort(all);
    return all;
  }
};

TEST_CASE("in every tick, a view that sweeps holds what one that gathers does") {
  const std::uint64_t seed = GENERATE(1U, 2U, 3U);
  const ClassPolicy sheep = GENERATE(
      ClassPolicy{.nodes = {"world"}, .cull_distance = 40, .leave_margin = 0},
      ClassPolicy{.nodes = {"world"}, .cull_distance = 40, .leave_margin = 1},
      ClassPolicy{.nodes = {"world"}, .cull_distance = 40, .leave_margin = 0, .linger_seconds = 1},
      ClassPolicy{.nodes = {"world"}, .cull_distance = 40, .on_leave = OnLeave::freeze},
      ClassPolicy{.nodes = {"world"}, .require = {"pen"}, .cull_distance = 40, .linger_seconds = 1},
      ClassPolicy{.nodes = {"world", "mother"}, .cull_distance = 40},
      ClassPolicy{.nodes = {"world"}, .cull_distance = 40, .nearest = 30},
      ClassPolicy{.nodes = {"squad"}, .require = {"world"}, .cull_distance = 40},
      ClassPolicy{.nodes = {"world", "squad"},
                  .cull_distance = 40,
                  .leave_margin = 5,
                  .rate = {{.distance = 10, .hz = 30}, {.distance = 40, .hz = 5}}});
  RigOptions options{.seed = seed, .faults = {.delay = 70ms}};
  options.config.policy = {.nodes = {{"world", {.cell_size = 15}},
                                     {"squad", {.kind = NodeKind::team}},
                                     {"pen", {.kind = NodeKind::group}},
                                     {"mother", {.kind = NodeKind::dependent}}},
                           .classes = {{"sheep", sheep}}};
  Meadow sweeping(options, true);
  Meadow gathering(options, false);
  for (int tick = 0; tick < 600; ++tick) {
    CAPTURE(seed, tick, sheep.nodes, sheep.require, sheep.leave_margin, sheep.on_leave);
    sweeping.tick();
    gathering.tick();
    REQUIRE(sweeping.seen() == gathering.seen());
    validate_replication(sweeping.server());
  }
  CHECK(count_paths(sweeping.server()).sweeps > 40);  // Of some 85 turns.
  CHECK(count_paths(gathering.server()).sweeps == 0);
}

TEST_CASE("many players share the ticks for their sweeps, and none waits longer for that") {
  constexpr std::size_t players = 42;
  constexpr std::size_t interval = 7;
  Rig rig(sweep_schema());
  std::vector<PlayerId> shepherds;
  while (shepherds.size() < players) {
    shepherds.push_back(rig.join().player);
    rig.server().set_viewpoint(shepherds.back(), {});
  }
  rig.run(2s);
  SeededRandom dice(1);
  std::vector<std::uint64_t> totals;
  while (totals.size() < 200) {
    // They pass each other, and so change places in the order of writing.
    for (const PlayerId shepherd : shepherds) {
      rig.server().set_viewpoint(shepherd, {static_cast<float>(dice.below(10)), 0, 0});
    }
    rig.tick();
    totals.push_back(count_paths(rig.server()).sweeps);
  }
  for (std::size_t tick = interval; tick < totals.size(); ++tick) {
    CAPTURE(tick);
    REQUIRE(totals[tick] - totals[tick - interval] >= players);
    REQUIRE(totals[tick] - totals[tick - 1] <= players / 2);
  }
}

TEST_CASE("a runner that came near while all fitted goes first once the budget is tight") {
  Rig rig(sweep_schema());
  TestClient& shepherd = rig.join({.config = {.report_updates = true}});
  std::vector<ActorId> flock;
  flock.reserve(300);
  for (int index = 0; index < 300; ++index) {
    flock.push_back(rig.server().spawn(Sheep{{static_cast<float>(index) / 3, 0, 0}}));
  }
  float eye = 0;
  rig.on_tick = [&] {
    eye = std::min(eye + 0.5F, 100.F);
    rig.server().set_viewpoint(shepherd.player, {eye, 0, 0});
    for (const ActorId sheep : flock) {
      rig.server().edit<Sheep>(sheep)->position.y += 0.02F;
    }
  };
  rig.run(8s);
  CHECK(rig.server().explain(shepherd.player, flock.back()).rank < 5);

  shepherd->set_bytes_per_second(10'000);
  rig.run(300ms);
  std::vector<int> counts(flock.size());
  shepherd.on_event = [&](const Event& event) {
    counts[event.actor().slot] += event.as<Updated>() != nullptr ? 1 : 0;
  };
  rig.run(1s);
  CHECK(counts.back() > 20);
  CHECK(counts.front() < 5);
}

TEST_CASE("while the budget is short, sweeps keep the weights up to date without a gather") {
  Rig rig(sweep_schema());
  TestClient& shepherd = rig.join({.config = {.bytes_per_second = 10'000, .report_updates = true}});
  std::vector<ActorId> flock;
  while (flock.size() < 300) {
    flock.push_back(rig.server().spawn(Sheep{{static_cast<float>(flock.size()) / 3, 0, 0}}));
  }
  float viewer_x = 0;
  rig.on_tick = [&] {
    viewer_x = std::min(viewer_x + 0.5F, 100.F);
    rig.server().set_viewpoint(shepherd.player, {viewer_x, 0, 0});
    for (const ActorId sheep : flock) {
      rig.server().edit<Sheep>(sheep)->position.y += 0.02F;
    }
  };
  rig.run(7s);
  std::vector<int> counts(flock.size());
  shepherd.on_event = [&](const Event& event) {
    counts[event.actor().slot] += event.as<Updated>() != nullptr ? 1 : 0;
  };
  const std::uint64_t gathers = count_paths(rig.server()).gathers;
  rig.run(1s);
  CHECK(count_paths(rig.server()).gathers == gathers);
  CHECK(counts.back() > 20);
  CHECK(counts.front() < 5);
  CHECK(count_paths(rig.server()).sweeps > 25);
}

}  // namespace
}  // namespace throng::test
