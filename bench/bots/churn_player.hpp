#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>

#include <throng/client.hpp>

#include "bench/workloads/churn/script.hpp"

namespace throng::bench::churn {

/// A bot's part in `churn`: it loads the level, waits for assets, turns some actors down, uses what
/// it is given, and checks each event about these as it comes.
class Player {
 public:
  /// The script must outlive this.
  Player(Client& client, const Script& script);

  void begin_round(Client& client);
  /// For an actor that `churn` adds. False if the event shows a fault. `pawn` is the one whose view
  /// this is, once that is known, and `tick` the Script's at the time of the event.
  [[nodiscard]] bool on_actor_event(Client& client, const Event& event, ActorId pawn, Tick tick);
  void on_other_event(const Event& event);

  /// The pawn whose view the server has lent, or none.
  [[nodiscard]] ActorId spectated() const { return spectated_; }
  [[nodiscard]] const std::set<std::uint64_t>& gone_doors() const { return gone_doors_; }

 private:
  struct Load {
    std::uint64_t ready_round = 0;
    ActorId actor{};
  };

  [[nodiscard]] bool on_spawned(Client& client, const Event& event, ActorId pawn, Tick tick);
  [[nodiscard]] bool on_crate_event(Client& client, const Event& event, const Crate& crate);

  const Script* script_;
  std::uint64_t round_ = 0;
  std::set<std::uint32_t> loaded_assets_;
  std::deque<Load> loads_;
  std::set<std::uint64_t> gone_doors_;
  ActorId spectated_{};
  /// Spawns from before this were made for its own player.
  Tick spectating_since_ = 0;
  /// Items added less items removed, since the last Changed of an array.
  std::ptrdiff_t item_balance_ = 0;
};

}  // namespace throng::bench::churn
