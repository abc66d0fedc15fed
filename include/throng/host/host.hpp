// A server with all that it needs in production. See docs/operations.md.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <throng/host/config_file.hpp>
#include <throng/log.hpp>
#include <throng/server.hpp>

namespace throng::cluster {
class Cluster;
}

namespace throng::detail {
class HostCore;
struct HostAccess;
}  // namespace throng::detail

namespace throng::host {

struct HostOptions {
  /// What the file, the environment and the flags are laid over, in that order.
  /// A sink in `defaults.config.log` takes the server's lines in place of the host's log.
  Settings defaults{};
  /// `{argv + 1, argv + argc}`: --config, --listen, --admin, --record and --set. With --help, the
  /// Host prints those, and with --print-schema the schema as JSON, and ends the process.
  std::vector<std::string> arguments{};
  /// Shut down on SIGINT and SIGTERM, and reload on SIGHUP. Only one Host of a process may do so
  /// at a time.
  bool handle_signals = true;
};

/// The GameServer that Agones has given to a match.
struct Allocation {
  std::string name{};
  /// Where players reach it, which is not where it listens.
  std::string address{};
  std::map<std::string, std::uint16_t> ports{};
  /// With those that the allocator added.
  std::map<std::string, std::string> labels{};
  std::map<std::string, std::string> annotations{};

  friend bool operator==(const Allocation&, const Allocation&) = default;
};

struct StoreStatus {
  /// The store had no save when the Host opened it, so the game must make its first world.
  bool is_new = false;
  /// The disk has the world as it was at the end of this tick. 0 before the first save of this run.
  Tick saved_tick = 0;
  /// Why saves are failing, such as a full disk; else empty. They are tried again.
  std::string failure{};
};

/// Owns a Server, and gives it settings that reload, a log, metrics, the inspector, a recording, a
/// store, a clean shutdown, and what Agones and systemd expect. None of these makes a tick wait.
/// The game's thread makes every call, unless the function says otherwise.
class Host {
 public:
  /// Throws Error for a fault in the settings, a port in use, a store that is damaged, newer or
  /// in use, or a cluster that has no place for this server. The store's actors are in the world
  /// when it returns.
  explicit Host(const Schema& schema, const HostOptions& options = {});
  Host(Host&&) noexcept;
  Host& operator=(Host&&) noexcept;
  ~Host();

  [[nodiscard]] Server& server();
  /// As they were at the start.
  [[nodiscard]] const Settings& settings() const;
  /// With the port that it got. No address while `admin.listen` is empty.
  [[nodiscard]] Address admin_address() const;

  /// Call these three in place of the server's. The first tick says that the server is ready, so
  /// build the world before it. Once the server has stopped, a begin finishes the recording, and
  /// saves the world.
  bool begin_tick();
  bool try_begin_tick();
  void end_tick();

  /// Does what SIGTERM does: refuses logins, waits until the players have left or
  /// `shutdown.drain_seconds` have passed, and stops the server. Safe from any thread.
  void shut_down() noexcept;
  /// Nothing until a shutdown begins. Then the game has at least one tick to tell its players.
  [[nodiscard]] std::optional<double> seconds_until_stop() const;

  /// Nothing while `store.file` is empty.
  [[nodiscard]] std::optional<StoreStatus> store() const;
  /// Saves without waiting for `store.save_seconds`. All that the game has done so far is on the
  /// disk once StoreStatus::saved_tick has reached the result.
  Tick save_soon();

  /// Null while `cluster.name` is empty. See <throng/cluster/cluster.hpp>.
  [[nodiscard]] cluster::Cluster* cluster();

  /// Null unless Agones says that the server is allocated. Valid until the next end_tick().
  [[nodiscard]] const Allocation* allocation() const;

  /// `cause` is one of a few fixed words, by which lines are limited. `text` may hold any bytes.
  /// Safe from any thread.
  void log(LogLevel level, std::string_view cause, std::string_view text);

 private:
  friend detail::HostAccess;
  explicit Host(std::unique_ptr<detail::HostCore> core);

  std::unique_ptr<detail::HostCore> core_;
};

}  // namespace throng::host
