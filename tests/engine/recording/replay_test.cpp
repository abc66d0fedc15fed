// What spectators get.
#include <array>
#include <string>
#include <vector>

#include "tests/cli/program.hpp"
#include "tests/engine/recording/studio.hpp"
#include "tests/support/catch.hpp"
#include "tools/replay/replay_console.hpp"

namespace throng::test {
namespace {

using Catch::Contains;
using game::Unit;

/// Players 1 and 2, far apart. Unit 1 has secrets, and its stamp is the time in ticks.
recording::Playback two_players(int ticks = 90) {
  Studio studio;
  Server& server = studio.server();
  const PlayerId first = studio.join_at({}).player;
  studio.join_at({.x = 500});
  const ActorId own = server.possessed(first);
  *server.edit<Unit>(own) = {.twin = 1, .for_owner = 11, .for_team = 12, .for_members = 13};
  server.set_team(first, 1);
  server.set_team(own, 1);
  server.set_member(own, first, true);
  server.set_visibility(server.spawn(Unit{.twin = 3}), first, Visibility::hidden);
  server.set_visibility(server.spawn(Unit{.position = {.y = 900}, .twin = 4}), first,
                        Visibility::shown);
  studio.start({.checkpoint_seconds = 1});
  for (int tick = 0; tick <= ticks; ++tick) {
    server.edit<Unit>(own)->stamp = static_cast<std::uint64_t>(tick);
    if (tick % 10 == 5) {
      server.call(own, game::Notice{.number = static_cast<std::uint32_t>(tick), .about = own});
      server.call(own, game::Whisper{});
    }
    studio.rig.tick();
  }
  return studio.playback();
}

std::array<std::uint64_t, 3> secrets_of(TestClient& client) {
  const Unit* unit = unit_of(client, 1);
  REQUIRE(unit != nullptr);
  return {unit->for_owner, unit->for_team, unit->for_members};
}

}  // namespace

TEST_CASE("a replay keeps spaces apart, and follows a player from one to the next") {
  Studio studio;
  Server& server = studio.server();
  const ActorId own = server.possessed(studio.join_at({}).player);
  server.spawn(Unit{.twin = 10});
  server.spawn(Unit{.twin = 11}, {.space = 4});
  studio.start({.checkpoint_seconds = GENERATE(1.0, 60.0)});
  studio.rig.run(1s);
  server.set_space(own, 4);
  studio.rig.run(2s);
  Cinema cinema(studio.playback());
  TestClient& viewer = cinema.join("follow=1");
  for (const double seconds : {0.5, 2.5, 0.5}) {
    cinema.show(seconds);
    CHECK((unit_of(viewer, 10) != nullptr) == (seconds < 1));
    CHECK((unit_of(viewer, 11) != nullptr) == (seconds > 1));
  }
}

TEST_CASE("a spectator gets a player's secrets only if the operator says so", "[threads]") {
  Cinema cinema(two_players());
  TestClient& first = cinema.join();
  TestClient& second = cinema.join();
  CHECK(secrets_of(first) == std::array<std::uint64_t, 3>{});
  CHECK(first->actors().size() == 1);

  cinema.replay.controls.reveal_private = true;
  cinema.rig.run(500ms);
  for (TestClient* client : {&first, &second}) {
    CHECK(secrets_of(*client) == std::array<std::uint64_t, 3>{11, 12, 13});
    CHECK(unit_of(*client, 3) == nullptr);
    CHECK(unit_of(*client, 4) != nullptr);
    CHECK(!(*client)->possessed());
  }

  SECTION("and keeps the view when the other leaves") {
    first->disconnect();
    cinema.rig.run(2s);
    CHECK(secrets_of(second) == std::array<std::uint64_t, 3>{11, 12, 13});
  }
  SECTION("and loses them with the player") {
    cinema.replay.controls.point = Vec3{};
    cinema.rig.run(500ms);
    CHECK(secrets_of(first) == std::array<std::uint64_t, 3>{});
    CHECK(secrets_of(second) == std::array<std::uint64_t, 3>{});
  }
}

TEST_CASE("a spectator follows an actor's first secret, which a later subobject brings",
          "[threads]") {
  struct Chest {
    Vec3 position{};
  };
  struct Lock {
    int code = 0;
  };
  Schema schema("vault");
  schema.actor<Chest>("chest").position(&Chest::position);
  schema.subobject<Lock>("lock").field("code", &Lock::code, Range{0, 9},
                                       {.audience = Audience::owner});
  const ScratchFolder folder;
  {
    Rig rig(schema);
    const ActorId chest = rig.server().spawn(Chest{});
    rig.server().possess(rig.join().player, chest);
    const Recorder recorder(rig.server(), folder.path("vault.rec"));
    rig.run(1s);
    const SubobjectId lock = rig.server().add(chest, Lock{1});
    rig.run(1s);
    rig.server().edit<Lock>(lock)->code = 2;
    rig.run(1s);
  }
  Cinema cinema{recording::Playback(recording::RecordingFile(folder.path("vault.rec")))};
  cinema.replay.controls.reveal_private = true;
  TestClient& client = cinema.rig.join({.schema = &schema});
  cinema.rig.run(500ms);
  cinema.replay.controls.speed = 1;
  cinema.rig.run(4s);
  CHECK(client->get<Lock>(client->subobjects(client->actors().at(0)).at(0))->code == 2);
}

TEST_CASE("a spectator may choose a player, unless the operator has", "[threads]") {
  Cinema cinema(two_players());
  TestClient& client = cinema.join("follow=2");
  CHECK(view_of(client).starts_with("2 at 500,0"));
  cinema.replay.controls.follow = 1;
  cinema.rig.run(500ms);
  CHECK(view_of(client).starts_with("1 at 0,0"));
  CHECK(client->actors().size() == 1);
  cinema.replay.controls.follow = 7;
  cinema.rig.run(500ms);
  CHECK(client->actors().empty());
}

TEST_CASE("at any speed the viewers' calls all come, and the owner's never", "[threads]") {
  const double speed = GENERATE(0.5, 1.0, 20.0);
  Cinema cinema(two_players());
  cinema.replay.controls.reveal_private = true;
  TestClient& client = cinema.join();
  std::vector<std::uint32_t> notices;
  client.on_event = [&](const Event& event) {
    CHECK(event.call<game::Whisper>() == nullptr);
    if (const auto* notice = event.call<game::Notice>()) {
      notices.push_back(notice->about == event.actor() ? notice->number : 0);
    }
  };
  cinema.replay.controls.speed = speed;
  for (int tick = 0; tick < 4; ++tick) {
    cinema.rig.tick();
  }
  CHECK(unit_of(client, 1)->stamp == static_cast<std::uint64_t>(4 * speed));
  REQUIRE(cinema.rig.run_until([&] { return cinema.replay.at_end(); }));
  CHECK(notices == std::vector<std::uint32_t>{5, 15, 25, 35, 45, 55, 65, 75, 85});
}

TEST_CASE("the console seeks, pauses and follows, and says why it will not", "[threads]") {
  Cinema cinema(two_players());
  TestClient& client = cinema.join();
  const ActorId unit = client->actors().at(0);
  tools::ReplayConsole console(cinema.rig.server(), cinema.replay, cinema.playback.recorded());
  const auto stamp_after = [&](const char* command) {
    static_cast<void>(console.execute(command));
    cinema.rig.tick();
    return client->get<Unit>(unit)->stamp;
  };
  CHECK(stamp_after("seek 2.5") == 75);
  CHECK(stamp_after("seek -2") == 15);
  CHECK(stamp_after("seek  +1") == 45);
  CHECK(stamp_after("speed 3") == 48);
  CHECK(stamp_after("pause") == 48);
  CHECK(stamp_after("play") == 51);
  CHECK(stamp_after("seek 99") == 90);
  CHECK(console.execute("players") == "2 playing: 1 2");
  CHECK(console.execute("follow 2") ==
        "at 3.0 s of 3.0 s, speed 3, following player 2, 1 watching");
  CHECK_THAT(console.execute("at 1,2,-3"), Contains("looking from 1,2,-3"));
  const std::string before = console.status();
  CHECK(console.execute("speed nan") == "speed: \"nan\" is not a number from 0 to 64");
  CHECK_THAT(console.execute("seek"), Contains("is not a number"));
  CHECK_THAT(console.execute("at 1,2"), Contains("a point is like"));
  CHECK_THAT(console.execute("rewind"), Contains("the commands are seek"));
  CHECK(console.status() == before);
}

TEST_CASE("a recording without players is shown from its first actor", "[threads]") {
  Studio studio;
  studio.start();
  studio.server().spawn(Unit{.position = {.x = 900}, .twin = 1});
  studio.server().spawn(Unit{.position = {.x = 910}, .twin = 2});
  studio.server().spawn(Unit{.twin = 3});
  studio.rig.tick();
  Cinema cinema(studio.playback());
  TestClient& client = cinema.join();
  CHECK(client->actors().size() == 2);
  CHECK(unit_of(client, 2) != nullptr);
}

TEST_CASE("temporary and torn-off actors end as they did, with their last calls", "[threads]") {
  Studio studio;
  Server& server = studio.server();
  studio.join_at({});
  const ActorId doomed = server.spawn(Unit{.twin = 5});
  const ActorId corpse = server.spawn(Unit{.twin = 6});
  studio.start();
  studio.rig.run(100ms);
  server.call(doomed, game::Notice{.number = 8});
  server.destroy(doomed);
  studio.rig.run(100ms);
  server.edit<Unit>(corpse)->stamp = 9;
  server.tear_off(corpse);
  studio.rig.run(200ms);
  server.spawn(Unit{.stamp = 3, .twin = 7}, {.temporary = true});
  studio.rig.run(500ms);

  Cinema cinema(studio.playback());
  TestClient& client = cinema.join();
  std::string story;
  client.on_event = [&](const Event& event) {
    if (const auto* gone = event.as<Despawned>()) {
      story += (gone->reason == DespawnReason::torn_off ? "torn " : "destroyed ") +
               std::to_string(event.state<Unit>()->twin) + '/' +
               std::to_string(event.state<Unit>()->stamp) + ' ';
    }
    story += event.call<game::Notice>() != nullptr ? "call " : "";
  };
  cinema.replay.controls.speed = 1;
  cinema.rig.run(2s);
  CHECK(story == "call destroyed 5/0 torn 6/9 torn 7/3 ");
}

TEST_CASE("a client's level is matched, and loaded again when a seek revives part of it",
          "[threads]") {
  const Unit door{.twin = 8, .text = "shut", .items = {{.kind = 1}}};
  Studio studio;
  Server& server = studio.server();
  server.destroy(server.place(1, Unit{}));
  const ActorId placed = server.place(2, door);
  server.spawn(Unit{.twin = 9});
  studio.rig.tick();
  *server.edit<Unit>(placed) = {.twin = 8};
  studio.start();
  studio.rig.run(1s);
  server.destroy(placed);
  studio.rig.run(1s);

  Cinema cinema(studio.playback());
  TestClient& client = cinema.rig.connect({.schema = &cinema.own_schema});
  std::string story;
  client.on_event = [&](const Event& event) {
    if (const auto* load = event.as<LoadLevel>()) {
      story += std::string(load->level) + ' ';
      client->place(2, door);
    } else if (const auto* gone = event.as<PlacedGone>()) {
      story += "gone" + std::to_string(gone->key) + ' ';
    } else if (const auto* spawned = event.as<Spawned>(); spawned && spawned->placed_key == 2) {
      story += *event.state<Unit>() == Unit{.twin = 8} ? "open " : "wrong ";
    }
  };
  cinema.show(0);
  cinema.show(0.5);
  cinema.show(2);
  cinema.show(0);
  CHECK(story == "first gone1 open gone2 first gone1 open ");
}

TEST_CASE("a replay says which of the game's functions it lacks", "[threads]") {
  Policy policy = sharp_policy();
  const ActorTest none = [](PlayerId, std::span<const ActorId>, std::span<std::uint8_t> passes) {
    std::ranges::fill(passes, 0);
  };
  policy.nodes["fog"] = {.kind = NodeKind::custom, .custom_kind = "vision"};
  policy.classes["unit"].require = {"fog"};
  policy.custom_kinds["vision"] = policy.filters["unit"] = none;
  Studio studio(policy);
  studio.server().spawn(Unit{});
  studio.start();
  studio.rig.tick();
  Cinema cinema(studio.playback());
  CHECK(cinema.playback.caveats() ==
        std::vector<std::string>{
            "the node kind vision is the game's own code; here it passes every actor",
            "the filter of unit is the game's own code; here it passes every actor"});
  CHECK(cinema.join()->actors().size() == 1);
}

TEST_CASE("a replay names the functions of a later policy too, each once", "[threads]") {
  Studio studio;
  studio.start({.checkpoint_seconds = 0.1});
  studio.rig.run(200ms);
  Policy policy = sharp_policy();
  policy.filters["unit"] = [](PlayerId, std::span<const ActorId>, std::span<std::uint8_t>) {};
  for (int change = 0; change < 2; ++change) {
    studio.server().set_policy(policy);
    studio.rig.run(200ms);
  }
  studio.server().set_policy(sharp_policy());
  studio.rig.run(200ms);
  studio.recorder.reset();
  CHECK_THAT(run("replay " + studio.path + " --listen 127.0.0.1:0 --speed 64 --at-end stop").err,
             Contains("the filter of unit"));
  recording::Playback playback = studio.playback();
  while (playback.step_toward(100)) {
  }
  CHECK(playback.caveats().size() == 1);
}

TEST_CASE("whoever follows a player who is not there is sent nothing", "[threads]") {
  Studio studio(
      {.nodes = {{"all", {.kind = NodeKind::always}}}, .classes = {{"unit", {.nodes = {"all"}}}}});
  Server& server = studio.server();
  const ActorId secret = server.spawn(Unit{.twin = 8});
  studio.start();
  studio.rig.run(1s);
  TestClient& player = studio.join_at({});
  server.set_visibility(secret, player.player, Visibility::hidden);
  studio.rig.run(1s);
  player->disconnect();
  studio.rig.run(1s);
  server.spawn(Unit{.twin = 9});
  studio.rig.run(1s);

  Cinema cinema(studio.playback());
  cinema.replay.controls.reveal_private = GENERATE(false, true);
  TestClient& stranger = cinema.join("follow=9999");
  TestClient& fan = cinema.join("follow=1");
  const auto expect_nothing = [&] {
    CHECK(view_of(stranger).empty());
    CHECK(view_of(fan).empty());
  };
  expect_nothing();
  cinema.show(1.8);
  CHECK(fan->actors().size() == 1);
  CHECK(unit_of(fan, 8) == nullptr);
  cinema.replay.controls.speed = 1;
  cinema.rig.run(3s);
  expect_nothing();
  cinema.show(0);
  expect_nothing();
}

TEST_CASE("what was hidden from a player stays hidden while they spectate another", "[threads]") {
  Studio studio;
  Server& server = studio.server();
  const PlayerId watcher = studio.join_at({.x = 500}).player;
  server.spectate(watcher, studio.join_at({}).player);
  const ActorId early = server.spawn(Unit{.twin = 8});
  const ActorId late = server.spawn(Unit{.twin = 9});
  server.set_visibility(early, watcher, Visibility::hidden);
  studio.start();
  studio.rig.run(500ms);
  server.set_visibility(late, watcher, Visibility::hidden);
  studio.rig.run(500ms);

  Cinema cinema(studio.playback());
  cinema.replay.controls.reveal_private = GENERATE(false, true);
  TestClient& client = cinema.join("follow=1");
  TestClient& other = cinema.join("follow=2");
  CHECK(client->actors().size() == 2);
  CHECK(unit_of(client, 8) == nullptr);
  cinema.replay.controls.speed = 1;
  cinema.rig.run(2s);
  CHECK(view_of(client).starts_with("2 at 0,0"));
  CHECK(client->actors().size() == 1);
  CHECK(view_of(other) == view_of(studio.rig.clients[1]));
}

TEST_CASE("a viewpoint whose actor has gone stays where it was, after a seek too", "[threads]") {
  const bool gone_before_start = GENERATE(false, true);
  Studio studio;
  Server& server = studio.server();
  TestClient& player = studio.join_at({});
  const ActorId camera = server.spawn(Unit{.position = {.x = 500}, .twin = 8});
  server.spawn(Unit{.position = {.x = 600}, .twin = 9});
  server.set_viewpoints(player.player,
                        std::array{Viewpoint{.position = {.y = 900}},
                                   Viewpoint{.actor = camera, .position = {.x = 100}}});
  studio.rig.run(500ms);
  if (!gone_before_start) {
    studio.start({.checkpoint_seconds = 1});
    studio.rig.tick();
  }
  server.destroy(camera);
  studio.rig.run(200ms);
  if (gone_before_start) {
    studio.start({.checkpoint_seconds = 1});
  }
  // Half of the time the viewer's settings change in every tick.
  for (std::uint32_t tick = 0; tick < 60; ++tick) {
    if (tick >= 25 && tick < 55) {
      server.set_team(player.player, tick);
    }
    studio.rig.tick();
  }
  REQUIRE(unit_of(player, 9) != nullptr);
  for (const double seconds : {0.5, 1.5}) {
    Cinema cinema(studio.playback());
    cinema.show(seconds);
    CHECK(view_of(cinema.join()).starts_with("9 at 600,0"));
  }
}

}  // namespace throng::test
