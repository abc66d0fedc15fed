#pragma once

#include <cstdint>
#include <vector>

#include <throng/cluster/cluster.hpp>

#include "bench/workloads/town/director.hpp"

namespace throng::bench {

/// The bench's schema, with classes whose actors know their number in the World.
[[nodiscard]] Schema make_numbered_schema();

/// One server's part of `town`, which is cut in two at some x. Citizens and vehicles are lasting.
///
/// Alone, it keeps the actors that begin on its side, wherever they go. In a cluster all the pawns
/// begin in the west, which is every user's home, and are let go as their players join.
class TownHalf {
 public:
  TownHalf(host::Host& host, const Workload& workload, bool is_west, double cut);

  /// Between begin_tick() and end_tick(). `tick` is the World's.
  void play(Tick tick);
  [[nodiscard]] std::uint64_t arrivals() const { return arrivals_; }

 private:
  [[nodiscard]] std::vector<ActorId> spawn(bool is_west, double cut);
  void handle(const Event& event);
  void on_arrived(ActorId actor);

  Server& server_;
  cluster::Cluster* cluster_;
  World world_;
  std::vector<ActorId> actors_;  ///< None for those that the other server has.
  town::Director director_;
  Tick written_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace throng::bench
