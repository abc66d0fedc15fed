#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

TEST_CASE("a message goes to a server, a topic or an actor's authority") {
  Realm realm({.between = {.max_payload = 1024}});
  std::vector<std::string> heard;
  for (const char* name : server_names) {
    realm[name].listener = [&, name](const Event& event) {
      const auto* note = event.call<Note>();
      if (const auto* received = event.as<cluster::Received>()) {
        Server& server = realm[name].server();
        const auto* about = server.get<Wagon>(note != nullptr ? note->about : event.actor());
        heard.push_back(std::string(received->from) + '>' + name + ' ' +
                        std::string(received->topic) + ':' +
                        (note != nullptr ? note->text.substr(0, 4) : "whip") +
                        (about != nullptr ? " wagon" : ""));
      }
    };
  }
  const auto result = [&] {
    realm.run(200ms);
    std::ranges::sort(heard);
    return std::exchange(heard, {});
  };
  using Lines = std::vector<std::string>;
  realm["west"].server().spawn(Wagon{{-5, 0}});
  realm["west"].server().spawn(Tree{{-5, 0}});
  realm.run(200ms);
  cluster::Cluster& mid = realm["mid"].cluster();
  const ActorId wagon = realm["mid"].server().in_sphere<Wagon>({}, 10).at(0).actor;
  const ActorId tree = realm["mid"].server().in_sphere<Tree>({}, 10).at(0).actor;

  CHECK(mid.send("west", Note{"look", wagon}) == Status::ok);
  CHECK(mid.send("east", Note{std::string(100'000, 'a'), wagon}) == Status::ok);
  CHECK(mid.send("mid", Note{"self"}) == Status::ok);
  CHECK(result() == Lines{"mid>east :aaaa", "mid>mid :self", "mid>west :look wagon"});

  CHECK(mid.call(wagon, Whip{}) == Status::ok);
  CHECK(mid.call(tree, Whip{}) == Status::ok);
  CHECK(mid.send("west", Whip{}) == Status::ok);
  CHECK(result() == Lines{"mid>west :whip wagon"});

  mid.subscribe("chat");
  realm["east"].cluster().subscribe("chat");
  CHECK(mid.publish("chat", Note{"hi"}) == Status::ok);
  CHECK(result() == Lines{"mid>east chat:hi", "mid>mid chat:hi"});
  realm["east"].cluster().unsubscribe("chat");
  mid.publish("chat", Note{"bye"});
  CHECK(result() == Lines{"mid>mid chat:bye"});

  realm["east"].listener = [&](const Event& event) {
    heard.emplace_back(event.call<Note>()->about == ActorId{} ? "null" : "stray");
  };
  mid.send("east", Note{"", wagon});
  CHECK(result() == Lines{"null"});

  CHECK(mid.send("nowhere", Note{}) == Status::gone);
  CHECK(mid.send("west", Note{std::string(2 << 20, 'a')}) == Status::too_large);
  CHECK_THROWS_WITH(mid.send("west", Wave{}), Catch::Contains("not a cluster_message()"));
  CHECK_THROWS_WITH(mid.subscribe("a.>"), Catch::Contains("letters, digits"));
}

TEST_CASE("cluster messages are no part of what clients are told") {
  Schema more = caravan_schema();
  more.cluster_message<Pouch>("pouch").field("item", &Pouch::item);
  Realm realm({.servers = {"west"}});
  realm.start("east", {"server.exact_schema=true"}, more);
  CHECK(realm.join("ann", "east", 80).client.state() == ClientState::playing);
}

}  // namespace
}  // namespace throng::test
