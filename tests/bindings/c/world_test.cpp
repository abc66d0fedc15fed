// What open worlds need, through the C API.
#include <span>

#include "tests/bindings/c/rig.hpp"
#include "tests/host/scratch_folder.hpp"

namespace throng::test {
namespace {

struct Spear {
  throng_vec3 position;
  std::int32_t serial;  ///< For nobody.
};

struct Spears {
  Spears() {
    const auto options = sized<throng_class_options>(
        {.takes_input = 1, .interpolated = 1, .predictable = 1, .delay_events = 1});
    const auto placed = sized<throng_field_options>({.codec = THRONG_CODEC_POSITION});
    const auto unsent = sized<throng_field_options>({.audience = THRONG_AUDIENCE_NOBODY});
    throng_schema* const schema = game.schema.get();
    ok(throng_schema_add_class(schema, "spear", sizeof(Spear), &options, &key));
    ok(throng_schema_add_field(schema, key, "serial", THRONG_TYPE_INT32, offsetof(Spear, serial),
                               &unsent, &serial));
    ok(throng_schema_add_field(schema, key, "position", THRONG_TYPE_VEC3, 0, &placed, nullptr));
    ok(throng_schema_add_call(schema, "touch", 0, nullptr, &touch));
    ok(throng_schema_set_call_from_viewers(schema, touch));
  }

