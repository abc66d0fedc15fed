#include "bot.hpp"

#include <array>
#include <utility>

namespace arena {
namespace {

constexpr float aim_error_degrees = 9;
constexpr std::array remarks{"hold the middle", "who took my medkit?", "rockets incoming",
                             "behind you!",     "nice shot",           "regroup on me",
                             "that wall moved", "push north",          "I need a hand here"};

}  // namespace

Bot::Bot(throng::Client client, std::uint32_t number)
    : client_(std::move(client)), dice_(number * 2'654'435'761U), goal_x_(random_place(dice_).x) {}

std::string Bot::name(std::uint32_t number) {
  constexpr std::array starts{"Ka", "Vo", "Ri", "Ze", "Mu", "Ta", "Ny", "Jo", "Pe", "Lu", "Bri"};
  constexpr std::array middles{"l", "v", "sk", "r", "nd", "x", "m"};
  constexpr std::array ends{"a", "o", "is", "en", "ar", "u", "et", "ix", "on"};
  return std::string(starts[number % starts.size()]) + middles[number % middles.size()] +
         ends[number % ends.size()];
}

void Bot::update() {
  client_.update();
  while (client_.poll() != nullptr) {
    // Polling is what applies the updates. A bot needs no event.
  }
  const Fighter* self = client_.get<Fighter>(client_.possessed());
  while (self != nullptr && client_.input_progress().due) {
    client_.send_input(act(*self));
  }
  client_.flush();
}

Controls Bot::act(const Fighter& self) {
  if (--ticks_to_plan_ <= 0) {
    ticks_to_plan_ = static_cast<int>(roll(dice_, 8, 20));
    plan(self);
  }
  Controls controls{.move = heading_, .aim = degrees_of(heading_)};
  const Fighter* enemy = client_.interpolated<Fighter>(target_);
  if (enemy != nullptr && enemy->health > 0) {
    controls.aim = degrees_of(enemy->position - self.position);
    const float whim = roll(dice_, 0, 1);
    if (whim < 0.15F) {
      controls.action = whim < 0.01F ? Action::launch : Action::shoot;
      controls.aim += roll(dice_, -aim_error_degrees, aim_error_degrees);
    }
  } else if (self.health < full_health / 2) {
    controls.action = Action::heal;
  }
  return controls;
}

void Bot::plan(const Fighter& self) {
  target_ = {};
  float nearest = rifle_range;
  Vec3 way{goal_x_ - self.position.x, 0};
  if (length(way) < 8) {
    goal_x_ = random_place(dice_).x;
  }
  for (const throng::ActorId actor : client_.actors()) {
    const Fighter* other = client_.get<Fighter>(actor);
    if (other == nullptr || other->team == self.team || other->health == 0) {
      continue;
    }
    const Vec3 offset = other->position - self.position;
    const float distance = length(offset);
    if (distance < nearest &&
        free_distance(self.position, direction_of(degrees_of(offset)), distance) == distance) {
      nearest = distance;
      target_ = actor;
      way = offset;
    }
  }
  // Weave towards an enemy, and more or less straight to the goal. Either way, go round walls.
  float degrees = degrees_of(way) + roll(dice_, -1, 1) * (target_ ? 120.0F : 40.0F);
  for (int turn = 0; turn < 8 && free_distance(self.position, direction_of(degrees), 3) < 3;
       ++turn) {
    degrees += 45;
  }
  heading_ = direction_of(degrees) * 0.7F;

  if (roll(dice_, 0, 6000) < 1) {
    client_.call(client_.possessed(), Say{.text = remarks[dice_() % remarks.size()]});
  }
}

}  // namespace arena
