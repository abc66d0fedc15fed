#include <csignal>
#include <string>

#include "tests/cli/program.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

const std::string small_server = "serve --json --listen 127.0.0.1:0 --threads 1 --seconds 120 ";

TEST_CASE("bots learn the world from a server that was started apart") {
  Program server(small_server + "--workload royale --players 6 --props 900 --seed 42");

  const Outcome bots = run("bots --json --count 6 --seconds 1.2 " + server.address());
  server.signal(SIGTERM);
  const Outcome served = server.wait();

  INFO(bots.err << served.err);
  CHECK(bots.status == 0);
  CHECK(bots.json()["joined"] == 6);
  CHECK(bots.json()["updates"] > 0);
  CHECK(bots.json()["wrong_updates"] == 0);
  CHECK(served.status == 0);
  CHECK(served.json()["actors"] == 6 + 400 + 900);
  CHECK(served.json()["bytes_per_connection_second"] > 0);
}

TEST_CASE("a server with keys admits only bots with its tickets") {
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

TEST_CASE("bots fail when the server stops before they do") {
  Program server("serve --listen 127.0.0.1:0 --threads 1 --players 2 --seconds 2");
  const Outcome bots =
      run("bots --json --count 2 --seconds 60 --connect-timeout 3 " + server.address());
  const Outcome served = server.wait();

  CHECK(served.status == 0);
  CHECK_THAT(served.out, Catch::StartsWith("field: 2 players"));
  CHECK(bots.status == 1);
  // On a busy machine, the server may be gone before they are in.
  CHECK(bots.json()["disconnects"] == bots.json()["joined"]);
}

TEST_CASE("serve reloads its config on SIGHUP and says so") {
  const ScratchFolder folder;
  const std::string config = folder.write("server.toml", "classes.npc.priority = 2");
  Program server(small_server + "--players 1 --config " + config);
  server.await_message("listening on");

  server.signal(SIGHUP);
  server.await_message("reloaded " + config);

  server.signal(SIGINT);
  CHECK(server.wait().status == 0);
}

TEST_CASE("serve names a port that is in use") {
  Program first(small_server + "--players 1");
  const Outcome second = run("serve --players 1 --seconds 0.1 --listen " + first.address());
  CHECK(second.status == 2);
  CHECK_THAT(second.err, Contains(first.address()) && Contains("in use"));
}

}  // namespace
}  // namespace throng::test
