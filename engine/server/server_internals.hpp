#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <throng/server.hpp>

#include "base/function_ref.hpp"
#include "base/time.hpp"
#include "engine/server/connections/connection_sample.hpp"
#include "engine/server/players/players.hpp"

namespace throng::scheduler {
class Workers;
}

namespace throng::server {

class Assets;
class PlayerManager;
class World;
class WorldSaver;
struct WorldSaverOptions;
struct ClusterHooks;
struct Owner;
struct Peer;

/// All that the host, the C API, recordings, tools and benchmarks may use of a server beyond its
/// public interface. It is a handle: cheap to copy, and valid while the server lives, even if the
/// Server is moved. For the game's thread only.
class ServerInternals {
 public:
  explicit ServerInternals(Server& server);

  // Reading.

  /// Safe from any thread.
  [[nodiscard]] const Schema& game_schema() const;
  /// The server's settings, with the policy that is in force.
  [[nodiscard]] const ServerConfig& config() const;
  /// How often the policy has been set.
  [[nodiscard]] std::uint64_t policy_changes() const;
  [[nodiscard]] Tick tick() const;
  [[nodiscard]] const World& world() const;
  [[nodiscard]] const Assets& assets() const;
  [[nodiscard]] std::string_view level() const;
  /// How often the level has changed.
  [[nodiscard]] std::uint64_t travels() const;
  [[nodiscard]] const Players& players() const;
  /// The part of the player's connection that belongs to the game's thread.
  [[nodiscard]] const Peer& peer(const Player& player) const;

  // Measuring.

  /// When the last tick began: in real time, even if the server's clock is virtual.
  [[nodiscard]] Time tick_started_at() const;
  /// The workers' recorded times are those of the last tick.
  [[nodiscard]] const scheduler::Workers& workers() const;
  /// Samples every `stride`th connection, from the index `first` on, if it is in the level.
  void sample_connections(std::uint32_t first, std::uint32_t stride,
                          FunctionRef<const ConnectionSample&> use) const;
  /// Like Server::count_bytes(), but for the inspector. Bytes are counted while either asks.
  void count_bytes_for_inspector(bool on) const;
  /// `hook` runs in each end_tick(), under the tick's lock, once the world is encoded and before
  /// the tick's changes are cleared. It must not throw. An empty function removes the hook.
  void set_tick_hook(std::function<void()> hook) const;
  [[nodiscard]] bool has_tick_hook() const;
  /// `notice` runs last in each end_tick().
  void on_tick_ended(std::function<void()> notice) const;

  // Changing, for callers that have no C++ types for the game's classes. Unlike the Server, the
  // world checks no arguments.

  [[nodiscard]] World& edit_world() const;
  /// The struct of an actor or, with a key, of a subobject. Throws Error, which names `function`,
  /// for a stale id.
  [[nodiscard]] void* edit(SubobjectId target, const char* function) const;
  /// Queues the call that has this index in the layout. `arguments` points to the call's struct.
  Status call(std::uint32_t index, SubobjectId target, const void* arguments) const;
  Status broadcast(std::uint32_t index, const void* arguments) const;
  /// Throws Error, which names `function`, for a stale id.
  [[nodiscard]] Owner owner_for(PlayerId player, const char* function) const;
  /// For a player who exists. The change takes effect at the end of the tick.
  [[nodiscard]] ViewerSettings& edit_viewer_settings(PlayerId player) const;
  void spectate(PlayerId player, PlayerId target) const;
  /// For a store. Call once, before the first tick. The result lives as long as the server.
  [[nodiscard]] WorldSaver& start_saver(WorldSaverOptions options) const;
  [[nodiscard]] bool in_tick() const;
  /// From now on, turns new players away with `server_stopped` and this text.
  void refuse_logins(std::string_view text) const;

  // For a cluster.

  void set_cluster_hooks(ClusterHooks hooks) const;
  [[nodiscard]] PlayerManager& player_manager() const;
  /// By the server's clock, which may be virtual.
  [[nodiscard]] Time now() const;
  [[nodiscard]] std::chrono::sys_seconds date() const;
  [[nodiscard]] bool is_on_websocket(const Player& player) const;
  /// A ticket for this server. Empty if it has no key.
  [[nodiscard]] std::string mint_ticket(const TicketClaims& claims) const;

 private:
  detail::ServerCore* core_;
};

}  // namespace throng::server
