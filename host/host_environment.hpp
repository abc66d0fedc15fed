// Builds a Host in other surroundings than those of its process.
#pragma once

#include <functional>

#include <throng/host/host.hpp>

#include "host/cluster_part.hpp"
#include "host/config/settings_sources.hpp"
#include "host/platform/agones_timeouts.hpp"

namespace throng::host {

struct HostEnvironment {
  Variables variables{};
  /// Must stay open while the host lives.
  int log_descriptor = 2;
  /// If set, it is called in place of the Server's constructor.
  std::function<Server(const Schema&, const ServerConfig&)> make_server{};
  AgonesTimeouts agones_timeouts{};
  bool announces = true;  ///< Where it listens, for scripts to wait for.
  OpenBus open_bus{};
  /// If set, the store has no thread, and works whenever this gives true. See StoreThread.
  std::function<bool()> disk{};
};

[[nodiscard]] Host make_host(const Schema& schema, const HostOptions& options,
                             const HostEnvironment& environment);
/// Ends the host without a last save.
void crash(Host host);
/// Null for a host that runs alone.
[[nodiscard]] ClusterPart* cluster_part_of(Host& host);

}  // namespace throng::host
