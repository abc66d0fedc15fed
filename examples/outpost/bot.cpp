#include "bot.hpp"

#include <limits>

namespace outpost {

template <class Kind>
throng::ActorId Bot::nearest(Vec3 from) {
  throng::ActorId best;
  float least = std::numeric_limits<float>::max();
  for (const throng::ActorId actor : player_.client().actors<Kind>()) {
    if (const float way = distance(from, player_.drawn_at(actor));
        way < least && actor != player_.hero()) {
      best = actor;
      least = way;
    }
  }
  return best;
}

Wish Bot::act() {
  if (idle_ticks_ != 0) {
    --idle_ticks_;
    return {};
  }
  ++ticks_;
  here_ = player_.drawn_at(player_.hero());
  if (trade_ == Trade::woodcutter) {
    const bool is_laden = player_.client().get<Hero>(player_.hero())->wood == bag_size;
    return go_and_use(is_laden ? nearest<Chest>(here_) : nearest<Tree>(corner_));
  }
  return trade_ == Trade::delver ? delve() : trade_ == Trade::driver ? ride() : hunt();
}

Wish Bot::delve() {
  const throng::Client& client = player_.client();
  const throng::ActorId chest = nearest<Chest>(here_);
  const bool is_in_cave = client.owns(chest);
  const bool has_wood = client.get<Hero>(player_.hero())->wood > 0;
  return go_and_use(is_in_cave == has_wood ? nearest<Gate>(here_) : chest);
}

Wish Bot::ride() {
  const throng::ActorId cart = player_.client().parent(player_.hero());
  if (!cart) {
    return go_and_use(nearest<Cart>(here_));
  }
  if (ticks_ % (20 * ticks_per_second) == 0) {
    player_.client().call(cart, Use{});
  }
  return {.move = {0.5F, 1}};
}

Wish Bot::hunt() {
  const throng::ActorId prey = nearest<Hero>(here_);
  return {.move = ahead({}, static_cast<float>(ticks_ % 360), 1),
          .aim = bearing(here_, player_.drawn_at(prey)),
          .shoot = prey && ticks_ % (3 * ticks_per_second) == 0};
}

Wish Bot::go_and_use(throng::ActorId thing) {
  const Vec3 goal = thing ? player_.drawn_at(thing) : camp;
  const float way = bearing(here_, goal);
  if (distance(here_, goal) > reach / 2) {
    return {.move = ahead({}, way, 1), .aim = way};
  }
  if (thing && ticks_ % (ticks_per_second / 2) == 0) {
    player_.client().call(thing, Use{});
  }
  return {.aim = way};
}

}  // namespace outpost
