// A server's settings as TOML. docs/config.md lists the keys.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <throng/error.hpp>
#include <throng/log.hpp>
#include <throng/server_config.hpp>

namespace throng {
class Schema;
}

namespace throng::host {

enum class LogFormat : std::uint8_t { text, json };

struct LogOptions {
  LogLevel level = LogLevel::info;
  LogFormat format = LogFormat::text;
  /// For each cause. Further lines are left out, and counted.
  std::uint32_t lines_per_second = 20;
};

struct AdminOptions {
  /// Where to serve metrics, health and the inspector. A port alone is on loopback. Empty: nowhere.
  std::string listen{};
  /// Holds the token, which any address but loopback needs. THRONG_ADMIN_TOKEN wins over it.
  std::string token_file{};
};

struct HealthOptions {
  /// A server that has ended no tick for this long is unhealthy.
  double stall_seconds = 10;
};

struct ShutdownOptions {
  /// How long the players who are in may play on.
  double drain_seconds = 0;
};

struct RecordOptions {
  /// A new file to record the game to. `{time}` in it stands for when it begins. Empty: none.
  std::string file{};
  /// Begin another file after this long. 0: never.
  double rotate_minutes = 0;
};

struct StoreOptions {
  /// The SQLite file that keeps the lasting actors. It is made if it is missing. Empty: none.
  std::string file{};
  /// From one save to the next. A crash loses what came after the last.
  double save_seconds = 5;
};

/// See docs/cluster.md.
struct ClusterOptions {
  /// This server's, which belongs to its store for good. Empty: the server runs alone.
  std::string name{};
  /// The URLs of NATS servers, between commas.
  std::string nats = "nats://127.0.0.1:4222";
  /// Tells apart the clusters that share one NATS.
  std::string world = "world";
  /// The servers that create new users. Each user has one of them, so the list can never change.
  std::vector<std::string> homes{};
  /// From how far beyond its zone this server has copies. 0: as far as its policy needs.
  double border = 0;
  /// How far an actor must be out of this zone to be handed over.
  double slack = 5;
  /// Where players reach this server, if that is not where it listens.
  std::string address{};
  std::string websocket_url{};
  /// A .creds file, or a file that holds a token. Any NATS but one on loopback needs one of them.
  std::string credentials_file{};
  std::string token_file{};
  /// Connect with TLS, and trust these certificates.
  std::string ca_file{};
};

/// The box in space 0 that one server runs. Each side includes its lower end, and not its upper.
struct Zone {
  using Side = std::array<double, 2>;
  static constexpr Side endless{-std::numeric_limits<double>::infinity(),
                                std::numeric_limits<double>::infinity()};

  Side x = endless;
  Side y = endless;
  Side z = endless;

  friend bool operator==(const Zone&, const Zone&) = default;
};

struct AgonesOptions {
  /// Of the sidecar, on loopback. AGONES_SDK_HTTP_PORT sets it. 0: there is none.
  std::uint32_t sidecar_port = 0;
  double ping_seconds = 2;
  /// The manifest's counter of players. Empty: none.
  std::string counter = "players";
  /// Mark the server as allocated once it has a player.
  bool self_allocate = false;
};

/// What a config file says. All but the first two members are for a Host.
struct Settings {
  ServerConfig config{};
  /// Unless empty, the file whose keys replace `config.tickets.keys`. Once read, it is absolute.
  std::string keys_file{};
  LogOptions log{};
  AdminOptions admin{};
  HealthOptions health{};
  ShutdownOptions shutdown{};
  RecordOptions record{};
  AgonesOptions agones{};
  StoreOptions store{};
  ClusterOptions cluster{};
  std::map<std::string, Zone> zones{};  ///< By the name of the server.
};

/// Lays a file over `base`, key by key. With a schema, its classes are the only ones allowed.
/// Throws Error, which names the file, the line, the key and the fix.
[[nodiscard]] Settings read_config_file(const std::string& path, const ServerConfig& base = {},
                                        const Schema* schema = nullptr);

/// The same for text. Errors name `path`, and a relative `tickets.keys_file` is found beside it.
[[nodiscard]] Settings read_config_text(std::string_view text, const std::string& path,
                                        const ServerConfig& base = {},
                                        const Schema* schema = nullptr);

}  // namespace throng::host
