// throng_server_*: actors and subobjects.
#include "bindings/c/server.hpp"

using namespace throng;
using namespace throng::capi;

ClassId throng_server::class_of(SubobjectId target) const {
  const server::World& world = internals.world();
  const server::Actor* actor = world.find(target.actor);
  if (actor == nullptr || target.key == 0) {
    return {actor == nullptr ? 0U : actor->class_index + 1U};
  }
  const auto* part = world.actors().find_subobject(target.actor.slot, target.key);
  return {part == nullptr ? 0U : part->class_index + 1U};
}

ActorId throng_server::present(throng_actor actor) const {
  if (!server.exists(whole_actor(actor))) {
    fail_as_gone(actor);
  }
  return whole_actor(actor);
}

std::vector<ActorId> throng_server::present(std::span<const throng_actor> actors) const {
  std::vector<ActorId> ids;
  for (const throng_actor actor : actors) {
    ids.push_back(present(actor));
  }
  return ids;
}

namespace {

/// The class of an actor or a subobject. Fails with THRONG_GONE if the id is stale.
ClassId present_class(const throng_server& self, throng_actor actor) {
  const ClassId id = self.class_of(from_c(actor));
  if (!id) {
    fail_as_gone(actor);
  }
  return id;
}

throng_actor add_subobject(throng_server& self, const Entry& entry, const void* object,
                           const throng_spawn_options& given) {
  if (given.parent.generation == 0 || given.temporary != 0 || given.owner.generation != 0 ||
      given.user_value != 0 || given.placed_key != 0 || given.space != 0 || given.prediction != 0 ||
      given.outlives_owner != 0 || given.lasting != 0 || given.lifetime_seconds != 0) {
    refuse(describe(entry) + " is a subobject's: it needs a parent, and takes only an audience");
  }
  present_class(self, given.parent);
  const SubobjectId made = detail::Access::add(
      self.server, from_c(given.parent), object,
      SubobjectOptions{.class_id = {entry.index + 1},
                       .audience = up_to(Audience::nobody, given.audience, "audience"),
                       .audience_number = audience_number(given.audience_number)});
  return to_c(made);
}

/// None for a placed actor that the store has as gone.
throng_actor spawn(throng_server& self, throng_key key, const void* value, std::uint64_t size,
                   const throng_spawn_options& given, bool again) {
  const Entry& named = self.binding.keys().find(key, {Kind::object_class, Kind::archetype});
  const bool is_preset = named.kind == Kind::archetype;
  const Entry& entry = is_preset ? self.binding.keys()[named.owner] : named;
  const void* object =
      value == nullptr && size == 0 ? nullptr : self.binding.to_object(entry, value, size);
  if (const schema::ClassLayout& layout = self.internals.world().layout().classes[entry.index];
      layout.is_subobject && !again) {
    const void* preset = is_preset ? layout.archetypes[named.index].state.get() : nullptr;
    return add_subobject(self, entry, object != nullptr ? object : preset, given);
  }
  if (given.parent.generation != 0 || given.audience != 0 || given.audience_number != 0) {
    refuse(describe(entry) + " is an actor's: it takes no parent and no audience");
  }
  const ClassId class_id{entry.index + 1};
  const SpawnOptions own{
      .class_id = class_id,
      .archetype = {.class_id = class_id, .number = is_preset ? named.index + 1 : 0},
      .owner = self.present_or_none(given.owner),
      .user_value = given.user_value,
      .temporary = given.temporary != 0,
      .space = given.space,
      .lifetime_seconds = given.lifetime_seconds,
      .outlives_owner = given.outlives_owner != 0,
      .prediction = given.prediction,
      .lasting = given.lasting != 0};
  return to_c(again ? detail::Access::place_again(self.server, object, own, given.placed_key)
                    : detail::Access::spawn(self.server, object, own, given.placed_key));
}

}  // namespace

throng_status throng_server_spawn(throng_server* server, throng_key key, const void* value,
                                  uint64_t size, const throng_spawn_options* options,
                                  throng_actor* actor) {
  return guard(__func__, server, [&](throng_server& self) -> throng_status {
    throng_actor& made = need(actor, "actor");
    made = spawn(self, key, value, size, take(options, "options"), false);
    return made.generation != 0 ? THRONG_OK : THRONG_NOTHING;
  });
}

throng_status throng_server_place_again(throng_server* server, throng_key key, const void* value,
                                        uint64_t size, const throng_spawn_options* options,
                                        throng_actor* actor) {
  return guard(__func__, server, [&](throng_server& self) {
    throng_actor& made = need(actor, "actor");
    made = spawn(self, key, value, size, take(options, "options"), true);
  });
}

throng_status throng_server_destroy_actor(throng_server* server, throng_actor actor) {
  return guard(__func__, server, [&](throng_server& self) {
    present_class(self, actor);
    actor.subobject == 0 ? self.server.destroy(whole_actor(actor))
                         : self.server.remove(from_c(actor));
  });
}

