// The HTTP side of a server: /metrics, /healthz and the inspector. See docs/inspector.md.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <throng/address.hpp>

namespace throng {
class Server;
}

namespace throng::host {
class ClusterPart;
}

namespace throng::host::admin {

struct Health {
  bool ok = true;      ///< Answered with 200, or else 503.
  std::string text{};  ///< One line. Anybody who can reach the port may read it.
};

struct TimeLimits {
  /// For the whole request, and again for the whole reply. Then the connection is dropped.
  std::chrono::milliseconds transfer{5'000};
  /// For the game's thread to do what a request asks. Then the request is answered with 503.
  std::chrono::milliseconds game{3'000};
};

struct Options {
  /// Port 0 takes a free one.
  Address address{};
  /// Needed unless the address is loopback. If set, only /healthz and the page's own files are
  /// served without `Authorization: Bearer TOKEN`.
  std::string token{};
  /// The text of /metrics. It runs on HTTP threads, several at once, and must not wait for the
  /// game's thread.
  std::function<std::string()> metrics{};
  /// The answer to /healthz. It runs on HTTP threads too, and must not wait for the game's thread.
  std::function<Health()> health{};
  /// Hears of each change that a request makes, on the game's thread. A line may hold any bytes.
  std::function<void(std::string_view line)> on_change{};
  TimeLimits time_limits{};
  /// Gives null for a server that runs alone. It runs on the game's thread.
  std::function<ClusterPart*()> cluster{};
};

class AdminServer {
 public:
  /// Listens at once. Throws Error for a port in use, or for a missing or weak token.
  /// `server` must outlive it.
  AdminServer(Server& server, Options options);
  AdminServer(const AdminServer&) = delete;
  AdminServer& operator=(const AdminServer&) = delete;
  /// Drops every connection, and waits for no client.
  ~AdminServer();

  /// Answers what browsers have asked. Call it on the game's thread after every end_tick().
  /// It never waits, and while nobody looks it does nothing.
  void between_ticks();
  /// The address listened on, with the real port if 0 was asked for.
  [[nodiscard]] Address address() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace throng::host::admin
