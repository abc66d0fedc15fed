#include <utility>

#include <throng/cluster/test_cluster.hpp>

#include "engine/server/server_internals.hpp"
#include "host/cluster/bus/memory_bus.hpp"
#include "host/host_environment.hpp"

namespace throng::cluster {

class TestCluster::Parts {
 public:
  Parts(TestNetwork& own_network, const TestClusterOptions& options)
      : network(own_network),
        broker(std::make_shared<MemoryBroker>(options)),
        seeds(options.seed, 1),
        disk_seconds(to_seconds(options.disk_delay)) {}

  TestNetwork& network;
  std::shared_ptr<MemoryBroker> broker;
  SeededRandom seeds;
  double disk_seconds;
};

TestCluster::TestCluster(TestNetwork& network, const TestClusterOptions& options)
    : parts_(std::make_unique<Parts>(network, options)) {
  for (const Duration time : {options.delay, options.jitter, options.disk_delay}) {
    if (time < Duration::zero() || time > std::chrono::hours(1)) {
      throw Error("TestCluster: delay, jitter and disk_delay must be from 0 to an hour");
    }
  }
  if (!(options.loss_ratio >= 0 && options.loss_ratio <= 1) || options.max_payload < 1024) {
    throw Error("TestCluster: loss_ratio must be from 0 to 1, and max_payload 1024 or more");
  }
}
TestCluster::TestCluster(TestCluster&&) noexcept = default;
TestCluster& TestCluster::operator=(TestCluster&&) noexcept = default;
TestCluster::~TestCluster() = default;

host::Host TestCluster::make_host(const Schema& schema, const host::HostOptions& options) {
  // The server's clock, which outlives the TestNetwork.
  const auto now = std::make_shared<std::function<Time()>>();
  host::HostEnvironment environment{.announces = false};
  environment.make_server = [&](const Schema& own, const ServerConfig& config) {
    Server server = parts_->network.make_server(own, config);
    *now = [internals = server::ServerInternals(server)] { return internals.now(); };
    return server;
  };
  environment.open_bus = [&](const host::ClusterOptions& cluster) {
    return parts_->broker->open(cluster, *now);
  };
  environment.disk = [now, random = SeededRandom(parts_->seeds.next()), most = parts_->disk_seconds,
                      ready_at = Time{}]() mutable {
    const bool is_ready = (*now)() >= ready_at;
    ready_at = is_ready ? (*now)() + from_seconds(random.between(0, most)) : ready_at;
    return is_ready;
  };
  host::HostOptions own = options;
  own.handle_signals = false;
  return host::make_host(schema, own, environment);
}

void TestCluster::crash(host::Host host) {
  host::crash(std::move(host));
}

void TestCluster::set_nats_running(bool running) {
  parts_->broker->set_running(running);
}

void TestCluster::set_cut_off(std::string_view server, bool cut_off) {
  parts_->broker->set_cut_off(std::string(server), cut_off);
}

}  // namespace throng::cluster
