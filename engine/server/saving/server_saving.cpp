// The public Server: saving and restoring.
#include <set>

#include <throng/server.hpp>

#include "engine/server/saving/actor_writer.hpp"
#include "engine/server/saving/restorer.hpp"
#include "engine/server/server_core.hpp"

namespace throng {

namespace {

using server::Extras;

/// The actors, and then all that goes with them.
std::vector<server::ActorIndex> list_to_save(detail::ServerCore& core,
                                             std::span<const ActorId> actors) {
  const server::World& world = core.world();
  std::vector<server::ActorIndex> list;
  std::set<server::ActorIndex> listed;
  std::set<PlayerId> owners{PlayerId{}};
  const auto add = [&](server::ActorIndex index) {
    if (world.actor(index).lifecycle == server::Lifecycle::replicated &&
        listed.insert(index).second) {
      list.push_back(index);
    }
  };
  for (const ActorId actor : actors) {
    owners.insert(core.require_replicated(actor, "save").owner.player);
    add(actor.slot);
  }
  // The list grows as it is walked.
  for (std::size_t item = 0; item < list.size(); ++item) {  // NOLINT(modernize-loop-convert)
    std::ranges::for_each(world.hierarchy().children(list[item], &Extras::ownership), add);
    for (const server::ActorIndex child :
         world.hierarchy().children(list[item], &Extras::attachment)) {
      if (owners.contains(world.actor(child).owner.player)) {
        add(child);
      }
    }
  }
  return list;
}

}  // namespace

std::vector<std::byte> Server::save_and_destroy(std::span<const ActorId> actors) {
  std::vector bytes = save(actors);
  for (const ActorId actor : core_->world().actors().ids(list_to_save(*core_, actors))) {
    destroy(actor);
  }
  return bytes;
}

std::vector<std::byte> Server::save(std::span<const ActorId> actors) const {
  server::Saving& saving = core_->saving();
  const server::World& world = core_->world();
  const std::vector list = list_to_save(*core_, actors);
  const std::set listed(list.begin(), list.end());
  server::ActorWriter writer(saving);
  for (const server::ActorIndex index : list) {
    if (!world.actor(index).lasting()) {
      writer.values().name(world.actors().id(index), saving.lasting.new_id());
    }
  }

  std::vector<std::vector<std::byte>> records;
  for (const server::ActorIndex index : list) {
    const wire::Bytes record = writer.write(
        index,
        {.keeps_parent = listed.contains(world.hierarchy().parent(index, &Extras::attachment)),
         .keeps_owner = listed.contains(world.hierarchy().parent(index, &Extras::ownership))});
    records.emplace_back(record.begin(), record.end());
  }
  if (const std::string& field = writer.values().failed_field(); !field.empty()) {
    throw Error("save: the custom codec of \"" + field + "\" threw");
  }
  return server::write_save(std::vector<wire::Bytes>(records.begin(), records.end()),
                            saving.shapes);
}

RestoreResult Server::restore(std::span<const std::byte> bytes, PlayerId owner) {
  server::Saving& saving = core_->saving();
  server::Restorer restorer(saving, core_->owner_for(owner, "restore"), 0);
  const server::ReadSave save = server::read_save(bytes, saving.shapes);
  const std::vector held = restorer.hold_back(save.actors, false);
  std::vector<const server::SavedActor*> fitting;
  std::vector<wire::Bytes> rest;
  for (std::size_t index = 0; index < held.size(); ++index) {
    const server::SavedActor& actor = save.actors[index];
    if (saving.lasting.find(actor.id) != server::no_actor) {
      throw Error("restore: the lasting actor " + to_string(actor.id) + " is here already");
    }
    held[index] == server::Restorer::not_held ? fitting.push_back(&actor)
                                              : rest.push_back(save.records[index]);
  }
  RestoreResult result{.actors = restorer.restore(fitting)};
  result.problems = restorer.problems();
  if (!rest.empty()) {
    result.rest = server::write_save(rest, saving.shapes);
  }
  return result;
}

LastingId Server::lasting_id(ActorId actor) const {
  return core_->require(actor, "lasting_id").identity == server::Identity::lasting
             ? core_->saving().lasting.id_of(actor.slot)
             : LastingId{};
}

ActorId Server::find(LastingId id) const {
  const ActorId actor = core_->world().actors().id(core_->saving().lasting.find(id));
  return actor && lasting_id(actor) ? actor : ActorId{};
}

std::string Server::user_id(PlayerId player) const {
  return core_->require(player, "user_id").user_id;
}

void Server::set_user_id(PlayerId player, std::string_view id) {
  constexpr std::size_t max_user_id_bytes = 256;
  server::Player& found = core_->require(player, "set_user_id");
  if (id.empty() || id.size() > max_user_id_bytes) {
    throw Error("set_user_id: an id has 1 to 256 bytes, not " + std::to_string(id.size()));
  }
  if (found.stage == server::Player::Stage::approved ||
      found.stage == server::Player::Stage::joined) {
    throw Error("set_user_id: the player is approved already; hold() them until they are known");
  }
  if (found.stage != server::Player::Stage::leaving) {
    found.user_id = id;
  }
}

}  // namespace throng
