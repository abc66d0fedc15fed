#include "engine/server/world/world.hpp"

#include <algorithm>
#include <utility>

namespace throng::server {

World::World(const schema::Layout& layout, const Policy& policy, std::uint32_t tick_rate,
             std::size_t workers)
    : layout_(layout),
      actors_(layout),
      relevancy_(actors_, changes_, layout, policy, tick_rate),
      hierarchy_(actors_, changes_, relevancy_),
      audiences_(actors_, changes_, relevancy_),
      placed_(relevancy_.graph()),
      encoder_(layout, {actors_, changes_, hierarchy_, holders_, relevancy_.graph()}, workers) {}

ActorId World::spawn(const SpawnRequest& request) {
  const ActorIndex index = actors_.add(request);
  ++count_;
  encoder_.on_spawned(index);
  const Vec3 position = protocol::to_vec3(
      protocol::local_position(layout_.classes[request.class_index], actors_.edit(index)));
  if (request.placed_key != 0) {
    placed_.add(request.placed_key, {position, request.space, request.class_index});
  }
  relevancy_.graph().add(actors_.id(index), request.class_index, position);
  if (request.space != 0) {
    relevancy_.graph().set_space(index, request.space);
  }
  holders_.reserve_actors(actors_.index_limit());
  changes_.reserve_actors(actors_.index_limit());
  changes_.add(index, TickChanges::relevancy_change);
  return actors_.id(index);
}

void World::destroy(ActorIndex index) {
  if (destroy_hook_) {
    destroy_hook_(index);
  }
  if (const Actor& actor = actors_[index]; actor.lifecycle == Lifecycle::torn_off) {
    // A torn-off actor has left the graph. Put it back, since end_tick() removes every destroyed
    // actor from the graph.
    relevancy_.graph().add(actors_.id(index), actor.class_index, {});
  }
  retire(index, Lifecycle::pending_destroy);
  --count_;
  hierarchy_.remove_from_ownership(index);
  lifetimes_.clear(index);
}

void World::destroy_owned(PlayerId player) {
  for (const ActorIndex index : hierarchy_.owned_by(player)) {
    if (actors_[index].outlives_owner &&
        !hierarchy_.outlives_owner(hierarchy_.parent(index, &Extras::ownership))) {
      hierarchy_.set_owner(index, Owner{});
    }
  }
  // Listed first, since destroying an owner leaves what it owns without one.
  for (const ActorIndex index : hierarchy_.owned_by(player)) {
    destroy(index);
  }
}

std::vector<ActorIndex> World::set_space(ActorIndex index, std::uint32_t space) {
  if (graph().settings(index).space == space) {
    return {};
  }
  std::vector moved{index};
  hierarchy_.add_attached(moved);
  for (const ActorIndex each : moved) {
    relevancy_.change(each, [&](relevancy::Graph& graph) { graph.set_space(each, space); });
  }
  if (actors_.layout_of(index).position) {
    hierarchy_.attach(index, hierarchy_.parent(index, &Extras::attachment));  // A teleport.
  }
  return moved;
}

void World::tear_off(ActorIndex index) {
  if (actors_[index].lifecycle == Lifecycle::replicated) {
    actors_[index].torn = true;
    retire(index, Lifecycle::tearing_off);
  }
}

void World::retire(ActorIndex index, Lifecycle lifecycle) {
  Actor& actor = actors_[index];
  hierarchy_.detach_all(index);
  if (actor.extras && actor.extras->placed_key != 0 && actor.lifecycle == Lifecycle::replicated) {
    placed_.on_destroyed(actor.extras->placed_key,
                         graph().settings(index).cull_distance.has_value());
  }
  if (actor.lifecycle != Lifecycle::tearing_off) {
    retiring_.push_back(index);
    relevancy_.set_any_retired(true);
  }
  actor.lifecycle = lifecycle;
  changes_.add(index, TickChanges::recheck);
}

std::uint32_t World::add_subobject(ActorIndex index, const Subobject& subobject,
                                   const void* state) {
  const schema::Rights audiences = actors_.extras(index).subobjects.audiences();
  const std::uint32_t key = actors_.add_subobject(index, subobject, state);
  // Rights that made no difference so far may make one now.
  if (actors_.extras(index).subobjects.audiences() != audiences) {
    changes_.add(index, TickChanges::recheck);
  }
  return key;
}

void World::remove_subobject(ActorIndex index, std::uint32_t key) {
  // A call may need this tick's state sent ahead of it, and that state must still hold its target.
  if (actors_[index].first_call != no_call) {
    actors_.extras(index).subobjects.mark_leaving(key);
    actors_.edit(index);
    late_removals_.push_back({.actor = actors_.id(index), .key = key});
  } else {
    actors_.remove_subobject(index, key);
  }
}

void World::drop_baseline(ActorIndex index) {
  const Actor& actor = actors_[index];
  actors_.stores()[actor.class_index]->mark_all_changed(actor.row,
                                                        std::max<Tick>(actor.spawned_at, 1));
  changes_.add(index, TickChanges::recheck);
}

void World::set_placed_key(ActorIndex index, std::uint64_t key) {
  const std::uint64_t old = std::exchange(actors_.extras(index).placed_key, key);
  if (key == 0) {
    placed_.on_destroyed(old, graph().settings(index).cull_distance.has_value());
  } else {
    placed_.add(key, {protocol::to_vec3(hierarchy_.world_position(index)),
                      graph().settings(index).space, actors_[index].class_index, false});
  }
  drop_baseline(index);
}

void World::set_authority(ActorIndex index, Authority authority) {
  if (std::exchange(actors_[index].authority, authority) != authority) {
    changes_.add(index, TickChanges::recheck);
  }
}

void World::change_level(std::span<const ActorId> keep) {
  std::vector<bool> kept(actors_.index_limit());
  for (const ActorId actor : keep) {
    kept[actor.slot] = true;
  }
  for (ActorIndex index = 0; index < actors_.index_limit(); ++index) {
    Actor& actor = actors_[index];
    if (!kept[index] && find(actors_.id(index)) != nullptr) {
      destroy(index);
    } else if (kept[index] && actor.extras && std::exchange(actor.extras->placed_key, 0) != 0) {
      drop_baseline(index);  // Clients lose the old level's copy of it.
    }
  }
  placed_.clear();
}

void World::index_changes() {
  encoder_.update_graph();
  routes_.build(changes_, holders_, graph());
}

bool World::end_tick() {
  changes_.clear(actors_);
  placed_.end_tick();
  for (const auto [actor, key] : late_removals_) {
    if (find(actor) != nullptr) {
      actors_.remove_subobject(actor.slot, key);
    }
  }
  late_removals_.clear();

  bool overridden = false;
  for (const ActorIndex index : retiring_) {
    Actor& actor = actors_[index];
    for (const ActorIndex dependent : graph().dependents(index)) {
      if (actors_[dependent].lifecycle == Lifecycle::replicated) {
        changes_.add(dependent, TickChanges::recheck);
      }
    }
    relevancy_.graph().remove(index);
    overridden = overridden || actor.overridden;
    if (actor.lifecycle == Lifecycle::tearing_off) {
      actor.lifecycle = Lifecycle::torn_off;
    } else {
      actors_.remove(index);
    }
  }
  retiring_.clear();
  relevancy_.set_any_retired(false);
  return overridden;
}

}  // namespace throng::server
