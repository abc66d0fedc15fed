#include <thread>

#include <nlohmann/json.hpp>

#include "tests/host/admin/http_client.hpp"
#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

struct Misfit {
  std::string name;
  std::vector<std::string> sets;
  std::string line;
};

TEST_CASE("a server that does not fit the others is refused with a line that names the fix") {
  const Misfit misfit =
      GENERATE(Misfit{"twin", {"cluster.name=mid"}, "give each its own cluster.name"},
               Misfit{"far", {"server.tick_rate=20"}, "give both the same server.tick_rate"},
               Misfit{"far", {R"(cluster.homes=["far"])"}, "give both the same cluster.homes"},
               Misfit{"far",
                      {"zones.east.x=[60, 100]", "zones.far.x=[100, 200]"},
                      "let one end where the other begins"});
  CAPTURE(misfit.line);
  Realm realm;
  realm.run(1100ms);
  SECTION("at its start") {
    CHECK_THROWS_WITH(realm.start(misfit.name, misfit.sets), Contains(misfit.line));
    CHECK(realm.is_calm());
  }
  SECTION("or, if NATS was down, once it is back") {
    realm.nats.set_nats_running(false);
    Node& late = realm.start(misfit.name, misfit.sets);
    realm.run(1s);
    realm.nats.set_nats_running(true);
    realm.run(4s);
    CHECK_THAT(realm["east"].log + realm["mid"].log, Contains(misfit.line));
    CHECK_THAT(late.log, Contains("refus"));
    CHECK(late.cluster().send("east", Note{}) == Status::gone);
    CHECK(realm["mid"].cluster().send("east", Note{}) == Status::ok);
  }
}

TEST_CASE("a name and a zone stay with their store while its server is down") {
  Realm realm;
  realm.join("ann", "mid", 30);
  realm.stop("west");
  realm.stop("east");
  std::filesystem::remove(realm.folder.path("west.db"));
  std::filesystem::remove(realm.folder.path("east.db"));
  for (const char* name : {"west", "east"}) {
    Node& home = realm.start(name);
    Visitor& ann = realm.add_visitor();
    realm.connect(ann, "ann", name);
    CHECK(realm.comes_to([&] { return ann.ending.has_value(); }));
    CHECK(home.has_logged("belongs to the store"));
    CHECK(!home.trader("ann"));
    realm.stop(name);
  }
  Node& heir = realm.start("heir", {"zones.east.x=[60, 61]", "zones.heir.x=[61, inf]"});
  realm.run(2s);
  CHECK(heir.has_logged(R"(first start "east" with a zone that leaves room)"));
}

TEST_CASE("of two servers on copies of one store, the earlier gives way") {
  Realm realm;
  realm.stop("mid");
  std::filesystem::copy(realm.folder.path("mid.db"), realm.folder.path("copy.db"));
  realm.start("mid");
  realm.run(2s);
  realm.start("copy", {"cluster.name=mid"});
  realm.run(2s);
  CHECK(realm["mid"].has_logged("has started with a copy of this store"));
  CHECK(realm["mid"].cluster().send("west", Note{}) == Status::gone);
  CHECK(realm["copy"].cluster().send("west", Note{}) == Status::ok);
}

TEST_CASE("a store refuses another name, and other homes") {
  Realm realm;
  realm.stop("mid");
  CHECK_THROWS_WITH(realm.start("mid", {"cluster.name=other"}),
                    Contains(R"(set cluster.name = "mid")"));
  CHECK_THROWS_WITH(realm.start("mid", {R"(cluster.homes=["mid"])"}),
                    Contains(R"(back to ["west", "east"])"));
}

TEST_CASE("a cluster's config is refused with the key and the fix") {
  const auto [assignment, line] = GENERATE(table<std::string, std::string>(
      {{"zones.mid.x=[-1, 60]", "overlaps [zones.mid]"},
       {"zones.mid.x=[60, 0]", "must give its lower end first"},
       {"zones.mid.x=[nan, 60]", "must give its lower end first"},
       {"zones.mid.x=[0]", "must be two numbers"},
       {"zones.mid.w=[0, 1]", "is not a key"},
       {"cluster.name=a.b", "letters, digits"},
       {"cluster.name=", "say which server this is"},
       {"cluster.homes=[]", "must list the servers that create new users"},
       {"cluster.border=24", "must be above 24: the cull_distance and leave_margin of"},
       {"cluster.slack=-1", "must be from 0"},
       {"cluster.nats=nats://192.0.2.1:4222", "set cluster.credentials_file or cluster.token_file"},
       {"cluster.nats=nats://127.0.0.1,localhost.example", "is not on loopback"},
       {"cluster.nats=nats://me:secret@127.0.0.1", "Put a secret in"},
       {"cluster.websocket_url=http://a", "must start with ws://"},
       {"cluster.address=7777x", "cluster.address must be like"},
       {"store.file=", "set store.file"}}));
  Realm realm({.servers = {}});
  CHECK_THROWS_WITH(realm.start("mid", {assignment}), Contains(line));
}

TEST_CASE("metrics and the admin routes show the neighbours, the copies and the hand-overs",
          "[threads]") {
  Realm realm({.servers = {"west", "east"}});
  Node& mid = realm.start("mid", {"admin.listen=0"});
  realm["west"].server().spawn(Wagon{{-5, 0}});
  realm.run(3s);
  realm["east"].is_paused = true;
  mid.cluster().hand_over(mid.server().spawn(Wagon{{30, 0}}), "east");
  realm.run(1500ms);
  const auto get = [&](const std::string& line) {
    const Address address = mid.host().admin_address();
    const HttpConnection connection(address, http_request(address, line));
    while (!connection.has_input()) {
      std::this_thread::sleep_for(20ms);
      realm.run(34ms);
    }
    return connection.reply();
  };
  const std::string metrics = get("GET /metrics").body;
  CHECK_THAT(metrics, Contains("throng_cluster_copies{server=\"west\"} 1\n"));
  CHECK_THAT(metrics, Contains("throng_cluster_hand_overs{server=\"east\"} 1\n"));
  CHECK_THAT(metrics, Contains("throng_cluster_lost 0\n"));
  const auto status = nlohmann::json::parse(get("GET /api/v1/cluster").body);
  CHECK(status["name"] == "mid");
  CHECK(status["neighbours"][1]["copies"] == 1);
  CHECK(status["neighbours"][1]["zone"]["x"].dump() == "[null,0.0]");
  CHECK(get("POST /api/v1/cluster/accept_store").status == 409);
  CHECK(get("POST /api/v1/cluster/forget_user?user=nobody").status == 404);

  const std::vector servers = mid.cluster().servers();
  REQUIRE(servers.size() == 2);
  CHECK(servers[1].address == realm["west"].server().address().to_string());
}

}  // namespace
}  // namespace throng::test
