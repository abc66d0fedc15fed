// A bot is a client like any other: it knows only what it is sent, and acts only through inputs.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <throng/client.hpp>

#include "rules.hpp"

namespace arena {

class Bot {
 public:
  /// The time to leave between two update()s. Several ticks at once cost less than one at a time.
  static constexpr std::chrono::milliseconds frame_time{100};

  /// `client` is connected or connecting. `number` seeds what the bot does.
  Bot(throng::Client client, std::uint32_t number);

  /// Hundreds share one thread. With a small budget, the server sends each what matters most.
  [[nodiscard]] static throng::ClientConfig config() {
    return {.bytes_per_second = 6'000, .keeper_thread = false};
  }
  [[nodiscard]] static std::string name(std::uint32_t number);

  void update();

 private:
  [[nodiscard]] Controls act(const Fighter& self);
  void plan(const Fighter& self);

  throng::Client client_;
  Dice dice_;
  float goal_x_;
  Vec3 heading_;
  throng::ActorId target_;
  int ticks_to_plan_ = 0;
};

}  // namespace arena
