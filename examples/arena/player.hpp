// A person's client. It predicts their own fighter, interpolates the rest, and fills in a Scene.
#pragma once

#include <string>

#include <throng/client.hpp>
#include <throng/predictor.hpp>

#include "scene.hpp"

namespace arena {

class Player {
 public:
  /// `client` is connected or connecting.
  explicit Player(throng::Client client);

  /// One frame, `seconds` after the last. Returns whether the controls were sent. That happens only
  /// once a tick, so keep a short press in them until then.
  bool update(const Controls& controls, float seconds);
  void say(const std::string& text);

  [[nodiscard]] const Scene& scene() const { return scene_; }
  [[nodiscard]] throng::Client& client() { return client_; }

 private:
  void handle(const throng::Event& event);
  [[nodiscard]] float age_of(const throng::Event& event) const;
  void show_shot(const throng::Event& event, const Shot& shot);
  void send(const Controls& controls);
  void compose(const Controls& controls);

  throng::Client client_;
  throng::Predictor<Fighter, Controls> predictor_{step};
  Scene scene_;
};

}  // namespace arena
