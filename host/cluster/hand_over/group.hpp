#pragma once

#include <vector>

#include "host/cluster/context.hpp"

namespace throng::cluster {

/// What is handed over as one: whole trees of attachment and of ownership, whole connections, and
/// all that would be put away with their players. Of the actors that outlive a player, it has only
/// those that the player possesses.
struct Group {
  std::vector<ActorIndex> actors{};  ///< By rising index.
  std::vector<PlayerId> players{};   ///< By connection, and then by seat.
};

/// The group of an actor that is this server's, or else of a player who exists.
[[nodiscard]] Group gather_group(const Context& context, ActorId actor, PlayerId player = {});
/// The actor whose position decides the group's zone, or `no_actor`. That of a group with players
/// is one that they possess, or ride on.
[[nodiscard]] ActorIndex leader_of(const Context& context, const Group& group);
/// The actor at the top of its tree of attachment.
[[nodiscard]] ActorIndex root_of(const server::World& world, ActorIndex index);

}  // namespace throng::cluster
