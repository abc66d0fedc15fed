// One player's side of the game: prediction, and what there is to draw.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <variant>

#include <throng/predictor.hpp>
#include <throng/spawn_predictor.hpp>

#include "rules.hpp"

namespace outpost {

/// What the hands on the keys want in one tick.
struct Wish {
  Vec3 move{};
  float aim = 0;
  bool shoot = false;
};

class Player {
 public:
  using Arrows = throng::SpawnPredictor<Arrow>;

  explicit Player(throng::Client client);

  /// One frame. `wish` is asked once for each tick's input.
  void update(const std::function<Wish()>& wish);

  [[nodiscard]] throng::Client& client() { return client_; }
  /// None until the server has sent it.
  [[nodiscard]] throng::ActorId hero() const { return hero_; }
  /// Where to draw any actor. The player's own, and those on their cart, are ahead of the server.
  [[nodiscard]] Vec3 drawn_at(throng::ActorId actor) const;
  [[nodiscard]] std::span<const Arrows::Drawn> arrows() const { return drawn_arrows_; }
  /// A line for the top of the screen.
  [[nodiscard]] const std::string& notice() const { return notice_; }

 private:
  void handle(const throng::Event& event);
  void send(const Wish& wish);

  throng::Client client_;
  throng::ActorId hero_{};
  throng::Predictor<std::variant<Hero, Cart>, Controls> predictor_{walk, drive};
  Arrows arrows_{fly};
  std::span<const Arrows::Drawn> drawn_arrows_;
  std::string notice_;
};

}  // namespace outpost
