#include "engine/server/saving/restorer.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <utility>

#include "engine/schema/object.hpp"

namespace throng::server {
namespace {

std::string in_quotes(const std::string& name) {
  return '"' + name + '"';
}

}  // namespace

std::optional<std::uint32_t> Restorer::class_of(const Shape& shape, bool subobject) {
  const std::vector<schema::ClassLayout>& classes = saving_.world.layout().classes;
  for (auto index = static_cast<std::uint32_t>(classes_.size()); index < classes.size(); ++index) {
    classes_[classes[index].name] = index;
  }
  const auto found = classes_.find(shape.name);
  return found != classes_.end() && classes[found->second].is_subobject == subobject
             ? std::optional(found->second)
             : std::nullopt;
}

std::vector<std::size_t> Restorer::hold_back(std::span<const SavedActor> actors, bool placed_too) {
  std::vector<std::size_t> held(actors.size(), not_held);
  std::vector<std::size_t> open;
  for (std::size_t index = 0; index < actors.size(); ++index) {
    if (const Shape& shape = saving_.shapes[actors[index].shape]; !class_of(shape)) {
      ++problems_["there is no class of actor " + in_quotes(shape.name) +
                  ", so such actors stay saved"];
    } else if (!placed_too || actors[index].placed_key == 0) {
      continue;
    }
    held[index] = index;
    open.push_back(index);
  }
  std::unordered_multimap<LastingId, std::size_t> below;
  for (std::size_t index = 0; !open.empty() && index < actors.size(); ++index) {
    for (const LastingId above : {actors[index].parent, actors[index].owner}) {
      if (above) {
        below.emplace(above, index);
      }
    }
  }
  for (std::size_t item = 0; item < open.size(); ++item) {
    for (auto [next, end] = below.equal_range(actors[open[item]].id); next != end; ++next) {
      if (held[next->second] == not_held) {
        held[next->second] = held[open[item]];
        open.push_back(next->second);
      }
    }
  }
  return held;
}

// Every actor exists before any value is read, since a field may name one later in the batch.
std::vector<ActorId> Restorer::restore(std::span<const SavedActor* const> actors, ActorId placed) {
  std::vector<ActorId> made;
  made.reserve(actors.size());
  for (const SavedActor* saved : actors) {
    if (saving_.lasting.find(saved->id) != no_actor) {
      incoming_.insert(saved->id);
    }
  }
  for (const SavedActor* saved : actors) {
    const ActorId actor = made.emplace_back(take_place(*saved, made.empty() ? placed : ActorId{}));
    apply_settings(actor.slot, *saved);
  }
  for (std::size_t item = 0; item < actors.size(); ++item) {
    apply_values(made[item].slot, *actors[item]);
    apply_links(made[item].slot, *actors[item]);
  }
  saving_.lasting.on_restored(made);
  return made;
}

ActorId Restorer::take_place(const SavedActor& saved, ActorId placed) {
  World& world = saving_.world;
  ActorId actor = placed;
  if (const ActorIndex copy = saving_.lasting.find(saved.id); copy != no_actor) {
    if (!placed && world.actor(copy).class_index == class_of(saving_.shapes[saved.shape])) {
      strip(copy, saved);
      actor = world.actors().id(copy);
    } else {
      world.destroy(copy);
    }
  }
  actor = actor ? actor : spawn(saved);
  world.set_authority(actor.slot,
                      source_ == Source::border ? Authority::elsewhere : Authority::here);
  if (saved.passing && source_ == Source::save) {
    values_.name(saved.id, actor);
  } else {
    saving_.lasting.add(actor.slot, saved.id,
                        saved.passing ? Identity::passing : Identity::lasting);
  }
  return actor;
}

void Restorer::strip(ActorIndex index, const SavedActor& saved) {
  World& world = saving_.world;
  const auto differs = [&](ActorIndex linked, LastingId id) {
    return linked != no_actor && saving_.lasting.id_of(linked) != id;
  };
  saving_.lasting.forget_leftovers(index);
  if (differs(world.graph().settings(index).parent, saved.parent)) {
    world.hierarchy().attach(index, no_actor);
  }
  if (differs(world.graph().dependency(index), saved.dependency)) {
    world.relevancy().change(
        index, [&](relevancy::Graph& graph) { graph.set_dependency(index, no_actor); });
  }
  const Extras* extras = world.actor(index).extras.get();
  if (extras == nullptr) {
    return;
  }
  // What is attached to a copy that becomes this server's has a record too, or is out of date.
  const std::vector children = extras->attachment.children;
  for (const ActorIndex child : children) {
    if (source_ != Source::border && !incoming_.contains(saving_.lasting.id_of(child))) {
      world.hierarchy().detach(child);
    }
  }
  if (extras->placed_key != 0 &&
      (extras->placed_key != saved.placed_key || source_ != Source::border)) {
    world.set_placed_key(index, 0);
  }
  std::map<std::uint32_t, std::optional<std::uint32_t>> classes;
  for (const SavedSubobject& one : saved.subobjects) {
    classes[one.key] = class_of(saving_.shapes[one.shape], true);
  }
  for (const Subobject& subobject : extras->subobjects.all()) {
    if (classes[subobject.key] != subobject.class_index) {
      world.actors().remove_subobject(index, subobject.key);
    }
  }
  world.actors().finish_removals();
}

ActorId Restorer::spawn(const SavedActor& saved) {
  const std::uint32_t class_index = class_of(saving_.shapes[saved.shape]).value_or(0);
  const std::vector<schema::ArchetypeLayout>& presets =
      saving_.world.layout().classes[class_index].archetypes;
  const auto preset = std::ranges::find(presets, saved.archetype, &schema::ArchetypeLayout::name);
  if (preset == presets.end() && !saved.archetype.empty()) {
    ++problems_["there is no archetype " + in_quotes(saved.archetype) +
                ", so its actors keep their values without one"];
  }
  return saving_.world.spawn({.class_index = class_index,
                              .archetype = preset == presets.end() ? 0 : preset->local.number,
                              .temporary = saved.temporary,
                              .space = saved.space});
}

void Restorer::apply_settings(ActorIndex index, const SavedActor& saved) {
  World& world = saving_.world;
  world.actor(index).outlives_owner = saved.outlives_owner;
  world.set_space(index, saved.space);
  world.audiences().set_team(index, saved.team);
  for (unsigned number = 0; number < schema::audience_numbers; ++number) {
    world.audiences().set_switch(index, number, (saved.switches >> number & 1) != 0);
  }
  if (const relevancy::Actor& now = world.graph().settings(index);
      saved.group != now.group || saved.cull_distance != now.cull_distance.value_or(0) ||
      saved.priority != now.priority.value_or(0)) {
    const auto unless_zero = [](float value) {
      return value == 0 ? std::nullopt : std::optional(value);
    };
    world.relevancy().change(index, [&](relevancy::Graph& graph) {
      graph.set_group(index, saved.group);
      graph.set_cull_distance(index, unless_zero(saved.cull_distance));
      graph.set_priority(index, unless_zero(saved.priority));
    });
  }
  constexpr std::uint64_t longest_ms = 1'000'000'000'000;
  const std::uint64_t left_ms =
      std::min(std::max(saved.ends_at_ms, clock_ms_ + 1) - clock_ms_, longest_ms);
  saving_.expiry.set_lifetime(index,
                              saved.ends_at_ms == 0 ? 0 : static_cast<double>(left_ms) / 1000);
}

void Restorer::apply_values(ActorIndex index, const SavedActor& saved) {
  ActorTable& actors = saving_.world.actors();
  read_object(saving_.shapes[saved.shape], saved.values, 0, actors.layout_of(index),
              actors.edit(index), saved);

  // Those that were set aside before get another try, in the order of their keys.
  std::map<std::uint32_t, Misfit> subobjects;
  for (const SavedSubobject& one : saved.subobjects) {
    subobjects[one.key] = {one.key,
                           true,
                           one.parent,
                           one.needs,
                           saving_.shapes[one.shape],
                           std::string(wire::as_text(one.values))};
  }
  for (const Misfit& misfit : saved.misfits) {
    if (misfit.is_subobject) {
      subobjects[misfit.key] = misfit;
    }
  }
  for (auto& [key, subobject] : subobjects) {
    const std::optional class_index = class_of(subobject.shape, true);
    if (!class_index ||
        (subobject.parent != 0 && actors.find_subobject(index, subobject.parent) == nullptr)) {
      ++problems_["a subobject " + in_quotes(subobject.shape.name) +
                  " has lost its class or its parent's, and is kept as bytes"];
      misfits_.push_back(std::move(subobject));
      std::ranges::copy_if(
          saved.misfits, std::back_inserter(misfits_),
          [own = key](const Misfit& one) { return !one.is_subobject && one.key == own; });
      continue;
    }
    if (actors.find_subobject(index, key) == nullptr) {
      saving_.world.add_subobject(index,
                                  {.key = key,
                                   .parent = subobject.parent,
                                   .class_index = *class_index,
                                   .needs = subobject.needs},
                                  nullptr);
    }
    read_object(subobject.shape, wire::as_bytes(subobject.values), key,
                saving_.world.layout().classes[*class_index],
                actors.edit(index, *actors.find_subobject(index, key)), saved);
  }
  if (saved.last_key != 0) {
    actors.extras(index).subobjects.skip_keys(saved.last_key);
  }
  if (!misfits_.empty()) {
    saving_.lasting.edit_leftovers(index).misfits = std::exchange(misfits_, {});
  }
}

void Restorer::read_object(const Shape& shape, wire::Bytes values, std::uint32_t key,
                           const schema::ClassLayout& layout, void* object,
                           const SavedActor& saved) {
  const auto set_aside = [&](Misfit misfit) {
    ++problems_["field " + in_quotes(misfit.shape.name) + " of " + in_quotes(layout.name) +
                " does not fit this schema, and is kept as bytes"];
    misfits_.push_back(std::move(misfit));
  };
  // A field that was set aside comes back only if the record has no newer value for it. Of several,
  // the last is the newest.
  for (const Misfit& misfit : saved.misfits) {
    if (misfit.is_subobject || misfit.key != key) {
      continue;
    }
    const schema::Value* field = find_named(layout.declared, misfit.shape.name, 0);
    const auto supplies = [&](const Shape& part) {
      return part.name == field->name && ValueReader::is_kin(part, *field);
    };
    const auto is_newer = [&](const Misfit& other) {
      return &other > &misfit && !other.is_subobject && other.key == key && supplies(other.shape);
    };
    wire::ByteReader reader(wire::as_bytes(misfit.values));
    if (field != nullptr && (std::ranges::any_of(shape.parts, supplies) ||
                             std::ranges::any_of(saved.misfits, is_newer))) {
      misfits_.push_back(misfit);
    } else if (field == nullptr ||
               !values_.read(misfit.shape, reader, *field, schema::at(object, field->offset))) {
      set_aside(misfit);
    }
  }
  wire::ByteReader reader(values);
  for (std::size_t index = 0; index < shape.parts.size(); ++index) {
    const Shape& part = shape.parts[index];
    const wire::Bytes from = reader.rest();
    const schema::Value* field = find_named(layout.declared, part.name, index);
    if (field == nullptr) {
      skip_value(part, reader);
    }
    if (field == nullptr ||
        !values_.read(part, reader, *field, schema::at(object, field->offset))) {
      set_aside(
          {.key = key,
           .shape = part,
           .values = std::string(wire::as_text(from.first(from.size() - reader.rest().size())))});
    }
  }
}

void Restorer::apply_links(ActorIndex index, const SavedActor& saved) {
  LastingActors& lasting = saving_.lasting;
  const auto link = [&](LastingActors::Link kind, LastingId id) {
    const ActorId passing = id ? values_.passing_actor(id) : ActorId{};
    const ActorIndex target = passing ? passing.slot : (id ? lasting.find(id) : no_actor);
    const bool linked = target != no_actor && lasting.link(index, kind, target);
    if (id && !linked) {
      lasting.edit_leftovers(index).links[kind] = id;
    }
    if (target != no_actor && !linked) {
      ++problems_["a " + in_quotes(saving_.world.actors().layout_of(index).name) +
                  " can no longer be attached or tied as it was saved"];
    }
    return linked;
  };
  // To attach a copy again to the parent that it has would be a teleport.
  if (saving_.world.graph().settings(index).parent == no_actor) {
    link(LastingActors::parent_link, saved.parent);
  }
  link(LastingActors::dependency_link, saved.dependency);
  if (!link(LastingActors::owner_link, saved.owner) && saved.had_player && owner_.player) {
    saving_.world.hierarchy().set_owner(index, owner_);
  }
}

std::vector<std::string> Restorer::problems() const {
  std::vector<std::string> lines;
  lines.reserve(problems_.size());
  for (const auto& [problem, count] : problems_) {
    lines.push_back(count == 1 ? problem : problem + " (" + std::to_string(count) + " times)");
  }
  return lines;
}

}  // namespace throng::server
