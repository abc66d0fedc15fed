#include "player.hpp"

#include <cstddef>
#include <optional>
#include <utility>

namespace arena {
namespace {

constexpr std::size_t chat_lines = 5;

}  // namespace

Player::Player(throng::Client client) : client_(std::move(client)) {}

bool Player::update(const Controls& controls, float seconds) {
  for (Effect& effect : scene_.effects) {
    effect.age_seconds += seconds;
  }
  std::erase_if(scene_.effects,
                [](const Effect& effect) { return effect.age_seconds > Effect::lasts_seconds; });

  client_.update();
  while (const throng::Event* event = client_.poll()) {
    handle(*event);
  }
  predictor_.reconcile(client_);
  bool sent = false;
  while (predictor_.state() != nullptr && client_.input_progress().due) {
    send(controls);
    sent = true;
  }
  client_.flush();
  compose(controls);
  return sent;
}

void Player::say(const std::string& text) {
  client_.call(client_.possessed(), Say{.text = text});
}

void Player::handle(const throng::Event& event) {
  if (const auto* shot = event.call<Shot>()) {
    show_shot(event, *shot);
  } else if (const auto* chat = event.call<Chat>()) {
    scene_.chat.push_back(*chat);
    if (scene_.chat.size() > chat_lines) {
      scene_.chat.erase(scene_.chat.begin());
    }
  } else if (event.as<throng::Changed>() != nullptr) {  // Only a fighter's health notifies.
    const Fighter& fighter = *event.state<Fighter>();
    if (fighter.health == 0) {
      scene_.effects.push_back(
          {Effect::Kind::wreck, fighter.team, fighter.position, {}, age_of(event)});
    }
  } else if (const auto* gone = event.as<throng::Despawned>()) {
    const auto* rocket = event.state<Rocket>();
    if (rocket != nullptr && gone->reason == throng::DespawnReason::torn_off) {
      scene_.effects.push_back(
          {Effect::Kind::blast, rocket->team, rocket->position, {}, age_of(event)});
    }
  } else if (event.as<throng::ViewComplete>() != nullptr) {
    scene_.notice.clear();
  } else if (const auto* end = event.as<throng::Disconnected>()) {
    scene_.notice = "Disconnected: " + std::string(to_string(end->reason));
  }
}

// Others are shown a little in the past, so what happens to them waits until they are there.
float Player::age_of(const throng::Event& event) const {
  const double ticks = client_.interpolated_time() - static_cast<double>(event.tick());
  return client_.owns(event.actor()) ? 0 : static_cast<float>(ticks) * tick_seconds;
}

void Player::show_shot(const throng::Event& event, const Shot& shot) {
  const Team team = event.state<Fighter>()->team;
  const float age_seconds = age_of(event);
  if (!client_.owns(event.actor())) {  // Our own tracer was shown when we fired.
    scene_.effects.push_back({Effect::Kind::tracer, team, shot.from, shot.to, age_seconds});
  }
  if (shot.hit) {
    scene_.effects.push_back({Effect::Kind::spark, team, shot.to, {}, age_seconds});
  }
}

void Player::send(const Controls& controls) {
  const bool shoots = allowed_action(*predictor_.state(), controls) == Action::shoot;
  predictor_.send(client_, controls);
  if (shoots) {
    const Fighter& self = *predictor_.state();
    const Vec3 aim = direction_of(self.yaw);
    const Vec3 end = self.position + aim * free_distance(self.position, aim, rifle_range);
    scene_.effects.push_back({Effect::Kind::tracer, self.team, self.position, end});
  }
}

void Player::compose(const Controls& controls) {
  if (const std::optional<Fighter> self = predictor_.interpolated(client_)) {
    scene_.self = *self;
    scene_.self.yaw = controls.aim;  // The pointer need not wait for a tick.
  }
  scene_.others.clear();
  scene_.rockets.clear();
  scene_.crates.clear();
  for (const throng::ActorId actor : client_.actors()) {
    if (client_.owns(actor)) {
      continue;
    }
    if (const auto* fighter = client_.interpolated<Fighter>(actor)) {
      scene_.others.push_back(*fighter);
    } else if (const auto* rocket = client_.interpolated<Rocket>(actor)) {
      scene_.rockets.push_back(*rocket);
    } else if (const auto* crate = client_.get<Crate>(actor)) {
      scene_.crates.push_back(*crate);
    } else if (const auto* match = client_.get<Match>(actor)) {
      scene_.match = *match;
    }
  }
  scene_.network = client_.stats();
}

}  // namespace arena
