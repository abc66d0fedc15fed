#include "host/cluster/hand_over/crossings.hpp"

#include <algorithm>
#include <utility>

namespace throng::cluster {
namespace {

/// Of groups without a player. It bounds the work of a tick when a zone has shrunk.
constexpr std::size_t most_offers = 256;

}  // namespace

bool Crossings::is_astray(ActorIndex index) const {
  const server::World& world = context_.world;
  const server::Actor& actor = world.actor(index);
  if (actor.lifecycle != server::Lifecycle::replicated || actor.is_copy() || !context_.zone ||
      !world.actors().layout_of(index).position) {
    return false;
  }
  const auto [x, y, z] = world.graph().position(index);
  return !is_near(*context_.zone, {x, y, z}, context_.options.slack) &&
         world.graph().settings(index).space == 0 &&
         world.graph().settings(index).parent == no_actor;
}

void Crossings::update() {
  const server::World& world = context_.world;
  const Ticks round = context_.ticks(0.25);
  const Ticks turn = context_.now % round;
  const std::uint64_t limit = context_.zone ? world.actors().index_limit() : 0;
  for (auto index = static_cast<ActorIndex>(limit * turn / round);
       index < limit * (turn + 1) / round; ++index) {
    if (is_astray(index)) {
      strays_.push_back(index);
    }
  }
  if (turn + 1 == round) {
    offer_strays();
  }
}

void Crossings::offer_strays() {
  const server::World& world = context_.world;
  std::erase_if(pinned_, [&](ActorId actor) {
    return world.find(actor) == nullptr || world.actor(actor.slot).is_copy();
  });
  const auto may_have_players = [&](ActorIndex index) {
    return world.actor(index).owner.player ||
           !world.hierarchy().children(index, &Extras::attachment).empty();
  };
  const std::size_t room = most_offers - std::min(most_offers, departures_.count());
  std::vector<Crossing> crossings;
  for (const ActorIndex index : std::exchange(strays_, {})) {
    const bool has_room = crossings.size() < room;
    if (const std::optional crossing = is_astray(index) && (has_room || may_have_players(index))
                                           ? find_crossing(index)
                                           : std::nullopt;
        crossing && (has_room || crossing->has_players)) {
      crossings.push_back(*crossing);
    }
  }
  if (!crossings.empty() && (context_.now >= next_batch_at_ || crossings.size() >= room ||
                             std::ranges::any_of(crossings, &Crossing::has_players))) {
    next_batch_at_ = context_.after(1);
    for (const Crossing& crossing : crossings) {
      departures_.offer(Departures::Cause::crossing, crossing.to->name(), crossing.leader);
    }
  }
}

std::optional<Crossings::Crossing> Crossings::find_crossing(ActorIndex index) const {
  const server::World& world = context_.world;
  const Point point = world.hierarchy().world_position(index);
  const auto target = std::ranges::find_if(directory_.peers(), [&](const auto& entry) {
    const Listing& other = entry.second.listing;
    return directory_.is_met(entry.second) && directory_.shares_level(entry.second) &&
           other.info.zone && contains(*other.info.zone, point);
  });
  if (target == directory_.peers().end()) {
    return std::nullopt;
  }
  const Group group = gather_group(context_, world.actors().id(index));
  const auto is_pinned = [&](ActorIndex each) { return pinned_.contains(world.actors().id(each)); };
  if (leader_of(context_, group) == index && std::ranges::none_of(group.actors, is_pinned) &&
      !departures_.has_offer_for(group)) {
    return Crossing{world.actors().id(index), &target->second, !group.players.empty()};
  }
  return std::nullopt;
}

}  // namespace throng::cluster
