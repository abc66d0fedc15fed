#pragma once

#include <cstdint>
#include <utility>

#include "player.hpp"

namespace outpost {

/// Plays through a Player, as a person would.
class Bot {
 public:
  enum class Trade : std::uint8_t { woodcutter, delver, driver, archer };

  /// Its number gives it a corner of the wood, and a rhythm of its own.
  Bot(throng::Client client, Trade trade, std::uint32_t number = 0)
      : player_(std::move(client)),
        trade_(trade),
        ticks_(number * 47),
        idle_ticks_(number * 37 % 300),
        corner_(ahead(camp, static_cast<float>(number) * 41, 20)) {}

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
  [[nodiscard]] throng::ActorId nearest(Vec3 from);

  Player player_;
  Trade trade_;
  std::uint32_t ticks_;
  std::uint32_t idle_ticks_;  ///< Before it sets out.
  Vec3 corner_;
  Vec3 here_{};
};

}  // namespace outpost
