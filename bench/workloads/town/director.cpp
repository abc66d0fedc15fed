#include "bench/workloads/town/director.hpp"

#include <array>
#include <utility>

namespace throng::bench::town {

Director::Director(Server& server, const World& world, std::span<const ActorId> actors)
    : server_(&server),
      world_(&world),
      census_(world.workload()),
      actors_(actors),
      pawns_(world.workload().players) {
  for (std::uint32_t actor = 0; actor < actors.size(); ++actor) {
    if (!actors[actor]) {
      continue;
    }
    server.set_group(actors[actor], census_.group(actor));
    server.set_team(actors[actor], census_.team(actor));
    if (const std::optional vehicle = census_.vehicle_of(actor)) {
      server.attach(actors[actor], actors[*vehicle]);
      server.edit<Body>(actors[actor])->position = {};
    }
    if (actor < pawns_.size()) {
      pawns_[actor].inventory = server.add(actors[actor], inventory_at(census_, actor, 0));
    }
  }
}

void Director::advance(Tick from, Tick to) {
  for (std::uint32_t number = 0; number < pawns_.size(); ++number) {
    const Pawn& pawn = pawns_[number];
    if (!actors_[number]) {
      if (pawn.projectile) {
        server_->destroy(std::exchange(pawns_[number].projectile, {}));
      }
      continue;
    }
    server_->edit<Citizen>(actors_[number])->stamina = stamina_at(to);
    if (to >= pawn.next_second_at) {
      begin_second(number, from, to);
    } else if (pawn.projectile) {
      server_->edit<Projectile>(pawn.projectile)->position = pawn.flight.position_at(to);
    }
  }
}

void Director::begin_second(std::uint32_t number, Tick from, Tick to) {
  Pawn& pawn = pawns_[number];
  const std::uint64_t second = census_.seconds(number, to);
  pawn.next_second_at = ((second + 1) * world_->workload().tick_rate) - Census::phase(number);
  *server_->edit<Inventory>(pawn.inventory) = inventory_at(census_, number, to);
  if (pawn.projectile) {
    server_->destroy(std::exchange(pawn.projectile, {}));
  }
  if (second % 2 == 0) {
    pawn.flight = Flight(*world_, number, to);
    pawn.projectile = server_->spawn(
        Projectile{.position = pawn.flight.position_at(to), .shooter = number, .fired_at = to});
    server_->set_group(pawn.projectile, census_.group(number));
    server_->call(actors_[number], Shout{.phrase = static_cast<std::uint8_t>(second)});
  }
  if (census_.teleports(number, from) != census_.teleports(number, to)) {
    server_->teleport(actors_[number]);
  }
}

void Director::on_arrived(std::uint32_t pawn) {
  pawns_[pawn].inventory = server_->subobjects(actors_[pawn]).at(0);
}

void Director::on_departed(ActorId projectile) {
  for (Pawn& pawn : pawns_) {
    pawn.projectile = pawn.projectile == projectile ? ActorId{} : pawn.projectile;
  }
}

void Director::on_joined(std::uint32_t pawn, PlayerId player) {
  server_->set_team(player, census_.team(pawn));
  server_->set_groups(player, std::array{census_.group(pawn)});
}

}  // namespace throng::bench::town
