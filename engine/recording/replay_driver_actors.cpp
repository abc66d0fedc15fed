// How one recorded actor is written to the server.
#include <algorithm>

#include "engine/recording/replay_driver.hpp"
#include "engine/schema/numbers.hpp"
#include "engine/schema/object.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::recording {

using server::Extras;

void ReplayDriver::update_parts(const RecordedActor& actor) {
  LiveIds::Entry& entry = ids_.by_slot.at(actor.slot);
  std::erase_if(entry.keys, [&](const auto& keys) {
    const server::Subobject* live = world_.actors().find_subobject(entry.live.slot, keys.second);
    const auto part =
        std::ranges::lower_bound(actor.parts, keys.first, {}, &RecordedSubobject::key);
    const bool stays = live != nullptr && part != actor.parts.end() && part->key == keys.first &&
                       part->class_index == live->class_index;
    if (live != nullptr && !stays) {
      world_.remove_subobject(entry.live.slot, keys.second);
    }
    return !stays;
  });
  for (const RecordedSubobject& part : actor.parts) {
    const SubobjectId parent = ids_(SubobjectId{actor.id(), part.parent});
    if (parent.actor && !entry.keys.contains(part.key)) {
      entry.keys[part.key] = world_.add_subobject(
          entry.live.slot,
          {.parent = parent.key, .class_index = part.class_index, .needs = part.needs}, nullptr);
    }
  }
}

void ReplayDriver::write_state(const RecordedActor& actor, Stamp since) {
  const auto write = [&](const auto& object, auto edit) {
    const schema::ClassLayout& layout = world_.layout().classes[object.class_index];
    for (std::size_t index = 0; index < object.fields.size(); ++index) {
      if (object.fields[index].changed > since && layout.motion != index) {
        const schema::Value& value = layout.fields[index];
        read_value(value, object.fields[index].bits, schema::at(edit(), value.offset));
      }
    }
  };
  const server::ActorIndex index = ids_(actor.id()).slot;
  write(actor, [&] { return world_.actors().edit(index); });
  write_motion(actor, since == 0);
  if (actor.subobjects_changed <= since) {
    return;
  }
  for (const RecordedSubobject& part : actor.parts) {
    if (auto* live =
            world_.actors().find_subobject(index, ids_(SubobjectId{actor.id(), part.key}).key)) {
      write(part, [&] { return world_.actors().edit(index, *live); });
    }
  }
}

void ReplayDriver::read_value(const schema::Value& value, const wire::BitBuffer& bits,
                              void* memory) {
  schema::KeepAll resolver;
  wire::BitReader reader = bits.reader();
  schema::decode(value, reader, memory, resolver);
  translate(value, memory);
}

// NOLINTNEXTLINE(misc-no-recursion): values nest as deep as their schema, which has a limit.
void ReplayDriver::translate(const schema::Value& value, void* memory) {
  if (!value.has_references && !value.has_assets) {
    return;
  }
  if (value.type == ValueType::actor) {
    schema::store(memory, ids_(schema::load<ActorId>(memory)));
  } else if (value.type == ValueType::subobject) {
    schema::store(memory, ids_(schema::load<SubobjectId>(memory)));
  } else if (value.type == ValueType::asset) {
    const auto name = recorded_.assets.find(schema::load<AssetId>(memory).number);
    schema::store(memory, name == recorded_.assets.end() ? AssetId{} : server_.asset(name->second));
  } else if (value.type == ValueType::structure) {
    for (const schema::Value& part : value.parts) {
      translate(part, schema::at(memory, part.offset));
    }
  } else {
    for (std::size_t index = 0; index < value.container.size(memory); ++index) {
      translate(value.parts[0], value.container.at(memory, index));
    }
  }
}

void ReplayDriver::clear_stale_links(const RecordedActor& actor) {
  const ActorId live = ids_(actor.id());
  // In this earlier pass, since attaching takes the parent's space.
  if (world_.graph().settings(live.slot).space != actor.settings.space) {
    world_.relevancy().change(live.slot, [&](relevancy::Graph& graph) {
      graph.set_space(live.slot, actor.settings.space);
    });
  }
  // Not detach(), which would rewrite the position that has just been set.
  if (const ActorId parent = server_.parent(live);
      parent && parent != ids_(actor.settings.parent)) {
    world_.hierarchy().attach(live.slot, server::no_actor);
  }
  if (const ActorId dependency = world_.actors().id(world_.graph().dependency(live.slot));
      dependency && dependency != ids_(actor.settings.dependency)) {
    server_.set_dependency(live, {});
  }
}

// Sets only what differs, since each setter makes every viewer recheck the actor's relevancy.
void ReplayDriver::write_settings(const RecordedActor& actor) {
  const ActorSettings& wanted = actor.settings;
  const ActorId live = ids_(actor.id());
  const relevancy::Actor now = world_.graph().settings(live.slot);
  if (now.team != wanted.team) {
    server_.set_team(live, wanted.team);
  }
  if (now.group != wanted.group) {
    server_.set_group(live, wanted.group);
  }
  if (now.cull_distance != wanted.cull_distance || now.priority != wanted.priority) {
    world_.relevancy().change(live.slot, [&](relevancy::Graph& graph) {
      graph.set_cull_distance(live.slot, wanted.cull_distance);
      graph.set_priority(live.slot, wanted.priority);
    });
  }
  if (const ActorId parent = ids_(wanted.parent); parent && parent.slot != now.parent) {
    server_.attach(live, parent);
  }
  if (const ActorId dependency = ids_(wanted.dependency);
      dependency && dependency.slot != now.dependency) {
    server_.set_dependency(live, dependency);
  }
  const Extras* extras = world_.actor(live.slot).extras.get();
  if ((extras == nullptr ? 0 : extras->switches) != wanted.switches) {
    for (unsigned number = 0; number < schema::audience_numbers; ++number) {
      world_.audiences().set_switch(live.slot, number,
                                    ((unsigned{wanted.switches} >> number) & 1U) != 0);
    }
  }
  write_rights(actor);
}

void ReplayDriver::write_rights(const RecordedActor& actor) {
  const server::ActorIndex index = ids_(actor.id()).slot;
  const server::Actor& live = world_.actor(index);
  server::Owner owner = spectators_.owner_of(actor.settings.owner);
  owner.possessed = owner.player && actor.settings.possessed;
  if (live.owner.player != owner.player || live.owner.possessed != owner.possessed) {
    world_.hierarchy().set_owner(index, owner);
  }

  std::vector<Extras::Member> members;
  for (const ActorSettings::Member& member : actor.settings.members) {
    if (const PlayerId player = spectators_.owner_of(member.player).player) {
      members.push_back({.player = player, .sets = member.sets});
    }
  }
  world_.audiences().set_members(index, members);
}

void ReplayDriver::make_calls(std::vector<bool>& made) {
  for (std::size_t index = 0; index < made.size(); ++index) {
    const RecordedCall& call = recorded_.calls[index];
    const schema::CallLayout& layout = world_.layout().calls[call.call];
    const SubobjectId target = ids_(call.target);
    if (made[index] || (call.target.actor && !target.actor) ||
        (target.key != 0 && !server_.exists(target))) {
      continue;
    }
    made[index] = true;
    if (layout.options.to == To::viewers ||
        world_.actor(target.actor.slot).owner.connection != server::no_connection) {
      const schema::Object arguments(layout.object);
      read_value(layout.arguments, call.arguments, arguments.get());
      target.actor ? internals_.call(call.call, target, arguments.get())
                   : internals_.broadcast(call.call, arguments.get());
    }
  }
}

}  // namespace throng::recording
