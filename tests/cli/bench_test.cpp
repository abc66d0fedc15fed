#include <csignal>
#include <filesystem>
#include <string>

#include "tests/cli/program.hpp"
#include "tests/host/scratch_folder.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

Json passing_report(const Outcome& outcome) {
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  Json report = outcome.json();
  CHECK(report["joined"] == report["players"]);
  CHECK(report["disconnects"] == 0);
  CHECK(report["wrong_replicas"] == 0);
  CHECK(report["echo_errors"] == 0);
  CHECK(report["updates"] > 0);
  CHECK(report["largest_datagram_bytes"] <= 1024);
  return report;
}

Json passing_bench(const std::string& flags) {
  return passing_report(run("bench --json " + flags));
}

TEST_CASE("bench passes in real time on each back end", "[threads]") {
  const std::string backend = GENERATE("mmsg", "uring");
  const Outcome outcome = run("bench --json --players 8 --seconds 1 --baselines --io " + backend);
  if (backend == "uring" && outcome.status == 2 && Contains("io_uring").match(outcome.err)) {
    SKIP(outcome.err);
  }
  const Json report = passing_report(outcome);
  CHECK(report.texts.at("io_backend") == backend);
  CHECK(report["baselines.floor.ratio"] > 0);
  CHECK(report["baselines.enet.connections_per_core_ratio"] > 0);
}

TEST_CASE("the ENet baseline sends as many updates as we do", "[threads]") {
  const Json report = passing_bench("--stepped --players 60 --seconds 2 --baselines");
  CHECK(report["baselines.enet.updates_per_connection_tick"] ==
        Approx(report["updates_per_connection_tick"]).epsilon(0.05));
  CHECK(report["baselines.enet.bytes_per_update"] == Approx(10.3).margin(0.3));
}

TEST_CASE("a trace has every measured tick, its steps, and each worker's jobs", "[threads]") {
  const ScratchFolder folder;
  const std::string path = folder.path("trace.json");
  const Json report =
      passing_bench("--stepped --players 70 --props 0 --seconds 0.2 --threads 2 --trace " + path);
  CHECK(report["serial_ratio"] > 0);
  CHECK(report["serial_ratio"] < 1);

  const std::string trace = contents_of(path);
  CHECK_NOTHROW(Outcome{.out = trace}.json());
  const auto named = [&](const std::string& name) {
    int count = 0;
    const std::string member = R"("name":")" + name + '"';
    for (auto at = trace.find(member); at != std::string::npos; at = trace.find(member, at + 1)) {
      ++count;
    }
    return count;
  };
  CHECK(named("read") == 6);
  CHECK(named("write") == 6);
  CHECK(named("worker 1") == 1);
  CHECK(named("jobs") == 6 * 2 * 2);
}

TEST_CASE("a trace that cannot be written is refused by name", "[threads]") {
  const Outcome outcome = run("bench --players 1 --trace /no/such/folder/trace.json");
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Contains("/no/such/folder/trace.json"));
}

TEST_CASE("a stepped bench of field reports every mover in every tick", "[threads]") {
  const Json report = passing_bench("--stepped --players 20 --seconds 3");
  CHECK(report["players"] == 20);
  CHECK(report["actors"] == 500);
  CHECK(report["ticks"] == 90);
  CHECK(report["skipped_ticks"] == 0);
  CHECK(report["echoes"] >= 20 * 3);
  CHECK(report["join_seconds"] > 0);
  CHECK(report["updates_per_connection_tick"] == Approx(report["updates"] / 20 / 90).margin(0.001));
  CHECK(report["update_interval_ms.max"] == Approx(1000.0 / 30).margin(0.001));
  CHECK(report["near_update_interval_ms.p99"] == Approx(1000.0 / 30).margin(0.001));
  CHECK(report["bytes_per_connection_second"] >
        report["bytes_per_update"] * report["updates_per_connection_tick"] * 30);
  CHECK(report["connections_per_core"] * report["server_cpu_us_per_connection_tick"] ==
        Approx(1e6 / 30).epsilon(0.01));
  CHECK(report["tick_ms.p50"] <= report["tick_ms.max"]);
  CHECK(report["step_ms.write"] > 0);
  CHECK(report["server_rss_bytes"] > 1e6);
}

TEST_CASE("churn ends right over WebSockets") {
  passing_report(
      run("bench --json --stepped --websocket --workload churn --players 20 --seconds 2"));
}

TEST_CASE("every workload ends right on a bad network", "[threads]") {
  const std::string workload = GENERATE("field", "crowd", "royale --props 5000", "churn", "town");
  const Json report = passing_bench(
      "--stepped --players 20 --seconds 3 --loss 0.1 --latency-ms 50 --jitter-ms 20 --workload " +
      workload);
  CHECK(report["update_interval_ms.max"] > 60);
  CHECK(report["join_seconds"] > 0.4);
}

