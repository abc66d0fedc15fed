#include "engine/server/world/actor_table.hpp"

#include <algorithm>

#include "engine/schema/value_codec.hpp"

namespace throng::server {
namespace {

Subobject* find_unless_leaving(const Actor& actor, std::uint32_t key) {
  Subobject* found = actor.extras ? actor.extras->subobjects.find(key) : nullptr;
  return found != nullptr && !actor.extras->subobjects.is_gone(*found) ? found : nullptr;
}

}  // namespace

ActorTable::ActorTable(const schema::Layout& layout) : by_row_(layout.classes.size()) {
  for (const schema::ClassLayout& entry : layout.classes) {
    stores_.push_back(std::make_unique<ObjectStore>(entry));
  }
}

std::uint32_t ActorTable::create_state(const SpawnRequest& request) {
  ObjectStore& store = *stores_[request.class_index];
  const schema::ClassLayout& layout = store.layout();
  if (request.placed_key != 0) {
    return store.create(request.state, schema::encode_baseline(layout, request.state));
  }
  if (request.archetype != 0) {
    const schema::ArchetypeLayout& archetype = layout.archetypes[request.archetype - 1];
    return store.create(request.state != nullptr ? request.state : archetype.state.get(),
                        archetype.baseline);
  }
  return store.create(request.state, layout.defaults);
}

ActorIndex ActorTable::add(const SpawnRequest& request) {
  const std::uint32_t row = create_state(request);
  if (free_.empty()) {
    free_.push_back(index_limit());
    actors_.emplace_back();
    edited_.emplace_back();
  }
  const ActorIndex index = free_.back();
  free_.pop_back();
  const std::uint32_t generation = std::max(actors_[index].generation + 1, 1U);
  actors_[index] = {.generation = generation,
                    .class_index = request.class_index,
                    .row = row,
                    .lifecycle = Lifecycle::replicated,
                    .temporary = request.temporary,
                    .indexed = actors_[index].indexed,
                    .archetype = request.placed_key == 0 ? request.archetype : 0};
  if (request.placed_key != 0) {
    extras(index).placed_key = request.placed_key;
  }
  std::vector<ActorIndex>& rows = by_row_[request.class_index];
  rows.resize(std::max<std::size_t>(rows.size(), row + 1), no_actor);
  rows[row] = index;
  edit(index);
  return index;
}

void ActorTable::remove(ActorIndex index) {
  Actor& actor = actors_[index];
  if (actor.extras) {
    actor.extras->subobjects.release_all(stores_);
  }
  stores_[actor.class_index]->release(actor.row);
  by_row_[actor.class_index][actor.row] = no_actor;
  unindex(index);
  actor = {.generation = actor.generation};
  free_.push_back(index);
}

std::span<const ActorIndex> ActorTable::take_unindexed() {
  std::size_t count = unindexed_count_.exchange(0);
  const auto first_new = static_cast<ActorIndex>(unindexed_.size());
  unindexed_.resize(actors_.size());
  for (ActorIndex index = first_new; index < index_limit(); ++index) {
    unindexed_[count++] = index;
  }
  const std::span taken = std::span(unindexed_).first(count);
  for (const ActorIndex index : taken) {
    actors_[index].indexed = true;
  }
  return taken;
}

void* ActorTable::edit(ActorIndex index, Subobject& subobject) {
  edit(index);
  actors_[index].extras->subobjects.mark_edited(subobject);
  return stores_[subobject.class_index]->state(subobject.row);
}

std::uint32_t ActorTable::add_subobject(ActorIndex index, Subobject subobject, const void* state) {
  ObjectStore& store = *stores_[subobject.class_index];
  subobject.row = store.create(state, store.layout().defaults);
  edit(index);
  return extras(index).subobjects.add(subobject, stores_);
}

void ActorTable::remove_subobject(ActorIndex index, std::uint32_t key) {
  edit(index);
  if (extras(index).subobjects.remove(key)) {
    removing_.push_back(index);
  }
}

void ActorTable::finish_removals() {
  for (const ActorIndex index : removing_) {
    if (Extras* extras = actors_[index].extras.get()) {
      extras->subobjects.finish_removals(stores_);
    }
  }
  removing_.clear();
}

const Subobject* ActorTable::find_subobject(ActorIndex index, std::uint32_t key) const {
  return find_unless_leaving(actors_[index], key);
}

Subobject* ActorTable::find_subobject(ActorIndex index, std::uint32_t key) {
  return find_unless_leaving(actors_[index], key);
}

std::vector<ActorId> ActorTable::ids(std::span<const ActorIndex> indices) const {
  std::vector<ActorId> list(indices.size());
  std::ranges::transform(indices, list.begin(), [&](ActorIndex index) { return id(index); });
  return list;
}

Extras& ActorTable::extras(ActorIndex index) {
  std::unique_ptr<Extras>& extras = actors_[index].extras;
  if (!extras) {
    extras = std::make_unique<Extras>();
  }
  return *extras;
}

}  // namespace throng::server
