#include <csignal>
#include <sstream>
#include <string>

#include "tests/cli/program.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/growing_window.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

const std::string small_server = "serve --json --listen 127.0.0.1:0 --threads 1 --seconds 120 ";

TEST_CASE("bots learn the world from a server that was started apart", "[threads]") {
  Program server(small_server + "--workload royale --players 6 --props 900 --seed 42");

  Outcome bots;
  CHECK(with_growing_window([&](double seconds) {
    bots =
        run("bots --json --count 6 --seconds " + std::to_string(seconds) + ' ' + server.address());
    INFO(bots.err);
    REQUIRE(bots.status == 0);
    return bots.json()["updates"] > 0;
  }));
  server.signal(SIGTERM);
  const Outcome served = server.wait();

  INFO(served.err);
  CHECK(bots.json()["joined"] == 6);
  CHECK(bots.json()["wrong_updates"] == 0);
  CHECK(served.status == 0);
  CHECK(served.json()["actors"] == 6 + 400 + 900);
  CHECK(served.json()["bytes_per_connection_second"] > 0);
}

TEST_CASE("bots join by a WebSocket's URL, and say why if they cannot", "[threads]") {
  Program server(small_server + "--players 3 --set websocket.listen=127.0.0.1:0");
  const std::string url = server.await_message("websocket at ");
  const Outcome bots = run("bots --json --count 3 --seconds 0.2 " + url);
  CHECK(bots.status == 0);
  CHECK(bots.json()["joined"] == 3);
  CHECK_THAT(run("bots wss" + url.substr(2)).err, Contains("cannot connect to wss://"));
  CHECK_THAT(run("bots http" + url.substr(2)).err, Contains("must start with ws://"));
  server.signal(SIGTERM);
  CHECK(server.wait().status == 0);
}

TEST_CASE("scripted bots fetch the schema and play it, with tickets and on a bad network",
          "[threads]") {
  const ScratchFolder folder;
  const std::string keys = folder.path("keys");
  REQUIRE(run("ticket key " + keys).status == 0);
  Program server(small_server +
                 "--players 4 --set server.allow_tools=true --set tickets.keys_file=" + keys);
  const auto run_bots = [&](int count, double seconds) {
    std::string tickets;
    for (const char* user : {"a", "b", "tool"}) {
      tickets += run("ticket mint --valid-seconds 900 --keys " + keys + " --user " + user).out;
    }
    return run("bots --json --ramp 10 --latency-ms 100 --loss 0.02 --count " +
               std::to_string(count) + " --seconds " + std::to_string(seconds) + " --tickets " +
               folder.write("tickets", tickets) + " --script " +
               folder.write("bots.toml", "[[calls]]\nname = 'ping'\nper_second = 10") + ' ' +
               server.address());
  };

  const Outcome too_many = run_bots(3, 1);
  CHECK(too_many.status == 2);
  CHECK_THAT(too_many.err, Contains("--tickets gave 3, and this run takes 4"));

  CHECK(with_growing_window([&](double seconds) {
    const Outcome played = run_bots(2, seconds);
    INFO(played.err);
    REQUIRE(played.status == 0);
    CHECK(played.json()["joined"] == 2);
    return played.json()["calls.ping.made"] > 0 && played.json()["round_trip_ms.p50"] >= 150;
  }));
}

TEST_CASE("a server with keys admits only bots with its tickets", "[threads]") {
  const ScratchFolder folder;
  const std::string keys = folder.path("keys");
  REQUIRE(run("ticket key " + keys).status == 0);
  const std::string config =
      folder.write("server.toml", "[tickets]\nkeys_file = 'keys'\nserver_id = 'eu-1'");
  Program server(small_server + "--players 4 --config " + config);
  const std::string bots = "bots --json --count 2 --seconds 0.2 " + server.address();

  const Outcome without = run(bots);
  CHECK(without.status == 1);
  CHECK(without.json()["refusals.ticket_required"] == 2);
  CHECK_THAT(without.err, Contains("--keys"));

  const Outcome elsewhere = run(bots + " --keys " + keys + " --server-id us-2");
  CHECK(elsewhere.status == 1);
  CHECK(elsewhere.json()["refusals.ticket_invalid"] == 2);

  const Outcome with = run(bots + " --keys " + keys + " --server-id eu-1");
  CHECK(with.status == 0);
  CHECK(with.json()["joined"] == 2);
}

