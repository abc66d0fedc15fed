// A player's stay: login, seats, travel, and every way of leaving.
#include "engine/client/connection/client_session.hpp"
#include "engine/server/server_environment.hpp"
#include "tests/engine/link/scripted_peer.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::StartsWith;
using protocol::FromClient;

constexpr const char* out_of_order = "protocol_error: a control message came out of order";

void hold_logins(Arena& arena) {
  arena.react = [&arena](const Event& event) {
    if (const auto* login = event.as<LoginRequested>()) {
      arena.server().hold(login->player);
    }
  };
}

/// Another build's idea of a pawn: it has no score, and a field that the server lacks.
struct OtherPawn {
  int mana = 77;
  Vec3 position{};
};

struct Wave {};

}  // namespace

TEST_CASE("the game sees who logs in, and the client loads the level before it joins") {
  Arena arena({.faults = round_trip_of(100ms, 0.2), .config = {.server = {.level = "docks"}}});
  Story seen;
  arena.react = [&](const Event& event) {
    if (const auto* login = event.as<LoginRequested>()) {
      seen = {login->address.to_string(), std::string(login->name), std::string(login->options)};
      CHECK(login->ticket == nullptr);
    }
  };
  const Login login{.name = std::string(128, 'n'), .options = std::string(1024, '\0')};
  TestClient& client = arena.arrive({.config = {.auto_join = false}, .login = login});
  CHECK(client->state() == ClientState::connecting);
  arena.run(10s);
  CHECK(seen == Story{client.address.to_string(), login.name, login.options});
  CHECK(client->state() == ClientState::loading);
  CHECK(arena.journal.story == Story{"login 0"});

  client->join();
  client->join();
  REQUIRE(arena.run_until([&] { return client.view_complete; }));
  CHECK(client->state() == ClientState::playing);
  CHECK(client.player == arena.applicants.at(0));
  CHECK(arena.journal.story == Story{"login 0", "joined 0"});
  CHECK(arena.journal_of(client).story == Story{"load docks", "joined 0"});
}

