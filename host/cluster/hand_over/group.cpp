#include "host/cluster/hand_over/group.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

namespace throng::cluster {
namespace {

class Gatherer {
 public:
  explicit Gatherer(const Context& context)
      : context_(context), world_(context.world), hierarchy_(context.world.hierarchy()) {}

  void add(ActorIndex index) {
    if (index != no_actor && world_.actor(index).lifecycle == server::Lifecycle::replicated &&
        !world_.actor(index).is_copy() && actors_.insert(index).second) {
      open_.push_back(index);
    }
  }

  void add(PlayerId id) {
    const server::Player& player = context_.players.players()[id];
    if (!players_.emplace(player.connection, player.seat, id).second) {
      return;
    }
    for (const PlayerId seated : context_.internals.peer(player).seats) {
      if (seated) {
        players_.emplace(player.connection, context_.players.players()[seated].seat, seated);
        for (const ActorIndex index : hierarchy_.owned_by(seated)) {
          add(goes_with_player(index) ? index : no_actor);
        }
      }
    }
  }

  Group finish() {
    while (!open_.empty()) {
      const ActorIndex index = open_.back();
      open_.pop_back();
      add_relatives(index);
    }
    Group group{.actors = {actors_.begin(), actors_.end()}};
    for (const auto& [connection, seat, id] : players_) {
      group.players.push_back(id);
    }
    return group;
  }

 private:
  [[nodiscard]] bool goes_with_player(ActorIndex index) const {
    const server::Owner& owner = world_.actor(index).owner;
    return owner.player && (owner.possessed || !hierarchy_.outlives_owner(index));
  }

  void add_relatives(ActorIndex index) {
    for (const server::Hierarchy::Tree tree : {&Extras::attachment, &Extras::ownership}) {
      add(hierarchy_.parent(index, tree));
      std::ranges::for_each(hierarchy_.children(index, tree),
                            [&](ActorIndex child) { add(child); });
    }
    // One without a position could never cross by itself.
    for (const ActorIndex dependent : world_.graph().dependents(index)) {
      if (!world_.actors().layout_of(dependent).position && !world_.actor(dependent).owner.player) {
        add(dependent);
      }
    }
    if (goes_with_player(index)) {
      add(world_.actor(index).owner.player);
    }
  }

  const Context& context_;
  const server::World& world_;
  const server::Hierarchy& hierarchy_;
  std::set<ActorIndex> actors_;
  std::set<std::tuple<std::uint32_t, Seat, PlayerId>> players_;
  std::vector<ActorIndex> open_;
};

}  // namespace

Group gather_group(const Context& context, ActorId actor, PlayerId player) {
  Gatherer gatherer(context);
  actor ? gatherer.add(actor.slot) : gatherer.add(player);
  return gatherer.finish();
}

ActorIndex root_of(const server::World& world, ActorIndex index) {
  for (ActorIndex above = index; above != no_actor;
       above = world.hierarchy().parent(above, &Extras::attachment)) {
    index = above;
  }
  return index;
}

ActorIndex leader_of(const Context& context, const Group& group) {
  const server::World& world = context.world;
  // Every server must choose the same one, or the group would go back and forth. So a possessed
  // actor is ranked by its player's user id, and any other by how many own it and then by its id.
  using Rank = std::tuple<Seat, std::string_view, std::size_t, LastingId>;
  std::optional<std::pair<Rank, ActorIndex>> best;
  for (const ActorIndex index : group.actors) {
    const server::Owner& owner = world.actor(index).owner;
    if (!world.actors().layout_of(index).position || (!group.players.empty() && !owner.possessed)) {
      continue;
    }
    std::size_t depth = 0;
    for (ActorIndex above = index; above != no_actor;
         above = world.hierarchy().parent(above, &Extras::ownership)) {
      ++depth;
    }
    const std::pair entry{
        owner.possessed ? Rank{owner.seat, context.players.players()[owner.player].user_id, 0, {}}
                        : Rank{0, {}, depth, context.saving.lasting.identify(index)},
        index};
    best = std::min(best.value_or(entry), entry);
  }
  return best ? root_of(world, best->second) : no_actor;
}

}  // namespace throng::cluster
