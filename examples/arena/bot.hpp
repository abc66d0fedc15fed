// A bot is a client like any other: it knows only what it is sent, and acts only through inputs.
#pragma once

#include <cstdint>
#include <string>

#include <throng/client.hpp>

#include "rules.hpp"

namespace arena {

class Bot {
 public:
  /// `client` is connected or connecting. `number` seeds what the bot does.
  Bot(throng::Client client, std::uint32_t number);

  [[nodiscard]] static std::string name(std::uint32_t number);

  /// Call it about once a tick.
  void update();

 private:
  [[nodiscard]] Controls act(const Fighter& self);
  void plan(const Fighter& self);

  throng::Client client_;
  Dice dice_;
  Vec3 goal_;
  Vec3 heading_;
  throng::ActorId target_;
  int ticks_to_plan_ = 0;
};

}  // namespace arena
