#include "engine/server/world/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/schema/builtin_fields.hpp"

namespace throng::server {

bool Hierarchy::descends(ActorIndex index, ActorIndex ancestor, Tree tree) const {
  while (index != no_actor && index != ancestor) {
    index = parent(index, tree);
  }
  return index == ancestor;
}

void Hierarchy::add_attached(std::vector<ActorIndex>& list, std::size_t first) const {
  for (std::size_t item = first; item < list.size(); ++item) {
    const std::span more = children(list[item], &Extras::attachment);
    list.insert(list.end(), more.begin(), more.end());
  }
}

bool Hierarchy::outlives_owner(ActorIndex index) const {
  while (index != no_actor && !actors_[index].outlives_owner) {
    index = parent(index, &Extras::ownership);
  }
  return index != no_actor;
}

void Hierarchy::set_parent(ActorIndex index, ActorIndex parent, Tree tree) {
  if (const ActorIndex old_parent = this->parent(index, tree); old_parent != no_actor) {
    // Searched from the back, which is where the callers that empty a list take from.
    std::vector<ActorIndex>& siblings = (actors_.extras(old_parent).*tree).children;
    *std::ranges::find(siblings.rbegin(), siblings.rend(), index) = siblings.back();
    siblings.pop_back();
    (actors_.extras(index).*tree).parent = no_actor;
  }
  if (parent != no_actor) {
    (actors_.extras(parent).*tree).children.push_back(index);
    (actors_.extras(index).*tree).parent = parent;
  }
}

void Hierarchy::set_owner(ActorIndex index, const Owner& owner) {
  if (parent(index, &Extras::ownership) == no_actor && actors_[index].owner == owner) {
    return;
  }
  set_parent(index, no_actor, &Extras::ownership);
  spread_owner(index, owner);
}

void Hierarchy::set_owner(ActorIndex index, ActorIndex owner) {
  if (parent(index, &Extras::ownership) == owner) {
    return;
  }
  set_parent(index, owner, &Extras::ownership);
  Owner inherited = actors_[owner].owner;
  inherited.possessed = false;
  spread_owner(index, inherited);
}

void Hierarchy::spread_owner(ActorIndex index, const Owner& owner) {
  std::vector<ActorIndex> open{index};
  while (!open.empty()) {
    const ActorIndex next = open.back();
    open.pop_back();
    Actor& actor = actors_[next];
    owned_.erase({actor.owner.player.slot, next});
    // A prediction's number means something only to the client that made it.
    if (const schema::ClassLayout& layout = actors_.layout_of(next);
        layout.prediction && actor.owner.player != owner.player) {
      schema::store_builtin(layout, *layout.prediction, actors_.edit(next), 0);
    }
    actor.owner = owner;
    actor.owner.possessed = owner.possessed && next == index;
    if (owner.player) {
      owned_.emplace(owner.player.slot, next);
    }
    relevancy_.change(next, [&](relevancy::Graph& graph) { graph.set_owner(next, owner.player); });
    if (actor.extras) {
      const std::vector<ActorIndex>& children = actor.extras->ownership.children;
      open.insert(open.end(), children.begin(), children.end());
    }
  }
}

void Hierarchy::remove_from_ownership(ActorIndex index) {
  const Actor& actor = actors_[index];
  owned_.erase({actor.owner.player.slot, index});
  if (actor.extras) {
    set_parent(index, no_actor, &Extras::ownership);
    while (!actor.extras->ownership.children.empty()) {
      set_owner(actor.extras->ownership.children.back(), Owner{});
    }
  }
}

std::vector<ActorIndex> Hierarchy::owned_by(PlayerId player) const {
  std::vector<ActorIndex> owned;
  for (auto entry = owned_.lower_bound({player.slot, 0});
       entry != owned_.end() && entry->first == player.slot; ++entry) {
    owned.push_back(entry->second);
  }
  return owned;
}

void Hierarchy::attach(ActorIndex index, ActorIndex parent) {
  const ActorIndex old_parent = this->parent(index, &Extras::attachment);
  Extras& extras = actors_.extras(index);
  if (!std::exchange(extras.reattached, true)) {
    extras.jumped = false;
    reattached_.push_back({.actor = actors_.id(index), .speed = speed_bound(index)});
  }
  extras.jumped = extras.jumped || parent == old_parent;
  set_parent(index, parent, &Extras::attachment);
  changes_.add(index, TickChanges::forced);
  actors_.edit(index);
  relevancy_.change(index, [&](relevancy::Graph& graph) { graph.set_parent(index, parent); });
  if (parent != no_actor) {
    changes_.add(parent, TickChanges::relevancy_change);
  }
}

double Hierarchy::speed_bound(ActorIndex index) const {
  double speed = 0;
  for (; index != no_actor; index = parent(index, &Extras::attachment)) {
    const ObjectStore& store = *actors_.stores()[actors_[index].class_index];
    if (const std::optional field = store.layout().position) {
      speed += (store.track(actors_[index].row).speed() + 1) * store.layout().fields[*field].step;
    }
  }
  return speed;
}

void Hierarchy::find_jumps(Tick elapsed) {
  for (const auto& [id, speed] : reattached_) {
    const Actor* actor = actors_.find(id);
    if (actor == nullptr || actor->lifecycle != Lifecycle::replicated) {
      continue;
    }
    const Vec3 then = relevancy_.graph().position(id.slot);
    const auto [x, y, z] = world_position(id.slot);
    const double rounding = std::hypot(x, y, z) * std::numeric_limits<float>::epsilon();
    const double fastest = speed + speed_bound(parent(id.slot, &Extras::attachment));
    actor->extras->jumped =
        actor->extras->jumped || !(std::hypot(x - then.x, y - then.y, z - then.z) <=
                                   (2 * fastest * static_cast<double>(elapsed)) + rounding);
  }
  reattached_.clear();
}

void Hierarchy::detach(ActorIndex index) {
  if (parent(index, &Extras::attachment) == no_actor) {
    return;
  }
  to_world_frame(index, actors_.edit(index));
  attach(index, no_actor);
}

void Hierarchy::to_world_frame(ActorIndex index, void* state) const {
  const schema::ClassLayout& layout = actors_.layout_of(index);
  protocol::store_local_position(layout, state, world_position(index));
  for (ActorIndex above = parent(index, &Extras::attachment); above != no_actor;
       above = parent(above, &Extras::attachment)) {
    const ObjectStore& store = *actors_.stores()[actors_[above].class_index];
    protocol::rotate_by_parent(layout, state, store.layout(), store.state(actors_[above].row));
  }
}

void Hierarchy::detach_all(ActorIndex index) {
  if (const Extras* extras = actors_[index].extras.get()) {
    detach(index);
    while (!extras->attachment.children.empty()) {
      detach(extras->attachment.children.back());
    }
  }
}

protocol::Point Hierarchy::world_position(ActorIndex index) const {
  protocol::Point point{};
  for (; index != no_actor; index = parent(index, &Extras::attachment)) {
    const ObjectStore& store = *actors_.stores()[actors_[index].class_index];
    point = protocol::to_parent_frame(store.layout(), store.state(actors_[index].row), point);
  }
  return point;
}

}  // namespace throng::server
