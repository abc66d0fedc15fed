#pragma once

#include <algorithm>

#include "engine/protocol/update_format.hpp"
#include "engine/server/world/actor_table.hpp"

namespace throng::server {

struct WrittenUpdate {
  bool any = false;  ///< If false, the update is empty and need not be sent.
  bool removes_subobject = false;
};

/// Builds any update or spawn, from the bits that the actor's fields were last encoded as. Appends
/// the assets that it names.
WrittenUpdate write_update(const ActorTable& actors, ActorIndex index, Recipient& recipient,
                           protocol::Ownership ownership, wire::BitBuffer& out,
                           std::vector<AssetId>& assets);

/// ObjectStore::pack() for an actor, which gives up if the update would have more than its fields.
/// The client must have acknowledged the actor's last change of parent.
[[nodiscard]] inline ObjectStore::Packed pack_update(const ActorTable& actors, ActorIndex index,
                                                     Tick sent, unsigned tier) {
  const Actor& actor = actors[index];
  const schema::Rights rights = public_rights(actor);
  const Tick parts_changed = actor.extras ? actor.extras->subobjects.changed_for(rights) : 0;
  if (parts_changed > sent) {
    return {};
  }
  return actors.stores()[actor.class_index]->pack(actor.row, sent, rights, tier, parts_changed);
}

}  // namespace throng::server