TEST_CASE("bots fail when the server stops before they do", "[threads]") {
  Program server(
      "serve --listen 127.0.0.1:0 --threads 1 --players 3 --seconds 120 --set log.level=debug");
  Program swarm("bots --json --count 2 --seconds 120 " + server.address());
  server.await_message("logs in as");
  // While a later bot comes and goes, the first two finish their logins.
  REQUIRE(run("bots --seconds 0.2 " + server.address()).status == 0);
  server.signal(SIGTERM);
  const Outcome served = server.wait();
  const Outcome bots = swarm.wait();

  CHECK(served.status == 0);
  CHECK_THAT(served.out, Catch::StartsWith("field: 3 players"));
  CHECK(bots.status == 1);
  // On a busy machine, the server may be gone before they are in.
  CHECK(bots.json()["disconnects"] == bots.json()["joined"]);
}

TEST_CASE("serve reloads its config on SIGHUP and says so", "[threads]") {
  const ScratchFolder folder;
  const std::string config = folder.write("server.toml", "classes.npc.priority = 2");
  Program server(small_server + "--players 1 --config " + config);
  server.await_message("listening on");

  server.signal(SIGHUP);
  server.await_message("reloaded " + config);

  server.signal(SIGINT);
  CHECK(server.wait().status == 0);
}

TEST_CASE("serve takes settings from the environment and from flags and logs as JSON",
          "[threads]") {
  const Outcome served =
      run("THRONG_LOG_FORMAT=json THRONG_SERVER_TICK_RATE=20 serve --json --listen 127.0.0.1:0 "
          "--players 1 --seconds 0.1 --set server.tick_rate=50 --set server.threads=1 --admin 0");

  CHECK(served.status == 0);
  CHECK(served.json()["tick_rate"] == 50);
  CHECK_THAT(served.err, Contains("\"text\":\"listening on 127.0.0.1:") &&
                             Contains("\"text\":\"admin page at http://127.0.0.1:"));
  std::istringstream log(served.err);
  for (std::string line; std::getline(log, line);) {
    CHECK(Outcome{.out = line}.json().texts.size() == 4);
  }
}

TEST_CASE("a second signal cuts a drain short", "[threads]") {
  Program server(small_server +
                 "--players 2 --set shutdown.drain_seconds=600 --set log.level=debug");
  const Program bot("bots --seconds 100 " + server.address());
  server.await_message("logs in as");

  server.signal(SIGTERM);
  server.await_message("draining for up to 600 s");
  const Outcome late = run("bots --json " + server.address());
  CHECK(late.json()["refusals.server_stopped"] == 1);

  server.signal(SIGTERM);
  CHECK(server.wait().status == -SIGTERM);
}

TEST_CASE("serve finishes its recording on a signal and never overwrites one", "[threads]") {
  const ScratchFolder folder;
  const std::string serve = small_server + "--players 1 --record " + folder.path("match");
  Program server(serve);
  server.await_message("listening on");

  server.signal(SIGTERM);
  const Outcome served = server.wait();
  const std::string recording = contents_of(folder.path("match"));
  CHECK(served.status == 0);
  CHECK_THAT(served.err, Contains("ticks in " + std::to_string(recording.size()) + " bytes"));

  CHECK(run(serve).status == 2);
  CHECK(contents_of(folder.path("match")) == recording);
}

TEST_CASE("serve names a port that is in use", "[threads]") {
  Program first(small_server + "--players 1");
  const Outcome second = run("serve --players 1 --seconds 0.1 --listen " + first.address());
  CHECK(second.status == 2);
  CHECK_THAT(second.err, Contains(first.address()) && Contains("in use"));
}

}  // namespace
}  // namespace throng::test
