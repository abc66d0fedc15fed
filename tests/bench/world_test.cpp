#include "bench/workloads/world.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "bench/bots/replica_check.hpp"
#include "tests/support/catch.hpp"

namespace throng::bench {
namespace {

constexpr Tick a_year = Tick{30} * 3600 * 24 * 365;

TEST_CASE("the workloads have their stated sizes") {
  const World field(Workload::sized(WorkloadKind::field));
  CHECK(field.movers() == 5000);
  CHECK(field.actors() == 25'000);
  CHECK(field.workload().side_metres() == Approx(1880).margin(0.1));
  CHECK(field.class_of(999) == pawn_class);
  CHECK(field.class_of(1000) == npc_class);
  CHECK(field.class_of(5000) == prop_class);

  const World crowd(Workload::sized(WorkloadKind::crowd, 70));
  CHECK(crowd.actors() == 70);
  CHECK(crowd.workload().side_metres() == 100);
  CHECK(crowd.workload().config().connection.bytes_per_second == 30'000);

  const World royale(Workload::sized(WorkloadKind::royale));
  CHECK(royale.movers() == 500);
  CHECK(royale.actors() == 50'000);
  CHECK(royale.workload().side_metres() == 2500);
}

TEST_CASE("a point well inside the field sees about 100 movers and 400 props") {
  const World world(Workload::sized(WorkloadKind::field));
  const Tick tick = GENERATE(Tick{0}, a_year);
  double movers = 0;
  double props = 0;
  for (const float x : {300.F, 700.F, 1100.F, 1500.F}) {
    for (const float y : {300.F, 700.F, 1100.F, 1500.F}) {
      for (std::uint32_t actor = 0; actor < world.actors(); ++actor) {
        if (squared_distance(world.body(actor, tick).position, {x, y, 20}) < 150 * 150) {
          (actor < world.movers() ? movers : props) += 1.0 / 16;
        }
      }
    }
  }
  CHECK(movers == Approx(100).epsilon(0.1));
  CHECK(props == Approx(400).epsilon(0.1));
}

TEST_CASE("movers walk over the ground at 5 metres a second and bounce off the edges") {
  const World world(Workload::sized(WorkloadKind::crowd, 50));
  const Tick start = GENERATE(Tick{0}, 10 * a_year);
  constexpr double stride = 5.0 / 30;
  int astray = 0;
  int bounces = 0;
  int wounds = 0;
  for (std::uint32_t mover = 0; mover < world.movers(); ++mover) {
    for (Tick tick = start; tick < start + 1000; ++tick) {
      const Body from = world.body(mover, tick);
      const Body to = world.body(mover, tick + 1);
      const auto [x, y, z] = to.position;
      const double heading = from.yaw * std::numbers::pi / 180;
      const double miss = std::hypot(from.position.x + stride * std::cos(heading) - x,
                                     from.position.y + stride * std::sin(heading) - y);
      const double to_edge = std::min({x, y, 100 - x, 100 - y});
      const double ground = 20 + 10 * std::sin(x / 50) * std::cos(y / 50);

      bounces += miss > 0.001 && to_edge < stride;
      astray += (miss > 0.001 && to_edge >= stride) || to_edge < 0 || std::abs(z - ground) > 1e-4;
      wounds += to.health != from.health;
    }
  }
  CHECK(astray == 0);
  CHECK(bounces > 50);
  CHECK(wounds == 50 * 1000 / 100);
}

TEST_CASE("royale changes 50 props a second and names each") {
  Workload workload = Workload::sized(WorkloadKind::royale);
  workload.props = 70;
  const World world(workload);
  for (const Tick start : {Tick{0}, Tick{30}, a_year}) {
    std::vector<std::uint32_t> changed;
    for (std::uint32_t prop = world.movers(); prop < world.actors(); ++prop) {
      if (!matches(world.body(prop, start), world.body(prop, start + 30))) {
        changed.push_back(prop);
      }
    }
    std::vector<std::uint32_t> named;
    for (auto edit = world.prop_edits(start); edit < world.prop_edits(start + 30); ++edit) {
      named.push_back(world.edited_prop(edit));
    }
    std::ranges::sort(named);
    CHECK(changed.size() == 50);
    CHECK(changed == named);
  }
}

TEST_CASE("the level name tells bots the whole world") {
  const Workload workload{
      .kind = WorkloadKind::royale, .players = 7, .props = 9, .seed = ~0ULL, .tick_rate = 20};
  CHECK(Workload::from_level(workload.level()) == workload);

  Workload reseeded = workload;
  reseeded.seed = 2;
  CHECK_FALSE(matches(World(workload).body(0, 1), World(reseeded).body(0, 1)));
}

TEST_CASE("a level name that is no workload is refused") {
  const std::string level = GENERATE("", "arena", "field", "field players=1 props=0 seed=1",
                                     "field players=1 props=0 seed=1 tick_rate=30 more",
                                     "field players=0 props=0 seed=1 tick_rate=30",
                                     "field players=4000000000 props=0 seed=1 tick_rate=30",
                                     "field players=1 props=-1 seed=1 tick_rate=30",
                                     "field players=1 props=0 seed=1 tick_rate=0");
  CHECK_FALSE(Workload::from_level(level).has_value());
}

}  // namespace
}  // namespace throng::bench
