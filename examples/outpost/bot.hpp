#pragma once

#include <cstdint>
#include <utility>

#include "player.hpp"

namespace outpost {

/// Plays through a Player, as a person would.
class Bot {
 public:
  enum class Trade : std::uint8_t { woodcutter, delver, driver, archer };

  Bot(throng::Client client, Trade trade) : player_(std::move(client)), trade_(trade) {}

  void update() {
    player_.update([this] { return act(); });
  }
  [[nodiscard]] Player& player() { return player_; }

 private:
  [[nodiscard]] Wish act();
  [[nodiscard]] Wish delve();
  [[nodiscard]] Wish ride();
  [[nodiscard]] Wish hunt();
  /// Walks to it, and uses it. With none, walks to the camp.
  [[nodiscard]] Wish go_and_use(throng::ActorId thing);
  /// None if it sees no other such actor.
  template <class Kind>
  [[nodiscard]] throng::ActorId nearest();

  Player player_;
  Trade trade_;
  std::uint32_t ticks_ = 0;
  Vec3 here_{};
};

}  // namespace outpost
