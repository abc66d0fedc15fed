// Fills in an actor's SharedUpdate. `scratch` is working memory.
#pragma once

#include "engine/server/world/actor_table.hpp"
#include "engine/server/world/shared_update.hpp"

namespace throng::server {

/// Makes the pieces of the change at `shared.changed`, which has just been encoded. `shared` must
/// hold nothing yet.
void share_update(const ActorTable& actors, ActorIndex index, SharedUpdate& shared,
                  EncodeContext& scratch);

/// Puts the actor's spawn in the place of any pieces, if it has room and every client with
/// public_rights() may copy it.
void share_spawn(const ActorTable& actors, ActorIndex index, SharedUpdate& shared,
                 EncodeContext& scratch);

}  // namespace throng::server
