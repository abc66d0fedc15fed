// The public Server: saving and restoring.
#include <set>

#include <throng/server.hpp>

#include "engine/server/saving/actor_writer.hpp"
#include "engine/server/saving/restorer.hpp"
#include "engine/server/server_core.hpp"

namespace throng {

std::vector<std::byte> Server::save(std::span<const ActorId> actors) const {
  using server::Extras;
  server::Saving& saving = core_->saving();
  const server::World& world = core_->world();
  std::vector<server::ActorIndex> list;
  std::set<server::ActorIndex> listed;
  const auto add = [&](server::ActorIndex index) {
    if (world.actor(index).lifecycle == server::Lifecycle::replicated &&
        listed.insert(index).second) {
      list.push_back(index);
    }
  };
  for (const ActorId actor : actors) {
    core_->require_replicated(actor, "save");
    add(actor.slot);
  }
  server::ActorWriter writer(saving);
  // The list grows as it is walked.
  for (std::size_t item = 0; item < list.size(); ++item) {  // NOLINT(modernize-loop-convert)
    const server::ActorIndex index = list[item];
    std::ranges::for_each(world.hierarchy().children(index, &Extras::ownership), add);
    for (const server::ActorIndex child : world.hierarchy().children(index, &Extras::attachment)) {
      if (const PlayerId player = world.actor(child).owner.player;
          !player || player == world.actor(index).owner.player) {
        add(child);
      }
    }
    if (!world.actor(index).lasting) {
      writer.name(world.actors().id(index), saving.lasting.new_id());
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
  if (!writer.failed_field().empty()) {
    throw Error("save: the custom codec of \"" + writer.failed_field() + "\" threw");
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
    if (find(actor.id)) {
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
  core_->require(actor, "lasting_id");
  return core_->saving().lasting.id_of(actor.slot);
}

ActorId Server::find(LastingId id) const {
  return core_->world().actors().id(core_->saving().lasting.find(id));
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
