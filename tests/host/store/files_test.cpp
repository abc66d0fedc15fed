// A store's file: old, damaged, full, and under `throng world`.
#include <csignal>

#include <sqlite3.h>
#include <sys/resource.h>

#include "tests/cli/program.hpp"
#include "tests/host/scratch_folder.hpp"
#include "tests/host/store/village.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

struct OldStore {
  OldStore() { std::filesystem::copy(THRONG_STORES "/version-1.db", file); }

  void run_sql(const char* sql) const {
    sqlite3* database = nullptr;
    sqlite3_open(file.c_str(), &database);
    const int result = sqlite3_exec(database, sql, nullptr, nullptr, nullptr);
    sqlite3_close(database);
    REQUIRE(result == SQLITE_OK);
  }

  ScratchFolder folder;
  std::string file = folder.path("world.db");
};

TEST_CASE_METHOD(OldStore, "a store and a save of version 1 open whole") {
  Village village(file);
  Server& server = village.server();
  REQUIRE(server.actors().size() == 1);
  const ActorId hut = server.actors()[0];
  CHECK(server.get<Hut>(hut)->position == Vec3{1.5F, 2, 3});
  CHECK(server.get<Hut>(hut)->shelf == std::vector{1, 2, 3});
  CHECK(server.space(hut) == 4);
  CHECK(server.team(hut) == 5);
  CHECK(server.group(hut) == 6);
  CHECK(!server.place(7, Hut{}));
  CHECK(server.get<Hut>(server.place(8, Hut{}))->shelf == std::vector{8});

  const std::string bytes = contents_of(THRONG_STORES "/version-1.save");
  const ActorId ann = GENERATE(true, false)
                          ? village.join("ann")
                          : server.restore(std::as_bytes(std::span(bytes))).actors.at(0);
  CHECK(server.get<Settler>(ann)->bag == std::vector{9});
  CHECK(server.get<Settler>(ann)->home == hut);
  CHECK(server.get<Settler>(ann)->warnings == 2);
  CHECK(server.children(ann).size() == 1);
}

TEST_CASE_METHOD(OldStore,
                 "a damaged, newer or foreign store is refused by name, and left as it is") {
  std::string cause = "is damaged";
  const std::string whole = contents_of(file);
  SECTION("newer") {
    run_sql("PRAGMA user_version = 2");
    cause = "has format 2";
  }
  SECTION("another program's") {
    run_sql("PRAGMA application_id = 0");
    cause = "is not a Throng store";
  }
  SECTION("a changed record") {
    run_sql("UPDATE actors SET record = x'00' WHERE user != x''");
  }
  SECTION("a changed key") {
    run_sql("UPDATE placed_gone SET key = 70");
  }
  SECTION("cut short") {
    std::filesystem::resize_file(file, whole.size() / 2);
  }
  SECTION("text") {
    std::ofstream(file) << "This is a long line of plain text, and no database.";
  }
  SECTION("empty") {
    std::filesystem::resize_file(file, 0);
    cause = "is empty";
  }
  const std::string before = contents_of(file);
  CHECK_THROWS_WITH(Village(file), Contains(file) && Contains(cause));
  const Outcome check = run("world check " + file);
  CHECK(check.status != 0);
  CHECK_THAT(check.err, Contains(file) && Contains(cause));
  CHECK((contents_of(file) == before));
}

TEST_CASE_METHOD(OldStore, "a store is refused to another game, and to a second server") {
  Schema other("raiders");
  other.actor<Hut>("hut");
  CHECK_THROWS_WITH(Village(file, {}, other), Contains(R"(is the world of "settlers")"));
  const Village first(file);
  CHECK_THROWS_WITH(Village(file), Contains("is in use by another server"));
}

TEST_CASE_METHOD(OldStore,
                 "a full disk stops the saving and not the game, and then all is written") {
  {
    Village village(file);
    village.save();
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{.rlim_cur = 100'000, .rlim_max = usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    for (int count = 0; count < 1000; ++count) {
      village.server().spawn(Hut{.position = {}, .shelf = std::vector(100, 1)}, {.lasting = true});
    }
    village.run_until([&] { return !village.status().failure.empty(); });
    const ActorId ann = village.join("ann");
    village.server().edit<Settler>(ann)->bag = {10};
    village.leave(ann);
    const std::vector bag = village.server().get<Settler>(village.join("ann"))->bag;
    setrlimit(RLIMIT_FSIZE, &usual);
    static_cast<void>(std::signal(SIGXFSZ, handler));
    CHECK(bag == std::vector{10});
    village.run_until([&] { return village.status().failure.empty(); });
  }
  CHECK_THAT(contents_of(file + ".log"), Contains("the world is not being saved: " + file));
  Village village(file);
  CHECK(village.server().actors<Hut>().size() == 1001);
  CHECK(village.server().get<Settler>(village.join("ann"))->bag == std::vector{10});
}

TEST_CASE_METHOD(OldStore, "throng world lists, checks and backs up a store that is in use") {
  const std::string copy = folder.path("copy.db");
  Village village(file);
  village.server().spawn(Hut{}, {.lasting = true});
  village.save();
  CHECK_THAT(run("world list " + file).out, Contains("3 hut; 1 placed actors are gone") &&
                                                Contains(R"(user "guest:ann": 1 hut, 1 settler)"));
  CHECK(run("world list --json " + file).json()["actors"] == 5);
  CHECK_THAT(run("world check " + file).out, Contains("is sound: 5 actors"));
  CHECK(run("world backup " + file + ' ' + copy).status == 0);
  CHECK_THAT(run("world backup " + file + ' ' + copy).err, Contains("exists already"));
  CHECK(Village(copy).server().actors().size() == 2);
  CHECK_THAT(run("world list " + folder.path("none.db")).err, Contains("none.db"));
  CHECK(!std::filesystem::exists(folder.path("none.db")));
}

}  // namespace
}  // namespace throng::test
