#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <throng/test_network.hpp>

#include "engine/client/client_environment.hpp"
#include "engine/server/config_check.hpp"
#include "engine/server/server_environment.hpp"
#include "io/memory_network.hpp"
#include "io/split_mix.hpp"
#include "io/transport_listener.hpp"

namespace throng {
namespace {

using Round = std::function<void()>;

/// Virtual time, which does the work of the keeper threads as it passes.
class Timeline {
 public:
  [[nodiscard]] const std::shared_ptr<io::VirtualClock>& clock() const { return clock_; }

  /// Runs it for as long as somebody else holds it.
  void keep(const std::shared_ptr<Round>& round) { rounds_.push_back(round); }

  void pass_to(io::Time time) {
    for (; next_round_at_ <= time; next_round_at_ += keeper_period) {
      clock_->sleep_until(next_round_at_);
      std::erase_if(rounds_, [](const std::weak_ptr<Round>& round) { return round.expired(); });
      for (const std::weak_ptr<Round>& entry : rounds_) {
        if (const std::shared_ptr round = entry.lock(); round && *round) {
          (*round)();
        }
      }
    }
    clock_->sleep_until(time);
  }

 private:
  static constexpr io::Duration keeper_period = std::chrono::milliseconds(100);

  std::shared_ptr<io::VirtualClock> clock_ = std::make_shared<io::VirtualClock>();
  io::Time next_round_at_ = clock_->now() + keeper_period;
  std::vector<std::weak_ptr<Round>> rounds_;
};

/// A server's clock: waiting for a tick makes time pass for everybody.
class ServerClock final : public io::Clock {
 public:
  explicit ServerClock(std::shared_ptr<Timeline> timeline) : timeline_(std::move(timeline)) {}

  [[nodiscard]] io::Time now() const override { return timeline_->clock()->now(); }
  [[nodiscard]] std::chrono::sys_seconds wall() const override {
    return timeline_->clock()->wall();
  }
  void sleep_until(io::Time time) override { timeline_->pass_to(time); }

 private:
  std::shared_ptr<Timeline> timeline_;
};

/// From 10.0.0.1 on.
Address client_address(std::uint32_t number) {
  const auto byte = [number](unsigned shift) { return static_cast<std::uint8_t>(number >> shift); };
  return {.family = Address::Family::ipv4, .ip = {10, byte(16), byte(8), byte(0)}};
}

}  // namespace

class TestNetwork::Parts {
 public:
  explicit Parts(std::uint64_t seed)
      : seeds(seed),
        network(std::make_shared<io::MemoryNetwork>(timeline->clock(), seeds.next())) {}

  std::shared_ptr<Timeline> timeline = std::make_shared<Timeline>();
  io::Time start = timeline->clock()->now();
  io::SplitMix seeds;
  std::shared_ptr<io::MemoryNetwork> network;
  std::uint32_t clients = 0;
};

TestNetwork::TestNetwork(const TestNetworkOptions& options)
    : parts_(std::make_unique<Parts>(options.seed)) {
  set_faults(options.faults);
}
TestNetwork::TestNetwork(TestNetwork&&) noexcept = default;
TestNetwork& TestNetwork::operator=(TestNetwork&&) noexcept = default;
TestNetwork::~TestNetwork() = default;

Server TestNetwork::make_server(const Schema& schema, const ServerConfig& config) {
  ServerConfig own = config;
  own.server.threads = std::max(config.server.threads, 1U);
  const auto round = std::make_shared<Round>();
  engine::ServerEnvironment environment{.clock = std::make_shared<ServerClock>(parts_->timeline),
                                        .seed = parts_->seeds.next(),
                                        .keeper_round = round.get(),
                                        .keeper_owner = round};
  // The server refuses a faulty config before it would listen.
  if (!own.server.listen.empty() && !engine::check_config(own, &detail::info_of(schema))) {
    environment.listener = std::make_shared<io::TransportListener>(
        parts_->network->open(Address::resolve(own.server.listen)), environment.clock);
  }
  Server server = engine::make_server(schema, own, std::move(environment));
  parts_->timeline->keep(round);
  return server;
}

Client TestNetwork::make_client(const Schema& schema, const ClientConfig& config) {
  const auto round = std::make_shared<Round>();
  // The client keeps this function, and so the round lasts as long as the client.
  const auto open = [round, network = parts_->network, address = client_address(++parts_->clients)](
                        const Address& /*server*/) { return network->open(address); };
  Client client = engine::make_client(schema, config,
                                      {.open_transport = open,
                                       .clock = parts_->timeline->clock(),
                                       .seed = parts_->seeds.next(),
                                       .keeper_round = round.get()});
  if (config.keeper_thread) {
    parts_->timeline->keep(round);
  }
  return client;
}

void TestNetwork::set_faults(const Faults& faults) {
  io::check_faults(faults);
  parts_->network->set_faults(faults);
}

void TestNetwork::advance(std::chrono::nanoseconds time) {
  if (time < io::Duration::zero()) {
    throw Error("advance: time cannot go back");
  }
  parts_->timeline->pass_to(parts_->timeline->clock()->now() + time);
}

std::chrono::nanoseconds TestNetwork::elapsed() const {
  return parts_->timeline->clock()->now() - parts_->start;
}

std::chrono::sys_seconds TestNetwork::date() const {
  return parts_->timeline->clock()->wall();
}

}  // namespace throng
