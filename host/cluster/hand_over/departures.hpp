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

  /// One of `actor` and `player` names the group. It replaces an earlier offer of the same.
  void offer(Cause cause, std::string to, ActorId actor, PlayerId player = {});
  /// For a user who lives here, and is neither playing nor awaited.
  void offer_user(std::string to, const std::string& user);
  void on_answer(const Peer& peer, Answer answer);
  /// Call once in each tick, after the game has run.
  void update();

  [[nodiscard]] bool has_offer_for(const Group& group) const { return !offered_of(group).empty(); }
  [[nodiscard]] bool has_offer_for(const std::string& user) const {
    return offers_.contains({.user = user});
  }
  /// How many wait for an answer: that server's, or any.
  [[nodiscard]] std::size_t count(const Peer* peer = nullptr) const;

 private:
  /// What an offer names: one of the three.
  struct Subject {
    ActorId actor{};
    PlayerId player{};
    std::string user{};
    friend auto operator<=>(const Subject&, const Subject&) = default;
  };

  struct Offer : Subject {
    Cause cause = Cause::game;
    std::string to{};
    std::uint64_t number = 0;
    std::optional<std::vector<server::StoredActor>> stored{};  ///< The user's, once they are read.

    Ticks expires_at = 0;
    Ticks ask_at = 0;
    std::string hindrance{};     ///< The last reason why it has not gone ahead.
    bool is_over = false;        ///< It is kept until it expires, so that it is not made again.
    std::uint64_t asked_as = 0;  ///< The Ask that an answer must name.
    std::vector<PlayerId> passengers{};                   ///< Of that Ask.
    std::optional<std::vector<std::string>> redirects{};  ///< Of its answer.
  };

  Offer& add(Cause cause, std::string to, const Subject& subject);
  /// Those for the actors and players of the group.
  [[nodiscard]] std::vector<Subject> offered_of(const Group& group) const;
  /// Returns whether the offer is to be forgotten.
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

  std::map<Subject, Offer> offers_;
  std::map<std::uint64_t, Subject> asks_;  ///< By Offer::asked_as.
  std::uint64_t numbers_ = 0;
};

}  // namespace throng::cluster
