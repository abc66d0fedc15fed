#include "rules.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace outpost {
namespace {

constexpr float tick_seconds = 1.0F / ticks_per_second;
constexpr float radians_per_degree = std::numbers::pi_v<float> / 180;

void declare_actors(throng::Schema& schema) {
  using throng::Audience;
  using throng::Range;
  schema.actor<Hero>("hero")
      .position(&Hero::position)
      .rotation(&Hero::yaw, throng::Angle{.bits = 12})
      .field("name", &Hero::name)
      .field("health", &Hero::health, Range{0, full_health})
      .field("away", &Hero::away)
      .field("wood", &Hero::wood, Range{0, bag_size}, {.audience = Audience::owner})
      .field("busy_ticks", &Hero::busy_ticks, Range{0, bow_ticks}, {.audience = Audience::owner})
      .field("visits", &Hero::visits, {}, {.audience = Audience::nobody})
      .field("errand", &Hero::errand, {}, {.audience = Audience::nobody})
      .interpolated()
      .takes_input()
      .rewindable();
  schema.actor<Cart>("cart")
      .position(&Cart::position)
      .rotation(&Cart::yaw, throng::Angle{.bits = 12})
      .field("speed", &Cart::speed, {}, {.audience = Audience::autonomous})
      .interpolated()
      .takes_input();
  schema.actor<Arrow>("arrow")
      .position(&Arrow::position)
      .rotation(&Arrow::yaw, throng::Angle{.bits = 12})
      .interpolated({.delay_events = true})
      .predictable();
  schema.actor<Tree>("tree")
      .position(&Tree::position)
      .field("wood", &Tree::wood, Range{0, wood_per_tree});
  schema.actor<Stump>("stump")
      .position(&Stump::position)
      .field("tree", &Stump::tree, {}, {.audience = Audience::nobody});
  schema.actor<Chest>("chest")
      .position(&Chest::position)
      .field("wood", &Chest::wood)
      .field("last_giver", &Chest::last_giver);
  schema.actor<Gate>("gate").position(&Gate::position);
  schema.actor<Signpost>("signpost")
      .field("name", &Signpost::name)
      .field("border", &Signpost::border);
}

}  // namespace

throng::Schema make_schema() {
  throng::Schema schema("outpost");
  declare_actors(schema);
  schema.input<Controls>("controls")
      .field("move", &Controls::move, throng::Quantized{.min = -1, .max = 1, .precision = 0.125})
      .field("aim", &Controls::aim, throng::Angle{.bits = 12})
      .field("arrow", &Controls::arrow);
  schema.call<Use>("use", {.to = throng::To::server})
      .on<Tree>()
      .on<Chest>()
      .on<Gate>()
      .on<Cart>()
      .from_viewers()
      .on_copies();
  schema.call<News>("news", {.to = throng::To::viewers}).field("text", &News::text);
  schema.call<Say>("say").on<Hero>().field("text", &Say::text, throng::Text{.max_bytes = 120});
  schema.cluster_message<News>("news").field("text", &News::text);
  schema.cluster_message<Hit>("hit").on<Hero>();
  schema.channel("queue");
  return schema;
}

// A spiral, as of a sunflower's seeds, round a clearing.
Tree tree_at(std::uint64_t key) {
  const float degrees = static_cast<float>(key * 13751 % 36000) / 100;
  return {.position = ahead(camp, degrees, std::sqrt(260 + (14 * static_cast<float>(key))))};
}

void walk(Hero& hero, const Controls& controls) {
  const float stride = 6 * tick_seconds / std::max(distance({}, controls.move), 1.0F);
  hero.position.x += controls.move.x * stride;
  hero.position.y += controls.move.y * stride;
  hero.yaw = controls.aim;
  hero.busy_ticks =
      controls.arrow != 0 && hero.busy_ticks == 0 ? bow_ticks : std::max(hero.busy_ticks - 1, 0);
}

void drive(Cart& cart, const Controls& controls) {
  cart.speed += ((16 * controls.move.y) - cart.speed) * 0.1F;
  cart.yaw = std::remainder(cart.yaw + (controls.move.x * 3), 360.0F);
  cart.position = ahead(cart.position, cart.yaw, cart.speed * tick_seconds);
}

void fly(Arrow& arrow) {
  arrow.position = ahead(arrow.position, arrow.yaw, 30 * tick_seconds);
}

float distance(Vec3 from, Vec3 to) {
  return std::hypot(to.x - from.x, to.y - from.y);
}

float bearing(Vec3 from, Vec3 to) {
  return std::atan2(to.y - from.y, to.x - from.x) / radians_per_degree;
}

Vec3 ahead(Vec3 from, float degrees, float metres) {
  return {from.x + (metres * std::cos(degrees * radians_per_degree)),
          from.y + (metres * std::sin(degrees * radians_per_degree))};
}

}  // namespace outpost
