// The server. It keeps no list of actors or players: it asks the world.
#pragma once

#include <string>

#include <throng/cluster/cluster.hpp>

#include "lobby.hpp"
#include "rules.hpp"

namespace outpost {

/// A config file or a flag can change any of it.
[[nodiscard]] throng::ServerConfig make_config();

class Game {
 public:
  /// Unless `is_new_world`, a store has brought back the camp. `cluster` is null for a server that
  /// runs alone.
  Game(throng::Server& server, bool is_new_world, double regrow_seconds = 60,
       throng::cluster::Cluster* cluster = nullptr);

  /// Call it between begin_tick() and end_tick().
  void tick();

 private:
  void handle(const throng::Event& event);
  void welcome(const throng::Joined& joined);
  /// None before they have joined.
  [[nodiscard]] throng::ActorId hero_of(throng::PlayerId player) const;
  void steer(throng::PlayerId player, throng::ActorId actor, const Controls& controls);
  void use(throng::PlayerId player, throng::ActorId thing);
  void chop(throng::ActorId hero, throng::ActorId tree);
  void open(throng::ActorId hero, throng::ActorId chest);
  void board(throng::PlayerId player, throng::ActorId hero, throng::ActorId cart);
  void alight(throng::PlayerId player, throng::ActorId hero);
  void enter_cave(throng::PlayerId player, throng::ActorId hero);
  void leave_cave(throng::ActorId hero);
  void move_arrow(throng::ActorId arrow);
  void wound(throng::ActorId hero);
  void say(throng::PlayerId player, throng::ActorId hero, const std::string& text);
  void announce(const std::string& text);

  throng::Server& server_;
  throng::cluster::Cluster* cluster_;
  double regrow_seconds_;
  Lobby lobby_;
};

}  // namespace outpost
