#include "relevancy/rules/actor_registry.hpp"

#include <utility>

#include "base/invariant.hpp"

namespace throng::relevancy {
namespace {

void file(Buckets& buckets, ActorIndex actor, std::uint64_t key, bool listed) {
  if (listed) {
    buckets.put(actor, key);
  } else {
    buckets.remove(actor);
  }
}

}  // namespace

void ActorRegistry::add(ActorId id, std::uint32_t class_index) {
  invariant(id && !exists(id.slot), "an actor is added to a free slot");
  if (id.slot >= actors_.size()) {
    actors_.resize(id.slot + 1);
    has_relatives_.resize(id.slot + 1);
  }
  actors_[id.slot] = {.id = id, .class_index = class_index};
  classes_.put(id.slot, class_index);
}

void ActorRegistry::remove(ActorIndex actor) {
  invariant(exists(actor), "an actor is removed once");
  while (!children(actor).empty()) {
    set_parent(children(actor).back(), no_actor);
  }
  while (!dependents(actor).empty()) {
    set_dependency(dependents(actor).back(), no_actor);
  }
  set_parent(actor, no_actor);
  set_dependency(actor, no_actor);
  for (Buckets* buckets : {&classes_, &owners_, &teams_, &groups_}) {
    buckets->remove(actor);
  }
  // The class is kept, so that a replicator can still look up the rules for leaving a view.
  actors_[actor] = {.class_index = actors_[actor].class_index};
}

void ActorRegistry::set_owner(ActorIndex actor, PlayerId owner) {
  actors_[actor].owner = owner;
  file(owners_, actor, owner.slot, static_cast<bool>(owner));
}

void ActorRegistry::set_team(ActorIndex actor, std::uint32_t team, bool listed) {
  actors_[actor].team = team;
  file(teams_, actor, key_in(actors_[actor].space, team), listed && team != 0);
}

void ActorRegistry::set_group(ActorIndex actor, std::uint32_t group, bool listed) {
  actors_[actor].group = group;
  file(groups_, actor, key_in(actors_[actor].space, group), listed && group != 0);
}

void ActorRegistry::set_space(ActorIndex actor, std::uint32_t space) {
  actors_[actor].space = space;
  classes_.put(actor, key_in(space, actors_[actor].class_index));
}

void ActorRegistry::set_parent(ActorIndex actor, ActorIndex parent) {
  actors_[actor].parent = parent;
  file(children_, actor, parent, parent != no_actor);
  update_relatives(actor);
}

void ActorRegistry::set_dependency(ActorIndex actor, ActorIndex dependency) {
  const ActorIndex former = std::exchange(actors_[actor].dependency, dependency);
  file(dependents_, actor, dependency, dependency != no_actor);
  update_relatives(former);
  update_relatives(dependency);
}

void ActorRegistry::prefetch_lists(const Viewer& viewer, PrefetchStage step) const {
  for (const PlayerId player : viewer.players) {
    owners_.prefetch(player.slot, step);
  }
  const std::uint32_t space = viewer.spaces().front();
  for (const std::uint32_t team : viewer.teams) {
    teams_.prefetch(key_in(space, team), step);
  }
  for (const std::uint32_t group : viewer.groups) {
    groups_.prefetch(key_in(space, group), step);
  }
}

void ActorRegistry::update_relatives(ActorIndex actor) {
  if (actor != no_actor) {
    has_relatives_[actor] = actors_[actor].parent != no_actor || !dependents(actor).empty();
  }
}

}  // namespace throng::relevancy
