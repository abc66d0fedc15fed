// A server and a client that both use only the C API.
#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/bindings/c/rig.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

constexpr std::int32_t one = 1;

}  // namespace

TEST_CASE("a C server holds a login, and approves or refuses it later", "[threads]") {
  Rig rig;
  rig.on_server = [&](const throng_event& event) {
    if (event.kind == THRONG_EVENT_LOGIN_REQUESTED) {
      ok(throng_server_hold(rig.server, event.player));
      ok(throng_server_set_player_value(rig.server, event.player, 40 + event.seat));
    }
  };
  const throng_player first = rig.server_hears(THRONG_EVENT_LOGIN_REQUESTED).player;
  ok(throng_server_approve(rig.server, first));
  CHECK(rig.server_hears(THRONG_EVENT_JOINED).player_value == 40);
  rig.client_hears(THRONG_EVENT_JOINED);

  const auto login = sized<throng_login>({.name = "guest"});
  std::uint32_t seat = 0;
  ok(throng_client_add_player(rig.client, &login, &seat));
  const auto [request, name] = rig.next(rig.server_events, THRONG_EVENT_LOGIN_REQUESTED);
  CHECK(name == "guest");
  CHECK(request.first_player.slot == first.slot);
  ok(throng_server_refuse(rig.server, request.player, "no guests"));
  const auto [left, why] = rig.next(rig.client_events, THRONG_EVENT_LEFT);
  CHECK((left.seat == seat && seat == 1));
  CHECK(left.code == THRONG_CLOSE_LOGIN_REFUSED);
  CHECK(why == "no guests");

  ok(throng_server_kick(rig.server, first, "bye"));
  const auto [end, reason] = rig.next(rig.client_events, THRONG_EVENT_DISCONNECTED);
  CHECK(end.code == THRONG_CLOSE_KICKED);
  CHECK(reason == "bye");
  CHECK(throng_server_kick(rig.server, first, nullptr) == THRONG_GONE);
}

TEST_CASE("a C server gives fields to teams, members and switches", "[threads]") {
  Rig rig;
  rig.join();
  const Game& game = rig.game;
  const throng_actor pawn = spawn(rig.server, game.hero);
  set(rig.server, pawn, game.hero, Hero{.pawn = {.plan = 1, .secret = 2, .sign = 3}, .level = 4});
  REQUIRE(rig.becomes(pawn, game.level, 4));
  const auto hidden = get<Pawn>(rig.client, pawn, game.pawn);
  CHECK(hidden.plan + hidden.secret + hidden.sign == 0);

  ok(throng_server_set_actor_team(rig.server, pawn, 5));
  ok(throng_server_set_player_team(rig.server, rig.player, 5));
  CHECK(rig.becomes(pawn, game.plan, 1));
  ok(throng_server_set_member(rig.server, pawn, rig.player, 1, 2));
  CHECK(rig.becomes(pawn, game.secret, 2));
  ok(throng_server_set_switch(rig.server, pawn, 1, 3));
  CHECK(rig.becomes(pawn, game.sign, 3));

  const throng_actor gun =
      spawn(rig.server, game.gun, {.parent = pawn, .audience = THRONG_AUDIENCE_OWNER});
  set(rig.server, gun, game.ammo, one);
  rig.settle();
  CHECK_FALSE(rig.knows(gun));
  ok(throng_server_set_owner(rig.server, pawn, rig.player));
  CHECK(rig.becomes(gun, game.ammo, 1));
  ok(throng_server_destroy_actor(rig.server, gun));
  CHECK(same(rig.client_hears(THRONG_EVENT_SUBOBJECT_REMOVED).actor, gun));
}

