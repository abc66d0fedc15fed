#include "player.hpp"

#include <utility>

namespace outpost {

Player::Player(throng::Client client) : client_(std::move(client)) {
  predictor_.ease_corrections(0.2);
}

void Player::update(const std::function<Wish()>& wish) {
  client_.update();
  while (const throng::Event* event = client_.poll()) {
    handle(*event);
  }
  predictor_.reconcile(client_);
  while (client_.knows(hero_) && client_.input_progress().due) {
    send(wish());
  }
  client_.flush();
  drawn_arrows_ = arrows_.draw(client_);
}

Vec3 Player::drawn_at(throng::ActorId actor) const {
  return client_.predicted_pose(actor).value_or(throng::Pose{}).position;
}

void Player::handle(const throng::Event& event) {
  if (event.as<throng::LoadLevel>() != nullptr) {
    for (std::uint64_t key = 1; key <= tree_count; ++key) {
      client_.place(key, tree_at(key));
    }
  } else if (event.state<Hero>() != nullptr && client_.owns(event.actor())) {
    hero_ = event.actor();
  } else if (event.as<throng::Redirected>() != nullptr) {
    hero_ = {};  // The next server has ids of its own.
  } else if (const auto* news = event.call<News>()) {
    notice_ = news->text;
  } else if (const auto* place = event.as<throng::Message>()) {
    notice_ = "Place in the queue: ";
    notice_.append(reinterpret_cast<const char*>(place->bytes.data()), place->bytes.size());
  } else if (event.as<throng::LinkLost>() != nullptr) {
    notice_ = "Reconnecting";
  } else if (event.as<throng::LinkResumed>() != nullptr) {
    notice_.clear();
  } else if (const auto* end = event.as<throng::Disconnected>()) {
    notice_ = "Disconnected: " + std::string(to_string(end->reason));
  }
}

void Player::send(const Wish& wish) {
  Controls controls{.move = wish.move, .aim = wish.aim};
  const Hero* on_foot = predictor_.state<Hero>();
  if (on_foot != nullptr && client_.parent(hero_)) {
    controls = {.aim = on_foot->yaw};  // A passenger sits still.
  } else if (on_foot != nullptr && wish.shoot && on_foot->busy_ticks == 0) {
    controls.arrow = arrows_.spawn(client_, {on_foot->position, wish.aim});
  }
  predictor_.send(client_, controls);
}

}  // namespace outpost
