#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "host/cluster/bus/letters.hpp"
#include "host/cluster/hand_over/distant_veils.hpp"
#include "host/cluster/hand_over/group.hpp"

namespace throng::cluster {

/// How long a player has to follow their actors, and how long their seat and ticket last.
inline constexpr double arrival_seconds = 20;

/// Owners, members, hides and pauses by user id: for a parcel, and for users who are not here.
///
/// A user who has come with a parcel is *awaited* until their player joins. If none does, their
/// actors are put away as if they had left. Other claims last until the user's session ends.
class Claims {
 public:
  explicit Claims(const Context& context) : context_(context), world_(context.world) {}

  /// Adds the group's travellers and claims.
  void describe(const Group& group, Cargo& cargo) const;
  /// Call before the group is taken out of the world.
  void on_departing(const Group& group);
  /// Call before an actor that lives on elsewhere, or its copy, is destroyed here.
  void on_going(ActorIndex index);
  /// Call when another server's actor, or a record of it, has come.
  void on_copied(ActorId actor);
  /// Call once the cargo's actors are in the world.
  void on_arrived(const Cargo& cargo);
  /// Gives a player who is about to join all that waits for them. Returns whether they go on from
  /// where they were on another server.
  bool redeem(PlayerId player);
  /// For a user who is awaited. `for_good` puts their actors away.
  void end_awaiting(const std::string& user, bool for_good);
  void end_session(const std::string& user);
  /// Gives up on those who have not come. Returns them, and the users who have left the game here.
  [[nodiscard]] std::vector<std::string> update();

  /// The player whom redeem() was last given for the user, while they exist.
  [[nodiscard]] PlayerId player_of(const std::string& user) const;
  [[nodiscard]] bool awaits(const std::string& user) const { return awaited_.contains(user); }
  [[nodiscard]] bool awaits(ActorId actor) const { return awaited_actors_.contains(actor); }
  [[nodiscard]] std::size_t awaited_count() const { return awaited_.size(); }
  /// The actors that are hidden from a user who is not here, or paused for one.
  [[nodiscard]] std::set<ActorId> veiled() const;
  /// Rises whenever veiled() may have changed.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

 private:
  struct Tie {
    std::uint8_t flags = 0;
    std::uint8_t sets = 0;
  };

  struct Awaited {
    Traveller traveller{};
    std::vector<ActorId> owned{};
    Ticks until = 0;
    std::uint64_t travels = 0;  ///< A travel since then has put their actors away.
  };

  /// Adds what the players here have been shown, or not, of the actor.
  void list_overrides(ActorIndex index, std::vector<Claim>& claims) const;
  void add(const std::string& user, ActorId actor, Tie tie);
  void apply(PlayerId player, ActorId actor, Tie tie);

  const Context& context_;
  server::World& world_;
  std::map<std::string, std::map<ActorId, Tie>> ties_;  ///< By user.
  DistantVeils distant_;
  std::map<std::string, Awaited> awaited_;
  std::set<ActorId> awaited_actors_;
  std::map<std::string, PlayerId> present_;
  std::uint64_t changes_ = 0;
};

}  // namespace throng::cluster
