#include "host/host_core.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "engine/server/server_internals.hpp"
#include "host/admin/admin_access.hpp"
#include "host/config/text_file.hpp"
#include "host/store/world_file.hpp"

namespace throng::detail {

HostCore::HostCore(const Schema& schema, const host::HostOptions& options,
                   const host::HostEnvironment& environment)
    : signals_(options.handle_signals ? std::make_unique<host::StopSignals>() : nullptr),
      watch_(find_sources(options.defaults, environment.variables, options.arguments), schema,
             options.handle_signals),
      settings_(watch_.settings()),
      log_(settings_.log, environment.log_descriptor),
      heartbeat_(host::Heartbeat::Seconds(settings_.health.stall_seconds)),
      server_(make_server(schema, environment)),
      service_manager_(environment.variables, log_),
      announced_(!environment.announces) {
  if (!settings_.admin.listen.empty()) {
    start_admin(environment.variables);
  }
  if (!settings_.store.file.empty()) {
    open_store(environment);
  }
  // The recorder starts after every check that may throw. Otherwise a failed start would leave a
  // file behind, which the next start would refuse to overwrite.
  if (!settings_.record.file.empty()) {
    recordings_.emplace(server_, settings_.record, log_);
  }
  if (settings_.agones.sidecar_port != 0) {
    agones_.emplace(settings_.agones, environment.agones_timeouts,
                    settings_.config.server.max_players, heartbeat_, log_);
  }
  server::ServerInternals(server_).on_tick_ended([this] { check_tick_calls(); });
}

void HostCore::check_tick_calls() {
  if (std::exchange(calls_in_tick_, 0) != 2 && !std::exchange(warned_of_calls_, true)) {
    log_.write(LogLevel::warning, "start",
               "call begin_tick() and end_tick() on the Host, and not on its server(): otherwise "
               "there are no saves, health checks, metrics, reloads or clean shutdown");
  }
}

Server HostCore::make_server(const Schema& schema, const host::HostEnvironment& environment) {
  ServerConfig config = settings_.config;
  if (!config.log) {
    config.log = [this](const LogRecord& line) { log_.write(line.level, line.cause, line.text); };
  }
  return environment.make_server ? environment.make_server(schema, config) : Server(schema, config);
}

void HostCore::open_store(const host::HostEnvironment& environment) {
  const bool is_alone = settings_.cluster.name.empty();
  if (!is_alone && &host::join_cluster == nullptr) {
    throw Error(
        "cluster.name is set, but this game is built without a cluster; link throng::cluster");
  }
  host::Store& store = store_.emplace(server_, settings_.store, log_, environment.disk);
  if (!is_alone) {
    cluster_ = host::join_cluster(server_, store, settings_, environment.open_bus);
    return;
  }
  store.use_file([&](const host::WorldFile& file) {
    for (const auto& [key, value] : file.read_notes()) {
      if (key.starts_with(host::peer_note_prefix)) {
        throw Error(
            fmt::format("{}: is a part of a cluster's world, and alone it would create "
                        "users who live elsewhere; set cluster.name",
                        host::on_one_line(settings_.store.file)));
      }
    }
  });
}

void HostCore::start_admin(const host::Variables& variables) {
  metrics_.emplace(settings_.config.server, heartbeat_, log_);
  admin_.emplace(
      server_,
      host::admin::Options{
          .address = host::admin_address(settings_.admin),
          .token = admin_token(settings_.admin, variables),
          .metrics = [this] { return metrics_->text(); },
          .health = [this] { return health(); },
          .on_change = [this](std::string_view line) { log_.write(LogLevel::info, "admin", line); },
          .cluster = [this] { return cluster_.get(); }});
}

host::admin::Health HostCore::health() const {
  if (heartbeat_.is_beating()) {
    return {.ok = true, .text = "ok"};
  }
  return {.ok = false,
          .text = heartbeat_.has_begun()
                      ? fmt::format("no tick for {:.1f} seconds", heartbeat_.silence().count())
                      : "starting"};
}

bool HostCore::begin_tick(bool wait) {
  if (!std::exchange(announced_, true)) {
    announce();
  }
  if (!stop_at_ && !finished_ && (shutdown_asked_ || (signals_ && signals_->received()))) {
    begin_drain();
  }
  if (wait ? server_.begin_tick() : server_.try_begin_tick()) {
    ++calls_in_tick_;
    if (cluster_) {
      cluster_->begin_tick();
    }
    return true;
  }
  if (server_.stopped() && !std::exchange(finished_, true)) {
    finish();
  }
  return false;
}

void HostCore::end_tick() {
  ++calls_in_tick_;
  if (cluster_ && server::ServerInternals(server_).in_tick()) {
    cluster_->before_end_tick();
  }
  server_.end_tick();
  if (store_) {
    store_->update();
  }
  if (cluster_) {
    cluster_->after_save();
  }
  if (metrics_) {
    metrics_->count_tick(server_);
  }
  if (server_.tick() >= next_periodic_tick_) {
    run_periodic_work();
  }
  const host::Heartbeat::Clock::time_point now = host::Heartbeat::Clock::now();
  heartbeat_.beat(now);
  service_manager_.after_tick(now);
  if (admin_) {
    admin_->between_ticks();
  }
  if (agones_) {
    agones_->update(allocation_);
  }
  if (const std::optional<host::Reload> reload = watch_.apply_to(server_)) {
    const bool in_full =
        reload->applied && reload->need_restart.empty() && !reload->replaced_policy;
    log_.write(in_full ? LogLevel::info : LogLevel::warning, "config", reload->message);
  }
  if (stop_at_ && (server_.tick() >= *stop_at_ || server_.stats().players == 0)) {
    server_.stop();
  }
}

std::optional<double> HostCore::seconds_until_stop() const {
  if (!stop_at_) {
    return std::nullopt;
  }
  const Tick left = *stop_at_ - std::min(*stop_at_, server_.tick());
  return static_cast<double>(left) / settings_.config.server.tick_rate;
}

void HostCore::announce() {
  if (admin_) {
    log_.announce(fmt::format("admin page at http://{}/", admin_->address().to_string()));
  }
  if (const WebSocketOptions& websocket = settings_.config.websocket; !websocket.listen.empty()) {
    log_.announce(fmt::format("websocket at {}://{}/", websocket.key_file.empty() ? "ws" : "wss",
                              server_.stats().websocket.address.to_string()));
  }
  if (settings_.config.server.listen.empty()) {
    return;
  }
  log_.announce("listening on " + server_.address().to_string());
  const ServerStats stats = server_.stats();
  log_.write(LogLevel::info, "start",
             fmt::format("using {}, with a receive buffer of {} KiB", stats.io_backend,
                         stats.receive_buffer_bytes / 1024));
}

void HostCore::begin_drain() {
  const double seconds = settings_.shutdown.drain_seconds;
  stop_at_ =
      server_.tick() + static_cast<Tick>(std::ceil(seconds * settings_.config.server.tick_rate));
  next_periodic_tick_ = 0;
  server::ServerInternals(server_).refuse_logins("the server is shutting down");
  service_manager_.stopping(seconds);
  if (agones_) {
    agones_->set_draining();
  }
  log_.write(LogLevel::info, "shutdown",
             seconds == 0 ? "stopping"
                          : fmt::format("refusing logins, and draining for up to {} s", seconds));
}

/// Runs only once a second, since Server::stats() adds up every connection.
void HostCore::run_periodic_work() {
  next_periodic_tick_ = server_.tick() + settings_.config.server.tick_rate;
  log_.report_omissions();
  if (recordings_) {
    recordings_->update();
  }
  if (!metrics_ && !agones_) {
    return;
  }
  ServerStats stats = server_.stats();
  if (agones_) {
    agones_->set_players(stats.players);
  }
  if (metrics_) {
    metrics_->publish({.stats = std::move(stats),
                       .draining = stop_at_.has_value(),
                       .recording_failed = recordings_ && recordings_->failed(),
                       .store_failed = store_ && !store_->status().failure.empty(),
                       .saves = store_ ? store_->saves() : 0,
                       .save_seconds = store_ ? store_->write_seconds() : 0,
                       .cluster = cluster_ ? cluster_->status() : host::ClusterStatus{}});
  }
}

void HostCore::finish() {
  if (!stop_at_) {
    service_manager_.stopping(0);
  }
  if (store_) {
    store_->save_now();
  }
  if (cluster_) {
    cluster_->after_save();
  }
  if (recordings_) {
    recordings_->finish();
  }
  // Agones is told last, since Kubernetes may end the process as soon as it hears Shutdown.
  agones_.reset();
  log_.write(LogLevel::info, "shutdown", "stopped");
}

}  // namespace throng::detail
