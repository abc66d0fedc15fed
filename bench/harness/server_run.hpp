#pragma once

#include <throng/server.hpp>

#include "bench/histogram.hpp"
#include "bench/report.hpp"
#include "bench/window.hpp"
#include "bench/workloads/game.hpp"
#include "engine/server/server_environment.hpp"
#include "io/time.hpp"

namespace throng::bench {

/// A server that hosts a workload, and the meters on it.
class ServerRun {
 public:
  /// Starts to listen. The config's tick rate replaces the workload's, and the workload's level
  /// the config's. Throws Error.
  ServerRun(const Workload& workload, const ServerConfig& config,
            engine::ServerEnvironment environment = {});
  ServerRun(const ServerRun&) = delete;
  ServerRun& operator=(const ServerRun&) = delete;
  ~ServerRun() = default;

  /// Waits for the next tick and runs it. False once the server has stopped.
  bool run_tick(Tick last_written = never);

  /// Between ticks. The report is of what happened between these two.
  void start_measuring();
  void stop_measuring();
  [[nodiscard]] bool measuring() const { return measuring_; }
  /// Takes out CPU time that this process spent on something other than the server.
  void discount(io::Duration cpu_time) { cpu_at_start_ += cpu_time; }

  [[nodiscard]] Server& server() { return server_; }
  [[nodiscard]] ServerReport report() const;
  /// Since start_measuring(): its datagrams and bytes.
  [[nodiscard]] Traffic traffic_so_far() const;

 private:
  void record_tick();

  ServerReport report_;
  Server server_;
  Game game_;
  bool measuring_ = false;
  ServerStats stats_at_start_;
  io::Duration cpu_at_start_{};
  Histogram tick_microseconds_;
};

}  // namespace throng::bench