throng_status throng_server_get(throng_server* server, throng_actor actor, throng_key key,
                                void* value, uint64_t size) {
  return guard(__func__, server, [&](throng_server& self) {
    const ClassId id = present_class(self, actor);
    const server::World& world = self.internals.world();
    const auto row = actor.subobject == 0
                         ? world.actor(actor.slot).row
                         : world.actors().find_subobject(actor.slot, actor.subobject)->row;
    self.binding.pick(id, key, value, size)
        .export_from(world.actors().stores()[id.number - 1]->state(row), value,
                     self.binding.arena());
  });
}

throng_status throng_server_set(throng_server* server, throng_actor actor, throng_key key,
                                const void* value, uint64_t size) {
  return guard(__func__, server, [&](throng_server& self) {
    const Fields fields = self.binding.pick(present_class(self, actor), key, value, size);
    fields.check(value);
    fields.import_to(self.internals.edit(from_c(actor), "set"), value);
  });
}

throng_status throng_server_call(throng_server* server, throng_actor actor, throng_key call,
                                 const void* arguments, uint64_t size) {
  return guard(__func__, server, [&](throng_server& self) {
    present_class(self, actor);
    const Entry& entry = self.binding.keys().find(call, {Kind::call});
    return self.internals.call(entry.index, from_c(actor),
                               self.binding.to_object(entry, arguments, size));
  });
}

throng_status throng_server_get_actor_info(throng_server* server, throng_actor actor,
                                           throng_actor_info* info) {
  return guard(__func__, server, [&](throng_server& self) {
    const OutStruct answer(info, "info");
    const ClassId class_id = present_class(self, actor);
    const ActorId whole = from_c(actor).actor;
    const server::Actor& found = self.internals.world().actor(actor.slot);
    const bool placed =
        self.internals.world().layout().classes[found.class_index].position.has_value();
    const PlayerId owner = self.server.owner(whole);
    const LastingId lasting = self.server.lasting_id(whole);
    answer.give({.class_key = self.binding.keys().key_of(class_id),
                 .user_value = found.user_value,
                 .owner = to_c(owner),
                 .parent = to_c(self.server.parent(whole)),
                 .ownership = ownership(static_cast<bool>(owner), found.owner.possessed),
                 .has_position = placed,
                 .world_position = to_c(placed ? self.server.world_position(whole) : Vec3{}),
                 .owner_actor = to_c(self.server.owner_actor(whole)),
                 .team = self.server.team(whole),
                 .group = self.server.group(whole),
                 .space = self.server.space(whole),
                 .lasting_id = {.high = lasting.high, .low = lasting.low}});
  });
}

throng_status throng_server_broadcast(throng_server* server, throng_key call, const void* arguments,
                                      uint64_t size) {
  return guard(__func__, server, [&](throng_server& self) {
    const Entry& entry = self.binding.keys().find(call, {Kind::call});
    return self.internals.broadcast(entry.index, self.binding.to_object(entry, arguments, size));
  });
}

throng_status throng_server_set_lifetime(throng_server* server, throng_actor actor,
                                         double seconds) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_lifetime(self.present(actor), seconds);
  });
}

throng_status throng_server_refuse_spawn(throng_server* server, throng_player player,
                                         uint32_t prediction) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.refuse_spawn(self.present(player), prediction);
  });
}

throng_status throng_server_tear_off(throng_server* server, throng_actor actor) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.tear_off(self.present(actor)); });
}

throng_status throng_server_force_update(throng_server* server, throng_actor actor) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.force_update(self.present(actor)); });
}

throng_status throng_server_teleport(throng_server* server, throng_actor actor) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.teleport(self.present(actor)); });
}

throng_status throng_server_rewind(throng_server* server, throng_actor actor, throng_player player,
                                   double shown_at, throng_pose* pose) {
  return guard(__func__, server, [&](throng_server& self) -> throng_status {
    throng_pose& out = need(pose, "pose");
    return give(
        self.server.rewind(self.present(actor), self.present(player), unless_zero(shown_at)), out);
  });
}

throng_status throng_server_attach(throng_server* server, throng_actor actor, throng_actor parent) {
  return guard(__func__, server, [&](throng_server& self) {
    const ActorId child = self.present(actor);
    const ActorId target = self.present_or_none(parent);
    target ? self.server.attach(child, target) : self.server.detach(child);
  });
}

throng_status throng_server_set_owner(throng_server* server, throng_actor actor,
                                      throng_player player) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_owner(self.present(actor), self.present_or_none(player));
  });
}

throng_status throng_server_set_owner_actor(throng_server* server, throng_actor actor,
                                            throng_actor owner) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_owner_actor(self.present(actor), self.present(owner));
  });
}

throng_status throng_server_set_actor_value(throng_server* server, throng_actor actor,
                                            uint64_t value) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_user_value(self.present(actor), value);
  });
}

throng_status throng_server_set_actor_team(throng_server* server, throng_actor actor,
                                           uint32_t team) {
  return guard(__func__, server,
               [&](throng_server& self) { self.server.set_team(self.present(actor), team); });
}

throng_status throng_server_set_member(throng_server* server, throng_actor actor,
                                       throng_player player, uint32_t member, uint32_t number) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_member(self.present(actor), self.present(player), member != 0,
                           audience_number(number));
  });
}

throng_status throng_server_set_switch(throng_server* server, throng_actor actor, uint32_t on,
                                       uint32_t number) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_switch(self.present(actor), on != 0, audience_number(number));
  });
}
