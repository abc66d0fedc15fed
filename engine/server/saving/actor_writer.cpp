#include "engine/server/saving/actor_writer.hpp"

#include <algorithm>

#include "engine/schema/value_codec.hpp"

namespace throng::server {

wire::Bytes ActorWriter::write(ActorIndex index, const Choices& choices) {
  describe_settings(index, choices);
  const bool is_attached = saving_.world.hierarchy().parent(index, &Extras::attachment) != no_actor;
  write_values(index, is_attached && !choices.keeps_parent, all_rights);
  describe_leftovers(index);
  return finish_record();
}

wire::Bytes ActorWriter::write_public(ActorIndex index) {
  const std::vector<schema::ClassLayout>& classes = saving_.world.layout().classes;
  while (defaults_.size() < classes.size()) {
    defaults_.emplace_back(classes[defaults_.size()].object);
  }
  describe_settings(index, {.keeps_parent = true, .keeps_placed_key = true});
  write_values(index, false, public_rights(saving_.world.actor(index)));
  saved_.outlives_owner = saved_.had_player = false;
  saved_.ends_at_ms = 0;
  saved_.last_key = saved_.subobjects.empty() ? 0 : saved_.subobjects.back().key;
  saved_.misfits.clear();
  return finish_record();
}

wire::Bytes ActorWriter::finish_record() {
  record_.clear();
  write_record(saved_, record_);
  return record_.bytes();
}

void ActorWriter::prefetch_contents(ActorIndex index) const {
  const ActorTable& actors = saving_.world.actors();
  for (const schema::Value& field : actors.layout_of(index).declared) {
    const void* memory = schema::at(actors.state(index), field.offset);
    if (field.type == ValueType::string) {
      prefetch_memory(static_cast<const std::string*>(memory)->data());
    } else if (field.type == ValueType::array && field.container.size(memory) != 0) {
      prefetch_memory(schema::item_of(field, memory, 0));
    }
  }
}

LastingId ActorWriter::id_of(ActorIndex index) const {
  return index == no_actor ? LastingId{} : writer_.target_of({saving_.world.actors().id(index)}).id;
}

void ActorWriter::describe_settings(ActorIndex index, const Choices& choices) {
  const World& world = saving_.world;
  const Actor& actor = world.actor(index);
  const Extras* extras = actor.extras.get();
  const relevancy::Actor& settings = world.graph().settings(index);
  const double seconds_left = saving_.expiry.seconds_left(index);
  saved_.id = id_of(index);
  saved_.shape = saving_.own_shapes[actor.class_index];
  saved_.passing = actor.identity != Identity::lasting;
  saved_.temporary = actor.temporary;
  saved_.outlives_owner = actor.outlives_owner;
  saved_.had_player = actor.owner.player || choices.awaits_player;
  saved_.switches = extras == nullptr ? 0 : extras->switches;
  saved_.team = actor.team;
  saved_.group = settings.group;
  saved_.space = settings.space;
  saved_.cull_distance = settings.cull_distance.value_or(0);
  saved_.priority = settings.priority.value_or(0);
  saved_.placed_key = extras != nullptr && choices.keeps_placed_key ? extras->placed_key : 0;
  saved_.ends_at_ms =
      seconds_left == 0 ? 0 : choices.clock_ms + static_cast<std::uint64_t>(seconds_left * 1000);
  saved_.parent = id_of(choices.keeps_parent ? settings.parent : no_actor);
  saved_.owner =
      id_of(choices.keeps_owner ? world.hierarchy().parent(index, &Extras::ownership) : no_actor);
  saved_.dependency = id_of(settings.dependency);
  saved_.last_key = extras == nullptr ? 0 : extras->subobjects.last_key();
  saved_.archetype.clear();
  if (actor.archetype != 0) {
    saved_.archetype = world.actors().layout_of(index).archetypes[actor.archetype - 1].name;
  }
}

void ActorWriter::describe_leftovers(ActorIndex index) {
  saved_.misfits.clear();
  const LastingActors::Leftovers* leftovers = saving_.lasting.leftovers(index);
  if (leftovers == nullptr) [[likely]] {
    return;
  }
  const World& world = saving_.world;
  const relevancy::Actor& settings = world.graph().settings(index);
  if (settings.parent == no_actor) {
    saved_.parent = leftovers->links[LastingActors::parent_link];
  }
  if (!settings.owner && world.hierarchy().parent(index, &Extras::ownership) == no_actor) {
    saved_.owner = leftovers->links[LastingActors::owner_link];
  }
  if (settings.dependency == no_actor) {
    saved_.dependency = leftovers->links[LastingActors::dependency_link];
  }
  // What belonged to a subobject that the game has removed goes with it. Parents come first.
  const auto has = [&](std::uint32_t key) {
    const auto is_it = [&](const Misfit& one) { return one.is_subobject && one.key == key; };
    return key == 0 || world.actors().find_subobject(index, key) != nullptr ||
           std::ranges::any_of(saved_.misfits, is_it);
  };
  for (const Misfit& misfit : leftovers->misfits) {
    if (has(misfit.is_subobject ? misfit.parent : misfit.key)) {
      saved_.misfits.push_back(misfit);
    }
  }
}

void ActorWriter::write_values(ActorIndex index, bool in_world_frame, schema::Rights rights) {
  const ActorTable& actors = saving_.world.actors();
  const schema::ClassLayout& layout = actors.layout_of(index);
  values_.clear();
  ends_.clear();
  saved_.subobjects.clear();
  if (in_world_frame) {
    const schema::Object copy(layout.object, actors.state(index));
    saving_.world.hierarchy().to_world_frame(index, copy.get());
    write_object(actors[index].class_index, copy.get(), rights);
  } else {
    write_object(actors[index].class_index, actors.state(index), rights);
  }
  if (const Extras* extras = actors[index].extras.get()) {
    for (const Subobject& subobject : extras->subobjects.all()) {
      if (!extras->subobjects.is_gone(subobject) && subobject.visible_with(rights)) {
        const ObjectStore& store = *actors.stores()[subobject.class_index];
        write_object(subobject.class_index, store.state(subobject.row), rights);
        saved_.subobjects.push_back({subobject.key, subobject.parent, subobject.needs,
                                     saving_.own_shapes[subobject.class_index]});
      }
    }
  }
  saved_.values = values_.bytes().first(ends_[0]);
  for (std::size_t item = 0; item < saved_.subobjects.size(); ++item) {
    saved_.subobjects[item].values = values_.bytes().first(ends_[item + 1]).subspan(ends_[item]);
  }
}

void ActorWriter::write_object(std::uint32_t class_index, const void* object,
                               schema::Rights rights) {
  for (const schema::Value& field : saving_.world.layout().classes[class_index].declared) {
    const bool shows = (schema::right_of(field.audience, field.audience_number) & rights) != 0;
    writer_.write(field, schema::at(shows ? object : defaults_[class_index].get(), field.offset),
                  values_);
  }
  ends_.push_back(values_.bytes().size());
}

}  // namespace throng::server
