// Hosts in real time, on a real NATS.
#include <thread>

#include <nats/nats.h>

#include "tests/host/cluster/nats_server.hpp"
#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

/// Hears all that passes through NATS.
class Tap {
 public:
  explicit Tap(const std::string& url) {
    REQUIRE(natsConnection_ConnectTo(&connection_, url.c_str()) == NATS_OK);
    REQUIRE(natsConnection_SubscribeSync(&subscription_, connection_, ">") == NATS_OK);
    REQUIRE(natsConnection_Flush(connection_) == NATS_OK);
  }
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;
  ~Tap() {
    // See NatsSession::await_reader().
    natsSubscription_Unsubscribe(subscription_);
    natsConnection_Flush(connection_);
    natsSubscription_Destroy(subscription_);
    natsConnection_Destroy(connection_);
  }

  const std::string& heard() {
    for (natsMsg* message = nullptr;
         natsSubscription_NextMsg(&message, subscription_, 0) == NATS_OK;
         natsMsg_Destroy(message)) {
      heard_.append(natsMsg_GetData(message),
                    static_cast<std::size_t>(natsMsg_GetDataLength(message)));
    }
    return heard_;
  }

  std::string ask(const std::string& subject) {
    natsMsg* reply = nullptr;
    REQUIRE(natsConnection_RequestString(&reply, connection_, subject.c_str(), "", 10'000) ==
            NATS_OK);
    std::string text(natsMsg_GetData(reply),
                     static_cast<std::size_t>(natsMsg_GetDataLength(reply)));
    natsMsg_Destroy(reply);
    return text;
  }

 private:
  natsConnection* connection_ = nullptr;
  natsSubscription* subscription_ = nullptr;
  std::string heard_;
};

struct LiveRealm {
  explicit LiveRealm(const std::string& flags = "--jetstream") : nats(flags) {}

  Node& start(const std::string& name, std::vector<std::string> flags = {}) {
    Node& node = nodes[name];
    flags.push_back("--set=cluster.nats=" + nats.url());
    host::HostOptions options{caravan_settings(name, folder.path()), flags, false};
    options.defaults.config.connection.timeout_seconds = 60;
    options.defaults.config.log = [&node](const LogRecord& line) {
      node.log.append(line.text) += '\n';
    };
    node.game.emplace(node.running.emplace(caravan_schema(), options), Caravans::Mode::plain, 1);
    return node;
  }

  [[nodiscard]] bool comes_to(const std::function<bool()>& done) {
    for (int round = 0; round < 6000 && !done(); ++round, std::this_thread::sleep_for(10ms)) {
      for (auto& [name, node] : nodes) {
        if (node.running && node.game && node.running->try_begin_tick()) {
          node.game->tick();
          node.running->end_tick();
        }
      }
      std::ranges::for_each(visitors, &Visitor::update);
    }
    return done();
  }

