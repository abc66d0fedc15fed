// What a store puts away, and when it brings that back.
#include "host/store/store_report.hpp"
#include "tests/host/scratch_folder.hpp"
#include "tests/host/store/village.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

struct Fixture {
  ScratchFolder folder;
  std::string file = folder.path("world.db");
};

TEST_CASE_METHOD(Fixture, "a restart brings back lasting actors, and no others") {
  LastingId id;
  {
    Village village(file);
    CHECK(village.status().is_new);
    found_village(village.host());
    const ActorId hut = village.server().actors<Hut>().at(0);
    const ActorId doomed = village.server().spawn(Hut{}, {.lasting = true});
    village.server().spawn(Hut{});
    village.save();
    id = village.server().lasting_id(hut);
    village.server().edit<Hut>(hut)->shelf = {1, 2};
    village.server().destroy(doomed);
  }
  Village village(file);
  CHECK(!village.status().is_new);
  found_village(village.host());
  REQUIRE(village.server().actors() == std::vector{village.server().find(id)});
  CHECK(village.server().get<Hut>(village.server().find(id))->shelf == std::vector{1, 2});
}

TEST_CASE_METHOD(Fixture,
                 "a character is put away with its user, and is there whenever they return") {
  const std::string how =
      GENERATE("at once", "after a save", "after a restart", "without having left");
  std::optional<Village> village(std::in_place, file);
  const ActorId first = village->join("ann");
  const ActorId hut = village->server().spawn(
      Hut{}, {.owner = village->server().owner(first), .outlives_owner = true, .lasting = true});
  const ActorId tent = village->server().spawn(Hut{}, {.lasting = true});
  village->server().attach(tent, first);
  *village->server().edit<Settler>(first) = {
      .position = {}, .bag = {5}, .home = hut, .warnings = 2};
  if (how != "without having left") {
    village->leave(first);
    CHECK(village->server().actors() == std::vector{hut});
  }
  if (how == "after a save") {
    village->save();
  } else if (how == "after a restart") {
    village.emplace(file);
  }
  Server& server = village->server();
  CHECK(server.get<Settler>(village->join("bob"))->bag.empty());
  const ActorId again = village->join("ann");
  CHECK(server.get<Settler>(again)->bag == std::vector{5});
  CHECK(server.get<Settler>(again)->warnings == 2);
  CHECK(server.get<Hut>(server.get<Settler>(again)->home) != nullptr);
  CHECK(server.children(again).size() == 1);
  CHECK(server.actors().size() == 4);
}

TEST_CASE_METHOD(Fixture, "placed actors stay gone, keep their changes, or return") {
  {
    Village village(file);
    Server& server = village.server();
    server.destroy(server.place(1, Hut{}));
    server.edit<Hut>(server.place(2, Hut{}, {.lasting = true}))->shelf = {9};
    server.destroy(server.place(3, Hut{}));
    village.save();
    server.place_again(3, Hut{});
  }
  Village village(file);
  Server& server = village.server();
  CHECK(server.actors().empty());
  CHECK(!server.place(1, Hut{}));
  CHECK(server.get<Hut>(server.place(2, Hut{}, {.lasting = true}))->shelf == std::vector{9});
  CHECK(server.place(3, Hut{}));
  CHECK(server.place_again(1, Hut{}));
}

TEST_CASE_METHOD(Fixture, "travel puts a level's actors away until the server is back there") {
  {
    Village village(file, {"server.level=vale"});
    village.server().spawn(Hut{.position = {}, .shelf = {1}}, {.lasting = true});
    const ActorId kept =
        village.server().spawn(Hut{.position = {}, .shelf = {2}}, {.lasting = true});
    village.server().travel("peak", std::vector{kept});
    CHECK(village.server().actors() == std::vector{kept});
    village.server().travel("vale");
    REQUIRE(village.server().actors().size() == 1);
    CHECK(village.server().get<Hut>(village.server().actors()[0])->shelf == std::vector{1});
  }
  Village village(file, {"server.level=peak"});
  REQUIRE(village.server().actors().size() == 1);
  CHECK(village.server().get<Hut>(village.server().actors()[0])->shelf == std::vector{2});
}

