// The server: who is sent what, players coming and going, chat, and the match's clock.
#pragma once

#include <throng/server.hpp>

#include "combat.hpp"
#include "rules.hpp"

namespace arena {

/// A config file or a flag can change any of it.
[[nodiscard]] throng::ServerConfig make_config();

struct Schedule {
  int warmup_seconds = 5;
  int match_seconds = 180;
  int results_seconds = 8;
};

class Game {
 public:
  explicit Game(throng::Server& server, const Schedule& schedule = {});

  /// Call it between begin_tick() and end_tick().
  void tick();

 private:
  void handle(const throng::Event& event);
  void welcome(const throng::Joined& joined);
  void relay(throng::ActorId speaker, const Say& say);
  void count_down();
  void rank();

  throng::Server& server_;
  Schedule schedule_;
  throng::ActorId match_;
  Combat combat_;
  throng::Tick next_second_ = 0;
};

}  // namespace arena