  ScratchFolder folder;
  NatsServer nats;
  std::map<std::string, Node> nodes;
  std::list<Visitor> visitors;
};

/// Gives texts that end in `mark` to all that is near the border, and public or not.
void write_texts(Node& west, const std::vector<ActorId>& others, const std::string& mark) {
  Server& server = west.server();
  const ActorId ann = west.trader("ann");
  Trader& state = *server.edit<Trader>(ann);
  state.plan = state.pact = state.banner = state.diary = "SECRET field " + mark;
  state.bag = {0x52434553};  // Which reads as "SECR".
  server.call(ann, Whisper{"SECRET call " + mark});
  server.call(ann, Wave{"public call " + mark});
  for (const Audience audience : {Audience::owner, Audience::team, Audience::members,
                                  Audience::switched, Audience::autonomous, Audience::nobody}) {
    const SubobjectId pouch =
        server.add(ann, Pouch{1, "SECRET pouch " + mark}, {.audience = audience});
    server.add(pouch, Pouch{2, "SECRET inner pouch " + mark});
    server.call(pouch, Wave{"SECRET call on a pouch " + mark});
  }
  for (const ActorId other : others) {
    *server.edit_field<std::string>(other, server.get<Trader>(other) != nullptr ? "name" : "text") =
        "SECRET actor " + mark;
    server.call(other, Wave{"SECRET call on an actor " + mark});
  }
}

TEST_CASE("no owner-only, team or hidden state appears on the border stream") {
  LiveRealm realm;
  Tap tap(realm.nats.url());
  Node& west = realm.start("west", {R"(--set=cluster.homes=["west"])"});
  Server& server = west.server();
  realm.visitors.emplace_back(server.local_client({}, {.name = "ann", .options = "-4"}));
  REQUIRE(realm.comes_to([&] { return west.plays("ann"); }));
  const auto stranger = [&](std::uint32_t space = 0) {
    return server.spawn(Trader{{-3, 0}}, {.space = space});
  };
  std::vector others{stranger(),
                     stranger(),
                     stranger(),
                     stranger(1),
                     server.spawn(Beacon{{-3, 0}}),
                     server.spawn(Title{}),
                     server.spawn(Title{})};
  server.set_visibility(others[0], west.player("ann"), Visibility::hidden);
  server.set_paused(others[1], west.player("ann"), true);
  server.attach(others[2], others[0]);
  server.set_dependency(others[5], others[0]);
  server.set_dependency(others[6], others[4]);
  const ActorId late = stranger();
  const auto hears = [&](const std::string& text) {
    return realm.comes_to([&] { return tap.heard().find(text) != std::string::npos; });
  };

  // In a whole frame, in records, in changes alone, and in the very tick that hides an actor.
  write_texts(west, others, "1");
  server.spawn(Trader{{-3, 0}, "public actor"});
  realm.start("mid", {R"(--set=cluster.homes=["west"])"});
  REQUIRE(hears("public actor"));
  write_texts(west, others, "2");
  REQUIRE(hears("public call 2"));
  *server.edit<Trader>(west.trader("ann")) = {{-4, 1},  "ann",    {},       {0x52434553, 1},
                                              "SECRET", "SECRET", "SECRET", "SECRET"};
  server.call(west.trader("ann"), Wave{"public call 3"});
  REQUIRE(hears("public call 3"));
  others.push_back(late);
  server.set_visibility(late, west.player("ann"), Visibility::hidden);
  write_texts(west, others, "4");
  REQUIRE(hears("public call 4"));
  CHECK(tap.heard().find("SECR") == std::string::npos);

  server.set_switch(west.trader("ann"), true);
  CHECK(hears("SECRET field 4"));
}

TEST_CASE("NATS keeps the directory, and a server finds its way back after NATS restarts",
          "[threads]") {
  LiveRealm realm;
  Node& west = realm.start("west");
  Node& mid = realm.start("mid");
  const auto have_met = [&] { return west.cluster().send("mid", Note{}) == Status::ok; };
  REQUIRE(realm.comes_to(have_met));
  CHECK_THAT(Tap(realm.nats.url()).ask("$JS.API.STREAM.INFO.KV_throng_world"),
             Catch::Contains("\"max_age\":10000000000,"));
  CHECK_THROWS_WITH(realm.start("twin", {"--set=cluster.name=mid"}),
                    Catch::Contains("two servers are named"));

  mid.cluster().subscribe("chat");
  realm.nats.kill();
  REQUIRE(realm.comes_to(
      [&] { return west.has_logged("cannot reach NATS") && !mid.cluster().connected(); }));
  // Larger than NATS's largest message.
  west.server().spawn(
      Trader{.position = {30, 0}, .name = "big", .diary = std::string(3 << 20, 'd')});
  realm.nats.start();
  REQUIRE(realm.comes_to([&] { return !mid.server().actors<Trader>().empty(); }));
  CHECK(mid.server().get<Trader>(mid.trader("big"))->diary.size() == 3 << 20);
  std::string text;
  mid.game.value().listener = [&](const Event& event) {  // NOLINT(*-optional-access)
    text += event.call<Note>() != nullptr ? event.call<Note>()->text : "";
  };
  west.cluster().publish("chat", Note{"back"});
  CHECK(realm.comes_to([&] { return text == "back"; }));
}

// libnats is not instrumented, so its use of freed memory shows only because the asan preset
// overwrites what is freed.
TEST_CASE("a server may leave a topic while messages pour in on it", "[threads]") {
  LiveRealm realm;
  Node& west = realm.start("west");
  Node& mid = realm.start("mid");
  REQUIRE(realm.comes_to([&] { return west.cluster().send("mid", Note{}) == Status::ok; }));
  const Note filler{std::string(200'000, 'f')};
  for (int round = 0; round < 400; ++round, std::this_thread::sleep_for(1ms)) {
    round % 2 == 0 ? mid.cluster().subscribe("chat") : mid.cluster().unsubscribe("chat");
    for (int count = 0; count < 2; ++count) {
      west.cluster().publish("chat", filler);
    }
  }
  bool is_heard = false;
  mid.game.value().listener = [&](const Event& event) {  // NOLINT(*-optional-access)
    is_heard = is_heard || (event.call<Note>() != nullptr && event.call<Note>()->text == "last");
  };
  mid.cluster().subscribe("chat");
  CHECK(realm.comes_to([&] {
    west.cluster().publish("chat", Note{"last"});
    return is_heard;
  }));
}

TEST_CASE("a NATS that wants a token gets it, and one without JetStream still serves") {
  LiveRealm realm("--auth sesame");
  const std::string flag = "--set=cluster.token_file=" + realm.folder.write("token", "sesame\r\n");
  Node& west = realm.start("west", {flag});
  realm.start("mid", {flag});
  Node& east = realm.start("east");
  CHECK(realm.comes_to([&] { return west.cluster().send("mid", Note{}) == Status::ok; }));
  CHECK(west.has_logged("start it with --jetstream"));
  CHECK_THAT(east.log, Catch::Contains("plays on alone: Authentication Violation"));
  CHECK_THROWS_WITH(realm.start("far", {"--set=cluster.token_file=" + realm.folder.path("none")}),
                    Catch::Contains("none"));
}

}  // namespace
}  // namespace throng::test
