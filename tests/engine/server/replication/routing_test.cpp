// What happens to an actor costs only the connections that it concerns, and reaches those at once.
#include <algorithm>
#include <array>
#include <vector>

#include <malloc.h>

#include "tests/engine/server/replication/stones.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

std::uint64_t work_of(Server& server) {
  const server::PathCounts counts = count_paths(server);
  return counts.rechecks + counts.gathers;
}

TEST_CASE("spawns, calls and destructions cost a player nothing unless they are near") {
  Quarry quarry({.config = {.policy = {.nodes = {{"room", {.kind = NodeKind::group}}},
                                       .classes = {{"wall", {.require = {"room"}}}}}}});
  Server& server = quarry.server();
  TestClient& client = quarry.join_at({});
  server.set_groups(client.player, std::array{1U});
  quarry.run(1s);
  const std::uint64_t before = work_of(server);
  for (int round = 0; round < 3; ++round) {
    std::vector<ActorId> actors;
    for (int index = 0; index < 500; ++index) {
      actors.push_back(quarry.spawn({0, 200 + static_cast<float>(index), 0}));
      actors.push_back(quarry.spawn({}, Quarry::wall_class));
      server.set_group(actors.back(), 2);
    }
    quarry.tick();
    for (const ActorId actor : actors) {
      server.call(actor, Knock{});
      server.destroy(actor);
    }
    quarry.tick();
  }
  CHECK(work_of(server) == before);

  const ActorId near = quarry.spawn({0, 149, 0}, Quarry::wall_class);
  server.set_group(near, 1);
  quarry.tick();
  CHECK(client->knows(near));
}

TEST_CASE("a setter that changes nothing does nothing") {
  Quarry quarry;
  Server& server = quarry.server();
  TestClient& client = quarry.join_at({});
  const ActorId base = quarry.spawn({});
  const ActorId stone = quarry.spawn({});
  const ActorId gift = quarry.spawn({});
  quarry.on_tick = [&] {
    server.set_team(stone, 3);
    server.set_group(stone, 4);
    server.set_owner(stone, client.player);
    server.set_owner_actor(gift, stone);
    server.set_dependency(stone, base);
    server.attach(stone, base);
    server.detach(base);
    server.set_cull_distance(stone, 50);
    server.set_priority(stone, 2);
    server.set_member(stone, client.player, true);
    server.set_switch(stone, true);
    server.set_visibility(base, client.player, Visibility::shown);
    server.set_paused(gift, client.player, true);
    server.set_team(client.player, 3);
    server.set_groups(client.player, std::array{4U});
    server.set_viewpoint(client.player, {});
    server.spectate(client.player, {});
  };
  quarry.run(1s);
  const std::uint64_t work = work_of(server);
  const std::uint64_t revision =
      detail::core_of(server).require(client.player, "").viewer_settings_revision;
  quarry.run(1s);
  CHECK(work_of(server) == work);
  CHECK(detail::core_of(server).require(client.player, "").viewer_settings_revision == revision);
}

TEST_CASE("a pause, or a child that brings its parent, acts at once and costs no sweep") {
  Quarry quarry;
  Server& server = quarry.server();
  TestClient& client = quarry.join_at({});
  const ActorId crane = quarry.spawn({500, 0, 0});
  const ActorId stone = quarry.spawn({});
  quarry.run(1s);
  const server::PathCounts before = count_paths(server);
  constexpr int interval = 7;
  for (int tick = 0; tick < interval; ++tick) {
    server.set_paused(stone, client.player, tick % 2 == 0);
    const ActorId load = quarry.spawn({-500, 0, 0});
    server.attach(load, crane);
    server.edit<Stone>(load)->position = {-500, 0, 0};
    quarry.tick();
    CHECK(client->paused(stone) == (tick % 2 == 0));
    CHECK((client->knows(load) && client->knows(crane)));
  }
  const server::PathCounts after = count_paths(server);
  CHECK(after.rule_queries - before.rule_queries == interval - 1);
  CHECK(after.sweeps - before.sweeps == 1);
  CHECK(after.gathers == before.gathers);
}

