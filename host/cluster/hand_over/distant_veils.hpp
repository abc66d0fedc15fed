#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/cluster/bus/letters.hpp"

namespace throng::cluster {

/// The hides and pauses of this server's users, on actors of which it has not even a copy. They
/// hold for a copy that comes later, even if the actor's own server has forgotten them.
class DistantVeils {
 public:
  void add(const Claim& claim) { flags_[claim.actor][claim.user] |= claim.flags; }

  /// Gives those of the actor, by user, and forgets them.
  [[nodiscard]] std::map<std::string, std::uint8_t> take(LastingId actor) {
    auto entry = flags_.extract(actor);
    return entry ? std::move(entry.mapped()) : std::map<std::string, std::uint8_t>();
  }

  void list(const std::string& user, std::vector<Claim>& claims) const {
    for (const auto& [actor, users] : flags_) {
      if (const auto found = users.find(user); found != users.end()) {
        claims.push_back({actor, user, found->second});
      }
    }
  }

  void forget(const std::string& user) {
    for (auto next = flags_.begin(); next != flags_.end();) {
      next->second.erase(user);
      next = next->second.empty() ? flags_.erase(next) : std::next(next);
    }
  }

 private:
  std::map<LastingId, std::map<std::string, std::uint8_t>> flags_;
};

}  // namespace throng::cluster
