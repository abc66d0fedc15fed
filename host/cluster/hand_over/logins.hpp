#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "host/cluster/hand_over/departures.hpp"

namespace throng::cluster {

/// Lets a player join only on the server whose store has their user. Elsewhere it asks all the
/// servers, and the one that has the user answers with a redirect or, for a player who cannot
/// follow one, hands the user over. Only their home takes a user for a new one.
class Logins : HandOverParts {
 public:
  Logins(const HandOverParts& parts, Departures& departures)
      : HandOverParts(parts), departures_(departures) {}

  /// See PlayerManager::set_gate().
  [[nodiscard]] server::PlayerManager::Admission admit(PlayerId player);
  void on_locate(const Peer& peer, const Locate& locate);
  void on_here(const Here& here);
  /// Call once in each tick, after the arrivals.
  void update();

 private:
  struct Waiting {
    std::uint64_t travels = 0;
    Ticks ask_at = 0;
    Ticks until = 0;
  };

  /// Whether the user lives here and is to stay. It creates one who is new, if this is their home.
  bool has(const std::string& user);
  /// Returns whether the wait is over.
  bool step(PlayerId id, Waiting& waiting);

  Departures& departures_;
  std::map<PlayerId, Waiting> waiting_;
};

}  // namespace throng::cluster
