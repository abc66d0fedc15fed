// Moving a player's connection to another server.
#pragma once

#include <string>

#include "host/cluster/directory/directory.hpp"

namespace throng::cluster {

[[nodiscard]] Passenger passenger_of(const Context& context, PlayerId id);

/// One of the two is empty.
struct Invitation {
  std::string redirect{};  ///< This server's address, and a ticket if they came with one.
  std::string refusal{};
};

/// For a passenger in seat 0, on the server that they are to reach.
[[nodiscard]] Invitation invite(const Context& context, const Listing& self,
                                const Passenger& passenger);
/// Sends the player's whole connection away, with what invite() gave.
void redirect(const Context& context, PlayerId id, const std::string& text);

}  // namespace throng::cluster
