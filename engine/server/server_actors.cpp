// The public Server: actors and subobjects.
#include <limits>

#include <throng/server.hpp>

#include "engine/schema/builtin_fields.hpp"
#include "engine/schema/dynamic_layout.hpp"
#include "engine/server/server_core.hpp"

namespace throng {
namespace {

using server::Extras;
using server::World;

[[noreturn]] void fail(const char* function, const std::string& problem) {
  throw Error(std::string(function) + ": " + problem);
}

bool is_backed_by(const schema::ClassLayout& entry, detail::TypeKey type) {
  return !entry.object.views.empty() && entry.object.views[0].key == type;
}

/// The index of the class `named`, or else of the only class of actor (or of subobject) that the
/// struct `type` backs. Throws Error if there is no such class.
std::uint32_t find_class(const schema::Layout& layout, detail::TypeKey type, ClassId named,
                         bool subobject, const char* function) {
  const char* kind = subobject ? "subobject" : "actor";
  if (named) {
    if (named.number > layout.classes.size() ||
        layout.classes[named.number - 1].is_subobject != subobject) {
      fail(function, "class " + std::to_string(named.number) + " is no class of " + kind);
    }
    if (type != nullptr && !is_backed_by(layout.classes[named.number - 1], type)) {
      fail(function, "another struct backs \"" + layout.classes[named.number - 1].name + '"');
    }
    return named.number - 1;
  }
  const schema::ClassLayout* found = nullptr;
  for (const schema::ClassLayout& entry : layout.classes) {
    if (entry.is_subobject == subobject && is_backed_by(entry, type)) {
      if (found != nullptr) {
        fail(function, "this struct backs both \"" + found->name + "\" and \"" + entry.name +
                           "\"; give class_id");
      }
      found = &entry;
    }
  }
  if (found == nullptr) {
    fail(function, type == nullptr ? "give class_id or archetype"
                                   : std::string("this struct backs no class of ") + kind);
  }
  return found->local.number - 1;
}

std::size_t offset_of(const schema::ClassLayout& layout, detail::TypeKey type) {
  for (const detail::TypeView& view : layout.object.views) {
    if (view.key == type) [[likely]] {
      return view.offset;
    }
  }
  fail("edit", "it is a \"" + layout.name + "\", which this struct does not back");
}

void check_audience_number(unsigned number, const char* function) {
  if (number >= schema::audience_numbers) {
    fail(function, "the audience number must be from 0 to 7, not " + std::to_string(number));
  }
}

void require_position(const World& world, ActorId actor, const char* function) {
  const schema::ClassLayout& layout = world.layout().classes[world.actor(actor.slot).class_index];
  if (!layout.position) {
    fail(function, "class \"" + layout.name + "\" has no position");
  }
}

void check_space(std::uint32_t space, const char* function) {
  if (space == std::numeric_limits<std::uint32_t>::max()) {
    fail(function, "a space's number must be below " + std::to_string(space));
  }
}

void check_lifetime(double seconds, const char* function) {
  if (!(seconds >= 0 && seconds <= 1e9)) {
    fail(function, "a lifetime must be from 0 to 1e9 seconds");
  }
}

void check_key(const server::PlacedActors& placed, std::uint64_t key, bool again) {
  if (again && !placed.gone().contains(key)) {
    fail("place_again", "key " + std::to_string(key) +
                            (placed.contains(key) ? " has its actor" : " was never placed"));
  }
  if (!again && placed.contains(key)) {
    fail("place", "key " + std::to_string(key) + " has been used");
  }
}

}  // namespace

ActorId Server::spawn_erased(detail::TypeKey type, const void* state, const SpawnOptions& options,
                             std::uint64_t placed_key, bool again) {
  World& world = core_->world();
  const ArchetypeId archetype = options.archetype;
  const std::uint32_t index =
      find_class(world.layout(), type, archetype ? archetype.class_id : options.class_id, false,
                 placed_key == 0 ? "spawn" : "place");
  if (archetype && (archetype.number > world.layout().classes[index].archetypes.size() ||
                    (options.class_id && options.class_id != archetype.class_id))) {
    fail("spawn", "the archetype is not one of that class");
  }
  const schema::ClassLayout& layout = world.layout().classes[index];
  if (options.prediction != 0 && (!layout.prediction || !options.owner)) {
    fail("spawn",
         "a prediction needs an owner, and class \"" + layout.name + "\" to be predictable()");
  }
  check_space(options.space, "spawn");
  check_lifetime(options.lifetime_seconds, "spawn");
  const server::Owner owner = core_->owner_for(options.owner, "spawn");
  // What a placed actor starts with is its baseline, so it needs a state in any case.
  schema::Object defaults;
  if (state == nullptr && placed_key != 0) {
    defaults = schema::Object(layout.object);
    state = archetype ? layout.archetypes[archetype.number - 1].state.get() : defaults.get();
  }
  server::WorldSaver* const saver = placed_key == 0 ? nullptr : core_->saver();
  // What the store has from before its zone shrank is placed all the same, and then crosses.
  if (const auto& places = core_->cluster_hooks().places;
      saver != nullptr && places && layout.position && options.space == 0 &&
      !saver->has_unplaced(placed_key) && !places(protocol::local_position(layout, state))) {
    return {};
  }
  if (placed_key != 0) {
    check_key(world.placed(), placed_key, again);
  }
  if (saver != nullptr && saver->take_gone_key(placed_key)) {
    const Vec3 site = protocol::to_vec3(protocol::local_position(layout, state));
    world.placed().add_destroyed(placed_key, {site, options.space, index});
    return {};
  }
  const ActorId actor = world.spawn({.class_index = index,
                                     .state = state,
                                     .archetype = archetype.number,
                                     .placed_key = placed_key,
                                     .temporary = options.temporary,
                                     .space = options.space});
  world.actor(actor.slot).outlives_owner = options.outlives_owner;
  core_->expiry().set_lifetime(actor.slot, options.lifetime_seconds);
  world.actor(actor.slot).user_value = options.user_value;
  if (owner.player) {
    world.hierarchy().set_owner(actor.slot, owner);
  }
  if (options.prediction != 0 && layout.prediction) {
    schema::store_builtin(layout, *layout.prediction, world.actors().edit(actor.slot),
                          options.prediction);
  }
  if ((saver == nullptr || !saver->restore_placed(actor, placed_key)) && options.lasting) {
    core_->saving().lasting.add(actor.slot, core_->saving().lasting.new_id());
  }
  return actor;
}

ActorId Server::place_erased(detail::TypeKey type, const void* state, const SpawnOptions& options,
                             std::uint64_t key) {
  if (key == 0) {
    fail("place", "key 0 is not allowed");
  }
  return spawn_erased(type, state, options, key);
}

ActorId Server::place_again_erased(detail::TypeKey type, const void* state,
                                   const SpawnOptions& options, std::uint64_t key) {
  if (key == 0) {
    fail("place_again", "key 0 was never placed");
  }
  return spawn_erased(type, state, options, key, true);
}

void* Server::edit_erased(detail::TypeKey type, ActorId actor) {
  World& world = core_->world();
  const std::size_t offset =
      offset_of(world.layout().classes[core_->require_own(actor, "edit").class_index], type);
  return schema::at(world.actors().edit(actor.slot), offset);
}

void* Server::edit_erased(detail::TypeKey type, SubobjectId subobject) {
  World& world = core_->world();
  core_->require_own(subobject.actor, "edit");
  server::Subobject& found = core_->require(subobject, "edit");
  const std::size_t offset = offset_of(world.layout().classes[found.class_index], type);
  return schema::at(world.actors().edit(subobject.actor.slot, found), offset);
}

void* Server::edit_field_erased(detail::TypeKey type, ActorId actor, std::string_view field) {
  World& world = core_->world();
  const auto& layout = world.layout().classes[core_->require_own(actor, "edit_field").class_index];
  const schema::Value* value = layout.find(field, type);
  if (value == nullptr) {
    fail("edit_field",
         '"' + layout.name + "\" has no field \"" + std::string(field) + "\" of this type");
  }
  return schema::at(world.actors().edit(actor.slot), value->offset);
}

const void* Server::get_erased(detail::TypeKey type, SubobjectId target) const {
  const World& world = core_->world();
  const auto view = [&](const auto* found) -> const void* {
    if (found == nullptr) {
      return nullptr;
    }
    const server::ObjectStore& store = *world.actors().stores()[found->class_index];
    return detail::view_as(store.layout().object.views, store.state(found->row), type);
  };
  const server::Actor* actor = world.find(target.actor);
  return actor == nullptr || target.key == 0
             ? view(actor)
             : view(world.actors().find_subobject(target.actor.slot, target.key));
}

const void* Server::get_field_erased(detail::TypeKey type, ActorId actor,
                                     std::string_view field) const {
  const server::Actor* found = core_->world().find(actor);
  if (found == nullptr) {
    return nullptr;
  }
  const server::ObjectStore& store = *core_->world().actors().stores()[found->class_index];
  const schema::Value* value = store.layout().find(field, type);
  return value == nullptr ? nullptr : schema::at(store.state(found->row), value->offset);
}

void Server::destroy(ActorId actor) {
  core_->require_own(actor, "destroy");
  core_->player_manager().viewer_updater().end_possession(actor.slot);
  core_->world().destroy(actor.slot);
}

void Server::set_lifetime(ActorId actor, double seconds) {
  core_->require_own(actor, "set_lifetime");
  check_lifetime(seconds, "set_lifetime");
  core_->expiry().set_lifetime(actor.slot, seconds);
}

void Server::tear_off(ActorId actor) {
  server::Actor& found = core_->require_own(actor, "tear_off");
  if (found.lasting()) {
    fail("tear_off", "a lasting actor cannot be torn off; destroy() it, and spawn one that can");
  }
  core_->player_manager().viewer_updater().end_possession(actor.slot);
  found.owner.possessed = false;
  core_->world().tear_off(actor.slot);
}

void Server::force_update(ActorId actor) {
  core_->require(actor, "force_update");
  core_->world().force_update(actor.slot);
}

bool Server::exists(ActorId actor) const {
  return core_->world().find(actor) != nullptr;
}

bool Server::is_copy(ActorId actor) const {
  return core_->require(actor, "is_copy").is_copy();
}

void Server::set_user_value(ActorId actor, std::uint64_t value) {
  core_->require(actor, "set_user_value").user_value = value;
}

void Server::set_owner(ActorId actor, PlayerId player) {
  const server::Actor& found = core_->require_own(actor, "set_owner");
  const server::Owner owner = core_->owner_for(player, "set_owner");
  if (!found.owner.possessed || found.owner.player != player) {
    core_->player_manager().viewer_updater().end_possession(actor.slot);
    core_->world().hierarchy().set_owner(actor.slot, owner);
  }
}

void Server::set_owner_actor(ActorId actor, ActorId owner) {
  core_->require_own(actor, "set_owner_actor");
  core_->require_own(owner, "set_owner_actor");
  if (core_->world().hierarchy().descends(owner.slot, actor.slot, &Extras::ownership)) {
    fail("set_owner_actor", "an actor cannot own itself, even through others");
  }
  core_->player_manager().viewer_updater().end_possession(actor.slot);
  core_->world().hierarchy().set_owner(actor.slot, owner.slot);
}

PlayerId Server::owner(ActorId actor) const {
  return core_->require(actor, "owner").owner.player;
}

void Server::attach(ActorId actor, ActorId parent) {
  for (const ActorId each : {actor, parent}) {
    core_->require_replicated(each, "attach");
    require_position(core_->world(), each, "attach");
  }
  if (core_->world().hierarchy().descends(parent.slot, actor.slot, &Extras::attachment)) {
    fail("attach", "an actor cannot be attached to itself, even through others");
  }
  server::Hierarchy& hierarchy = core_->world().hierarchy();
  if (hierarchy.parent(actor.slot, &Extras::attachment) != parent.slot) {
    core_->move_to_space(actor.slot, space(parent));
    hierarchy.attach(actor.slot, parent.slot);
  }
}

void Server::set_space(ActorId actor, std::uint32_t space) {
  core_->require_replicated(actor, "set_space");
  check_space(space, "set_space");
  if (parent(actor) && space != this->space(actor)) {
    fail("set_space", "an attached actor is in its parent's space; move that, or detach() first");
  }
  core_->move_to_space(actor.slot, space);
}

void Server::set_space(PlayerId player, std::uint32_t space) {
  const server::ViewerSettings& old = core_->require(player, "set_space").viewer_settings;
  check_space(space, "set_space");
  if (old.space == space) {
    return;
  }
  if (old.possessed) {
    fail("set_space", "a player is in the space of the actor that they possess; move that");
  }
  core_->player_manager().viewer_updater().edit(player).space = space;
}

void Server::detach(ActorId actor) {
  core_->require_own(actor, "detach");
  core_->world().hierarchy().detach(actor.slot);
}

ActorId Server::parent(ActorId actor) const {
  core_->require(actor, "parent");
  return core_->world().actors().id(
      core_->world().hierarchy().parent(actor.slot, &Extras::attachment));
}

Vec3 Server::world_position(ActorId actor) const {
  const auto [x, y, z] = precise_world_position(actor);
  return protocol::to_vec3({x, y, z});
}

PreciseVec3 Server::precise_world_position(ActorId actor) const {
  core_->require(actor, "world_position");
  require_position(core_->world(), actor, "world_position");
  const auto [x, y, z] = core_->world().hierarchy().world_position(actor.slot);
  return {x, y, z};
}

void Server::set_team(ActorId actor, std::uint32_t team) {
  core_->require_own(actor, "set_team");
  core_->world().audiences().set_team(actor.slot, team);
}

void Server::set_member(ActorId actor, PlayerId player, bool member, std::uint8_t number) {
  core_->require_own(actor, "set_member");
  check_audience_number(number, "set_member");
  if (!player) {
    fail("set_member", "no player was given");
  }
  // A player who has left is a member of nothing.
  if (exists(player)) {
    core_->world().audiences().set_member(actor.slot, player, number, member);
  }
}

void Server::set_switch(ActorId actor, bool on, std::uint8_t number) {
  core_->require_own(actor, "set_switch");
  check_audience_number(number, "set_switch");
  core_->world().audiences().set_switch(actor.slot, number, on);
}

AssetId Server::asset(std::string_view name) {
  if (name.empty() || name.size() > protocol::max_asset_bytes) {
    fail("asset", "a name has 1 to 1024 bytes, not " + std::to_string(name.size()));
  }
  return core_->assets().add(name);
}

std::string_view Server::asset_name(AssetId asset) const {
  return core_->assets().name(asset);
}

Status Server::call_erased(detail::TypeKey type, ActorId actor, const void* arguments) {
  return core_->call(type, {.actor = actor}, arguments);
}

Status Server::call_erased(detail::TypeKey type, SubobjectId subobject, const void* arguments) {
  core_->require(subobject, "call");
  return core_->call(type, subobject, arguments);
}

Status Server::broadcast_erased(detail::TypeKey type, const void* arguments) {
  const std::optional index = core_->world().layout().find_call(type);
  if (!index) {
    fail("broadcast", "this struct is not a call of the schema");
  }
  return core_->broadcast_at(*index, arguments);
}

Status Server::broadcast_named(std::string_view call, const std::vector<NamedValue>& arguments) {
  const schema::Layout& layout = core_->world().layout();
  const std::uint32_t index = layout.call_named(call);
  return core_->broadcast_at(index, schema::make_arguments(layout.calls[index], arguments).get());
}

SubobjectId Server::add_erased(detail::TypeKey type, SubobjectId parent, const void* state,
                               const SubobjectOptions& options) {
  core_->require_own(parent.actor, "add");
  if (parent.key != 0) {
    core_->require(parent, "add");
  }
  check_audience_number(options.audience_number, "add");
  if (options.audience == Audience::initial_only) {
    fail("add", "Audience::initial_only is for fields, not subobjects");
  }
  World& world = core_->world();
  const server::Subobject subobject{
      .parent = parent.key,
      .class_index = find_class(world.layout(), type, options.class_id, true, "add"),
      .needs = schema::right_of(options.audience, options.audience_number)};
  return {.actor = parent.actor, .key = world.add_subobject(parent.actor.slot, subobject, state)};
}

void Server::remove(SubobjectId subobject) {
  core_->require_own(subobject.actor, "remove");
  core_->require(subobject, "remove");
  core_->world().remove_subobject(subobject.actor.slot, subobject.key);
}

bool Server::exists(SubobjectId subobject) const {
  return exists(subobject.actor) &&
         core_->world().actors().find_subobject(subobject.actor.slot, subobject.key) != nullptr;
}

Status Server::call_named(SubobjectId subobject, std::string_view call,
                          const std::vector<NamedValue>& arguments) {
  const schema::Layout& layout = core_->world().layout();
  const std::uint32_t index = layout.call_named(call);
  return core_->call_at(index, subobject,
                        schema::make_arguments(layout.calls[index], arguments).get());
}

}  // namespace throng