  Game game;
  throng_key key = 0, serial = 0, touch = 0;
};

template <class Item>
std::span<const Item> items_in(throng_array array) {
  return {static_cast<const Item*>(array.items), static_cast<std::size_t>(array.count)};
}

bool is_only(throng_array array, throng_actor actor) {
  return array.count == 1 && same(items_in<throng_actor>(array)[0], actor);
}

TEST_CASE("a C server asks its world, and keeps spaces apart", "[threads]") {
  Rig rig;
  rig.join();
  const throng_actor hero = spawn(rig.server, rig.game.hero, {.owner = rig.player, .space = 3});
  const throng_actor pawn = spawn(rig.server, rig.game.pawn);
  const throng_actor gun = spawn(rig.server, rig.game.gun, {.parent = hero});
  set(rig.server, pawn, rig.game.position, throng_vec3{4, 0, 0});
  ok(throng_server_attach(rig.server, pawn, hero));
  ok(throng_server_set_owner_actor(rig.server, pawn, hero));
  throng_array list{};
  ok(throng_server_get_actors(rig.server, rig.game.hero, &list));
  CHECK(is_only(list, hero));
  for (const std::uint32_t relation : {THRONG_CHILDREN, THRONG_SUBOBJECTS, THRONG_OWNED_ACTORS}) {
    ok(throng_server_get_related(rig.server, hero, relation, &list));
    CHECK(is_only(list, relation == THRONG_SUBOBJECTS ? gun : pawn));
  }
  ok(throng_server_get_owned(rig.server, rig.player, &list));
  CHECK(list.count == 2);
  ok(throng_server_get_players(rig.server, &list));
  CHECK(list.count == 1);
  CHECK(info_of(rig.server, pawn).space == 3);
  CHECK(same(info_of(rig.server, pawn).owner_actor, hero));
  const auto ray = sized<throng_search>(
      {.is_ray = 1, .from = {4, -6, 0}, .to = {4, 6, 0}, .radius = 1, .space = 3});
  ok(throng_server_search(rig.server, &ray, &list));
  REQUIRE(list.count == 1);
  CHECK(items_in<throng_found>(list)[0].distance == Approx(6));

  rig.settle();
  CHECK(!rig.knows(hero));
  ok(throng_server_set_player_space(rig.server, rig.player, 3));
  CHECK(rig.comes(pawn));
  ok(throng_server_set_actor_space(rig.server, hero, 4));
  CHECK(rig.goes(pawn));
  const throng_bytes words = bytes("dusk");
  ok(throng_server_broadcast(rig.server, rig.game.shout, &words, sizeof words));
  CHECK(rig.client_hears(THRONG_EVENT_CALL).key == rig.game.shout);
}

TEST_CASE("a C client predicts a spawn and its own motion, and calls on what it sees",
          "[threads]") {
  Spears spears;
  Rig rig({}, {}, std::move(spears.game));
  rig.join();
  std::uint32_t confirmed = 0;
  std::uint32_t refused = 0;
  throng_actor answer{};
  rig.client_hears(THRONG_EVENT_VIEW_COMPLETE);
  ok(throng_client_predict_spawn(rig.client, &confirmed));
  ok(throng_client_predict_spawn(rig.client, &refused));
  CHECK(throng_client_get_predicted_spawn(rig.client, refused, &answer) == THRONG_NOTHING);
  const throng_actor spear =
      spawn(rig.server, spears.key, {.owner = rig.player, .prediction = confirmed});
  ok(throng_server_refuse_spawn(rig.server, rig.player, refused));
  ok(throng_server_possess(rig.server, rig.player, spear));
  CHECK(rig.client_hears(THRONG_EVENT_SPAWNED).prediction == confirmed);
  rig.settle();
  CHECK(throng_client_get_predicted_spawn(rig.client, refused, &answer) == THRONG_GONE);
  ok(throng_client_get_predicted_spawn(rig.client, confirmed, &answer));
  CHECK(same(answer, spear));

  const Spear predicted{.position = {7, 0, 0}};
  throng_pose pose{};
  ok(throng_client_show_prediction(rig.client, spear, spears.key, &predicted, &predicted,
                                   sizeof predicted, 0));
  ok(throng_client_get_predicted_pose(rig.client, spear, &pose));
  CHECK(pose.position.x == Approx(7));

  const throng_actor door = spawn(rig.server, rig.game.pawn);
  REQUIRE(rig.comes(door));
  ok(throng_client_call(rig.client, door, spears.touch, &predicted, 0));
  CHECK(same(rig.server_hears(THRONG_EVENT_CALL).actor, door));
  ok(throng_server_set_lifetime(rig.server, door, 0.01));
  CHECK(same(rig.server_hears(THRONG_EVENT_LIFETIME_ENDED).actor, door));
}

TEST_CASE("a C server saves, restores, and has a store", "[threads]") {
  const ScratchFolder folder;
  const std::string settings = "[store]\nfile = '" + folder.path("world.db") + "'\n";
  auto info = sized<throng_server_info>();
  const auto placed = sized<throng_spawn_options>({.placed_key = 5});
  throng_lasting_id id{};
  throng_actor found{};
  {
    Spears spears;
    Rig rig(settings, {}, std::move(spears.game));
    const throng_actor spear = spawn(rig.server, spears.key, {.lasting = 1});
    set(rig.server, spear, spears.serial, std::int32_t{77});
    id = info_of(rig.server, spear).lasting_id;
    throng_bytes saved{};
    ok(throng_server_save(rig.server, &spear, 1, 1, &saved));
    CHECK(throng_server_find(rig.server, id, &found) == THRONG_NOTHING);
    auto restored = sized<throng_restored>();
    ok(throng_server_restore(rig.server, saved.data, saved.size, {}, &restored));
    ok(throng_server_find(rig.server, id, &found));
    CHECK(is_only(restored.actors, found));
    ok(throng_server_destroy_actor(rig.server, spawn(rig.server, rig.game.pawn, placed)));
    std::uint64_t awaited = 0;
    ok(throng_server_save_soon(rig.server, &awaited));
    CHECK(rig.until([&] {
      return throng_server_get_info(rig.server, &info) == THRONG_OK && info.saved_tick >= awaited;
    }));
    CHECK(info.store_is_new == 1);
  }
  Spears spears;
  Rig rig(settings, {}, std::move(spears.game));
  ok(throng_server_find(rig.server, id, &found));
  CHECK(get<std::int32_t>(rig.server, found, spears.serial) == 77);
  CHECK(throng_server_spawn(rig.server, rig.game.pawn, nullptr, 0, &placed, &found) ==
        THRONG_NOTHING);
  ok(throng_server_place_again(rig.server, rig.game.pawn, nullptr, 0, &placed, &found));
  rig.on_server = [&](const throng_event& event) {
    if (event.kind == THRONG_EVENT_LOGIN_REQUESTED) {
      ok(throng_server_set_user_id(rig.server, event.player, bytes("account 9")));
    }
  };
  rig.join();
  auto player = sized<throng_player_info>();
  ok(throng_server_get_player_info(rig.server, rig.player, &player));
  CHECK(text(player.user_id) == "account 9");
}

}  // namespace
}  // namespace throng::test
