#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include <throng/server.hpp>

#include "engine/server/cluster_hooks.hpp"
#include "engine/server/players/event_pump.hpp"
#include "engine/server/policy_guard.hpp"
#include "engine/server/rewind/client_scene.hpp"
#include "engine/server/saving/world_saver.hpp"
#include "engine/server/search/search_index.hpp"
#include "engine/server/tick_mark.hpp"
#include "io/periodic_thread.hpp"
#include "scheduler/stopwatch.hpp"
#include "scheduler/tick_clock.hpp"

namespace throng::detail {

/// The parts of a server, and the tick that runs them. Code outside engine/server uses
/// ServerInternals instead.
///
/// A tick has five steps. begin_tick() reads the network (1). The game then polls events and
/// changes the world (2). end_tick() encodes the changes (3), updates the relevancy graph (4) and
/// writes every connection (5). Both functions hold the tick's lock, as does the keep-alive thread
/// while it serves the links of a game that is late.
class ServerCore {
 public:
  /// `environment.clock` must be set.
  ServerCore(const Schema& game_schema, const ServerConfig& settings,
             const server::ServerEnvironment& environment);
  ServerCore(const ServerCore&) = delete;
  ServerCore& operator=(const ServerCore&) = delete;
  ~ServerCore();

  [[nodiscard]] bool begin_tick(bool wait);
  void end_tick();
  void stop() noexcept { stop_requested_.store(true); }

  /// A callback that runs in each end_tick(), under the tick's lock, after step 4 and before the
  /// tick's changes are cleared. It must not throw. An empty function means no callback.
  using TickHook = std::function<void()>;
  void set_tick_hook(TickHook hook) { tick_hook_ = std::move(hook); }
  [[nodiscard]] bool has_tick_hook() const { return static_cast<bool>(tick_hook_); }
  void on_tick_ended(TickHook notice) { tick_ended_ = std::move(notice); }
  void set_cluster_hooks(server::ClusterHooks hooks);
  [[nodiscard]] const server::ClusterHooks& cluster_hooks() const { return cluster_hooks_; }

  /// Runs `use(network)` under the tick's lock, which keeps the keep-alive thread out. Throws
  /// Error from within a tick's steps, where that lock is held already.
  template <class Use>
  decltype(auto) with_network(Use use) {
    if (server::TickMark::is_set()) {
      throw Error(
          "stats(), byte_counts(), address() and rewind() cannot be called from a filter, a custom "
          "node or a log sink");
    }
    const std::scoped_lock lock(mutex_);
    return use(network_);
  }

  // Each require() throws Error, naming `function`, for a stale id.
  server::Actor& require(ActorId actor, const char* function);
  server::Subobject& require(SubobjectId subobject, const char* function);
  server::Player& require(PlayerId player, const char* function);
  /// Like require(), but also throws for a copy of another server's actor.
  server::Actor& require_own(ActorId actor, const char* function);
  /// Like require_own(), but also throws for an actor that is torn off.
  server::Actor& require_replicated(ActorId actor, const char* function);
  [[nodiscard]] server::Owner owner_for(PlayerId player, const char* function);

  [[nodiscard]] const Schema& game_schema() const { return schema_; }
  [[nodiscard]] const ServerConfig& config() const { return config_; }
  [[nodiscard]] const std::shared_ptr<io::Clock>& clock() const { return clock_; }
  [[nodiscard]] server::World& world() { return world_; }
  [[nodiscard]] const server::PoseHistory& history() const { return history_; }
  [[nodiscard]] server::ClientScene::Scratch& rewind_scratch() { return rewind_scratch_; }
  [[nodiscard]] server::SearchIndex& search_index() { return search_index_; }
  [[nodiscard]] server::Expiry& expiry() { return expiry_; }
  [[nodiscard]] server::Saving& saving() { return saving_; }
  /// Null without a store.
  [[nodiscard]] server::WorldSaver* saver() { return saver_ ? &*saver_ : nullptr; }
  /// Call once, before the first tick.
  server::WorldSaver& start_saver(server::WorldSaverOptions options);
  [[nodiscard]] bool in_tick() const { return in_tick_; }
  [[nodiscard]] server::Assets& assets() { return assets_; }
  [[nodiscard]] server::PlayerManager& player_manager() { return player_manager_; }
  [[nodiscard]] server::Inputs& inputs() { return inputs_; }
  [[nodiscard]] server::EventPump& events() { return events_; }
  [[nodiscard]] server::Peer& peer(const server::Player& player) {
    return network_.peer(player.connection);
  }
  [[nodiscard]] Tick tick() const { return tick_; }
  [[nodiscard]] Tick first_counter() const { return first_counter_; }
  [[nodiscard]] const server::ClientEnvironments& local_clients() const { return local_clients_; }
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] const TickTimes& tick_times() const { return times_; }
  /// When the last tick began: in real time, even if the server's clock is virtual.
  [[nodiscard]] Time tick_started_at() const { return tick_started_at_; }
  /// The workers' recorded times are those of the last tick.
  [[nodiscard]] scheduler::Workers& workers() { return workers_; }
  [[nodiscard]] ServerStats stats();

