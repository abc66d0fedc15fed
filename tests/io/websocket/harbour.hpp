// A server with real sockets on loopback, and a clock that moves a tick at a time.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <throng/client.hpp>
#include <throng/server.hpp>

#include "io/clock.hpp"
#include "io/descriptor.hpp"

namespace throng::test {

struct Boat {
  Vec3 position{};
  std::uint64_t tick = 0;
};

struct Sailor {
  Client client;
  bool stalled = false;
  int updates = 0;
};

class Harbour {
 public:
  /// The addresses to listen on are set here.
  explicit Harbour(ServerConfig config = {});

  /// Without a scheme, by UDP. Returns once they possess a boat.
  Sailor& join(const std::string& scheme = {});
  /// Every boat gets the tick's number.
  void tick();
  /// Ticks, for up to a minute of real time.
  [[nodiscard]] bool comes_to(const std::function<bool()>& done);
  /// The same with the clock standing still.
  [[nodiscard]] static bool awaits(const std::function<bool()>& done);
  [[nodiscard]] WebSocketStats stats() const { return server.stats().websocket; }
  [[nodiscard]] std::string url(const std::string& scheme) const;

  std::shared_ptr<io::VirtualClock> clock = std::make_shared<io::VirtualClock>();
  std::string log;
  std::vector<Address> logins;
  Server server;
  std::deque<Sailor> sailors;
};

/// A TCP connection that the test speaks on by hand.
class Caller {
 public:
  explicit Caller(const Harbour& harbour);

  void say(std::string_view bytes) const;
  /// Asks for the upgrade, and gives the reply: empty if the server hangs up.
  [[nodiscard]] std::string upgrade(const std::string& headers = {}) const;
  /// What comes next: empty once the server has hung up.
  [[nodiscard]] std::string hear() const;
  /// Throws if that takes a minute.
  void await_hang_up() const;

 private:
  io::Descriptor socket_;
};

/// A final frame, masked with zeros.
[[nodiscard]] std::string frame(unsigned opcode, std::string_view payload);

}  // namespace throng::test