TEST_CASE("a C server decides who is sent which actors", "[threads]") {
  Rig rig("[classes.pawn]\ncull_distance = 10\nleave_margin = 0");
  rig.join();
  const Game& game = rig.game;
  const throng_actor pawn = spawn(rig.server, game.pawn);
  set(rig.server, pawn, game.position, throng_vec3{.x = 50});
  rig.settle();
  CHECK_FALSE(rig.knows(pawn));

  ok(throng_server_set_cull_distance(rig.server, pawn, 60));
  CHECK(rig.comes(pawn));
  ok(throng_server_set_cull_distance(rig.server, pawn, 0));
  CHECK(rig.goes(pawn));
  const std::array points{sized<throng_viewpoint>(),
                          sized<throng_viewpoint>({.position = {.x = 45}})};
  ok(throng_server_set_viewpoints(rig.server, rig.player, points.data(), points.size()));
  CHECK(rig.comes(pawn));
  ok(throng_server_set_paused(rig.server, pawn, rig.player, 1));
  CHECK(rig.client_hears(THRONG_EVENT_PAUSED).code == 1);
  CHECK(info_of(rig.client, pawn).paused == 1);
  ok(throng_server_set_visibility(rig.server, pawn, rig.player, THRONG_HIDDEN));
  CHECK(rig.goes(pawn));

  ok(throng_server_set_policy(rig.server,
                              "[nodes.rooms]\nkind = 'group'\n[nodes.pets]\nkind = 'dependent'\n"
                              "[classes.pawn]\nnodes = ['rooms', 'pets']"));
  const throng_actor lodger = spawn(rig.server, game.pawn);
  const throng_actor pet = spawn(rig.server, game.hero);
  const std::uint32_t room = 12;
  ok(throng_server_set_actor_group(rig.server, lodger, room));
  ok(throng_server_set_dependency(rig.server, pet, lodger));
  rig.settle();
  CHECK_FALSE((rig.knows(lodger) || rig.knows(pet)));
  ok(throng_server_set_player_groups(rig.server, rig.player, &room, 1));
  CHECK((rig.comes(lodger) && rig.comes(pet)));
  CHECK_THAT(error_of(throng_server_set_policy(rig.server, "[classes.pwan]")),
             Catch::Contains("pawn"));

  throng_array found{};
  ok(throng_client_get_actors(rig.client, game.pawn, &found));
  CHECK(found.count == 2);
  ok(throng_client_get_actors(rig.client, game.hero, &found));
  REQUIRE(found.count == 1);
  CHECK(same(*static_cast<const throng_actor*>(found.items), pet));
}

TEST_CASE("both sides of the C API say who owns an actor and what carries it", "[threads]") {
  Rig rig;
  rig.join();
  const Game& game = rig.game;
  const throng_actor horse = spawn(rig.server, game.wounded, {.user_value = 6});
  const throng_actor rider = spawn(rig.server, game.hero);
  CHECK(get<std::int32_t>(rig.server, horse, game.health) == 20);
  CHECK(get<std::int32_t>(rig.server, rider, game.health) == 100);
  set(rig.server, horse, game.position, throng_vec3{.x = 4});
  set(rig.server, rider, game.position, throng_vec3{.z = 2});
  ok(throng_server_possess(rig.server, rig.player, rider));
  ok(throng_server_set_owner_actor(rig.server, horse, rider));
  ok(throng_server_attach(rig.server, rider, horse));
  REQUIRE((rig.comes(rider) && rig.comes(horse)));

  for (const auto& info : {info_of(rig.server, rider), info_of(rig.client, rider)}) {
    CHECK(info.class_key == game.hero);
    CHECK(info.ownership == THRONG_POSSESSED);
    CHECK(same(info.parent, horse));
    CHECK((info.has_position == 1 && info.world_position.x == 4 && info.world_position.z == 2));
  }
  CHECK(info_of(rig.client, horse).ownership == THRONG_OWNED);
  CHECK(info_of(rig.server, horse).user_value == 6);
  CHECK(info_of(rig.server, horse).owner.generation == rig.player.generation);
  auto player = sized<throng_player_info>();
  ok(throng_server_get_player_info(rig.server, rig.player, &player));
  throng_actor possessed{};
  ok(throng_client_get_possessed(rig.client, 0, &possessed));
  CHECK((same(player.possessed, rider) && same(possessed, rider)));

  ok(throng_server_attach(rig.server, rider, {}));
  CHECK(rig.until([&] { return info_of(rig.client, rider).parent.generation == 0; }));
  ok(throng_client_reject(rig.client, horse, "no model"));
  CHECK(rig.next(rig.server_events, THRONG_EVENT_SPAWN_REJECTED).second == "no model");
  CHECK(rig.client_hears(THRONG_EVENT_DESPAWNED).code == THRONG_DESPAWN_REJECTED);
  ok(throng_server_tear_off(rig.server, rider));
  CHECK(rig.client_hears(THRONG_EVENT_DESPAWNED).code == THRONG_DESPAWN_TORN_OFF);
}

