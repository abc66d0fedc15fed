#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "host/admin/admin_server.hpp"
#include "host/config/config_watch.hpp"
#include "host/host_environment.hpp"
#include "host/platform/agones.hpp"
#include "host/platform/process.hpp"
#include "host/platform/service_manager.hpp"
#include "host/recordings.hpp"
#include "host/store/store.hpp"
#include "host/telemetry/heartbeat.hpp"
#include "host/telemetry/log.hpp"
#include "host/telemetry/metrics.hpp"

namespace throng::detail {

/// The parts of a Host, and what they do around each tick. The game's thread calls begin_tick() and
/// end_tick() in a loop. After shut_down() or a signal the server drains and stops, and the
/// begin_tick() that finds it stopped ends the recording, saves and reports to Agones.
class HostCore {
 public:
  HostCore(const Schema& schema, const host::HostOptions& options,
           const host::HostEnvironment& environment);

  [[nodiscard]] bool begin_tick(bool wait);
  void end_tick();
  void shut_down() noexcept { shutdown_asked_ = true; }

  [[nodiscard]] Server& server() { return server_; }
  /// Null while `store.file` is empty.
  [[nodiscard]] host::Store* store() { return store_ ? &*store_ : nullptr; }
  /// Null while `cluster.name` is empty.
  [[nodiscard]] host::ClusterPart* cluster() { return cluster_.get(); }
  [[nodiscard]] host::Log& log() { return log_; }
  [[nodiscard]] const host::Settings& settings() const { return settings_; }
  [[nodiscard]] Address admin_address() const { return admin_ ? admin_->address() : Address{}; }
  [[nodiscard]] std::optional<double> seconds_until_stop() const;
  [[nodiscard]] const host::Allocation* allocation() const {
    return allocation_ ? &*allocation_ : nullptr;
  }

 private:
  [[nodiscard]] Server make_server(const Schema& schema, const host::HostEnvironment& environment);
  void open_store(const host::HostEnvironment& environment);
  void start_admin(const host::Variables& variables);
  [[nodiscard]] host::admin::Health health() const;
  void announce();
  void begin_drain();
  void run_periodic_work();
  /// Warns, once, if the game has begun or ended the last tick on the Server itself.
  void check_tick_calls();
  void finish();

  /// Declared first and so destroyed last: the SIGTERM with which Kubernetes answers our Shutdown
  /// must still find a handler.
  std::unique_ptr<host::StopSignals> signals_;
  host::ConfigWatch watch_;
  host::Settings settings_;
  host::Log log_;
  host::Heartbeat heartbeat_;
  Server server_;
  host::ServiceManager service_manager_;
  std::optional<host::Metrics> metrics_;
  std::optional<host::admin::AdminServer> admin_;
  std::optional<host::Store> store_;
  std::unique_ptr<host::ClusterPart> cluster_;
  std::optional<host::Recordings> recordings_;
  std::optional<host::Agones> agones_;

  std::optional<host::Allocation> allocation_;
  std::atomic<bool> shutdown_asked_{false};
  /// The last tick of the drain.
  std::optional<Tick> stop_at_;
  Tick next_periodic_tick_ = 0;
  bool announced_;
  int calls_in_tick_ = 0;  ///< Of begin_tick() and end_tick().
  bool warned_of_calls_ = false;
  bool finished_ = false;
};

}  // namespace throng::detail
