#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include <throng/host/host.hpp>
#include <throng/host/schema_file.hpp>

#include "engine/server/server_internals.hpp"
#include "host/host_core.hpp"

namespace throng::detail {

struct HostAccess {
  static host::Host wrap(std::unique_ptr<HostCore> core) { return host::Host(std::move(core)); }
  static HostCore& core(host::Host& host) { return *host.core_; }
};

}  // namespace throng::detail

namespace throng::host {

Host make_host(const Schema& schema, const HostOptions& options,
               const HostEnvironment& environment) {
  const bool asks_for_help =
      has_switch(options.arguments, "--help") || has_switch(options.arguments, "-h");
  if (asks_for_help || has_switch(options.arguments, "--print-schema")) {
    fmt::print("{}", asks_for_help ? usage_of_flags() : schema_json(schema));
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): the program has only begun.
  }
  return detail::HostAccess::wrap(std::make_unique<detail::HostCore>(schema, options, environment));
}

void crash(Host host) {
  if (Store* store = detail::HostAccess::core(host).store()) {
    store->abandon();
  }
}

ClusterPart* cluster_part_of(Host& host) {
  return detail::HostAccess::core(host).cluster();
}

Host::Host(const Schema& schema, const HostOptions& options)
    : Host(make_host(schema, options, {.variables = process_variables()})) {}
Host::Host(std::unique_ptr<detail::HostCore> core) : core_(std::move(core)) {}
Host::Host(Host&&) noexcept = default;
Host& Host::operator=(Host&&) noexcept = default;
Host::~Host() = default;

Server& Host::server() {
  return core_->server();
}
const Settings& Host::settings() const {
  return core_->settings();
}
Address Host::admin_address() const {
  return core_->admin_address();
}
bool Host::begin_tick() {
  return core_->begin_tick(true);
}
bool Host::try_begin_tick() {
  return core_->begin_tick(false);
}
void Host::end_tick() {
  core_->end_tick();
}
void Host::shut_down() noexcept {
  core_->shut_down();
}
std::optional<double> Host::seconds_until_stop() const {
  return core_->seconds_until_stop();
}
std::optional<StoreStatus> Host::store() const {
  return core_->store() == nullptr ? std::nullopt : std::optional(core_->store()->status());
}
Tick Host::save_soon() {
  if (Store* store = core_->store()) {
    store->save_soon();
  }
  return server().tick() + (server::ServerInternals(server()).in_tick() ? 0 : 1);
}
cluster::Cluster* Host::cluster() {
  return core_->cluster() == nullptr ? nullptr : &core_->cluster()->api();
}
const Allocation* Host::allocation() const {
  return core_->allocation();
}
void Host::log(LogLevel level, std::string_view cause, std::string_view text) {
  core_->log().write(level, cause, text);
}

}  // namespace throng::host
