// Feeds a server damaged forms of what its neighbours really send.
#include "host/cluster/bus/memory_bus.hpp"
#include "host/host_environment.hpp"
#include "tests/host/cluster/realm.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

/// Flips a byte in some of what it publishes.
class NoisyBus final : public cluster::Bus {
 public:
  NoisyBus(std::shared_ptr<Bus> bus, SeededRandom& dice) : bus_(std::move(bus)), dice_(dice) {}

  void publish(std::string subject, std::string bytes) override {
    // Numbers in a greeting that are too high rightly stop all hand-overs.
    constexpr std::size_t longest_greeting = 80;
    bus_->publish(std::move(subject), bytes.size() > longest_greeting ? damaged(bytes) : bytes);
  }
  void set_subscribed(std::string subject, bool subscribed) override {
    bus_->set_subscribed(std::move(subject), subscribed);
  }
  void list(const std::string& key, std::string listing) override { bus_->list(key, listing); }
  News take_news() override { return bus_->take_news(); }
  State state() override { return bus_->state(); }

 private:
  std::string damaged(std::string bytes) {
    if (dice_.below(4) == 0) {
      bytes[dice_.below(bytes.size())] =
          static_cast<char>(dice_.below(dice_.below(2) == 0 ? 4 : 256));
    }
    return bytes;
  }

  std::shared_ptr<Bus> bus_;
  SeededRandom& dice_;
};

TEST_CASE("no damaged letter stops a server") {
  const std::uint64_t seed = GENERATE(range<std::uint64_t>(0, 8));
  const ScratchFolder folder;
  SeededRandom dice(seed);
  TestNetwork network({.seed = seed});
  const auto broker = std::make_shared<cluster::MemoryBroker>(cluster::TestClusterOptions{});
  const host::HostEnvironment environment{
      .make_server =
          [&](const Schema& schema, const ServerConfig& config) {
            return network.make_server(schema, config);
          },
      .announces = false,
      .open_bus =
          [&](const host::ClusterOptions& options) {
            return std::make_shared<NoisyBus>(
                broker->open(options, [&] { return Time(network.elapsed()); }), dice);
          },
      .disk = [] { return true; }};
  std::list<host::Host> hosts;
  std::list<Caravans> games;
  for (const char* name : server_names) {
    host::HostOptions options{.defaults = caravan_settings(name, folder.path()),
                              .handle_signals = false};
    options.defaults.config.log = [](const LogRecord&) {};
    host::Host& host = hosts.emplace_back(host::make_host(caravan_schema(), options, environment));
    games.emplace_back(host, Caravans::Mode::lively, seed);
    for (const float x : {-5.0F, 5.0F, 55.0F, 65.0F}) {
      host.server().spawn(Trader{.position = {x, 0}, .name = name, .bag = {1, 2, 3}});
    }
  }
  std::uint64_t copies = 0;
  for (int tick = 0; tick < 600; ++tick) {
    for (auto game = games.begin(); host::Host& host : hosts) {
      host.begin_tick();
      (game++)->tick();
      host.end_tick();
      copies += host.server().stats().actors - host.server().actors().size();
    }
  }
  CHECK(copies > 1000);
}

}  // namespace
}  // namespace throng::test
