#pragma once

#include <functional>

#include "engine/server/players/player_manager.hpp"

namespace throng::server {

/// Where a cluster takes part in a server's work. All are empty on a server that runs alone.
struct ClusterHooks {
  /// See EventPump::set_first_source().
  std::function<const Event*()> poll{};
  /// See PlayerManager::set_gate().
  std::function<PlayerManager::Admission(PlayerId)> admit{};
  /// Whether a level's actor at this point of space 0 is for this server to place.
  std::function<bool(const protocol::Point&)> places{};
  /// Runs just before the tick hook, and like it must not throw. See ServerCore::TickHook.
  std::function<void()> on_encoded{};
};

}  // namespace throng::server
