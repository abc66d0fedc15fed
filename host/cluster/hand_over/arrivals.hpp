#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "host/cluster/hand_over/parts.hpp"

namespace throng::cluster {

/// The target's half of a hand-over: it agrees to one, and takes the parcels in their order.
class Arrivals : HandOverParts {
 public:
  explicit Arrivals(const HandOverParts& parts) : HandOverParts(parts) {}

  void on_ask(const Peer& peer, const Ask& ask);
  void on_parcel(const Peer& peer, const Parcel& parcel);
  /// Call once in each tick, after the copies have been played.
  void update();

  /// Why that server's next parcel cannot be taken, which holds up all behind it. Else empty.
  [[nodiscard]] std::string blockage(const Peer& peer) const {
    const auto found = blockages_.find(peer.store());
    return found == blockages_.end() ? "" : found->second;
  }

 private:
  struct Waiting {
    std::string cargo{};
    std::uint64_t epoch = 0;  ///< A later run, from a backup, may give the number to other cargo.
    Ticks due_at = 0;         ///< When the copies have come as far as the actors had.
  };

  [[nodiscard]] std::string find_refusal(const Peer& peer, const Ask& ask) const;
  void drop_stale(const Peer& peer);
  /// Throws Error, and changes nothing, for cargo that this build cannot take whole.
  void take(const Peer& peer, const std::string& bytes);

  std::map<StoreId, std::map<std::uint64_t, Waiting>> inboxes_;
  std::map<StoreId, std::string> blockages_;
};

}  // namespace throng::cluster