TEST_CASE("a C client loads levels, with actors that are placed in them", "[threads]") {
  Rig rig("level = 'cave'", {.manual_join = 1, .ignore_redirects = 1});
  const Pawn guard{.health = 55};
  const auto placed = sized<throng_spawn_options>({.placed_key = 9});
  throng_actor actor{};
  ok(throng_server_spawn(rig.server, rig.game.pawn, &guard, sizeof guard, &placed, &actor));
  CHECK(rig.next(rig.client_events, THRONG_EVENT_LOAD_LEVEL).second == "cave");
  // The level's values never travel, so the client's own show.
  const Pawn own{.health = 56};
  ok(throng_client_place(rig.client, 9, rig.game.pawn, &own, sizeof own));
  CHECK(throng_client_place(rig.client, 9, rig.game.pawn, &own, sizeof own) == THRONG_REFUSED);
  ok(throng_client_join(rig.client));
  rig.join();
  CHECK(rig.client_hears(THRONG_EVENT_SPAWNED).placed_key == 9);
  CHECK(get<std::int32_t>(rig.client, actor, rig.game.health) == 56);

  ok(throng_client_set_held(rig.client, actor, 1));
  set(rig.server, actor, rig.game.health, one);
  rig.settle();
  CHECK(get<std::int32_t>(rig.client, actor, rig.game.health) == 56);
  ok(throng_client_set_held(rig.client, actor, 0));
  CHECK(rig.becomes(actor, rig.game.health, 1));

  ok(throng_server_travel(rig.server, "hill", &actor, 1));
  CHECK(rig.next(rig.client_events, THRONG_EVENT_LOAD_LEVEL).second == "hill");
  ok(throng_client_join(rig.client));
  rig.client_hears(THRONG_EVENT_REJOINED);
  CHECK(rig.comes(actor));
  ok(throng_server_redirect(rig.server, rig.player, address_of(rig.server).c_str(), nullptr));
  CHECK(rig.client_hears(THRONG_EVENT_DISCONNECTED).code == THRONG_CLOSE_REDIRECTED);
}

TEST_CASE("a C client's inputs are rounded, applied in order and reconciled", "[threads]") {
  Rig rig;
  rig.join();
  const Game& game = rig.game;
  float metres = 0.3F;
  CHECK(throng_client_send_input(rig.client, 0, game.move, &metres, 4) == THRONG_GONE);
  const throng_actor pawn = spawn(rig.server, game.hero);
  ok(throng_server_possess(rig.server, rig.player, pawn));
  std::uint64_t applied = 0;
  rig.on_server = [&](const throng_event& event) {
    if (event.kind == THRONG_EVENT_CALL && event.key == game.move) {
      auto position = get<throng_vec3>(rig.server, event.actor, game.position);
      position.x += *static_cast<const float*>(event.data);
      set(rig.server, event.actor, game.position, position);
      ++applied;
    }
  };

  auto progress = sized<throng_input_progress>();
  REQUIRE(rig.until([&] {
    ok(throng_client_get_input_progress(rig.client, 0, &progress));
    if (progress.due != 0 && progress.sent < 8) {
      metres = 0.3F;
      ok(throng_client_send_input(rig.client, 0, game.move, &metres, sizeof metres));
    }
    return progress.applied == 8;
  }));
  CHECK(metres == 0.25F);
  CHECK(same(progress.actor, pawn));

  Pawn predicted{.position = {.x = (0.25F * static_cast<float>(applied)) + 0.001F}, .health = 100};
  const float guess = predicted.position.x;
  std::uint32_t corrected = 1;
  ok(throng_client_reconcile(rig.client, pawn, game.pawn, &predicted, sizeof predicted,
                             &corrected));
  CHECK(corrected == 0);
  predicted.health = 3;
  ok(throng_client_reconcile(rig.client, pawn, game.pawn, &predicted, sizeof predicted,
                             &corrected));
  CHECK((corrected == 1 && predicted.health == 100 && predicted.position.x == guess));
}