TEST_CASE("the server answers Hello, Login and Join each in turn") {
  Arena arena;
  ScriptedPeer peer(arena);
  peer.say(protocol::Hello{.min_protocol = 1,
                           .max_protocol = 9,
                           .features = ~(protocol::tool_feature | protocol::quick_login_feature)});
  peer.run(1s);
  REQUIRE(peer.heard.size() == 1);
  CHECK(std::get<protocol::Challenge>(peer.heard[0]).protocol == protocol::max_protocol);
  CHECK(std::get<protocol::Challenge>(peer.heard[0]).features == protocol::open_world_feature);
  peer.say(protocol::LoginAs{});
  peer.run(1s);
  REQUIRE(peer.heard.size() == 2);
  peer.say(protocol::NetSpeed{5'000});
  peer.say(protocol::Join{std::get<protocol::Welcome>(peer.heard[1]).level_number});
  peer.run(1s);
  const PlayerId player = std::get<protocol::Entered>(peer.heard.at(2)).player;
  CHECK(arena.server().stats(player).bytes_per_second == 5'000);
}

TEST_CASE("a quick login needs a Join only after a travel") {
  Arena arena;
  ScriptedPeer peer(arena);
  protocol::Hello hello = ScriptedPeer::hello();
  hello.features = protocol::quick_login_feature;
  peer.say(hello);
  peer.say(protocol::LoginAs{});
  peer.run(1s);
  CHECK(std::holds_alternative<protocol::Entered>(peer.heard.at(2)));
  peer.heard.clear();
  arena.server().travel("docks");
  peer.run(1s);
  REQUIRE(peer.heard.size() == 1);
  peer.say(protocol::Join{std::get<protocol::Welcome>(peer.heard[0]).level_number});
  peer.run(1s);
  CHECK(std::holds_alternative<protocol::Entered>(peer.heard.at(1)));
}

TEST_CASE("a control message out of order closes the connection") {
  const FromClient hello = ScriptedPeer::hello();
  const FromClient login = protocol::LoginAs{};
  const FromClient guest = protocol::LoginAs{.seat = 1};
  const FromClient join = protocol::Join{1};
  const std::vector<std::vector<FromClient>> scripts{
      {login},
      {join},
      {protocol::NetSpeed{}},
      {hello, hello},
      {hello, join},
      {hello, guest},
      {hello, protocol::Reject{}},
      {hello, login, login},
      {hello, login, protocol::Join{2}},
      {hello, login, join, join},
      {hello, login, join, hello},
      {hello, login, join, protocol::Leave{0}},
  };
  for (const std::vector<FromClient>& script : scripts) {
    CAPTURE(&script - scripts.data());
    Arena arena;
    ScriptedPeer peer(arena);
    for (const FromClient& message : script) {
      CHECK(!peer.link().ending());
      peer.say(message);
      peer.run(200ms);
    }
    CHECK(peer.outcome() == out_of_order);
    peer.run(200ms);
    CHECK(arena.departures.size() == arena.applicants.size());
    CHECK(arena.server().stats().connections == 0);
  }
}

TEST_CASE("a peer that breaks the protocol in another way is told how, and alone") {
  Arena arena;
  TestClient& bystander = arena.enter();
  ScriptedPeer peer(arena);
  link::Channels& channels = peer.link().channels();
  std::string text;
  SECTION("joining while the game decides") {
    hold_logins(arena);
    peer.log_in();
    text = "a control message came out of order";
  }
  SECTION("an unknown control message") {
    channels.send_control(Payload{std::byte{99}});
    text = "a control message was malformed";
  }
  SECTION("a message before the login") {
    channels.send(chat.number, pattern(4), arena.clock->now());
    text = "data came before the login";
  }
  SECTION("a seat taken twice") {
    peer.log_in();
    peer.say(protocol::LoginAs{.seat = 2});
    peer.say(protocol::LoginAs{.seat = 2});
    text = "a seat was taken twice";
  }
  SECTION("a call that is none") {
    peer.log_in();
    channels.send(0, Payload(3), arena.clock->now());
    text = "a call was malformed or out of range";
  }
  SECTION("a message past the limit") {
    peer.log_in();
    channels.send(GENERATE(chat, voice).number, pattern(65'537), arena.clock->now());
    text = "a packet was malformed";
  }
  CHECK(peer.outcome() == "protocol_error: " + text);
  CHECK(arena.journal.messages.size() == 0);
  CHECK(arena.converses(bystander));
}

TEST_CASE("a client cannot tell the game that it left for one of the server's reasons") {
  Arena arena;
  ScriptedPeer peer(arena);
  peer.log_in();
  const CloseReason claimed = GENERATE(CloseReason::redirected, CloseReason::server_stopped,
                                       CloseReason::replaced, CloseReason::kicked);
  peer.link().close(claimed, std::string(700, 'x'), arena.clock->now());
  peer.run(1s);
  REQUIRE(arena.departures.size() == 1);
  CHECK(arena.departures[0].reason == CloseReason::left);
  CHECK(arena.departures[0].text.size() == 200);
}

TEST_CASE("a client closes on a server whose messages are out of order") {
  const protocol::FromServer challenge =
      protocol::Challenge{1, 0, 1, 30, 9'000, 4096, 4096, 1, 1, 1};
  const std::vector<std::vector<protocol::FromServer>> scripts{
      {protocol::Welcome{}},
      {challenge, challenge},
      {challenge, protocol::Entered{}},
      {challenge, protocol::Welcome{}, protocol::Dismissed{.seat = 0}}};
  for (const auto& script : scripts) {
    client::ClientOffer offer{.layout = std::make_shared<const schema::Layout>(
                                  schema::compile(detail::info_of(arena_schema())))};
    link::Link link({}, client::ClientSession::first_options(1s), {});
    client::ClientSession client(offer, link);
    for (const protocol::FromServer& message : script) {
      const std::optional ending = client.receive(protocol::to_bytes(message));
      CHECK(ending.has_value() == (&message == &script.back()));
    }
  }
}

TEST_CASE("a version mismatch says which side must upgrade") {
  Arena arena({.config = {.server = {.game_version = 5}}});
  CHECK(
      arena.outcome_of(arena.arrive({.config = {.game_version = 4}})) ==
      "client_outdated: the client must upgrade: the client has game version 4, and the server 5");
  CHECK_THAT(arena.outcome_of(arena.arrive({.config = {.game_version = 6}})),
             StartsWith("server_outdated: the server must upgrade"));
  ScriptedPeer older(arena);
  older.say(protocol::Hello{.min_protocol = 0, .max_protocol = 0});
  CHECK_THAT(older.outcome(), StartsWith("client_outdated: the client must upgrade"));
  ScriptedPeer newer(arena, address_of("10.9.0.2:5001"));
  newer.say(protocol::Hello{.min_protocol = 8, .max_protocol = 9});
  CHECK_THAT(newer.outcome(), StartsWith("server_outdated: the server must upgrade"));
  CHECK(arena.journal.story.size() == 0);
}

TEST_CASE("the game refuses a login or a join, and the client hears why") {
  Arena arena({.faults = round_trip_of(100ms)});
  const bool at_login = GENERATE(true, false);
  arena.react = [&](const Event& event) {
    if (at_login ? event.as<LoginRequested>() != nullptr : event.as<Joined>() != nullptr) {
      CHECK(arena.server().refuse(event.player(), "not today"));
    }
  };
  TestClient& client = arena.arrive();
  const std::string outcome = at_login ? "login_refused: not today" : "join_refused: not today";
  CHECK(arena.outcome_of(client, 2s) == outcome);
  CHECK(arena.journal_of(client).story == (at_login ? Story{outcome} : Story{"load", outcome}));
  CHECK(arena.journal.story.back() == "left 0 " + outcome);
  arena.run(1s);
  CHECK(arena.server().stats().actors + arena.server().stats().connections == 0);
}

TEST_CASE("the game answers a held login ticks later") {
  Arena arena;
  hold_logins(arena);
  TestClient& lucky = arena.arrive();
  arena.run(1s);
  TestClient& unlucky = arena.arrive();
  arena.run(20s);
  CHECK(lucky->state() == ClientState::connecting);
  CHECK(arena.server().send(arena.applicants.at(0), chat, {}) == Status::gone);
  CHECK(arena.server().approve(arena.applicants.at(0)));
  CHECK(arena.server().refuse(arena.applicants.at(1), "banned"));
  CHECK(arena.outcome_of(unlucky, 1s) == "login_refused: banned");
  CHECK(arena.run_until([&] { return lucky.view_complete; }, 1s));
}

TEST_CASE("approving a held login that has left does nothing for whoever has its slot") {
  Arena arena;
  hold_logins(arena);
  TestClient& first = arena.arrive();
  arena.run(1s);
  first->disconnect();
  arena.run(1s);
  TestClient& second = arena.arrive();
  arena.run(1s);
  REQUIRE(arena.applicants.at(1).slot == arena.applicants.at(0).slot);

  CHECK(!arena.server().approve(arena.applicants[0]));
  CHECK(!arena.server().refuse(arena.applicants[0], {}));
  CHECK(!arena.server().kick(arena.applicants[0], {}));
  arena.run(1s);
  CHECK(second->state() == ClientState::connecting);
  CHECK(arena.server().stats().players == 1);
  CHECK(arena.server().stats().connections == 1);
}

TEST_CASE("silence, a slow login and a slow load each time out when they should") {
  Arena arena({.config = {.connection = {.timeout_seconds = 4,
                                         .login_timeout_seconds = 6,
                                         .load_timeout_seconds = 8}}});
  const auto ends_after = [&](TestClient& client, Duration time) {
    CHECK(arena.outcome_of(client, time - 700ms) == "connected");
    return arena.outcome_of(client, 1400ms);
  };
  TestClient& silent = arena.enter();
  arena.black_out(silent);
  CHECK(ends_after(silent, 4s) == "timed_out: nothing was heard for too long");
  CHECK(ends_after(arena.arrive({.config = {.auto_join = false}}), 8s) ==
        "timed_out: loading the level took too long");
  hold_logins(arena);
  CHECK(ends_after(arena.arrive(), 6s) == "timed_out: the login took too long");
  CHECK(ends_after(arena.arrive({.config = {.connect_timeout_seconds = 2},
                                 .server = address_of("10.0.0.9:1")}),
                   2s) == "unreachable: no answer from 10.0.0.9:1");
  CHECK(arena.departures.size() == 3);
  CHECK(arena.server().stats().connections == 0);
}

TEST_CASE("a full server says so, and has room again when somebody leaves") {
  Arena arena({.config = {.server = {.max_players = 2}}});
  TestClient& first = arena.enter();
  arena.enter();
  CHECK(arena.outcome_of(arena.arrive()) == "server_full: the server is full");
  first->disconnect();
  CHECK(arena.converses(arena.enter()));
}

TEST_CASE("a last message and a kick arrive whichever packet is lost") {
  for (const int lost : {0, 1, 2, 3}) {
    CAPTURE(lost);
    Arena arena;
    TestClient& client = arena.enter();
    arena.run(200ms);
    int count = 0;
    arena.tap = [&](const Address&, const Address&, wire::Bytes) { return count++ != lost; };
    REQUIRE(arena.server().send(client.player, chat, pattern(40)) == Status::ok);
    REQUIRE(arena.server().kick(client.player, "cheating"));
    CHECK(arena.outcome_of(client, 1s) == "kicked: cheating");
    arena.run(3s);
    CHECK(count > lost);
    CHECK(same(arena.journal_of(client).on(chat), {pattern(40)}));
    CHECK(arena.journal_of(client).story == Story{"load", "joined 0", "kicked: cheating"});
    CHECK(arena.journal.story == Story{"login 0", "joined 0", "left 0 kicked: cheating"});
    CHECK(arena.server().stats().connections == 0);
  }
}

TEST_CASE("a player who leaves takes their actors along, unless the game takes them over") {
  Arena arena;
  TestClient& watcher = arena.enter();
  TestClient& leaver = arena.enter();
  const ActorId pawn = leaver->possessed();
  const ActorId heirloom = arena.server().spawn(Pawn{}, {.owner = leaver.player});
  arena.react = [&](const Event& event) {
    if (event.as<Left>() != nullptr) {
      CHECK(arena.journal.calls == counted(1));
      arena.server().set_owner(heirloom, {});
    }
  };
  arena.run(1s);
  REQUIRE(leaver->call(pawn, Ask{0}) == Status::ok);
  arena.drop_from(leaver);
  leaver->disconnect("bedtime");
  CHECK(leaver->state() == ClientState::closing);
  CHECK(arena.outcome_of(leaver, 1s) == "left: bedtime");
  arena.run(200ms);
  CHECK(arena.journal.story.back() == "left 0 left: bedtime");
  CHECK(leaver->actors().size() == 0);
  CHECK(!watcher->knows(pawn));
  CHECK(watcher->knows(heirloom));

  arena.react = {};
  leaver->connect(arena.server_address);
  CHECK(arena.run_until([&] { return leaver->knows(heirloom); }));
}

TEST_CASE("a client or a server that is destroyed tells the other side at once") {
  Arena arena;
  arena.enter().client.reset();
  arena.run(100ms);
  CHECK(arena.journal.story.back() == "left 0 left");
  TestClient& client = arena.enter();
  arena.restart_server(2);
  CHECK(arena.outcome_of(client, 100ms) == "server_stopped");
}

TEST_CASE("a server that stops tells everybody, refuses newcomers and ends within two seconds") {
  Arena arena({.faults = round_trip_of(60ms)});
  TestClient& playing = arena.enter();
  TestClient& loading = arena.arrive({.config = {.auto_join = false}});
  arena.black_out(arena.enter());
  arena.server().stop();
  TestClient& late = arena.arrive();
  CHECK(arena.run_until([&] { return arena.server().stopped(); }, 2100ms));
  for (TestClient* client : {&playing, &loading, &late}) {
    CHECK(arena.outcome_of(*client, 0s) == "server_stopped: the server is stopping");
  }
  CHECK(arena.departures.size() == 3);
  CHECK(!arena.server().begin_tick());
}

TEST_CASE("another build plays with what both schemas have, matched by name") {
  Schema other("arena");
  const ChannelId novel = other.channel("novel");
  const ChannelId own_bulk = other.channel("bulk");
  other.call<Wave>("wave");
  other.call<Ask>("ask").field("number", &Ask::number);
  other.actor<Tell>("ghost").field("number", &Tell::number);
  other.actor<OtherPawn>("pawn").field("mana", &OtherPawn::mana).position(&OtherPawn::position);
  Arena arena;
  const ActorId beacon = arena.server().spawn(Beacon{5});
  TestClient& client = arena.enter({.schema = &other});
  const ActorId pawn = client->possessed();

  *arena.server().edit<Pawn>(pawn) = {.position = {1, 2, 3}, .score = 9};
  CHECK(arena.server().call(pawn, Tell{1}) == Status::ok);
  CHECK(arena.server().send(client.player, chat, pattern(1)) == Status::ok);
  CHECK(arena.server().send(client.player, bulk, pattern(2)) == Status::ok);
  CHECK(client->call(pawn, Wave{}) == Status::unsupported);
  CHECK(client->call(pawn, Ask{4}) == Status::ok);
  CHECK(client->send(novel, pattern(3)) == Status::unsupported);
  CHECK(client->send(own_bulk, pattern(4)) == Status::ok);
  arena.run(1s);

  CHECK(client->get<OtherPawn>(pawn)->position == Vec3{1, 2, 3});
  CHECK(client->get<OtherPawn>(pawn)->mana == 77);
  CHECK(!client->knows(beacon));
  Journal& seen = arena.journal_of(client);
  CHECK(seen.calls.size() == 0);
  CHECK(seen.messages.size() == 1);
  CHECK(same(seen.on(own_bulk), {pattern(2)}));
  CHECK(arena.journal.calls == std::vector{4U});
  CHECK(same(arena.journal.on(bulk), {pattern(4)}));
}

TEST_CASE("a changed type is refused by name, and any change if the server demands its own") {
  Schema field("arena");
  field.actor<OtherPawn>("beacon").field("signal", &OtherPawn::position);
  Schema argument("arena");
  argument.call<OtherPawn>("ask").field("number", &OtherPawn::position);
  const Schema stranger("chess");
  Arena arena;
  CHECK_THAT(arena.outcome_of(arena.arrive({.schema = &field})),
             StartsWith("schema_mismatch") && Catch::Contains("signal"));
  CHECK_THAT(arena.outcome_of(arena.arrive({.schema = &argument})),
             StartsWith("schema_mismatch") && Catch::Contains("number"));
  CHECK(arena.outcome_of(arena.arrive({.schema = &stranger})) ==
        "wrong_game: the server runs another game");
  CHECK(arena.drops(DropReason::wrong_game) == 1);

  Schema grown = arena_schema();
  grown.call<Wave>("wave");
  Arena strict({.config = {.server = {.exact_schema = true}}});
  CHECK_THAT(strict.outcome_of(strict.arrive({.schema = &grown})), StartsWith("schema_mismatch"));
  CHECK(strict.converses(strict.enter()));
}

TEST_CASE("each player on a split screen has their own approval, view and pawn") {
  Arena arena({.config = {.server = {.max_seats = 3}}});
  TestClient& client = arena.enter();
  const ActorId far = arena.server().spawn(Pawn{.position = {5'000, 0, 0}});
  hold_logins(arena);
  for (const int seat : {1, 2, 3}) {
    CHECK(client->add_player({.name = "guest"}) == seat);
  }
  arena.run(1s);
  REQUIRE(arena.applicants.size() == 3);
  const PlayerId guest = arena.applicants[1];
  arena.server().approve(guest);
  arena.server().refuse(arena.applicants[2], "no");
  arena.run(1s);
  const ActorId pawn = client->possessed(1);
  REQUIRE(pawn == arena.server().possessed(guest));
  CHECK(!client->knows(far));

  PlayerId caller;
  arena.react = [&](const Event& event) {
    caller = event.call<Ask>() != nullptr ? event.player() : caller;
  };
  arena.server().edit<Pawn>(pawn)->position.x = 5'000;
  CHECK(client->call(pawn, Ask{}) == Status::ok);
  arena.run(1s);
  CHECK(caller == guest);
  CHECK(client->knows(far));

  client->remove_player(1);
  arena.run(1s);
  CHECK(client->actors() == std::vector{client->possessed(0)});
  CHECK(arena.journal_of(client).story ==
        Story{"load", "joined 0", "left 3 server_full: this connection has all the players it may",
              "left 2 login_refused: no", "joined 1", "left 1 left"});

  CHECK(client->add_player({}) == 1);
  arena.run(1s);
  arena.server().kick(client.player, {});
  arena.run(1s);
  CHECK(Story(arena.journal.story.end() - 2, arena.journal.story.end()) ==
        Story{"left 1 kicked", "left 0 kicked"});
}

TEST_CASE("travel keeps the clients and the chosen actors, and newcomers join during it") {
  Arena arena({.seed = GENERATE(1U, 2U, 3U), .faults = round_trip_of(100ms, 0.2)});
  TestClient& client = arena.enter();
  client->add_player({});
  const ActorId lost = arena.server().spawn(Beacon{1});
  const std::array kept{arena.server().spawn(Beacon{2}), client->possessed()};
  arena.run(5s);
  TestClient& loading = arena.arrive({.config = {.auto_join = false}});
  REQUIRE(arena.run_until([&] { return !arena.journal_of(loading).story.empty(); }));

  arena.server().travel("mines", kept);
  loading->join();
  TestClient& newcomer = arena.arrive();
  arena.run(8s);
  CHECK(loading->state() == ClientState::loading);
  loading->join();
  arena.run(5s);

  CHECK(arena.journal_of(client).story ==
        Story{"load", "joined 0", "joined 1", "load mines", "rejoined 0", "rejoined 1"});
  CHECK(arena.journal_of(loading).story == Story{"load", "load mines", "joined 0"});
  CHECK(arena.journal_of(newcomer).story == Story{"load mines", "joined 0"});
  CHECK(client->possessed() == kept[1]);
  CHECK(!client->possessed(1));
  for (TestClient& each : arena.clients) {
    CHECK(each.view_complete);
    CHECK(each->knows(kept[0]));
    CHECK(!each->knows(lost));
  }
}

TEST_CASE("a second travel at any moment of the first leaves the client in the second level") {
  for (int gap = 0; gap < 16; ++gap) {
    CAPTURE(gap);
    Arena arena({.faults = round_trip_of(100ms)});
    TestClient& client = arena.enter();
    arena.server().travel("mines");
    arena.server().spawn(Beacon{1});
    arena.run(gap * arena.period());
    arena.server().travel("moon");
    const ActorId flag = arena.server().spawn(Beacon{2});
    arena.run(3s);
    const Story& story = arena.journal_of(client).story;
    CHECK(Story(story.end() - 2, story.end()) == Story{"load moon", "rejoined 0"});
    CHECK(client->actors() == std::vector{flag});
    CHECK(client.view_complete);
  }
}

TEST_CASE("a call to an owner is refused while they load, and arrives from their join on") {
  Arena arena;
  TestClient& client = arena.arrive({.config = {.auto_join = false}});
  arena.run(1s);
  const std::array kept{arena.server().spawn(Pawn{}, {.owner = arena.applicants.at(0)})};
  std::uint32_t calls = 0;
  arena.react = [&](const Event& /*event*/) {
    CHECK(arena.server().call(kept[0], Tell{calls++}) == Status::ok);
  };
  for (const char* next_level : {"mines", "moon"}) {
    CHECK(arena.server().call(kept[0], Tell{99}) == Status::gone);
    client->join();
    arena.run(1s);
    arena.server().travel(next_level, kept);
    arena.run(1s);
  }
  CHECK(arena.journal_of(client).calls == counted(2));
}

TEST_CASE("each level has the whole time for loading") {
  Arena arena({.config = {.connection = {.load_timeout_seconds = 5}}});
  TestClient& client = arena.arrive({.config = {.auto_join = false}});
  arena.run(4s);
  arena.server().travel("mines");
  CHECK(arena.outcome_of(client, 4s) == "connected");
  CHECK_THAT(arena.outcome_of(client, 2s), StartsWith("timed_out"));
}

TEST_CASE("a listen server's own player needs no ticket, and plays with the remote ones") {
  const TicketKey key{.id = 1};
  Arena arena({.config = {.server = {.game_version = 3}, .tickets = {.keys = {key}}}});
  TestClient& host = arena.clients.emplace_back();
  host.client = arena.server().local_client({.keeper_thread = false});
  arena.keep_journal(host);
  TestClient& remote = arena.enter(
      {.config = {.game_version = 3},
       .ticket = mint_ticket(key, {.user_id = "ann", .expires_at = arena.clock->wall() + 1min})});
  arena.run(1s);
  CHECK(host->knows(remote->possessed()));
  CHECK(remote->knows(host->possessed()));
  CHECK(arena.converses(host));
}

TEST_CASE("a standalone game has no socket, and its client may outlive the server") {
  std::function<void()> keep_alive;
  std::optional server = server::make_server(
      arena_schema(), {.server = {.listen = "", .threads = 1}},
      {.clock = std::make_shared<io::VirtualClock>(), .keep_alive_step = &keep_alive});
  const ActorId beacon = server->spawn(Beacon{7});
  Client client = server->local_client({.keeper_thread = false});
  Journal seen;
  const auto frame = [&] {
    client.update();
    while (const Event* event = client.poll()) {
      seen.note(*event);
    }
  };
  for (int tick = 0; tick < 15 && server->begin_tick(); ++tick) {
    while (server->poll() != nullptr) {
    }
    server->end_tick();
    frame();
  }
  CHECK(!server->address());
  CHECK(server->stats().io_backend == "none");
  CHECK(client.knows(beacon));
  server.reset();
  frame();
  CHECK(seen.story == Story{"load", "joined 0", "server_stopped"});
}

}  // namespace throng::test
