// A small game on the public headers: each player has a pawn, which their calls move.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <throng/test_network.hpp>

namespace throng::test {

using namespace std::chrono_literals;

struct Pawn {
  int steps = 0;
};

struct Step {
  int count = 1;
};

inline Schema match_schema() {
  Schema schema("match");
  schema.actor<Pawn>("pawn").field("steps", &Pawn::steps);
  schema.call<Step>("step", {.to = To::server}).field("count", &Step::count);
  return schema;
}

/// The server's side.
struct Referee {
  void poll(Server& server) {
    while (const Event* event = server.poll()) {
      if (const auto* login = event->as<LoginRequested>()) {
        addresses.push_back(login->address);
      } else if (const auto* joined = event->as<Joined>()) {
        players.push_back(joined->player);
        server.possess(joined->player, server.spawn(Pawn{}));
      } else if (const auto* left = event->as<Left>()) {
        departures.push_back(left->reason);
      } else if (const auto* step = event->call<Step>()) {
        server.edit<Pawn>(event->actor())->steps += step->count;
      }
    }
  }

  std::vector<Address> addresses;
  std::vector<PlayerId> players;
  std::vector<CloseReason> departures;
};

/// A client's side.
struct Guest {
  void frame() {
    client.update();
    while (const Event* event = client.poll()) {
      if (const auto* end = event->as<Disconnected>()) {
        ending = end->reason;
      }
    }
  }
  [[nodiscard]] bool plays() const { return static_cast<bool>(client.possessed()); }
  void step(int count) { client.call(client.possessed(), Step{.count = count}); }
  [[nodiscard]] int steps() const { return client.get<Pawn>(client.possessed())->steps; }

  Client client;
  std::optional<CloseReason> ending{};
};

/// One server and its clients on a test network.
struct Match {
  explicit Match(const TestNetworkOptions& options = {}, const ServerConfig& config = {})
      : network(options), server(network.make_server(match_schema(), config)) {}

  Guest& connect(const Address& address, const ClientConfig& config = {},
                 const std::string& ticket = {}) {
    guests.push_back({.client = network.make_client(match_schema(), config)});
    guests.back().client.connect(address, {}, ticket);
    return guests.back();
  }

  void tick() {
    server.begin_tick();
    referee.poll(server);
    server.end_tick();
    for (Guest& guest : guests) {
      guest.frame();
    }
  }

  bool run_until(const std::function<bool()>& done, std::chrono::nanoseconds limit = 60s) {
    for (const auto end = network.elapsed() + limit; !done() && network.elapsed() < end;) {
      tick();
    }
    return done();
  }
  void run(std::chrono::nanoseconds time) {
    run_until([] { return false; }, time);
  }
  /// Runs until the guest plays, or is turned away.
  bool admits(const Guest& guest) {
    run_until([&] { return guest.plays() || guest.ending; });
    return guest.plays();
  }
  /// Whether a call of the guest's comes back as state.
  bool echoes(Guest& guest) {
    const int expected = guest.steps() + 3;
    guest.step(3);
    return run_until([&] { return guest.plays() && guest.steps() == expected; });
  }

  TestNetwork network;
  Server server;
  Referee referee;
  std::deque<Guest> guests;
};

}  // namespace throng::test
