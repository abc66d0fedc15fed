#include <cmath>
#include <cstdint>
#include <limits>
#include <set>
#include <vector>

#include "relevancy/spatial/grid_layer.hpp"
#include "tests/relevancy/dice.hpp"
#include "tests/relevancy/only_target.hpp"
#include "tests/relevancy/scene.hpp"
#include "tests/support/catch.hpp"

namespace throng::relevancy {
namespace {

using Actors = Scene::Actors;

TEST_CASE("an actor is re-binned only when it crosses into another cell, or climbs far") {
  Scene scene;
  const ActorIndex actor = scene.add(Scene::pawn, {10, 10, 0});
  CHECK_FALSE(scene.graph.move(actor, {10, 10, 0}).changes_cell);
  CHECK_FALSE(scene.graph.move(actor, {74, 1, 0}).changes_cell);
  CHECK_FALSE(scene.graph.move(actor, {74, 1, 5}).changes_cell);
  CHECK(scene.graph.move(actor, {74, 1, 500}).changes_cell);
  scene.graph.rebin(actor);
  CHECK(scene.gather().empty());
  CHECK(scene.graph.move(actor, {-1, 1, 0}).changes_cell);
  scene.graph.rebin(actor);
  CHECK_FALSE(scene.graph.move(actor, {-1, 1, 0}).changes_cell);
  CHECK(scene.gather() == Actors{actor});
}

TEST_CASE("a still actor stays in its cell while crowds come and go") {
  GridLayer layer(Lattice(10, UpAxis::z));
  const GridLayer::Address still = layer.insert({{5, 5, 0}, 0});
  for (ActorIndex crowd = 1; crowd < 100; crowd += 7) {
    std::vector<GridLayer::Address> addresses;
    for (ActorIndex actor = 1; actor <= crowd; ++actor) {
      addresses.push_back(layer.insert({{6, 6, 0}, actor}));
    }
    for (; !addresses.empty(); addresses.pop_back()) {
      REQUIRE(layer.erase(addresses.back()) == no_actor);
    }
  }
  REQUIRE(layer.overwrite(still, {4, 4, 0}, GridLayer::Speed::slow));
  std::vector<GridLayer::Run> cells;
  layer.find_cells({.position = {5, 5, 0}}, 1, cells);
  REQUIRE(cells.size() == 1);
  REQUIRE(cells[0].size() == 1);
  CHECK(cells[0][0].actor() == 0);
  CHECK(cells[0][0].position == Vec3{4, 4, 0});
}

TEST_CASE("a traveller reuses the cell and the memory that it leaves") {
  GridLayer layer(Lattice(10, UpAxis::z));
  std::set<std::uint32_t> cells_used;
  std::set<const GridLayer::Entry*> memory_used;
  for (int step = 0; step < 1'000; ++step) {
    const Vec3 position{static_cast<float>(step) * 10, 0, 0};
    const GridLayer::Address address = layer.insert({position, 0});
    std::vector<GridLayer::Run> cells;
    layer.find_cells({.position = position}, 1, cells);
    cells_used.insert(address.cell);
    memory_used.insert(cells.at(0).data());
    REQUIRE(layer.erase(address) == no_actor);
  }
  CHECK(cells_used.size() == 1);
  CHECK(memory_used.size() == 1);
}

TEST_CASE("a search skips the cells that are outside its circle or its cone") {
  GridLayer layer(Lattice(10, UpAxis::z));
  ActorIndex actor = 0;
  for (int x = -20; x < 20; ++x) {
    for (int y = -20; y < 20; ++y) {
      (void)layer.insert({{static_cast<float>(x) * 10, static_cast<float>(y) * 10, 0}, actor++});
    }
  }
  std::vector<GridLayer::Run> cells;
  layer.find_cells({.position = {5, 5, 0}}, 20, cells);
  CHECK(cells.size() == 5 * 5 - 4);

  cells.clear();
  layer.find_cells({{5, 5, 0}, {1, 0, 0}, 0.999F, 0.125F}, 20, cells);
  CHECK(cells.size() == 5 * 5 - 4 + 17 * 3);
}

TEST_CASE("a dense world is searched exactly, whichever axis is up") {
  const UpAxis up = GENERATE(UpAxis::x, UpAxis::y, UpAxis::z, UpAxis::none);
  Scene scene({.nodes = {{"land", {.cell_size = 7, .up = up}}},
               .classes = {{"pawn", {.nodes = {"land"}, .cull_distance = 15}}}});
  Dice dice(1);
  const auto anywhere = [&] { return Vec3{dice.within(60), dice.within(60), dice.within(60)}; };
  for (int i = 0; i < 10'000; ++i) {
    scene.add(Scene::pawn, anywhere());
  }
  for (int step = 0; step < 100; ++step) {
    const Vec3 viewpoint = anywhere();
    const bool scoped = step % 2 == 0;
    scene.viewer.viewpoints = {{viewpoint, {0, -1, 0}, 0.75F, scoped ? 0.5F : 1}};
    Actors expected;
    for (ActorIndex actor = 0; actor < scene.count; ++actor) {
      const Vec3 at = scene.graph.position(actor);
      const double distance =
          std::hypot(double{at.x - viewpoint.x}, at.y - viewpoint.y, at.z - viewpoint.z);
      const bool magnified = scoped && viewpoint.y - at.y >= 0.75 * distance;
      if (distance <= (magnified ? 30.001 : 15.001)) {
        expected.push_back(actor);
      }
    }
    REQUIRE(scene.gather() == expected);
  }
}

TEST_CASE("full cells are divided, and their actors are found and moved as before") {
  Scene scene;
  Dice dice(3);
  const auto anywhere = [&] { return Vec3{dice.within(220), dice.within(220), 0}; };
  while (scene.count < 20'000) {
    scene.add(Scene::pawn, anywhere());
    const ActorIndex mover = dice.below(scene.count);
    if (scene.graph.move(mover, anywhere()).changes_cell) {
      scene.graph.rebin(mover);
    }
  }
  Actors expected;
  for (ActorIndex actor = 0; actor < scene.count; ++actor) {
    if (squared_distance(scene.graph.position(actor), {}) <= 150 * 150) {
      expected.push_back(actor);
    }
  }
  CHECK(scene.gather() == expected);
  // A step that stays within a cell of the policy's 75 m.
  const ActorIndex walker = scene.add(Scene::pawn, {5, 5, 0});
  CHECK(scene.graph.move(walker, {70, 5, 0}).changes_cell);
}

TEST_CASE("the world has no bounds, and neither has a cull distance") {
  constexpr float most = std::numeric_limits<float>::max();
  Scene scene({.nodes = {{"space", {.cell_size = 0.001, .up = UpAxis::none}}},
               .classes = {{"pawn", {.nodes = {"space"}}}}});
  const ActorIndex far = scene.add(Scene::pawn, {1e9F, -1e9F, 1e9F});
  const ActorIndex edge = scene.add(Scene::pawn, {most, -most, most});
  CHECK(scene.gather().empty());
  scene.viewer.viewpoints[0].position = {1e9F + 128, -1e9F, 1e9F};
  CHECK(scene.gather() == Actors{far});
  scene.viewer.viewpoints[0].position = {most, -most, most};
  CHECK(scene.gather() == Actors{edge});

  scene.graph.set_cull_distance(far, std::numeric_limits<float>::infinity());
  scene.viewer.viewpoints = {{{-1e15F, 0, 0}, {1, 0, 0}, -1, 0.05F}};
  CHECK(scene.gather() == Actors{far});
}

TEST_CASE("a step is a jump if it is long for the actor's cull distance") {
  Scene scene({.classes = {{"piece", {.cull_distance = 20, .leave_margin = 4}}}});
  const ActorIndex pawn = scene.add(Scene::pawn);
  const ActorIndex piece = scene.add(Scene::piece);
  CHECK(scene.graph.jump_distance() == 4);
  CHECK_FALSE(scene.graph.move(pawn, {14, 0, 0}).jumped);
  CHECK(scene.graph.move(pawn, {30, 0, 0}).jumped);
  CHECK_FALSE(scene.graph.move(piece, {3, 0, 0}).jumped);
  CHECK(scene.graph.move(piece, {8, 0, 0}).jumped);
}

TEST_CASE("a sweep finds what a plain loop finds near the edge, on every instruction set") {
  const std::int64_t target = GENERATE(from_range(hwy::SupportedAndGeneratedTargets()));
  const OnlyTarget only(target);
  CAPTURE(hwy::TargetName(target));
  Scene scene;
  Dice dice(1);
  const auto coordinate = [&] { return static_cast<float>(dice.below(36'000)) / 100 - 180; };
  Scene::Actors inside;
  Scene::Actors outside;
  while (scene.count < 12'000) {
    const Vec3 position{coordinate(), coordinate(), coordinate() / 8};
    // Still, slow or fast. A fast actor may also have taken a slow one's step.
    const std::uint32_t speed = dice.below(3);
    const float step = speed == 1 ? 0.5F : 2;
    const ActorIndex actor = scene.add(Scene::pawn, {position.x, position.y, position.z + step});
    static_cast<void>(scene.graph.move(actor, position, speed == 0));
    const float distance = std::sqrt(dot(position, position));
    const float width = std::array{1.F, 1.5F, 3.5F}.at(speed) + 0.024F;
    if (distance >= 150 - width && distance <= 150) {
      inside.push_back(actor);
    } else if (distance > 160 && distance <= 160 + width) {
      outside.push_back(actor);
    }
  }
  scene.graph.end_tick({});
  // The viewpoint has gone a metre away, and come back.
  REQUIRE(scene.graph.find_crossings(scene.viewer, {.path = 2, .ticks = 1}, scene.scratch));
  Scene::Actors found;
  for (const RelevantActor& relevant : scene.scratch.edge.inside) {
    found.push_back(relevant.actor);
  }
  std::ranges::sort(found);
  std::ranges::sort(scene.scratch.edge.outside);
  CHECK(found == inside);
  CHECK(scene.scratch.edge.outside == outside);
  CHECK(outside.size() > 10);
}

TEST_CASE("actors that hop in turns widen a sweep by one jump, and not by the sum of their hops") {
  Scene scene;
  std::vector<ActorIndex> hoppers;
  while (hoppers.size() < 7) {
    hoppers.push_back(scene.add(Scene::pawn, {159, 0, 0}));
  }
  const ActorIndex deep_inside = scene.add(Scene::pawn, {100, 0, 0});
  static_cast<void>(scene.graph.move(deep_inside, {114, 0, 0}));
  for (const ActorIndex hopper : hoppers) {
    const Move move = scene.graph.move(hopper, {173, 0, 0});
    REQUIRE_FALSE((move.jumped || move.changes_cell));
    scene.graph.end_tick({});
  }
  REQUIRE(scene.graph.find_crossings(scene.viewer, {.ticks = 7}, scene.scratch));
  CHECK(scene.scratch.edge.outside == hoppers);
  CHECK(scene.scratch.edge.inside.empty());
}

TEST_CASE("a sweep along a straight path finds who crossed the edge, and hardly anyone else") {
  const UpAxis up = GENERATE(UpAxis::z, UpAxis::y, UpAxis::none);
  Scene scene({.nodes = {{"world", {.up = up}}}});
  Dice dice(2);
  const auto coordinate = [&] { return static_cast<float>(dice.below(36'000)) / 100 - 180; };
  const Vec3 from{3, -4, 1};
  Scene::Actors crossed;
  while (scene.count < 20'000) {
    const ActorIndex actor = scene.add(Scene::pawn, {coordinate(), coordinate(), 0});
    // A few have climbed so high that they are at the edge, right above the viewer.
    Vec3 position = scene.graph.position(actor);
    position.z = dice.one_in(50) ? 120 + (coordinate() / 5) : 0;
    if (scene.graph.move(actor, position, true).changes_cell) {
      scene.graph.rebin(actor);
    }
    const float then = std::sqrt(squared_distance(from, position));
    const float now = std::sqrt(dot(position, position));
    if ((then > 150 && now <= 150) || (then <= 160 && now > 160)) {
      crossed.push_back(actor);
    }
  }
  scene.graph.end_tick({});
  REQUIRE(scene.graph.find_crossings(
      scene.viewer, {.from = from, .path = std::sqrt(dot(from, from)), .ticks = 1}, scene.scratch));
  Scene::Actors found = scene.scratch.edge.outside;
  for (const RelevantActor& relevant : scene.scratch.edge.inside) {
    found.push_back(relevant.actor);
  }
  std::ranges::sort(found);
  CHECK(std::ranges::includes(found, crossed));
  CHECK(found.size() < crossed.size() * 11 / 10);
}

}  // namespace
}  // namespace throng::relevancy
