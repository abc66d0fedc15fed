// Kills and pauses servers and NATS while bots carry numbered items over the borders.
// THRONG_FAULTS, THRONG_SEEDS and THRONG_FIRST_SEED say how much.
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>

#include "tests/host/cluster/audit.hpp"
#include "tests/host/cluster/nats_server.hpp"
#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text == nullptr ? otherwise : std::stoull(text);
}

std::vector<std::string> chaos_users() {
  return {"ann", "bob", "cy", "dee", "eve", "fay"};
}

/// One frame of a bot: it runs to and fro, and now and then leaves, or brings its squire.
void roam(Visitor& visitor, bool has_squire, SeededRandom& dice) {
  Client& client = visitor.client;
  const std::optional position = client.world_position(client.possessed());
  if (!position) {
    return;
  }
  if (std::abs(position->x - 30) > 45 || visitor.step == 0) {
    visitor.step = position->x > 30 ? -1 : 1;
  }
  const std::uint32_t roll = dice.below(400);
  if (roll == 0) {
    client.disconnect();
  } else if (roll < 4 && has_squire && client.state() == ClientState::playing) {
    client.possessed(1) ? client.remove_player(1) : void(client.add_player({.name = squire}));
  }
}

void break_something(Realm& realm, SeededRandom& dice) {
  const std::string name = server_names.at(dice.below(3));
  Node& node = realm[name];
  const std::uint32_t roll = dice.below(10);
  if (roll < 5 && node.running) {
    realm.crash(name);
  } else if (roll < 7) {
    node.is_paused = true;
  } else if (roll < 9) {
    realm.nats.set_cut_off(name, true);
  } else {
    realm.nats.set_nats_running(false);
  }
}

void mend_something(Realm& realm, SeededRandom& dice) {
  const std::string name = server_names.at(dice.below(3));
  if (!realm[name].running) {
    realm.start(name);
  }
  realm[name].is_paused = false;
  realm.nats.set_cut_off(name, false);
  realm.nats.set_nats_running(true);
}

Audit simulate_chaos(std::uint64_t seed) {
  SeededRandom dice(seed);
  const bool tickets = dice.below(2) == 0;
  const auto up_to = [&](int milliseconds) {
    return 1ms * dice.below(static_cast<std::uint64_t>(milliseconds));
  };
  Realm realm({.seed = seed,
               .faults = {.loss_ratio = dice.below(3) * 0.01, .delay = up_to(30)},
               .between = {.seed = seed,
                           .delay = up_to(10),
                           .jitter = up_to(50),
                           .loss_ratio = dice.below(3) * 0.02,
                           .disk_delay = up_to(300),
                           .max_payload = dice.below(2) == 0 ? 1024U : 65536U},
               .mode = Caravans::Mode::lively,
               .tickets = tickets,
               .step = 1000ms / 30});
  const std::vector users = chaos_users();
  std::vector<Visitor*> visitors;
  std::ranges::generate_n(std::back_inserter(visitors), std::ssize(users),
                          [&] { return &realm.add_visitor(); });
  for (int step = 0; step < 450; ++step) {
    for (std::size_t index = 0; index < users.size(); ++index) {
      const std::string server = server_names.at(dice.below(3));
      if (visitors[index]->client.state() == ClientState::disconnected && realm[server].running) {
        realm.connect(*visitors[index], users[index], server);
      }
      roam(*visitors[index], index == 0, dice);
    }
    if (const std::uint32_t roll = dice.below(60); roll == 0) {
      break_something(realm, dice);
    } else if (roll < 10) {
      mend_something(realm, dice);
    }
    realm.step();
  }
  for (const char* name : server_names) {
    if (realm[name].running) {
      realm.crash(name);
    }
  }
  return audit(realm.folder.path(), users, tickets);
}

TEST_CASE("in simulated crashes and outages each character and item stays exactly once",
          "[seeded]") {
  const std::uint64_t first = from_environment("THRONG_FIRST_SEED", 1);
  const std::uint64_t seeds = from_environment("THRONG_SEEDS", 40);
  std::uint64_t hand_overs = 0;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    const Audit result = simulate_chaos(seed);
    REQUIRE(result.fault == "");
    hand_overs += result.hand_overs;
  }
  CHECK(hand_overs > 5 * seeds);
  std::cout << seeds << " seeds, " << hand_overs << " hand-overs\n";
}

// The stores are as a crash left them, with parcels in their outboxes. If this fails, users' stores
// no longer open: mend the reader, and never make the files again.
TEST_CASE("a cluster's stores of version 1 open whole") {
  CHECK(audit(THRONG_STORES "/version-1", chaos_users(), false).fault == "");
}

