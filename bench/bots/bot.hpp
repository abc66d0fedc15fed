#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <throng/client.hpp>

#include "base/prefetch.hpp"
#include "bench/bots/churn_player.hpp"
#include "bench/bots/echo_check.hpp"
#include "bench/bots/mover_watch.hpp"
#include "bench/bots/replica_check.hpp"
#include "bench/report.hpp"
#include "bench/window.hpp"
#include "bench/workloads/world.hpp"

namespace throng::bench {

/// What all the bots of a swarm know and count together.
struct Observations {
  /// Built from the level name that the first bot to log in receives.
  std::optional<World> world{};
  /// Null unless the workload is `churn`.
  std::unique_ptr<const churn::Script> script{};
  Window window{};
  /// The tick after which the game writes nothing.
  Tick last_written = never;
  Tick newest_tick = 0;
  /// Counts the events about actors, but for updates of a bot's own pawn. It stops rising once the
  /// link has drained.
  std::uint64_t changes = 0;
  Intervals intervals{};
  BotsReport report{};
};

/// One player: a real Client, which sends what a player would and checks what comes back.
class Bot {
 public:
  enum class Stage : std::uint8_t { joining, filling_view, playing, leaving, gone };

  Bot(Client client, std::uint32_t number);

  void connect(const Address& server, std::string_view ticket);
  /// For the cache: a thousand bots share one core, so each round finds a bot cold.
  void prefetch(PrefetchStage step);
  /// One frame. Throws Error if the server's level is not a workload.
  void run_round(std::uint64_t round, Observations& seen);
  void leave();

  [[nodiscard]] Stage stage() const { return stage_; }
  [[nodiscard]] bool in_game() const {
    return stage_ == Stage::filling_view || stage_ == Stage::playing;
  }
  [[nodiscard]] const EchoCheck& echoes() const { return echoes_; }
  [[nodiscard]] const MoverWatch& movers() const { return movers_; }
  [[nodiscard]] const Client& client() const { return client_; }
  /// Null unless the workload is `churn`.
  [[nodiscard]] const churn::Player* churn() const { return churn_.get(); }
  /// The pawn whose view this bot is sent: the bot's own, unless it spectates.
  [[nodiscard]] ActorId pawn() const { return pawn_; }
  /// What the client holds of the World's actors, in no particular order. Positions are in
  /// the world.
  [[nodiscard]] std::vector<Replica> replicas() const;

 private:
  void make_calls(std::uint64_t round, const Observations& seen);
  void on_event(const Event& event, Observations& seen);
  [[nodiscard]] bool check_added_actor(const Event& event, const Observations& seen);
  void on_updated(const Event& event, Observations& seen);
  void on_spawned(const Event& event, ClassId class_id, Observations& seen);
  void on_other(const Event& event, Observations& seen);
  void load(std::string_view level, Observations& seen);
  void on_disconnected(CloseReason reason, BotsReport& report);
  void start_watching(const Event& event, const Observations& seen);
  void stop_watching(const Event& event, const Observations& seen);
  [[nodiscard]] MoverUpdate to_mover_update(const Event& event, const World& world);
  void check_state(const Event& event, Observations& seen);

  Client client_;
  std::uint32_t number_;
  Stage stage_ = Stage::joining;
  ActorId possessed_{};
  ActorId pawn_{};
  /// The pawn's true position at `viewpoint_tick_`, from the World. The pawn's replica would not
  /// do: it may be updated later than other actors of the same tick.
  Vec3 viewpoint_{};
  Tick viewpoint_tick_ = never;
  MoverWatch movers_;
  EchoCheck echoes_;
  std::uint64_t pinged_second_ = never;
  std::unique_ptr<churn::Player> churn_;
  /// The actors from this slot on are those that `churn` or `town` adds to the World's.
  std::uint32_t first_added_slot_ = churn::nobody;
  /// By actor slot: the replica's state at its last event, to compare its next update with. Only
  /// the first `checking_bots` bots fill this.
  std::unordered_map<std::uint32_t, Body> checked_;
};

}  // namespace throng::bench
