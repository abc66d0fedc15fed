// The public Cluster. Each function checks all its arguments before it changes anything.
#include <algorithm>

#include <fmt/format.h>

#include "host/cluster/cluster_core.hpp"

namespace throng::cluster {
namespace {

const server::Actor& require_actor(const Context& context, ActorId actor, const char* function) {
  if (!context.server.exists(actor)) {
    throw Error(fmt::format("{}: actor {} is gone", function, actor.slot));
  }
  return context.world.actor(actor.slot);
}

void require_own_actor(const Context& context, ActorId actor, const char* function) {
  if (const server::Actor& found = require_actor(context, actor, function);
      found.is_copy() || found.lifecycle != server::Lifecycle::replicated) {
    throw Error(fmt::format("{}: actor {} is a copy, or is torn off", function, actor.slot));
  }
}

std::string other_server(const Context& context, std::string_view server) {
  if (server == context.options.name) {
    throw Error(fmt::format("hand_over: \"{}\" is this server", server));
  }
  return std::string(server);
}

}  // namespace

const std::string& Cluster::name() const {
  return core_->context_.options.name;
}

bool Cluster::connected() const {
  return core_->directory_.connected();
}

std::vector<ServerInfo> Cluster::servers() const {
  std::vector<ServerInfo> servers;
  for (const auto& [store, peer] : core_->directory_.peers()) {
    if (!peer.objection && core_->ledger_.accounts().contains(store)) {
      servers.push_back(core_->info_of(peer));
    }
  }
  std::ranges::sort(servers, {}, &ServerInfo::name);
  return servers;
}

bool Cluster::in_zone(Vec3 point) const {
  const std::optional<Zone>& zone = core_->context_.zone;
  return !zone || contains(*zone, {point.x, point.y, point.z});
}

std::string Cluster::authority(ActorId actor) const {
  return require_actor(core_->context_, actor, "authority").is_copy()
             ? core_->copies_.authority(actor.slot)
             : name();
}

Status Cluster::send_erased(std::string_view server, detail::TypeKey type, const void* message) {
  return core_->messenger_.send(server, {}, type, message);
}

Status Cluster::call_erased(ActorId actor, detail::TypeKey type, const void* message) {
  require_actor(core_->context_, actor, "call");
  return core_->messenger_.send(authority(actor), actor, type, message);
}

Status Cluster::publish_erased(std::string_view topic, detail::TypeKey type, const void* message) {
  return core_->messenger_.publish(topic, type, message);
}

void Cluster::subscribe(std::string_view topic) {
  core_->messenger_.set_subscribed(topic, true);
}

void Cluster::unsubscribe(std::string_view topic) {
  core_->messenger_.set_subscribed(topic, false);
}

void Cluster::hand_over(ActorId actor, std::string_view server) {
  require_own_actor(core_->context_, actor, "hand_over");
  core_->departures_.offer(Departures::Cause::game, other_server(core_->context_, server), actor);
}

void Cluster::hand_over(PlayerId player, std::string_view server) {
  if (!core_->context_.server.exists(player)) {
    throw Error(fmt::format("hand_over: player {} is gone", player.slot));
  }
  core_->departures_.offer(Departures::Cause::game, other_server(core_->context_, server), {},
                           player);
}

void Cluster::set_pinned(ActorId actor, bool pinned) {
  require_own_actor(core_->context_, actor, "set_pinned");
  core_->crossings_.set_pinned(actor, pinned);
}

}  // namespace throng::cluster