TEST_CASE_METHOD(Fixture, "a store opens under a patched schema, and loses nothing to it") {
  {
    Village village(file);
    village.server().spawn(Hut{.position = {1, 2, 3}, .shelf = {4}}, {.lasting = true});
    village.server().spawn(Settler{.position = {}, .bag = {5}, .home = {}}, {.lasting = true});
  }
  {
    struct Cabin {
      int windows = 2;
      Vec3 position;
    };
    Schema patched("settlers");
    patched.actor<Cabin>("hut").field("windows", &Cabin::windows).position(&Cabin::position);
    Village village(file, {}, patched);
    REQUIRE(village.server().actors().size() == 1);
    Cabin& cabin = *village.server().edit<Cabin>(village.server().actors()[0]);
    CHECK(cabin.windows == 2);
    CHECK(cabin.position == Vec3{1, 2, 3});
    cabin.position.x = 8;
  }
  CHECK_THAT(contents_of(file + ".log"),
             Catch::Contains("shelf") && Catch::Contains("no class of actor"));
  Village village(file);
  Server& server = village.server();
  CHECK(server.get<Hut>(server.actors<Hut>().at(0))->position.x == 8);
  CHECK(server.get<Hut>(server.actors<Hut>().at(0))->shelf == std::vector{4});
  CHECK(server.get<Settler>(server.actors<Settler>().at(0))->bag == std::vector{5});
}

TEST_CASE_METHOD(Fixture,
                 "the guide's purchase reaches the disk early, and its settler can be packed") {
  Village village(file, {"store.save_seconds=3600"});
  Server& server = village.server();
  const ActorId settler = village.join("ann");
  const PlayerId ann = server.owner(settler);
  village.save();
  const Tick purchase = begin_purchase(village.host(), settler);
  CHECK(purchase > server.tick());
  CHECK(!is_on_disk(village.host(), purchase));
  village.run_until([&] { return is_on_disk(village.host(), purchase); });
  unpack(server, pack(server, settler), ann);
  village.leave(server.possessed(ann));
  CHECK(server.get<Settler>(village.join("ann"))->bag == std::vector{7});
}

TEST_CASE_METHOD(Fixture, "what a backpack owns goes with it, also after a crash") {
  Village village(file);
  Server& server = village.server();
  const ActorId backpack = server.spawn(Hut{}, {.lasting = true});
  server.set_owner_actor(server.spawn(Hut{}, {.lasting = true}), backpack);
  const ActorId ann = village.join("ann");
  village.save();
  server.attach(backpack, ann);
  village.save();
  const ScratchFolder copy;
  std::filesystem::copy(folder.path(), copy.path());
  village.leave(ann);
  Village crashed(copy.path("world.db"));
  for (Village* each : {&village, &crashed}) {
    CHECK(each->server().actors().empty());
    CHECK(each->server().owned_by(each->server().children(each->join("ann")).at(0)).size() == 1);
  }
}

TEST_CASE_METHOD(Fixture, "a placed actor that went with its driver is back in the next run") {
  {
    Village village(file);
    const ActorId ann = village.join("ann");
    village.server().place(1, Hut{}, {.owner = village.server().owner(ann)});
    village.leave(ann);
  }
  CHECK(Village(file).server().place(1, Hut{}));
}

TEST_CASE_METHOD(Fixture,
                 "unnamed seats replace nobody, and a nameless guest leaves nothing behind") {
  const std::string name = GENERATE("ann", "");
  {
    Village village(file);
    Client client = village.server().local_client({.keeper_thread = false}, {.name = name});
    bool has_added = false;
    village.run_until([&] {
      client.update();
      while (client.poll() != nullptr) {
      }
      if (client.possessed() && !std::exchange(has_added, true)) {
        client.add_player({});
        client.add_player({});
      }
      return village.server().players().size() == 3;
    });
  }
  CHECK(host::examine_store(file).actors == (name.empty() ? 0U : 3U));
}

}  // namespace
}  // namespace throng::test
