#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "tests/engine/server/game.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

template <class Id>
std::vector<Id> sorted(std::vector<Id> ids) {
  std::ranges::sort(ids);
  return ids;
}

std::vector<ActorId> actors_of(const std::vector<SearchResult>& results) {
  std::vector<ActorId> actors(results.size());
  std::ranges::transform(results, actors.begin(), &SearchResult::actor);
  return actors;
}

TEST_CASE("both sides list the actors of a class, with those that extend it") {
  Game game;
  Server& server = game.server();
  const ActorId pawn = server.spawn(Pawn{});
  const ActorId knight = server.spawn(Knight{});
  const ActorId crate = game.crate();
  const ActorId barrel = game.crate({}, {.class_id = barrel_class});
  server.destroy(server.spawn(Pawn{}));
  CHECK(sorted(server.actors<Pawn>()) == std::vector{pawn, knight});
  CHECK(server.actors(knight_class) == std::vector{knight});
  CHECK(sorted(server.actors<Crate>()) == std::vector{crate, barrel});
  CHECK(server.actors().size() == 4);
  CHECK(server.class_of(barrel) == barrel_class);
  CHECK_THROWS_AS(server.actors<Item>(), Error);

  const Player& ann = game.enter();
  CHECK(sorted(ann->actors<Pawn>()) == std::vector{pawn, knight});
  CHECK(ann->actors(barrel_class) == std::vector{barrel});
  CHECK(ann->class_of(knight) == knight_class);
}

TEST_CASE("the server gives back what it was told of actors and players") {
  Game game;
  Server& server = game.server();
  Player& ann = game.enter({.login = {.name = "ann"}});
  const ActorId hero = game.crate({}, {.owner = ann.id, .user_value = 77});
  const ActorId hat = game.crate();
  const ActorId pet = game.crate();
  server.attach(hat, hero);
  server.set_owner_actor(pet, hero);
  server.set_team(hero, 2);
  server.set_team(ann.id, 3);
  server.set_group(hero, 4);
  server.set_user_value(ann.id, 5);
  const SubobjectId first = server.add(hero, Weapon{});
  const SubobjectId removed = server.add(hero, Weapon{});
  const SubobjectId third = server.add(first, Weapon{});
  server.remove(removed);

  CHECK(server.players() == std::vector{ann.id});
  CHECK(server.children(hero) == std::vector{hat});
  CHECK(server.owned_by(hero) == std::vector{pet});
  CHECK(server.owner_actor(pet) == hero);
  CHECK(sorted(server.owned_by(ann.id)) == std::vector{hero, pet});
  CHECK(server.subobjects(hero) == std::vector{first, third});
  CHECK(server.team(hero) == 2);
  CHECK(server.team(ann.id) == 3);
  CHECK(server.group(hero) == 4);
  CHECK(server.user_value(hero) == 77);
  CHECK(server.user_value(ann.id) == 5);
  CHECK(server.user_id(ann.id) == "guest:ann");
  ann->disconnect();
  game.settle();
  CHECK(server.players().empty());
}

TEST_CASE("a sphere and a ray find what a look at every actor finds, in the middle of a tick too") {
  Game game;
  Server& server = game.server();
  std::mt19937 dice(GENERATE(1U, 2U, 3U));
  const auto roll = [&](float most) {
    return std::uniform_real_distribution<float>(-most, most)(dice);
  };
  const auto place = [&] { return Vec3{roll(300), roll(300), roll(30)}; };
  std::vector<ActorId> crates;
  std::size_t found = 0;
  for (int round = 0; round < 120; ++round) {
    for (int count = 0; count < 5; ++count) {
      crates.push_back(
          game.crate({.position = place()}, {.space = static_cast<std::uint32_t>(dice() % 2)}));
      server.edit<Crate>(crates[dice() % crates.size()])->position = place();
    }
    server.attach(crates.back(), crates[dice() % (crates.size() - 1)]);
    std::swap(crates[dice() % crates.size()], crates.back());
    server.destroy(crates.back());
    crates.pop_back();

    const Vec3 from = place();
    const bool is_ray = round % 2 == 0;
    const Vec3 to = is_ray ? place() : from;
    const double radius = std::abs(roll(round % 10 < 2 ? 2000 : 90));
    std::vector<ActorId> expected;
    for (const ActorId crate : crates) {
      const Vec3 at = server.world_position(crate);
      const auto [x, y, z] = std::array<double, 3>{to.x - from.x, to.y - from.y, to.z - from.z};
      const double part =
          is_ray
              ? std::clamp((((at.x - from.x) * x) + ((at.y - from.y) * y) + ((at.z - from.z) * z)) /
                               ((x * x) + (y * y) + (z * z)),
                           0.0, 1.0)
              : 0;
      if (server.space(crate) == 1 &&
          std::hypot(at.x - from.x - (part * x), at.y - from.y - (part * y),
                     at.z - from.z - (part * z)) <= radius) {
        expected.push_back(crate);
      }
    }
    const std::vector results = is_ray ? server.along_ray<Crate>(from, to, radius, {.space = 1})
                                       : server.in_sphere<Crate>(from, radius, {.space = 1});
    REQUIRE(sorted(actors_of(results)) == sorted(expected));
    REQUIRE(std::ranges::is_sorted(results, {}, &SearchResult::distance));
    found += results.size();
    game.run((round % 3) * game.period());
  }
  CHECK(found > 1000);
}

TEST_CASE("a call from viewers runs for whoever has the actor, and for nobody else") {
  Game game;
  Player& ann = game.enter();
  const ActorId door = game.crate();
  REQUIRE(game.converges(ann, {door}));
  PlayerId caller;
  game.on_server_event = [&](const Event& event) { caller = event.player(); };
  CHECK(ann->call(door, Ask{}) == Status::not_owner);
  CHECK(ann->call(door, Knock{}) == Status::ok);
  game.settle();
  CHECK(game.heard.of(door) == "knock");
  CHECK(caller == ann.id);

  CHECK(ann->call(door, Knock{}) == Status::ok);
  game.server().set_visibility(door, ann.id, Visibility::hidden);
  game.settle();
  CHECK(game.heard.of(door) == "knock");
}

TEST_CASE("a call from viewers is made by the seat that it names, and never by a spectator") {
  Game game;
  Server& server = game.server();
  Player& ann = game.enter();
  const Seat seat = ann->add_player({});
  const ActorId door = game.crate();
  game.settle();
  const PlayerId first = server.players().at(0);
  const PlayerId second = server.players().at(1);
  std::vector<PlayerId> callers;
  game.on_server_event = [&](const Event& event) { callers.push_back(event.player()); };
  for (const bool spectates : {false, true}) {
    server.spectate(second, spectates ? first : PlayerId{});
    ann->call(door, Knock{}, seat);
    ann->call(door, Knock{});
    ann->call(door, Knock{}, 3);
    game.settle();
  }
  CHECK(callers == std::vector{second, first, first});
  CHECK_THROWS_WITH(ann->call(door, Ask{}, seat), Catch::Contains("from_viewers"));
}

}  // namespace
}  // namespace throng::test