  /// `policy` must have passed check_config(). It replaces the policy in config().
  void set_policy(const Policy& policy);
  /// How many times set_policy() has been called.
  [[nodiscard]] std::uint64_t policy_changes() const { return policy_changes_; }
  Status call(TypeKey type, SubobjectId target, const void* arguments);
  /// Queues the call that has this index in the layout. `arguments` points to the call's struct.
  Status call_at(std::uint32_t index, SubobjectId target, const void* arguments);
  Status broadcast_at(std::uint32_t index, const void* arguments);
  /// Tells the player's client that no spawn will come for it. Does nothing for 0.
  void end_prediction(PlayerId player, std::uint32_t prediction);
  /// World::set_space(), which also takes along the players who possess what moves.
  void move_to_space(server::ActorIndex index, std::uint32_t space);

 private:
  /// Leaves the message in `call_bits_`.
  [[nodiscard]] Status encode_call(const protocol::CallHead& head, const void* arguments);
  void before_destroy(server::ActorIndex index);
  /// A filter is not asked about a destroyed actor, so this asks it just before, if the actor has
  /// last calls or values to send.
  void filter_before_destroy(server::ActorIndex index);
  void wind_down(Time now);
  void keep_alive();
  void log_start();
  /// Logs what has gone wrong with the sockets since the last call.
  void watch_listener();

  Schema schema_;
  ServerConfig config_;
  schema::Layout layout_;
  std::shared_ptr<io::Clock> clock_;
  scheduler::Workers workers_;
  server::PolicyGuard guard_;
  server::World world_;
  server::PoseHistory history_;
  server::ClientScene::Scratch rewind_scratch_;
  server::SearchIndex search_index_;
  server::Expiry expiry_;
  server::Assets assets_;
  std::mutex mutex_;  ///< The tick's lock.
  server::Network network_;
  server::PlayerManager player_manager_;
  server::Inputs inputs_;
  server::EventPump events_;
  server::Saving saving_;
  std::optional<server::WorldSaver> saver_;

  server::ClientEnvironments local_clients_;
  Tick first_counter_;
  std::optional<scheduler::TickClock> ticks_;
  std::uint64_t ticks_run_ = 0;
  bool in_tick_ = false;
  scheduler::Stopwatch stopwatch_;
  Time tick_started_at_{};
  TickTimes times_;          ///< Of the last finished tick.
  TickTimes running_times_;  ///< Of the tick in progress.
  TickHook tick_hook_;
  TickHook tick_ended_;
  server::ClusterHooks cluster_hooks_;
  std::uint64_t policy_changes_ = 0;
  wire::BitBuffer call_bits_;
  std::uint64_t call_clamps_ = 0;
  std::atomic<bool> stop_requested_ = false;
  std::optional<Time> stop_by_;
  bool stopped_ = false;
  io::ListenerStats logged_listener_;

  Tick tick_;       ///< Written under the lock.
  Time active_at_;  ///< When the game last began or ended a tick. Guarded by `mutex_`.
  std::optional<io::PeriodicThread> keep_alive_thread_;
};

[[nodiscard]] ServerCore& core_of(Server& server);

}  // namespace throng::detail
