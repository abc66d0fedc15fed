// The caravans on a TestCluster.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <throng/cluster/test_cluster.hpp>

#include "host/cluster_part.hpp"
#include "tests/host/cluster/caravans.hpp"
#include "tests/host/scratch_folder.hpp"

namespace throng::test {

using namespace std::chrono_literals;

struct RealmOptions {
  std::uint64_t seed = 1;
  Faults faults{};
  cluster::TestClusterOptions between{.delay = 1ms};
  Caravans::Mode mode = Caravans::Mode::plain;
  bool tickets = false;
  std::vector<std::string> sets{};  ///< For every server: each is a `--set`.
  std::vector<std::string> servers{server_names.begin(), server_names.end()};
  std::chrono::nanoseconds step = 1000ms / 120;  ///< Clients have a frame in every second one.
};

/// One server, across its runs.
struct Node {
  [[nodiscard]] host::Host& host() { return running.value(); }  // NOLINT(*-optional-access)
  [[nodiscard]] Server& server() { return host().server(); }
  [[nodiscard]] cluster::Cluster& cluster() { return *host().cluster(); }
  [[nodiscard]] host::ClusterPart& part();
  /// The trader of that name, or their copy. None if neither is here.
  [[nodiscard]] ActorId trader(const std::string& name);
  [[nodiscard]] PlayerId player(const std::string& name) { return server().owner(trader(name)); }
  /// Whether the trader is here, and has their player.
  [[nodiscard]] bool plays(const std::string& name) { return trader(name) && player(name); }
  [[nodiscard]] bool has_logged(const std::string& text) const {
    return log.find(text) != std::string::npos;
  }

  std::string log;
  std::optional<host::Host> running;
  std::optional<Caravans> game;
  std::function<void(const Event&)> listener;
  bool is_paused = false;
};

class Realm {
 public:
  /// Starts the servers, and waits until they have met. With `stores`, on copies of those there.
  explicit Realm(RealmOptions options = {}, const std::string& stores = {});

  [[nodiscard]] Node& operator[](const std::string& name) { return nodes_[name]; }
  /// `sets` come after the realm's.
  Node& start(const std::string& name, const std::vector<std::string>& sets = {},
              const Schema& schema = caravan_schema());
  void crash(const std::string& name);
  /// Stops it as a signal would.
  void stop(const std::string& name);

  Visitor& add_visitor();
  /// A new trader appears at `x`.
  void connect(Visitor& visitor, const std::string& user, const std::string& server, float x = 0);
  /// Returns once they play on `server`, in whose zone they are.
  Visitor& join(const std::string& user, const std::string& server, float x);

  void step();
  void run(std::chrono::nanoseconds time);
  [[nodiscard]] bool comes_to(const std::function<bool()>& done,
                              std::chrono::nanoseconds limit = 30s);
  /// Whether all that run have met each other, and have no hand-over under way.
  [[nodiscard]] bool is_calm() { return have_met(true); }

  ScratchFolder folder;
  TestNetwork network;
  cluster::TestCluster nats;

 private:
  [[nodiscard]] bool have_met(bool and_are_calm);

  RealmOptions options_;
  TicketKey key_{.id = 1};
  std::uint64_t steps_ = 0;
  std::uint64_t starts_ = 0;
  std::map<std::string, Node> nodes_;
  std::list<Visitor> visitors_;
};

}  // namespace throng::test
