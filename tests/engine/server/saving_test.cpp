#include <optional>

#include "engine/link/crypto/crypto.hpp"
#include "tests/engine/server/game.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

/// A knight with a bit of everything, and what goes with him.
ActorId equip(Game& game, PlayerId owner, bool lasting) {
  Server& server = game.server();
  const ActorId knight = server.spawn(Knight{{.position = {1.23456F, 2, 3}, .yaw = 12.345F}, 9},
                                      {.owner = owner, .space = 6, .lasting = lasting});
  const ActorId banner = server.spawn({.archetype = statue, .lasting = lasting});
  const ActorId bag =
      server.spawn(Bag{.items = {{1, 2}, {3, 4}}, .friends = {banner, game.crate()}},
                   {.lifetime_seconds = 5, .lasting = lasting});
  server.edit<Prop>(banner)->mesh = server.asset("flag");
  server.attach(banner, knight);
  server.set_owner_actor(bag, knight);
  server.remove(server.add(knight, Weapon{}));
  server.edit<Knight>(knight)->aim =
      server.add(knight, Weapon{.ammo = 5, .target = bag}, {.audience = Audience::owner});
  server.set_team(knight, 3);
  return knight;
}

TEST_CASE("a save brings back exact values, subobjects, relatives and assets on another server") {
  const bool lasting = GENERATE(false, true);
  Game first;
  const ActorId original = equip(first, first.enter().id, lasting);
  const std::vector bytes = first.server().save({original});

  Game game({.seed = 2});
  Server& server = game.server();
  static_cast<void>(server.asset("another"));
  const Player& ann = game.enter();
  const RestoreResult result = server.restore(bytes, ann.id);
  CHECK(result.problems.empty());
  REQUIRE(result.actors.size() == 3);
  const ActorId knight = result.actors[0];
  const ActorId banner = server.children(knight).at(0);
  const ActorId bag = server.owned_by(knight).at(0);
  const Knight& state = *server.get<Knight>(knight);
  CHECK(state.position == Vec3{1.23456F, 2, 3});
  CHECK(state.yaw == 12.345F);
  CHECK(state.armour == 9);
  CHECK(state.aim == SubobjectId{knight, 2});
  CHECK(server.get<Weapon>(state.aim)->target == bag);
  CHECK(server.get<Bag>(bag)->items == std::vector<Item>{{1, 2}, {3, 4}});
  CHECK(server.get<Bag>(bag)->friends == std::vector{banner, ActorId{}});
  CHECK(server.owner(bag) == ann.id);
  CHECK(server.team(knight) == 3);
  CHECK(server.space(banner) == 6);
  CHECK(server.lasting_id(knight) == first.server().lasting_id(original));
  CHECK(static_cast<bool>(server.lasting_id(knight)) == lasting);

  server.possess(ann.id, knight);
  game.settle();
  CHECK(ann->asset_name(ann.sees<Prop>(banner).mesh) == "flag");
  CHECK(ann.sees<Weapon>(state.aim).ammo == 5);
  game.run(5s);
  CHECK(!server.exists(bag));
  if (lasting) {
    CHECK_THROWS_WITH(server.restore(bytes), Contains("is here already"));
  } else {
    CHECK(server.restore(bytes).actors.size() == 3);
  }
}

TEST_CASE("a reference is null while its lasting target is away, and survives being saved so") {
  Game game;
  Server& server = game.server();
  const Player& ann = game.enter();
  const ActorId home = game.crate({}, {.lasting = true});
  const LastingId home_id = server.lasting_id(home);
  ActorId pawn = server.spawn(Pawn{.target = home}, {.lasting = true});
  const std::vector home_bytes = server.save({home});
  server.destroy(home);
  game.settle();
  CHECK(!server.find(home_id));
  for (int round = 0; round < 2; ++round) {
    CHECK(!server.get<Pawn>(pawn)->target);
    CHECK(!ann.sees<Pawn>(pawn).target);
    const std::vector bytes = server.save({pawn});
    server.destroy(pawn);
    pawn = server.restore(bytes).actors.at(0);
    game.settle();
  }
  const ActorId back = server.restore(home_bytes).actors.at(0);
  CHECK(server.find(home_id) == back);
  CHECK(server.get<Pawn>(pawn)->target == back);
  game.settle();
  CHECK(ann.sees<Pawn>(pawn).target == back);
}

struct Safe {
  int gold = 0;
  std::string code{};
  LastingId key{};
};

TEST_CASE(
    "a field for nobody is saved, costs no bytes, and is not in the schema that clients get") {
  Schema own("bank");
  own.actor<Safe>("safe")
      .field("code", &Safe::code, {}, {.audience = Audience::nobody})
      .field("gold", &Safe::gold)
      .field("key", &Safe::key);
  Schema shipped("bank");
  shipped.actor<Safe>("safe").field("gold", &Safe::gold).field("key", &Safe::key);
  Game game({}, own);
  Server& server = game.server();
  const ActorId safe = server.spawn(Safe{.gold = 3, .code = "1234", .key = {7, 8}});
  const Player& ann = game.enter();
  const Player& bob = game.enter({.schema = &shipped});
  CHECK(ann.sees<Safe>(safe).code.empty());
  CHECK(bob.sees<Safe>(safe).gold == 3);
  CHECK(bob.sees<Safe>(safe).key == LastingId{7, 8});
  CHECK(game.payload_bytes(ann, [&] { server.edit<Safe>(safe)->code = "a much longer code"; }) ==
        0);
  CHECK(server.get<Safe>(server.restore(server.save({safe})).actors.at(0))->code ==
        "a much longer code");
}