TEST_CASE("a first view gives its memory back as soon as its still actors rest") {
  if (::mallinfo2().uordblks == 0) {
    SKIP("a sanitizer has replaced the allocator");
  }
  Quarry quarry;
  for (int index = 0; index < 10'000; ++index) {
    quarry.spawn({});
  }
  quarry.run(1s);
  quarry.on_event = [&](const Event& event) {
    if (const auto* joined = event.as<Joined>()) {
      quarry.server().set_viewpoint(joined->player, {});
    }
  };
  TestClient& client = quarry.join();
  REQUIRE(client->actors().size() == 10'000);
  const server::ActorChannels& channels = replicator_of(quarry.server(), client.player).channels();
  quarry.run(1s);
  CHECK(channels.timed_blocks().empty());
  const std::size_t soon = ::mallinfo2().uordblks;
  quarry.run(20s);
  CHECK(soon < ::mallinfo2().uordblks + 2'000);
}

TEST_CASE("whatever crosses a range in a few ticks is seen, whichever of the two moves") {
  const double margin = GENERATE(0.0, 10.0, 100.0);
  const bool viewer_moves = GENERATE(false, true);
  CAPTURE(margin, viewer_moves);
  Quarry quarry(
      {.config = {
           .policy = {.classes = {{"stone", {.cull_distance = 20, .leave_margin = margin}}}}}});
  TestClient& client = quarry.join_at({});
  int unseen = 0;
  for (int round = 0; round < 20; ++round) {
    float x = -200 - static_cast<float>(round);
    const ActorId stone = quarry.spawn({x, 0, 0});
    quarry.server().set_viewpoint(client.player, {});
    const float start = x;
    quarry.on_tick = [&] {
      x += 250.0F / 30;
      if (viewer_moves) {
        quarry.server().set_viewpoint(client.player, {start - x, 0, 0});
      } else {
        quarry.server().edit<Stone>(stone)->position.x = x;
      }
    };
    unseen += quarry.run_until([&] { return client->knows(stone); }, 2s) ? 0 : 1;
    quarry.on_tick = nullptr;
    quarry.server().destroy(stone);
  }
  CHECK(unseen == 0);
}

TEST_CASE("a filter that first fails in an actor's last tick keeps its last calls and values") {
  const bool covered = GENERATE(false, true);
  const bool torn = GENERATE(false, true);
  CAPTURE(covered, torn);
  bool fails = false;
  const ActorTest filter = [&](PlayerId, auto, std::span<std::uint8_t> passes) {
    std::ranges::fill(passes, fails ? 0 : 1);
  };
  Quarry quarry({.config = {.policy = {.filters = {{"stone", filter}}}}});
  TestClient& client = quarry.join_at({});
  const ActorId stone = quarry.spawn({});
  quarry.run(1s);
  bool heard = false;
  client.on_event = [&](const Event& event) {
    heard = heard || event.call<Knock>() != nullptr ||
            (event.state<Stone>() != nullptr && event.state<Stone>()->grain == 7);
  };
  fails = covered;
  quarry.server().edit<Stone>(stone)->grain = 7;
  torn ? quarry.server().tear_off(stone) : static_cast<void>(quarry.server().call(stone, Knock{}));
  quarry.server().destroy(stone);
  quarry.run(1s);
  CHECK(heard == !covered);
  CHECK_FALSE(client->knows(stone));
}

TEST_CASE("subobjects that are removed together are gone at once, with their descendants") {
  Quarry quarry;
  Server& server = quarry.server();
  TestClient& client = quarry.join_at({});
  const ActorId stone = quarry.spawn({});
  std::vector<SubobjectId> roots;
  std::vector<SubobjectId> leaves;
  while (roots.size() < 200) {
    roots.push_back(server.add(stone, Moss{}));
    leaves.push_back(server.add(server.add(roots.back(), Moss{}), Moss{}));
  }
  quarry.run(1s);
  for (std::size_t index = 0; index < roots.size(); index += 2) {
    server.remove(roots[index]);
  }
  const auto count_wrong = [&](auto exists) {
    std::size_t wrong = 0;
    for (std::size_t index = 0; index < leaves.size(); ++index) {
      wrong += exists(leaves[index]) == (index % 2 == 0) ? 1U : 0U;
    }
    return wrong;
  };
  CHECK(count_wrong([&](SubobjectId leaf) { return server.exists(leaf); }) == 0);
  quarry.run(1s);
  CHECK(count_wrong([&](SubobjectId leaf) { return client->get<Moss>(leaf) != nullptr; }) == 0);
}

}  // namespace
}  // namespace throng::test