TEST_CASE("reconciling follows and replaces none of the pointers in a struct that a game keeps",
          "[threads]") {
  Rig rig;
  rig.join();
  const throng_actor sampler = spawn(rig.server, rig.game.sampler);
  REQUIRE(rig.comes(sampler));
  auto kept = get<Sampler>(rig.client, sampler, rig.game.sampler);
  const throng_bytes own = bytes("mine");
  kept.text = kept.best.label = own;
  kept.items = {.items = nullptr, .count = 3};
  std::uint32_t corrected = 1;
  ok(throng_client_reconcile(rig.client, sampler, rig.game.sampler, &kept, sizeof kept,
                             &corrected));
  CHECK(corrected == 0);
  kept.best.kind = 1;
  ok(throng_client_reconcile(rig.client, sampler, rig.game.sampler, &kept, sizeof kept,
                             &corrected));
  CHECK((corrected == 1 && kept.best.kind == 7));
  CHECK((kept.text.data == own.data && kept.best.label.data == own.data && kept.items.count == 3));
}

TEST_CASE("a C server rewinds to where a C client showed a mover", "[threads]") {
  Rig rig;
  rig.join();
  const Game& game = rig.game;
  const throng_actor mover = spawn(rig.server, game.pawn);
  const auto faults = sized<throng_faults>({.delay_seconds = 0.05});
  ok(throng_client_set_faults(rig.client, &faults));
  throng_pose shown{};
  throng_pose rewound{};
  double shown_at = 0;
  // A stall on a busy machine may spoil one try, as the client then has to guess. However many
  // tries it takes, the mover only goes forward.
  REQUIRE(run_until(
      [&] {
        ok(throng_server_begin_tick(rig.server, 1));
        auto info = sized<throng_server_info>();
        ok(throng_server_get_info(rig.server, &info));
        set(rig.server, mover, game.position, throng_vec3{.x = static_cast<float>(info.tick) / 2});
        ok(throng_server_end_tick(rig.server));
        run_frame(rig.client, [](const throng_event&) {});
      },
      [&] {
        return throng_client_get_interpolated_pose(rig.client, mover, &shown, &shown_at) ==
                   THRONG_OK &&
               throng_server_rewind(rig.server, mover, rig.player, shown_at, &rewound) ==
                   THRONG_OK &&
               shown.position.x > 20 && std::abs(rewound.position.x - shown.position.x) < 0.05F &&
               get<throng_vec3>(rig.client, mover, game.position).x > shown.position.x;
      }));
  CHECK(get<throng_vec3>(rig.server, mover, game.position).x > rewound.position.x + 2);
  throng_vec3 drawn{};
  ok(throng_client_get_interpolated(rig.client, mover, game.position, &drawn, sizeof drawn));
  CHECK(drawn.x == shown.position.x);
  auto info = sized<throng_client_info>();
  ok(throng_client_get_info(rig.client, &info));
  CHECK(info.interpolated_time >= shown_at);
  CHECK(info.interpolated_time < info.server_time);
}

TEST_CASE("the C API reports stats, and a server shuts down", "[threads]") {
  Rig rig;
  rig.join();
  rig.settle();
  auto client = sized<throng_client_info>();
  ok(throng_client_get_info(rig.client, &client));
  CHECK((client.state == THRONG_STATE_PLAYING && client.tick_rate == 120));
  CHECK(client.server_time > 0);

  auto all = sized<throng_server_stats>();
  auto near_end = sized<throng_connection_stats>();
  auto far_end = sized<throng_connection_stats>();
  ok(throng_server_get_stats(rig.server, &all));
  ok(throng_server_get_player_stats(rig.server, rig.player, &near_end));
  ok(throng_client_get_stats(rig.client, &far_end));
  CHECK((all.players == 1 && all.connections == 1 && all.actors == 0));
  CHECK(all.bytes_sent >= near_end.bytes_sent);
  CHECK(near_end.bytes_per_second > 0);
  CHECK((far_end.bytes_received > far_end.datagrams_received && far_end.datagrams_received > 0));

  ok(throng_server_shut_down(rig.server));
  CHECK(rig.client_hears(THRONG_EVENT_DISCONNECTED).code == THRONG_CLOSE_SERVER_STOPPED);
  throng_status status = THRONG_OK;
  CHECK(run_until(
      [&] {
        status = throng_server_begin_tick(rig.server, 1);
        auto event = sized<throng_event>();
        while (status == THRONG_OK && throng_server_poll(rig.server, &event) == THRONG_OK) {
        }
        if (status == THRONG_OK) {
          ok(throng_server_end_tick(rig.server));
        }
      },
      [&] { return status == THRONG_STOPPED; }));
}

