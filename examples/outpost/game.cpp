#include "game.hpp"

#include <algorithm>
#include <utility>

namespace outpost {

using throng::ActorId;
using throng::PlayerId;

throng::ServerConfig make_config() {
  // Clients of version 1 still play on this server of version 2.
  throng::ServerConfig config{.server = {.tick_rate = ticks_per_second,
                                         .game_version = 2,
                                         .min_game_version = 1,
                                         .max_waiting = 1000},
                              .connection = {.resume_seconds = 30}};
  config.policy.nodes["nearby"] = {.kind = throng::NodeKind::grid, .cell_size = 30};
  for (const char* name : {"hero", "cart", "arrow", "tree", "stump", "chest", "gate"}) {
    config.policy.classes[name] = {.nodes = {"nearby"}, .cull_distance = 60};
  }
  return config;
}

Game::Game(throng::Server& server, bool is_new_world, double regrow_seconds,
           throng::cluster::Cluster* cluster)
    : server_(server), cluster_(cluster), regrow_seconds_(regrow_seconds), lobby_(server) {
  for (std::uint64_t key = 1; key <= tree_count; ++key) {
    server.place(key, tree_at(key), {.user_value = key, .lasting = true});
  }
  if (cluster != nullptr) {
    cluster->subscribe("news");
    if (!cluster->in_zone(camp)) {
      return;
    }
  }
  server.spawn(Gate{gate_site});
  if (is_new_world) {
    server.spawn(Chest{camp}, {.lasting = true});
    for (const float degrees : {200.0F, 270.0F, 340.0F}) {
      server.spawn(Cart{ahead(camp, degrees, 8), degrees},
                   {.outlives_owner = true, .lasting = true});
    }
  }
}

void Game::tick() {
  while (const throng::Event* event = server_.poll()) {
    handle(*event);
  }
  lobby_.tick();
  for (const ActorId arrow : server_.actors<Arrow>()) {
    move_arrow(arrow);
  }
}

void Game::handle(const throng::Event& event) {
  if (const auto* controls = event.call<Controls>()) {
    steer(event.player(), event.actor(), *controls);
  } else if (event.call<Use>() != nullptr) {
    use(event.player(), event.actor());
  } else if (const auto* words = event.call<Say>()) {
    say(event.player(), event.actor(), words->text);
  } else if (const auto* news = event.call<News>()) {
    server_.broadcast(*news);
  } else if (event.call<Hit>() != nullptr) {
    wound(event.actor());
  } else if (const auto* login = event.as<throng::LoginRequested>()) {
    lobby_.add(*login);
  } else if (const auto* joined = event.as<throng::Joined>()) {
    welcome(*joined);
  } else if (event.as<throng::Left>() != nullptr) {
    lobby_.remove(event.player());
  } else if (const bool lost = event.as<throng::LinkLost>() != nullptr;
             lost || event.as<throng::LinkResumed>() != nullptr) {
    server_.edit<Hero>(hero_of(event.player()))->away = lost;
  } else if (const auto* stump = server_.get<Stump>(event.actor());
             stump != nullptr && event.as<throng::LifetimeEnded>() != nullptr) {
    const std::uint64_t key = stump->tree;
    server_.place_again(key, tree_at(key), {.user_value = key, .lasting = true});
  }
}

// The store, or the last server, has brought back a player's hero before their Joined.
void Game::welcome(const throng::Joined& joined) {
  ActorId hero = hero_of(joined.player);
  if (!hero) {
    hero = server_.spawn(Hero{.position = camp, .name = std::string(joined.name)},
                         {.owner = joined.player, .lasting = true});
  }
  leave_cave(hero);
  if (!server_.possessed(joined.player)) {
    server_.possess(joined.player, hero);
  }
  Hero& state = *server_.edit<Hero>(hero);
  state.away = false;
  if (!joined.handed_over && ++state.visits == 1) {
    announce(state.name + " has come to the outpost");
  }
  if (const ActorId errand = std::exchange(state.errand, {});
      server_.exists(errand) && joined.handed_over) {
    use(joined.player, errand);
  }
}

ActorId Game::hero_of(PlayerId player) const {
  for (const ActorId actor : server_.owned_by(player)) {
    if (server_.get<Hero>(actor) != nullptr) {
      return actor;
    }
  }
  return {};
}

void Game::steer(PlayerId player, ActorId actor, const Controls& controls) {
  bool shoots = false;
  if (server_.get<Cart>(actor) != nullptr) {
    drive(*server_.edit<Cart>(actor), controls);
  } else if (!server_.parent(actor)) {
    Hero& hero = *server_.edit<Hero>(actor);
    shoots = controls.arrow != 0 && hero.busy_ticks == 0;
    walk(hero, controls);
  }
  if (shoots) {
    server_.spawn(Arrow{server_.world_position(actor), controls.aim},
                  {.owner = player,
                   .space = server_.space(actor),
                   .lifetime_seconds = 1,
                   .prediction = controls.arrow});
  } else if (controls.arrow != 0) {
    server_.refuse_spawn(player, controls.arrow);
  }
}

// Whoever sees a thing can make the call, so the distance is checked here.
void Game::use(PlayerId player, ActorId thing) {
  const ActorId hero = hero_of(player);
  if (server_.parent(hero)) {
    alight(player, hero);
  } else if (distance(server_.world_position(hero), server_.world_position(thing)) > reach) {
    return;
  } else if (server_.is_copy(thing)) {
    // Wood changes hands only within one store, so the hero goes to the thing's server.
    server_.edit<Hero>(hero)->errand = thing;
    cluster_->hand_over(player, cluster_->authority(thing));
  } else if (server_.get<Tree>(thing) != nullptr) {
    chop(hero, thing);
  } else if (server_.get<Chest>(thing) != nullptr) {
    open(hero, thing);
  } else if (server_.get<Cart>(thing) != nullptr) {
    board(player, hero, thing);
  } else {
    server_.space(hero) == 0 ? enter_cave(player, hero) : leave_cave(hero);
  }
}

void Game::chop(ActorId hero, ActorId tree) {
  if (server_.get<Hero>(hero)->wood == bag_size) {
    return;
  }
  ++server_.edit<Hero>(hero)->wood;
  if (--server_.edit<Tree>(tree)->wood == 0) {
    server_.spawn(Stump{server_.world_position(tree), server_.user_value(tree)},
                  {.lifetime_seconds = regrow_seconds_, .lasting = true});
    server_.destroy(tree);
  }
}

// The camp's chest takes wood, and a cave's gives it.
void Game::open(ActorId hero, ActorId chest) {
  Hero& carrier = *server_.edit<Hero>(hero);
  Chest& box = *server_.edit<Chest>(chest);
  const int given =
      server_.space(chest) == 0 ? carrier.wood : -std::min(box.wood, bag_size - carrier.wood);
  carrier.wood -= given;
  box.wood += given;
  box.last_giver = given > 0 ? hero : box.last_giver;
}

void Game::board(PlayerId player, ActorId hero, ActorId cart) {
  if (server_.children(cart).size() == 2) {
    return;
  }
  const bool drives = !server_.owner(cart);
  server_.attach(hero, cart);
  server_.edit<Hero>(hero)->position = {.x = drives ? 0.5F : -0.5F};
  if (drives) {
    server_.possess(player, cart);
  }
}

void Game::alight(PlayerId player, ActorId hero) {
  const ActorId cart = server_.parent(hero);
  server_.detach(hero);
  server_.possess(player, hero);
  if (server_.owner(cart) == player) {
    server_.set_owner(cart, {});
    server_.edit<Cart>(cart)->speed = 0;
  }
}

// The cave's things are the hero's, so they go when the player does.
void Game::enter_cave(PlayerId player, ActorId hero) {
  const std::uint32_t cave = player.slot + 1;
  server_.set_space(hero, cave);
  server_.set_owner_actor(server_.spawn(Gate{gate_site}, {.space = cave}), hero);
  server_.set_owner_actor(server_.spawn(Chest{ahead(gate_site, 90, 10), 2}, {.space = cave}), hero);
}

void Game::leave_cave(ActorId hero) {
  for (const ActorId thing : server_.owned_by(hero)) {
    server_.destroy(thing);
  }
  server_.set_space(hero, 0);
}

// An arrow hits what its archer saw.
void Game::move_arrow(ActorId arrow) {
  const PlayerId archer = server_.owner(arrow);
  Arrow& state = *server_.edit<Arrow>(arrow);
  const Vec3 from = state.position;
  fly(state);
  // It has no archer while they are on their way from another server.
  if (!archer || server_.space(arrow) != server_.space(archer)) {
    return;
  }
  for (const throng::SearchResult& hit :
       server_.along_ray<Hero>(from, state.position, 0.5, {.as_seen_by = archer})) {
    if (server_.owner(hit.actor) != archer && !server_.get<Hero>(hit.actor)->away) {
      server_.is_copy(hit.actor) ? void(cluster_->call(hit.actor, Hit{})) : wound(hit.actor);
      server_.destroy(arrow);
      return;
    }
  }
}

void Game::wound(ActorId hero) {
  Hero& victim = *server_.edit<Hero>(hero);
  victim.health -= 20;
  if (victim.health <= 0) {
    victim.health = full_health;
    victim.wood = 0;
    announce(victim.name + " was knocked out");
  }
}

// Everybody hears it, so each may speak once a second. A player's user value is their next turn.
void Game::say(PlayerId player, ActorId hero, const std::string& text) {
  if (server_.tick() >= server_.user_value(player)) {
    server_.set_user_value(player, server_.tick() + ticks_per_second);
    announce(server_.get<Hero>(hero)->name + ": " + text);
  }
}

void Game::announce(const std::string& text) {
  cluster_ == nullptr ? server_.broadcast(News{text}) : cluster_->publish("news", News{text});
}

}  // namespace outpost
