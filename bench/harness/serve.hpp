#pragma once

#include <functional>
#include <optional>

#include <throng/address.hpp>
#include <throng/server.hpp>

#include "bench/report.hpp"
#include "bench/workloads/workload.hpp"

namespace throng::bench {

struct ServeOptions {
  Workload workload{};
  ServerConfig config{};
  /// Of game time. Without it, only SIGINT or SIGTERM ends the run.
  std::optional<double> seconds{};
  /// May be empty.
  std::function<void(Server&)> between_ticks{};
};

using ListeningSink = std::function<void(const Address&, const ServerStats&)>;

/// Hosts a workload in this process. Throws Error if it cannot start.
[[nodiscard]] ServerReport serve(const ServeOptions& options, const ListeningSink& on_listening);

}  // namespace throng::bench
