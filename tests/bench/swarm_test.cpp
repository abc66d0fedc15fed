// A real server and real bots on loopback sockets, in one thread and in virtual time.
#include "bench/bots/swarm.hpp"

#include <map>
#include <memory>
#include <tuple>

#include "bench/harness/server_run.hpp"
#include "engine/client/client_environment.hpp"
#include "tests/support/catch.hpp"

namespace throng::bench {
namespace {

using namespace std::chrono_literals;

constexpr Tick last_written = 60;

ServerConfig on_free_port(ServerConfig config) {
  config.server.listen = "127.0.0.1:0";
  return config;
}

struct Rig {
  std::shared_ptr<io::VirtualClock> clock = std::make_shared<io::VirtualClock>();
  ServerRun run;

  Rig(const Workload& workload, const ServerConfig& config)
      : run(workload, on_free_port(config), {.clock = clock, .drain_patience = 5s}) {}

  Swarm join(std::uint32_t count) {
    Swarm swarm({.count = count,
                 .make_client = [&](const Schema& schema, const ClientConfig& config, auto) {
                   return engine::make_client(schema, config, {.clock = clock});
                 }});
    swarm.expect_rest_after(last_written);
    swarm.connect(run.server().address());
    return swarm;
  }

  void play(Swarm& swarm, Tick ticks) {
    for (Tick i = 0; i < ticks && run.run_tick(last_written); ++i) {
      swarm.run_round();
    }
  }
};

/// By pawn and actor, since bots that log in together may get their pawns in any order.
using Views = std::map<std::pair<std::uint32_t, std::uint32_t>, std::tuple<Vec3, float, int>>;

Views views_with(std::uint32_t threads, std::uint32_t receive_threads) {
  Workload workload = Workload::sized(WorkloadKind::field, 96);
  workload.props = 200;
  ServerConfig config = workload.config();
  config.server.threads = threads;
  config.server.receive_threads = receive_threads;
  for (auto& [name, policy] : config.policy.classes) {
    // Within a margin, what a client holds depends on when it joined.
    policy.leave_margin = 0;
    policy.cull_distance = 80;
  }
  Rig rig(workload, config);
  Swarm swarm = rig.join(workload.players);
  swarm.measure({.first = 1, .last = last_written});
  rig.play(swarm, last_written + 30);
  CHECK(swarm.report().passed());
  CHECK(swarm.compare_replicas(config.policy).total() == 0);

  Views views;
  for (const Bot& bot : swarm.bots()) {
    for (const auto& [actor, body] : bot.replicas()) {
      views[{bot.pawn().slot, actor}] = {body.position, body.yaw, body.health};
    }
  }
  return views;
}

TEST_CASE("any number of workers and receive threads leaves clients in the same state") {
  const Views alone = views_with(1, 1);
  CHECK(alone.size() > 2000);
  CHECK((views_with(4, 1) == alone));
  CHECK((views_with(1, 3) == alone));
  CHECK((views_with(4, 3) == alone));
}

TEST_CASE("bots notice a server that strays from the world") {
  Workload workload = Workload::sized(WorkloadKind::crowd, 3);
  workload.props = 2;
  ServerConfig config = workload.config();
  config.server.threads = 1;
  Rig rig(workload, config);
  Swarm swarm = rig.join(3);
  rig.play(swarm, last_written + 10);
  REQUIRE(swarm.compare_replicas(config.policy).total() == 0);
  REQUIRE(swarm.report().wrong.during_run == 0);

  Server& server = rig.run.server();
  const ActorId prop{.slot = 4, .generation = 1};
  WrongReplicas expected;
  REQUIRE(server.begin_tick());
  SECTION("a missing actor") {
    server.destroy(prop);
    expected.missing = 3;
  }
  SECTION("an extra actor") {
    server.spawn(Body{.position = {50, 50, 20}}, {.class_id = prop_class});
    expected.extra = 3;
  }
  SECTION("a differing actor") {
    server.edit<Body>(prop)->health = 1;
    expected.differing = 3;
  }
  server.end_tick();
  rig.play(swarm, 10);

  CHECK(swarm.compare_replicas(config.policy) == expected);
  // The first bot also checks each spawn and update as it comes.
  CHECK(swarm.report().wrong.during_run == (expected.missing == 0 ? 1 : 0));
}

TEST_CASE("a pawn outlives its player and goes to the next") {
  const Workload workload = Workload::sized(WorkloadKind::crowd, 2);
  ServerConfig config = workload.config();
  config.server.threads = 1;
  config.server.max_players = 10;
  Rig rig(workload, config);

  Swarm first = rig.join(3);
  rig.play(first, 20);
  CHECK(first.report().joined == 2);
  CHECK(first.report().refusals.at(static_cast<std::size_t>(CloseReason::login_refused)) == 1);
  first.leave();
  rig.play(first, 20);
  CHECK(rig.run.server().stats().actors == 2);

  Swarm second = rig.join(2);
  rig.play(second, 40);
  CHECK(second.count(Bot::Stage::playing) == 2);
  CHECK(second.compare_replicas(config.policy).total() == 0);
}

}  // namespace
}  // namespace throng::bench
