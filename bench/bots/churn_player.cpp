#include "bench/bots/churn_player.hpp"

#include <charconv>
#include <utility>

#include "bench/bots/churn_match.hpp"

namespace throng::bench::churn {
namespace {

constexpr std::uint64_t rounds_to_load = 5;

}  // namespace

Player::Player(Client& client, const Script& script) : script_(&script) {
  for (std::uint32_t unit = 0; unit < script.doors(); ++unit) {
    if (const std::optional door = script.door(unit, 0)) {
      client.place(Script::door_key(unit), *door);
    }
  }
}

void Player::begin_round(Client& client) {
  for (++round_; !loads_.empty() && loads_.front().ready_round <= round_; loads_.pop_front()) {
    client.release(loads_.front().actor);
  }
}

bool Player::on_actor_event(Client& client, const Event& event, ActorId pawn, Tick tick) {
  if (event.as<Spawned>() != nullptr) {
    return on_spawned(client, event, pawn, tick);
  }
  const auto* crate = event.state<Crate>();
  return crate == nullptr || on_crate_event(client, event, *crate);
}

void Player::on_other_event(const Event& event) {
  if (const auto* gone = event.as<PlacedGone>()) {
    gone_doors_.insert(gone->key);
  } else if (const auto* message = event.as<Message>()) {
    const auto* text = reinterpret_cast<const char*>(message->bytes.data());
    std::uint32_t pawn = nobody;
    std::from_chars(text, text + message->bytes.size(), pawn);
    spectated_ = pawn < script_->pawns() ? first_in_slot(pawn) : ActorId{};
    spectating_since_ = event.tick();
  }
}

bool Player::on_spawned(Client& client, const Event& event, ActorId pawn, Tick tick) {
  const Spawned& spawned = *event.as<Spawned>();
  if (spawned.class_id == sign_class) {
    if (Script::is_rejected(*client.get_field<std::uint32_t>(spawned.actor, "unit"))) {
      client.reject(spawned.actor, "no such sign here");
    }
    return true;
  }
  const auto* piece = event.state<Piece>();
  if (piece == nullptr || piece->class_number != spawned.class_id.number ||
      piece->unit >= script_->units() ||
      spawned.placed_key != (spawned.class_id == door_class ? Script::door_key(piece->unit) : 0)) {
    return false;
  }
  const auto* crate = event.state<Crate>();
  if (crate == nullptr) {
    return true;
  }
  if (loaded_assets_.insert(crate->model.number).second) {
    client.hold(spawned.actor);
    loads_.push_back({.ready_round = round_ + rounds_to_load, .actor = spawned.actor});
  }
  // A spawn is whole and of one tick, so here a field that should be hidden would show.
  return !pawn || event.tick() < spectating_since_ ||
         values_match(*crate, script_->plan(crate->unit, crate->step),
                      {.pawn = pawn.slot, .team = script_->team(pawn.slot, tick)});
}

bool Player::on_crate_event(Client& client, const Event& event, const Crate& crate) {
  if (const auto* bell = event.call<Bell>()) {
    // The user value is the step of the last bell.
    client.set_user_value(event.actor(), bell->step);
    return bell->step > event.actor_value() && (!bell->partner || client.knows(bell->partner));
  }
  if (const auto* used = event.call<Used>()) {
    return used->unit == crate.unit;
  }
  if (const auto* despawned = event.as<Despawned>()) {
    return despawned->reason != DespawnReason::torn_off || Script::ends_torn_off(crate.life);
  }
  if (const auto* changed = event.as<Changed>()) {
    const Crate& before = *event.previous<Crate>();
    if (changed->field == "items") {
      return std::ssize(before.items) + std::exchange(item_balance_, 0) == std::ssize(crate.items);
    }
    return crate.step >= before.step;
  }
  if (const auto* item = event.as<ItemChanged>()) {
    item_balance_ += item->change == ItemChange::added ? 1 : 0;
    item_balance_ -= item->change == ItemChange::removed ? 1 : 0;
  } else if (const auto* owner = event.as<OwnerChanged>(); owner != nullptr && owner->owned) {
    client.call(event.actor(), Use{.with = crate.partner});
  }
  return true;
}

}  // namespace throng::bench::churn
