// Kills a server while items move. THRONG_KILLS says how often.
#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <numeric>
#include <random>
#include <thread>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/host/scratch_folder.hpp"
#include "tests/host/store/village.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

/// More than one tick copies, so that a save spans several.
constexpr int hut_count = 12'000;
constexpr int item_count = 2 * hut_count;
constexpr std::array names{"ann", "bob", "cy", "dee"};

/// A hut's x is the number of the last round that changed it. `promised` is a round that is on the
/// disk.
[[noreturn]] void play_until_killed(const std::string& file, std::uint32_t seed,
                                    volatile float& promised) {
  Village village(file, {seed % 2 == 0 ? "store.save_seconds=0.01" : "store.save_seconds=0.4"});
  Server& server = village.server();
  std::mt19937 dice(seed);
  std::vector huts = server.actors<Hut>();
  std::array<ActorId, names.size()> settlers{};
  const auto move_one = [](std::vector<int>& from, std::vector<int>& to) {
    if (!from.empty()) {
      to.push_back(from.back());
      from.pop_back();
    }
  };
  std::pair<Tick, float> awaited{0, promised};
  for (int count = static_cast<int>(promised) + 1;; ++count) {
    const auto round = static_cast<float>(count);
    const std::size_t who = dice() % names.size();
    if (!settlers[who]) {
      settlers[who] = village.join(names[who]);
    } else if (dice() % 8 == 0) {
      village.leave(std::exchange(settlers[who], {}));
    }
    for (auto moves = dice() % 16 == 0 ? 12'000 : 1 + (dice() % 300); moves != 0; --moves) {
      ActorId& hut = huts[dice() % huts.size()];
      Hut& state = *server.edit<Hut>(hut);
      state.position.x = round;
      const ActorId settler = settlers[dice() % names.size()];
      std::vector<int>& other = settler && dice() % 2 == 0
                                    ? server.edit<Settler>(settler)->bag
                                    : server.edit<Hut>(huts[dice() % huts.size()])->shelf;
      dice() % 2 == 0 ? move_one(state.shelf, other) : move_one(other, state.shelf);
      if (dice() % 200 == 0) {
        server.destroy(std::exchange(hut, server.spawn(Hut(state), {.lasting = true})));
      }
    }
    village.tick();
    if (village.status().saved_tick >= awaited.first) {
      promised = awaited.second;
      awaited = {server.tick(), round};
    }
  }
}

TEST_CASE("each item is there exactly once after every kill, and what was promised is kept") {
  const char* const wanted = std::getenv("THRONG_KILLS");  // NOLINT(concurrency-mt-unsafe)
  const int kills = wanted == nullptr ? 40 : std::stoi(wanted);
  const ScratchFolder folder;
  const std::string file = folder.path("world.db");
  std::vector<int> all(item_count);
  std::iota(all.begin(), all.end(), 0);
  {
    Village village(file);
    for (int index = 0; index < hut_count; ++index) {
      village.server().spawn(Hut{.position = {}, .shelf = {2 * index, (2 * index) + 1}},
                             {.lasting = true});
    }
  }
  void* const shared =
      mmap(nullptr, sizeof(float), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(shared != MAP_FAILED);
  volatile float& promised = *static_cast<float*>(shared);
  std::mt19937 dice(std::random_device{}());
  std::size_t carried = 0;
  for (int kill = 0; kill < kills; ++kill) {
    const float before = promised;
    const auto seed = static_cast<std::uint32_t>(dice());
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      [&]() noexcept { play_until_killed(file, seed, promised); }();  // NOLINT(*-exception-escape)
    }
    // Most die in the midst of play, and some while they start.
    for (int wait = 0; kill % 4 != 3 && promised == before && wait < 30'000; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(dice() % 60'000));
    ::kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    CAPTURE(kill, seed);
    REQUIRE(WTERMSIG(status) == SIGKILL);

    // A copy, so that the next server has to recover from the crash as well.
    const ScratchFolder copy;
    std::filesystem::copy(folder.path(), copy.path());
    Village village(copy.path("world.db"));
    std::vector<int> items;
    float newest = 0;
    REQUIRE(village.server().actors<Hut>().size() == hut_count);
    for (const ActorId hut : village.server().actors<Hut>()) {
      const Hut& state = *village.server().get<Hut>(hut);
      items.insert(items.end(), state.shelf.begin(), state.shelf.end());
      newest = std::max(newest, state.position.x);
    }
    for (const char* name : names) {
      const std::vector<int>& bag = village.server().get<Settler>(village.join(name))->bag;
      items.insert(items.end(), bag.begin(), bag.end());
      carried += bag.size();
    }
    std::ranges::sort(items);
    REQUIRE((items == all));
    REQUIRE(newest >= float{promised});
  }
  CHECK(carried > 0);
  munmap(shared, sizeof(float));
}

}  // namespace
}  // namespace throng::test