TEST_CASE("a cluster's run is decided by its seed") {
  const auto story_of = [](std::uint64_t seed) {
    Realm realm({.seed = seed,
                 .between = {.seed = seed, .jitter = 40ms, .loss_ratio = 0.05, .disk_delay = 200ms},
                 .mode = Caravans::Mode::lively});
    std::string story;
    realm["mid"].listener = [&](const Event& event) {
      if (event.as<cluster::Arrived>() != nullptr) {
        story += std::to_string(event.tick()) + ':' +
                 to_string(realm["mid"].server().lasting_id(event.actor()));
      }
    };
    realm.run(10s);
    return story;
  };
  CHECK(story_of(3) == story_of(3));
  CHECK(story_of(3) != story_of(4));
}

/// Three processes, a real NATS, and bots on real sockets.
class RealCluster {
 public:
  explicit RealCluster(std::uint64_t seed) : dice_(seed) {
    for (std::size_t index = 0; index < servers_.size(); ++index) {
      mend(index);
    }
    for (std::size_t index = 0; index < users_.size(); ++index) {
      visitors_.emplace_back(
          Client(caravan_schema(), {.connect_timeout_seconds = 1, .keeper_thread = false}));
    }
  }

  void play(std::chrono::milliseconds time) {
    for (const auto end = std::chrono::steady_clock::now() + time;
         std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(15ms)) {
      for (std::size_t index = 0; Visitor& visitor : visitors_) {
        if (const std::size_t server = dice_.below(3);
            visitor.client.state() == ClientState::disconnected && servers_.at(server)) {
          visitor.client.connect(addresses_.at(server), {.name = users_[index]});
        }
        visitor.update();
        roam(visitor, index++ == 0, dice_);
      }
    }
  }

  /// Kills or pauses a server or NATS. Most are mended soon, and the others with a later fault.
  void cause_fault() {
    const std::size_t index = dice_.below(4);
    mend(index);
    std::optional<Program>& program = index == 3 ? nats_.program() : servers_.at(index);
    if (dice_.below(3) != 0) {
      end(program);
    } else if (program) {
      program->signal(SIGSTOP);
    }
    play(1ms * dice_.below(dice_.below(16) == 0 ? 4000 : 300));
    for (std::size_t each = 0; each < 4; ++each) {
      if (each != index || dice_.below(4) != 0) {
        mend(each);
      }
    }
    play(1ms * dice_.below(900));
  }

  /// Kills all three, and so audits what a power cut would leave.
  Audit finish() {
    std::ranges::for_each(servers_, end);
    return audit(folder_.path(), users_, false);
  }

 private:
  /// It must not have ended by itself.
  static void end(std::optional<Program>& program) {
    if (program) {
      program->signal(SIGKILL);
      const Outcome outcome = program->wait();
      INFO(outcome.err);
      REQUIRE(outcome.status == -SIGKILL);
    }
    program.reset();
  }

  void mend(std::size_t index) {
    if (std::optional<Program>& program = index == 3 ? nats_.program() : servers_.at(index);
        program) {
      program->signal(SIGCONT);
    } else if (index == 3) {
      nats_.start();
    } else {
      const std::string arguments =
          std::string(server_names.at(index)) + ' ' + folder_.path() + ' ' +
          std::to_string(dice_.next32()) + " --set cluster.nats=" + nats_.url() +
          (addresses_.at(index) ? " --listen " + addresses_.at(index).to_string() : "");
      addresses_.at(index) =
          Address::resolve(program.emplace(THRONG_CARAVAN_SERVER, arguments).address());
    }
  }

  SeededRandom dice_;
  std::vector<std::string> users_ = chaos_users();
  ScratchFolder folder_;
  NatsServer nats_;
  std::array<std::optional<Program>, 3> servers_;
  std::array<Address, 3> addresses_{};
  std::list<Visitor> visitors_;
};

TEST_CASE(
    "with real servers and NATS killed and paused, each character and item stays exactly once") {
  const std::uint64_t faults = from_environment("THRONG_FAULTS", 30);
  const std::uint64_t seed = std::random_device{}();
  RealCluster cluster(seed);
  cluster.play(2s);
  Audit result;
  for (std::uint64_t fault = 1; fault <= faults; ++fault) {
    cluster.cause_fault();
    if (fault % 25 == 0 || fault == faults) {
      CAPTURE(seed, fault);
      result = cluster.finish();
      REQUIRE(result.fault == "");
    }
  }
  CHECK(result.hand_overs > 0);
  std::cout << faults << " faults, " << result.hand_overs << " hand-overs\n";
}

}  // namespace
}  // namespace throng::test
