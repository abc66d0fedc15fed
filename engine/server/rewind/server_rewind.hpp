#pragma once

#include <optional>

#include "engine/protocol/pose.hpp"

namespace throng::detail {
class ServerCore;
}  // namespace throng::detail

namespace throng::server {

/// See Server::rewind().
[[nodiscard]] std::optional<protocol::Placement> find_drawn(detail::ServerCore& core, ActorId actor,
                                                            PlayerId player,
                                                            std::optional<double> shown_at);

}  // namespace throng::server
