#include "engine/server/saving/actor_writer.hpp"

#include <algorithm>

#include "engine/schema/dynamic_layout.hpp"
#include "engine/schema/numbers.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::server {

wire::Bytes ActorWriter::write(ActorIndex index, const Choices& choices) {
  describe_settings(index, choices);
  const bool is_attached = saving_.world.hierarchy().parent(index, &Extras::attachment) != no_actor;
  write_values(index, is_attached && !choices.keeps_parent);
  describe_leftovers(index);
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

LastingActors::Target ActorWriter::target_of(SubobjectId reference) const {
  const auto passing = passing_ids_.find(reference.actor);
  return passing == passing_ids_.end() ? saving_.lasting.target_of(reference)
                                       : LastingActors::Target{passing->second, reference.key};
}

LastingId ActorWriter::id_of(ActorIndex index) const {
  return index == no_actor ? LastingId{} : target_of({saving_.world.actors().id(index)}).id;
}

void ActorWriter::describe_settings(ActorIndex index, const Choices& choices) {
  const World& world = saving_.world;
  const Actor& actor = world.actor(index);
  const Extras* extras = actor.extras.get();
  const relevancy::Actor& settings = world.graph().settings(index);
  const double seconds_left = saving_.expiry.seconds_left(index);
  saved_.id = id_of(index);
  saved_.shape = saving_.own_shapes[actor.class_index];
  saved_.passing = !actor.lasting;
  saved_.temporary = actor.temporary;
  saved_.outlives_owner = actor.outlives_owner;
  saved_.had_player = static_cast<bool>(actor.owner.player);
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

void ActorWriter::write_values(ActorIndex index, bool in_world_frame) {
  const ActorTable& actors = saving_.world.actors();
  const schema::ClassLayout& layout = actors.layout_of(index);
  values_.clear();
  ends_.clear();
  saved_.subobjects.clear();
  if (in_world_frame) {
    const schema::Object copy(layout.object, actors.state(index));
    saving_.world.hierarchy().to_world_frame(index, copy.get());
    write_object(layout, copy.get());
  } else {
    write_object(layout, actors.state(index));
  }
  if (const Extras* extras = actors[index].extras.get()) {
    for (const Subobject& subobject : extras->subobjects.all()) {
      if (!extras->subobjects.is_gone(subobject)) {
        const ObjectStore& store = *actors.stores()[subobject.class_index];
        write_object(store.layout(), store.state(subobject.row));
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

void ActorWriter::write_object(const schema::ClassLayout& layout, const void* object) {
  for (const schema::Value& field : layout.declared) {
    write_value(field, schema::at(object, field.offset));
  }
  ends_.push_back(values_.bytes().size());
}

// NOLINTNEXTLINE(misc-no-recursion): values nest as deep as their schema, which has a limit.
void ActorWriter::write_value(const schema::Value& value, const void* memory) {
  if (value.type <= ValueType::quaternion64) [[likely]] {
    const std::size_t size = schema::number_bytes(value.type);
    const wire::Bytes bytes(static_cast<const std::byte*>(memory),
                            size * schema::number_count(value.type));
    // A quaternion is saved with w last, however the game holds it.
    values_.append(bytes.subspan(value.w_first ? size : 0));
    if (value.w_first) {
      values_.append(bytes.first(size));
    }
  } else if (value.type == ValueType::string) {
    values_.view(wire::as_bytes(*static_cast<const std::string*>(memory)));
  } else if (value.type == ValueType::bytes) {
    values_.view(*static_cast<const std::vector<std::byte>*>(memory));
  } else if (value.type == ValueType::asset) {
    values_.view(wire::as_bytes(saving_.assets.name(schema::load<AssetId>(memory))));
  } else if (value.type == ValueType::actor || value.type == ValueType::subobject) {
    const auto [id, key] =
        target_of(value.type == ValueType::actor ? SubobjectId{schema::load<ActorId>(memory)}
                                                 : schema::load<SubobjectId>(memory));
    values_.fixed(static_cast<bool>(id));
    if (id) {
      values_.fixed(id);
      values_.varint(key);
    }
  } else if (value.type == ValueType::structure) {
    for (const schema::Value& part : value.parts) {
      write_value(part, schema::at(memory, part.offset));
    }
  } else if (value.type == ValueType::custom) {
    write_custom(value, memory);
  } else {
    const std::size_t count = value.container.size(memory);
    values_.varint(count);
    for (std::size_t index = 0; index < count; ++index) {
      write_value(value.parts[0], schema::item_of(value, memory, index));
    }
  }
}

void ActorWriter::write_custom(const schema::Value& value, const void* memory) {
  bool present = true;
  custom_bytes_.clear();
  if (value.is_dynamic) {
    const auto& kept = *static_cast<const schema::CustomBytes*>(memory);
    present = kept.has_value();
    custom_bytes_ = kept.value_or(custom_bytes_);
  } else {
    try {
      value.custom->encode(memory, custom_bytes_);
    } catch (...) {
      present = false;
      failed_field_ = value.name.empty() ? value.codec_name : value.name;
    }
  }
  values_.fixed(present);
  if (present) {
    values_.view(custom_bytes_);
  }
}

}  // namespace throng::server
