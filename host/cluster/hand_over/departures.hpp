#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/cluster/hand_over/parts.hpp"

namespace throng::cluster {

/// The source's half of a hand-over, from the first Ask to the outbox. Until a group is given up
/// the game goes on with it, so it is gathered anew at each step.
class Departures : HandOverParts {
 public:
  enum class Cause : std::uint8_t {
    crossing,  ///< It lapses if the actor is back in this zone by the time of the answer.
    game,
    login,  ///< Of a user who is put away here, on a server that must fetch them.
  };

  explicit Departures(const HandOverParts& parts) : HandOverParts(parts) {}

  /// One of `actor` and `player` names the group.
  void offer(Cause cause, std::string to, ActorId actor, PlayerId player = {});
  /// For a user who lives here, and is neither playing nor awaited.
  void offer_user(std::string to, const std::string& user);
  void on_answer(const Peer& peer, Answer answer);
  /// Call once in each tick, after the game has run.
  void update();

  [[nodiscard]] bool has_offer_for(const Group& group) const;
  [[nodiscard]] bool has_offer_for(const std::string& user) const;
  /// How many wait for that server's answer.
  [[nodiscard]] std::size_t count(const Peer& peer) const;

 private:
  struct Offer {
    Cause cause = Cause::game;
    std::string to{};
    ActorId actor{};
    PlayerId player{};
    std::string user{};
    std::optional<std::vector<server::StoredActor>> stored{};  ///< The user's, once they are read.

    Ticks expires_at = 0;
    Ticks ask_at = 0;
    std::string hindrance{};  ///< The last reason why it has not gone ahead.
    bool is_refused = false;
    std::uint64_t asked_as = 0;                           ///< The Ask that an answer must name.
    std::vector<PlayerId> passengers{};                   ///< Of that Ask.
    std::optional<std::vector<std::string>> redirects{};  ///< Of its answer.
  };

  /// Returns whether the offer is over.
  bool step(Offer& offer);
  bool step_group(Offer& offer, const Peer& peer);
  bool step_user(Offer& offer, const Peer& peer);
  [[nodiscard]] bool has_lapsed(const Offer& offer) const;
  [[nodiscard]] std::string find_hindrance(const Group& group) const;
  /// Throws Error if a custom codec does.
  [[nodiscard]] Cargo pack(const Group& group) const;
  void ask(Offer& offer, const Peer& peer, const Cargo& cargo,
           const std::vector<PlayerId>& passengers);
  void give_up(const Group& group, const Peer& peer, const std::vector<std::string>& redirects);
  void refuse(Offer& offer, std::string text);

  std::map<std::uint64_t, Offer> offers_;
  std::uint64_t numbers_ = 0;
};

}  // namespace throng::cluster