TEST_CASE("what a patched schema has no place for is reported, kept, and there again later") {
  Schema before("patch");
  const ClassId hero = before.dynamic_actor("hero")
                           .field<int>("level")
                           .field<std::string>("motto")
                           .field<int>("gold")
                           .field<std::string>("rank")
                           .id();
  const ClassId ghost = before.dynamic_actor("ghost").field<int>("age").id();
  Schema after("patch");
  after.dynamic_actor("hero")
      .field<std::uint8_t>("gold")
      .field<int>("mana")
      .defaults({{"mana", 40}})
      .field<double>("level")
      .field<int>("rank");
  Game old_game({}, before);
  Server& old_server = old_game.server();
  const ActorId ann = old_server.spawn({.class_id = hero});
  const ActorId boo = old_server.spawn({.class_id = ghost});
  *old_server.edit_field<int>(ann, "level") = 7;
  *old_server.edit_field<int>(ann, "gold") = 200;
  *old_server.edit_field<std::string>(ann, "motto") = "onward";
  *old_server.edit_field<int>(boo, "age") = 300;

  Game patched({}, after);
  const RestoreResult result = patched.server().restore(old_server.save({ann, boo}));
  REQUIRE(result.actors.size() == 1);
  CHECK(*patched.server().get_field<double>(result.actors[0], "level") == 7);
  CHECK(*patched.server().get_field<std::uint8_t>(result.actors[0], "gold") == 200);
  CHECK(*patched.server().get_field<int>(result.actors[0], "mana") == 40);
  REQUIRE(result.problems.size() == 3);
  CHECK_THAT(result.problems[0], Contains(R"(field "motto" of "hero")"));
  CHECK_THAT(result.problems[2], Contains(R"(no class of actor "ghost")"));

  const ActorId again = old_server.restore(patched.server().save(result.actors)).actors.at(0);
  CHECK(*old_server.get_field<std::string>(again, "motto") == "onward");
  CHECK(*old_server.get_field<int>(old_server.restore(result.rest).actors.at(0), "age") == 300);
}

TEST_CASE("a save that is cut or changed anywhere is refused, and spawns nothing") {
  Game game;
  Server& server = game.server();
  const std::vector bytes = server.save({equip(game, {}, false)});
  const std::size_t count = server.actors().size();
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    std::vector changed = bytes;
    changed[index] ^= std::byte{0x10};
    REQUIRE_THROWS_AS(server.restore(changed), Error);
    REQUIRE_THROWS_AS(server.restore(std::span(bytes).first(index)), Error);
  }
  CHECK(server.actors().size() == count);
}

TEST_CASE("a changed save with a right checksum is refused or restored, and the game goes on") {
  Game game;
  Server& server = game.server();
  const std::vector bytes = server.save({equip(game, {}, false)});
  const Player& ann = game.enter();
  server.set_space(ann.id, 6);
  int restored = 0;
  for (std::size_t index = 0; index + 8 < bytes.size(); ++index) {
    for (const std::byte flip : {std::byte{1}, std::byte{0x7f}, std::byte{0xff}}) {
      std::vector changed = bytes;
      changed[index] ^= flip;
      const std::uint64_t sum = link::fingerprint(std::span(changed).first(changed.size() - 8));
      std::ranges::copy(std::as_bytes(std::span(&sum, 1)), changed.end() - 8);
      std::vector<ActorId> made;
      try {
        made = server.restore(changed, ann.id).actors;
      } catch (const Error&) {
        continue;
      }
      ++restored;
      game.tick();
      static_cast<void>(server.save(made.size() == 3 && server.exists(made[0])
                                        ? std::vector{made[0]}
                                        : std::vector<ActorId>{}));
      for (const ActorId actor : made) {
        if (server.exists(actor)) {
          server.destroy(actor);
        }
      }
    }
  }
  CHECK(restored > 100);
  CHECK(ann.link.disconnects.empty());
}

TEST_CASE(
    "save_and_destroy() takes all of a player's that hangs on an actor, and leaves a stranger") {
  Game game;
  Server& server = game.server();
  const PlayerId ann = game.enter().id;
  const ActorId cart = game.crate({}, {.owner = ann});
  const ActorId rack = game.crate();
  const ActorId stranger = game.crate({}, {.owner = game.enter().id});
  server.attach(rack, cart);
  server.attach(game.crate({}, {.owner = ann}), rack);
  server.attach(stranger, rack);
  const std::vector bytes = server.save_and_destroy({cart});
  CHECK(server.actors() == std::vector{stranger});
  CHECK(server.restore(bytes).actors.size() == 3);
}

}  // namespace
}  // namespace throng::test
