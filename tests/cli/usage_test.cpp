#include <algorithm>
#include <string>

#include <throng/client.hpp>
#include <throng/host/key_file.hpp>
#include <throng/server.hpp>

#include "tests/cli/program.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

void check_refused(const Outcome& outcome, const std::string& advice) {
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  CHECK_THAT(outcome.err, Catch::StartsWith("throng: ") && Contains(advice));
}

TEST_CASE("schema makes identifiers of any names, and says what is wrong with a file") {
  const ScratchFolder folder;
  const auto translate = [&](const std::string& classes, const std::string& version = "1") {
    return run("schema --to csharp " +
               folder.write("a.json", R"({"game": "3d", "calls": [], "channels": [], "version": )" +
                                          version + R"(, "classes": [)" + classes + "]}"));
  };
  CHECK_THAT(
      translate(
          R"({"name": "a b", "fields": [{"name": "a-b", "type": "bool"}, {"name": "é", "type": "double"}]})")
          .out,
      Catch::Contains("namespace N3d") && Catch::Contains("[FieldOffset(0)] public bool AB2;") &&
          Catch::Contains("[FieldOffset(8)] public double N;"));
  CHECK_THAT(translate("", "2").err, Catch::Contains("a.json: it has version 2"));
  CHECK_THAT(translate("{").err, Catch::Contains("a.json: it is not what --print-schema writes"));
  CHECK_THAT(translate(R"({"name": "a", "fields": [{"name": "b", "type": "c"}]})").err,
             Catch::Contains(R"(there is no type "c")"));
  CHECK_THAT(translate(R"({"name": "a", "extends": "b", "fields": []})").err,
             Catch::Contains("not declared"));
  CHECK_THAT(run("schema " + folder.path("none")).err, Catch::Contains("no such file"));
}

TEST_CASE("bad usage gives one line that names the fix") {
  const auto [arguments, advice] = GENERATE(table<std::string, std::string>({
      {"", "name a command: serve, bots, bench, check, ticket"},
      {"ticket", "name a command: key, mint"},
      {"bnech", "did you mean bench?"},
      {"bench --player 5", "did you mean --players?"},
      {"bench 5", "\"5\" was not expected; see `throng bench --help`"},
      {"bench --players", "--players"},
      {"bench --players 0", "--players must be a whole number from 1 to 100000, not \"0\""},
      {"bench --players 1,000", "--players must be a whole number"},
      {"bench --seconds nan", "--seconds must be a number"},
      {"bench --loss 10", "--loss must be a number from 0 to 1"},
      {"bench --workload city", "--workload must be one of field, crowd, royale, churn, town"},
      {"bench --io epoll", "--io must be one of auto, uring, mmsg"},
      {"bench --junk 5 --baselines", "excludes"},
      {"bench --config /nowhere.toml", "/nowhere.toml: cannot be read"},
      {"serve --listen 7777", "--listen must be like 127.0.0.1:7777"},
      {"serve --seconds 0.1 --listen 0.0.0.0:0", "--open"},
      {"serve --set server.tick_rat=5", "--set: server.tick_rat is not a key"},
      {"serve --admin 99999", "--admin: admin.listen must be like 9100"},
      {"THRONG_LOG_FORMAT=xml serve", "THRONG_LOG_FORMAT: log.format must be one of text, json"},
      {"bots --count 2", "ADDRESS is required"},
      {"bots 127.0.0.1", "127.0.0.1"},
      {"check", "FILE is required"},
      {"ticket mint --user ada", "--keys is required"},
  }));
  INFO(arguments);
  check_refused(run(arguments), advice);
}

TEST_CASE("too low an open-file limit is named with the number to raise it to") {
  check_refused(Program("bench --players 500", 256).wait(), "ulimit -n 564");
}

TEST_CASE("the program gives its version and help for each command") {
  CHECK_THAT(run("--version").out, Catch::Matches("throng \\d+\\.\\d+\\.\\d+\n"));
  const Outcome help = run("ticket mint --help");
  CHECK(help.status == 0);
  CHECK_THAT(help.out, Contains("--valid-seconds"));
}

TEST_CASE("check prints the settings in effect as a config that gives the same") {
  const ScratchFolder folder;
  const Outcome first =
      run("check --workload crowd " + folder.write("a.toml", "classes.npc.priority = 7"));
  CHECK(first.status == 0);
  CHECK_THAT(first.out, Contains("priority = 7\n") && Contains("bytes_per_second = 30000\n"));
  CHECK(run("check " + folder.write("b.toml", first.out)).out == first.out);
}

TEST_CASE("check knows the classes of the workloads unless told otherwise") {
  const ScratchFolder folder;
  const std::string path = folder.write("a.toml", "\n[classes.pwan]\n");
  check_refused(run("check " + path), "a.toml:2: classes.pwan is not a class");
  check_refused(run("check " + path), "--any-game");
  CHECK_THAT(run("check --any-game " + path).out, Contains("[classes.pwan]"));
}

TEST_CASE("ticket key never overwrites a file") {
  const ScratchFolder folder;
  const std::string path = folder.write("keys", run("ticket key").out);
  const TicketKey key = host::read_key_file(path).at(0);
  check_refused(run("ticket key " + path), "never overwritten");
  CHECK(host::read_key_file(path).at(0).secret == key.secret);
}

TEST_CASE("a minted ticket brings its claims to the server", "[threads]") {
  const ScratchFolder folder;
  const std::string keys = folder.path("keys");
  REQUIRE(run("ticket key " + keys).status == 0);
  const Outcome minted =
      run("ticket mint --user ada --server-id eu-1 --data red --valid-seconds 600 --keys " + keys);
  REQUIRE(minted.status == 0);

  const Schema schema("arena");
  Server server(schema, {.server = {.listen = "127.0.0.1:0", .threads = 1},
                         .tickets = {.keys = host::read_key_file(keys), .server_id = "eu-1"}});
  Client client(schema);
  client.connect(server.address(), {}, minted.out);
  TicketClaims claims;
  for (int tick = 0; tick < 300 && claims.user_id.empty() && server.begin_tick(); ++tick) {
    while (const Event* event = server.poll()) {
      if (const auto* login = event->as<LoginRequested>()) {
        claims = *login->ticket;
      }
    }
    server.end_tick();
    client.update();
  }
  CHECK(claims.user_id == "ada");
  CHECK(claims.user_data == "red");
}

}  // namespace
}  // namespace throng::test