TEST_CASE("churn ends right after every crate has lived and died on a very bad network",
          "[threads]") {
  const Json report = passing_bench(
      "--workload churn --stepped --players 20 --props 0 --seconds 12 --threads 2 "
      "--loss 0.25 --latency-ms 100 --jitter-ms 50");
  CHECK(report["actors"] > 20 * 5 + 20 * 3);
}

TEST_CASE("bench runs under a config and checks replicas against it", "[threads]") {
  const ScratchFolder folder;
  REQUIRE(run("ticket key " + folder.path("keys")).status == 0);
  const std::string config = folder.write("near.toml", R"(
    server = { tick_rate = 20, game_version = 3 }
    tickets = { keys_file = "keys", server_id = "eu-1" }
    classes.npc.cull_distance = 30
    classes.pawn.cull_distance = 30
  )");
  const Json report =
      passing_bench("--stepped --players 20 --seconds 2 --threads 2 --config " + config);
  CHECK(report["ticks"] == 40);
  CHECK(report["threads"] == 2);
  CHECK(report["updates_per_connection_tick"] < 15);
}

TEST_CASE("each preset passes on the workload that it suggests", "[threads]") {
  const std::string flags =
      GENERATE("battle-royale.toml --workload royale --players 20 --props 5000",
               "mmo-town.toml --workload crowd --players 10 --props 50",
               "team-shooter.toml --workload crowd --players 10 --props 50");
  passing_bench("--stepped --seconds 2 --config " +
                std::filesystem::relative(THRONG_PRESETS).string() + "/" + flags);
}

TEST_CASE("the floor sends datagrams of our mean sizes", "[threads]") {
  const Json report = passing_bench("--stepped --players 20 --seconds 2 --baselines");
  const double our_payload = report["bytes_per_update"] * report["updates_per_connection_tick"];
  CHECK(report["baselines.floor.sent_datagram_bytes"] == Approx(our_payload).epsilon(0.1));
  CHECK(report["baselines.floor.received_datagram_bytes"] > 16 + 12);
  CHECK(report["baselines.floor.cpu_us_per_connection_tick"] > 0);
  CHECK(report["skipped_ticks"] == 0);
}

TEST_CASE("junk is dropped by reason and harms no player", "[threads]") {
  const Json report = passing_bench("--stepped --players 8 --seconds 2 --junk 1500");
  CHECK(report["junk_datagrams"] == 3000);
  CHECK(report["drops.bad_size"] > 0);
  CHECK(report["drops.bad_type"] > 0);
  CHECK(report["drops.bad_cookie"] > 0);
  CHECK(report["drops.stale"] > 0);
  CHECK(report["server_rss_before_bytes"] > 0);
}

TEST_CASE("bench prints a report for people", "[threads]") {
  const Outcome outcome = run("bench --stepped --workload crowd --players 5 --seconds 1");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::StartsWith("crowd: 5 players, 5 actors, 1.0 s") &&
                              Contains("Connections per core") && Contains("\nOK: "));
}

TEST_CASE("bench fails when bots cannot get in", "[threads]") {
  const ScratchFolder folder;
  const std::string config = folder.write("small.toml", "server.max_players = 3");
  const Outcome full = run("bench --json --stepped --players 5 --seconds 1 --config " + config);
  CHECK(full.status == 1);
  CHECK(full.json()["joined"] == 3);
  CHECK(full.json()["refusals.server_full"] == 2);
  CHECK_THAT(full.err, Contains("2 bots did not get in"));

  const Outcome cut_off = run("bench --stepped --players 2 --loss 1 --baselines");
  CHECK(cut_off.status == 1);
  CHECK_THAT(cut_off.out, Contains("FAILED: 2 bots did not get in (2 unreachable)"));
}

TEST_CASE("bench leaves no child behind", "[threads]") {
  if (!std::filesystem::exists("/proc/thread-self/children")) {
    SKIP("this kernel does not list a process's children");
  }
  Program bench("bench --players 2 --seconds 600");
  const std::vector<pid_t> children = bench.children(2);
  SECTION("when it is killed") {
    bench.signal(SIGKILL);
    CHECK(bench.wait().status == -SIGKILL);
  }
  SECTION("when one of them dies") {
    kill(children[0], SIGKILL);
    const Outcome outcome = bench.wait();
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains("process failed: signal 9"));
  }
  CHECK_NOTHROW(await_end_of(children[0]));
  CHECK_NOTHROW(await_end_of(children[1]));
}

}  // namespace
}  // namespace throng::test