TEST_CASE("a game in C carries its own datagrams, and loses some", "[threads]") {
  const Game game;
  std::array<throng_transport*, 2> ends{};
  for (throng_transport*& end : ends) {
    ok(throng_transport_create(0, &end));
  }
  const Owned<throng_transport> servers_end(ends[0], throng_transport_free);
  const Owned<throng_transport> clients_end(ends[1], throng_transport_free);
  // The settings alone would be refused, as a transport needs tickets or `open`.
  const std::array arguments{"--set", "server.listen=", "--set", "server.open=true"};
  const auto server = game.make_server(
      "", {.arguments = {static_cast<const void*>(arguments.data()), arguments.size()},
           .transport = ends[0]});
  const auto client = game.make_client({.transport = ends[1]});
  CHECK_THROWS_WITH(game.make_client({.transport = ends[1]}), Catch::Contains("serves another"));
  ok(throng_client_connect(client.get(), "peer#1", nullptr));

  int carried = 0;
  const auto carry = [&](throng_transport* from, std::uint64_t sender, throng_transport* to) {
    std::array<char, THRONG_DATAGRAM_BYTES> buffer{};
    std::uint64_t peer = 0;
    std::uint64_t size = 0;
    while (throng_transport_pull(from, &peer, buffer.data(), buffer.size(), &size) == THRONG_OK) {
      CHECK(peer == 3 - sender);
      if (++carried % 7 != 0) {
        ok(throng_transport_push(to, sender, buffer.data(), size));
      }
    }
  };
  const throng_actor sampler = spawn(server.get(), game.sampler);
  const std::string story(2000, 'x');
  set(server.get(), sampler, game.text, bytes(story));
  std::string address;
  throng_bytes seen{};
  REQUIRE(run_until(
      [&] {
        run_tick(server.get(), [&](const throng_event& event) { address += event.address.data; });
        carry(ends[0], 1, ends[1]);
        run_frame(client.get(), [](const throng_event&) {});
        carry(ends[1], 2, ends[0]);
      },
      [&] {
        return throng_client_get(client.get(), sampler, game.text, &seen, sizeof seen) == THRONG_OK;
      }));
  CHECK(text(seen) == story);
  CHECK(address == "peer#2");
}

TEST_CASE("a server in C drops a call on another class, or with a NaN", "[threads]") {
  const Game game;
  throng_key leap = 0;
  ok(throng_schema_add_call(game.schema.get(), "leap", sizeof(float), nullptr, &leap));
  ok(throng_schema_add_field(game.schema.get(), leap, "height", THRONG_TYPE_FLOAT, 0, nullptr,
                             nullptr));
  ok(throng_schema_set_call_on(game.schema.get(), leap, game.hero));
  ok(throng_schema_set_call_finite(game.schema.get(), leap));
  CHECK(throng_schema_set_call_on(game.schema.get(), game.hero, leap) == THRONG_REFUSED);
  const Owned<throng_server> server = game.make_server();
  const Owned<throng_client> client = game.make_client();
  ok(throng_client_connect(client.get(), address_of(server.get()).c_str(), nullptr));

  std::vector<float> heights;
  const auto serve = [&](const throng_event& event) {
    if (event.kind == THRONG_EVENT_JOINED) {
      const auto owned = sized<throng_spawn_options>({.owner = event.player});
      throng_actor actor{};
      ok(throng_server_spawn(server.get(), game.pawn, nullptr, 0, &owned, &actor));
      ok(throng_server_spawn(server.get(), game.hero, nullptr, 0, &owned, &actor));
    } else if (event.kind == THRONG_EVENT_CALL) {
      heights.push_back(*static_cast<const float*>(event.data));
    }
  };
  const auto play = [&](const throng_event& event) {
    for (const float height : {std::nanf(""), 2.0F}) {
      if (event.kind == THRONG_EVENT_SPAWNED) {
        CHECK(throng_client_call(client.get(), event.actor, leap, &height, sizeof height) ==
              (event.class_key == game.hero ? THRONG_OK : THRONG_UNSUPPORTED));
      }
    }
  };
  const auto step = [&] {
    run_tick(server.get(), serve);
    run_frame(client.get(), play);
  };
  REQUIRE(run_until(step, [&] { return !heights.empty(); }));
  CHECK(heights == std::vector{2.0F});
}

}  // namespace throng::test
