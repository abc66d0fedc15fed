#include "combat.hpp"

#include <algorithm>
#include <optional>

namespace arena {
namespace {

using throng::ActorId;
using throng::PlayerId;

constexpr int rifle_damage = 20;
constexpr int blast_damage = 60;
constexpr float rocket_stride = 24 * tick_seconds;
constexpr int rocket_ticks = ticks_per_second;
constexpr int respawn_ticks = 2 * ticks_per_second;
constexpr int crate_count = 80;
constexpr float home_width = 90;
/// No fighter gets farther than this in the time that a rewind can undo.
constexpr float rewind_margin = 5;

void revive(Fighter& fighter) {
  fighter.health = full_health;
  fighter.inventory = {Item::rocket, Item::rocket, Item::medkit};
  fighter.ticks_down = 0;
}

}  // namespace

Combat::Combat(throng::Server& server, ActorId match) : server_(server), match_(match) {
  for (int crate = 0; crate < crate_count; ++crate) {
    crates_.push_back(drop_crate());
  }
}

ActorId Combat::enter(PlayerId player, std::string_view name) {
  const auto embers = std::ranges::count_if(
      fighters_, [&](ActorId other) { return server_.get<Fighter>(other)->team == Team::ember; });
  Fighter fighter{.name = std::string(name),
                  .team = 2 * embers > std::ssize(fighters_) ? Team::tide : Team::ember};
  revive(fighter);
  const ActorId actor = fighters_.emplace_back(server_.spawn(fighter));
  send_home(actor);
  server_.possess(player, actor);
  return actor;
}

void Combat::leave(PlayerId player) {
  std::erase(fighters_, server_.possessed(player));  // The server destroys what they own.
}

void Combat::steer(PlayerId player, ActorId actor, const Controls& controls) {
  Fighter& fighter = *server_.edit<Fighter>(actor);
  const Action action = allowed_action(fighter, controls);
  step(fighter, controls);
  pick_up(fighter);
  if (action == Action::shoot) {
    shoot(player, actor);
  } else if (action == Action::launch) {
    rockets_.push_back(server_.spawn(Rocket{
        .position = fighter.position, .yaw = fighter.yaw, .team = fighter.team, .shooter = actor}));
  }
}

void Combat::tick() {
  std::erase_if(rockets_, [&](ActorId rocket) { return fly(rocket); });
  for (const ActorId actor : fighters_) {
    if (server_.get<Fighter>(actor)->health == 0) {
      Fighter& fighter = *server_.edit<Fighter>(actor);
      // Clients show positions a little late. Moving first, it is not seen to rise where it fell.
      if (++fighter.ticks_down == respawn_ticks / 2) {
        send_home(actor);
      } else if (fighter.ticks_down == respawn_ticks) {
        revive(fighter);
      }
    }
  }
}

void Combat::restart() {
  for (const ActorId actor : fighters_) {
    Fighter& fighter = *server_.edit<Fighter>(actor);
    fighter.kills = fighter.deaths = 0;
    send_home(actor);
    revive(fighter);
  }
}

void Combat::shoot(PlayerId player, ActorId actor) {
  const Fighter& shooter = *server_.get<Fighter>(actor);
  const Vec3 aim = direction_of(shooter.yaw);
  float reach = free_distance(shooter.position, aim, rifle_range);
  ActorId victim;
  for (const ActorId enemy : enemies_near(shooter.team, shooter.position, reach + rewind_margin)) {
    // Judge by where the shooter saw the enemy, so that nobody has to aim ahead for their latency.
    const std::optional<throng::Pose> seen = server_.rewind(enemy, player);
    if (!seen) {
      continue;
    }
    const Vec3 offset = seen->position - shooter.position;
    const float along = dot(offset, aim);
    if (along > 0 && along < reach && length(offset - aim * along) < fighter_radius) {
      reach = along;
      victim = enemy;
    }
  }
  server_.call(actor, Shot{.from = shooter.position,
                           .to = shooter.position + aim * reach,
                           .hit = static_cast<bool>(victim)});
  if (victim) {
    hurt(victim, actor, rifle_damage);
  }
}

bool Combat::fly(ActorId actor) {
  Rocket& rocket = *server_.edit<Rocket>(actor);
  const Vec3 heading = direction_of(rocket.yaw);
  const float flown = free_distance(rocket.position, heading, rocket_stride);
  rocket.position = rocket.position + heading * flown;
  if (++rocket.ticks_flown < rocket_ticks && flown == rocket_stride &&
      enemies_near(rocket.team, rocket.position, 2 * fighter_radius).empty()) {
    return false;
  }
  for (const ActorId enemy : enemies_near(rocket.team, rocket.position, blast_radius)) {
    hurt(enemy, rocket.shooter, blast_damage);
  }
  server_.tear_off(actor);  // Unlike a bare destroy(), this tells clients where it ended.
  server_.destroy(actor);
  return true;
}

void Combat::hurt(ActorId victim, ActorId attacker, int damage) {
  if (server_.get<Match>(match_)->phase != Phase::playing) {
    return;
  }
  Fighter& fighter = *server_.edit<Fighter>(victim);
  fighter.health = std::max(fighter.health - damage, 0);
  if (fighter.health > 0) {
    return;
  }
  ++fighter.deaths;
  Match& match = *server_.edit<Match>(match_);
  ++(fighter.team == Team::ember ? match.tide_score : match.ember_score);
  if (server_.exists(attacker)) {  // A rocket can outlast the player who launched it.
    ++server_.edit<Fighter>(attacker)->kills;
  }
}

void Combat::send_home(ActorId actor) {
  Fighter& fighter = *server_.edit<Fighter>(actor);
  const float west = map_size.x / 2 - (fighter.team == Team::ember ? home_width : 0);
  fighter.position = random_place(dice_, west, west + home_width);
  server_.teleport(actor);
}

void Combat::pick_up(Fighter& fighter) {
  for (ActorId& actor : crates_) {
    const Crate& crate = *server_.get<Crate>(actor);
    if (length(crate.position - fighter.position) < 2 * fighter_radius && fighter.health > 0 &&
        fighter.inventory.size() < inventory_size) {
      fighter.inventory.push_back(crate.item);
      server_.destroy(actor);
      actor = drop_crate();
    }
  }
}

ActorId Combat::drop_crate() {
  return server_.spawn(Crate{.position = random_place(dice_),
                             .item = roll(dice_, 0, 3) < 1 ? Item::medkit : Item::rocket});
}

std::vector<ActorId> Combat::enemies_near(Team team, Vec3 place, float distance) const {
  std::vector<ActorId> found;
  for (const ActorId actor : fighters_) {
    const Fighter& other = *server_.get<Fighter>(actor);
    if (other.team != team && other.health > 0 && length(other.position - place) < distance) {
      found.push_back(actor);
    }
  }
  return found;
}

}  // namespace arena
