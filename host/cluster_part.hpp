// All that a Host knows of its cluster. The rest is in throng::cluster, which a game may not link.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <throng/cluster/server_info.hpp>
#include <throng/host/host.hpp>

namespace throng::cluster {
class Bus;
}

namespace throng::host {

class Store;

/// For metrics and the inspector.
struct ClusterStatus {
  struct Neighbour {
    cluster::ServerInfo info{};
    std::string refusal{};       ///< What keeps the two from working together.
    std::uint64_t copies = 0;    ///< Of its actors, here.
    std::uint64_t streamed = 0;  ///< This server's actors that it has copies of.
    std::uint64_t asked = 0;     ///< Hand-overs that it has not yet agreed to.
    std::uint64_t outbox = 0;    ///< Hand-overs that it has not yet saved.
    std::uint64_t sent = 0;      ///< Hand-overs to it, ever.
    std::uint64_t received = 0;
  };

  cluster::ServerInfo self{};
  bool connected = false;
  bool behind = false;    ///< The store is from a backup.
  std::string trouble{};  ///< Why it takes part in no hand-over.
  std::uint64_t awaited_players = 0;
  std::uint64_t bytes_sent = 0;
  std::vector<Neighbour> neighbours{};
};

/// For the game's thread. In each tick the Host calls begin_tick() once the server's has begun,
/// before_end_tick(), and after_save() once the store has had the tick.
class ClusterPart {
 public:
  ClusterPart() = default;
  ClusterPart(const ClusterPart&) = delete;
  ClusterPart& operator=(const ClusterPart&) = delete;
  virtual ~ClusterPart() = default;

  virtual void begin_tick() = 0;
  virtual void before_end_tick() = 0;
  virtual void after_save() = 0;

  [[nodiscard]] virtual cluster::Cluster& api() = 0;
  [[nodiscard]] virtual ClusterStatus status() const = 0;
  /// Lets a store that is from a backup go on. False if it is not behind.
  virtual bool accept_store() = 0;
  /// Lets a user whose character is lost start anew. False unless this is their home, and they live
  /// elsewhere.
  virtual bool forget_user(const std::string& user) = 0;
};

/// Stands in for NATS.
using OpenBus = std::function<std::shared_ptr<cluster::Bus>(const ClusterOptions&)>;

/// The key of a note that a store has once it has met another server.
inline constexpr std::string_view peer_note_prefix = "peer/";

/// Throws Error if the store or the directory is at odds with the settings. All that it is given
/// must outlive the result.
///
/// It is weak, and so null in a game that does not link throng::cluster.
[[nodiscard, gnu::weak]] std::unique_ptr<ClusterPart> join_cluster(Server& server, Store& store,
                                                                   const Settings& settings,
                                                                   const OpenBus& open_bus);

}  // namespace throng::host
