// The server's side of the fighting: shots, rockets, crates, deaths and respawns.
#pragma once

#include <span>
#include <vector>

#include <throng/server.hpp>

#include "rules.hpp"

namespace arena {

class Combat {
 public:
  /// Damage counts, and scores for `match`, only while that is being played.
  Combat(throng::Server& server, throng::ActorId match);

  /// Gives the player a fighter, in the smaller team.
  throng::ActorId enter(throng::PlayerId player, std::string_view name);
  void leave(throng::PlayerId player);
  void steer(throng::PlayerId player, throng::ActorId actor, const Controls& controls);
  void tick();
  /// Sends everyone back to their own half, as new.
  void restart();

  [[nodiscard]] std::span<const throng::ActorId> fighters() const { return fighters_; }

 private:
  void shoot(throng::PlayerId player, throng::ActorId actor);
  /// Returns whether it has gone off.
  bool fly(throng::ActorId actor);
  void hurt(throng::ActorId victim, throng::ActorId attacker, int damage);
  void send_home(throng::ActorId actor);
  void pick_up(Fighter& fighter);
  throng::ActorId drop_crate();
  /// The living fighters of the other team.
  [[nodiscard]] std::vector<throng::ActorId> enemies_near(Team team, Vec3 place,
                                                          float distance) const;

  throng::Server& server_;
  throng::ActorId match_;
  Dice dice_;
  std::vector<throng::ActorId> fighters_;
  std::vector<throng::ActorId> rockets_;
  std::vector<throng::ActorId> crates_;
};

}  // namespace arena
