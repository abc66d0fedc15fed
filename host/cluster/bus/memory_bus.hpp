#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <throng/cluster/test_cluster.hpp>

#include "base/seeded_random.hpp"
#include "base/time.hpp"
#include "host/cluster/bus/bus.hpp"

namespace throng::cluster {

/// A NATS in memory, for one thread. Its buses keep it alive.
class MemoryBroker : public std::enable_shared_from_this<MemoryBroker> {
 public:
  explicit MemoryBroker(const TestClusterOptions& options)
      : options_(options), random_(options.seed) {}

  [[nodiscard]] std::shared_ptr<Bus> open(const host::ClusterOptions& options,
                                          std::function<Time()> now);
  void set_running(bool running);
  void set_cut_off(const std::string& server, bool cut_off);

 private:
  class Client;
  struct Entry {
    std::string listing{};
    Time expires_at{};
  };

  /// Brings each client's connection into line with the outages.
  void reconnect_all();

  TestClusterOptions options_;
  SeededRandom random_;
  bool running_ = true;
  std::set<std::string> cut_off_;
  std::vector<Client*> clients_;
  std::map<std::string, std::map<std::string, Entry>> directories_;  ///< By world, and by key.
};

}  // namespace throng::cluster
