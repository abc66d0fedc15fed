#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "engine/server/log.hpp"
#include "engine/server/saving/world_saver.hpp"
#include "engine/server/server_internals.hpp"
#include "host/cluster/zones.hpp"
#include "host/store/store.hpp"

namespace throng::cluster {

using server::ActorIndex;
using server::Extras;
using server::no_actor;

/// Counts the ticks that have run, from 1. Every timeout is in these, so that a server which was
/// paused does not take all the others for silent.
using Ticks = std::uint64_t;

/// What every part of a cluster works on.
struct Context {
  Context(Server& game_server, host::Store& own_store, const host::Settings& own_settings)
      : server(game_server),
        internals(game_server),
        store(own_store),
        saver(own_store.saver()),
        saving(saver.saving()),
        world(saving.world),
        players(internals.player_manager()),
        settings(own_settings),
        options(own_settings.cluster) {
    if (const auto found = settings.zones.find(options.name); found != settings.zones.end()) {
      zone = found->second;
    }
  }

  [[nodiscard]] Ticks ticks(double seconds) const {
    return static_cast<Ticks>(std::ceil(seconds * settings.config.server.tick_rate));
  }
  [[nodiscard]] Ticks after(double seconds) const { return now + ticks(seconds); }
  /// Whether this is one of the ticks that come so far apart.
  [[nodiscard]] bool every(double seconds) const { return now % ticks(seconds) == 0; }
  void log(LogLevel level, const std::string& text) const {
    server::log(internals.config().log, level, "cluster", [&] { return text; });
  }

  Server& server;
  server::ServerInternals internals;
  host::Store& store;
  server::WorldSaver& saver;
  server::Saving& saving;
  server::World& world;
  server::PlayerManager& players;
  const host::Settings& settings;
  const host::ClusterOptions& options;
  std::optional<Zone> zone;
  Ticks now = 1;
};

}  // namespace throng::cluster
