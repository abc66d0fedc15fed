#include "engine/server/server_internals.hpp"

#include <optional>
#include <utility>

#include "engine/server/server_core.hpp"

namespace throng::server {

ServerInternals::ServerInternals(Server& server) : core_(&detail::core_of(server)) {}

const Schema& ServerInternals::game_schema() const {
  return core_->game_schema();
}

const ServerConfig& ServerInternals::config() const {
  return core_->config();
}

std::uint64_t ServerInternals::policy_changes() const {
  return core_->policy_changes();
}

Tick ServerInternals::tick() const {
  return core_->tick();
}

const World& ServerInternals::world() const {
  return core_->world();
}

const Assets& ServerInternals::assets() const {
  return core_->assets();
}

std::string_view ServerInternals::level() const {
  return core_->player_manager().level();
}

std::uint64_t ServerInternals::travels() const {
  return core_->player_manager().travels();
}

const Players& ServerInternals::players() const {
  return core_->player_manager().players();
}

const Peer& ServerInternals::peer(const Player& player) const {
  return core_->peer(player);
}

Time ServerInternals::tick_started_at() const {
  return core_->tick_started_at();
}

const scheduler::Workers& ServerInternals::workers() const {
  return core_->workers();
}

void ServerInternals::sample_connections(std::uint32_t first, std::uint32_t stride,
                                         FunctionRef<const ConnectionSample&> use) const {
  core_->with_network([&](Network& network) {
    for (std::uint32_t index = first; index < network.connection_capacity(); index += stride) {
      if (const std::optional sample = network.sample(index, world())) {
        use(*sample);
      }
    }
  });
}

void ServerInternals::count_bytes_for_inspector(bool on) const {
  core_->with_network([&](Network& network) { network.count_bytes(ByteCountUser::inspector, on); });
}

void ServerInternals::set_tick_hook(std::function<void()> hook) const {
  core_->set_tick_hook(std::move(hook));
}

bool ServerInternals::has_tick_hook() const {
  return core_->has_tick_hook();
}

void ServerInternals::on_tick_ended(std::function<void()> notice) const {
  core_->on_tick_ended(std::move(notice));
}

World& ServerInternals::edit_world() const {
  return core_->world();
}

void* ServerInternals::edit(SubobjectId target, const char* function) const {
  ActorTable& actors = core_->world().actors();
  core_->require_own(target.actor, function);
  return target.key == 0 ? actors.edit(target.actor.slot)
                         : actors.edit(target.actor.slot, core_->require(target, function));
}

Status ServerInternals::call(std::uint32_t index, SubobjectId target, const void* arguments) const {
  return core_->call_at(index, target, arguments);
}

Status ServerInternals::broadcast(std::uint32_t index, const void* arguments) const {
  return core_->broadcast_at(index, arguments);
}

Owner ServerInternals::owner_for(PlayerId player, const char* function) const {
  return core_->owner_for(player, function);
}

ViewerSettings& ServerInternals::edit_viewer_settings(PlayerId player) const {
  return core_->player_manager().viewer_updater().edit(player);
}

void ServerInternals::spectate(PlayerId player, PlayerId target) const {
  core_->player_manager().viewer_updater().spectate(player, target);
}

WorldSaver& ServerInternals::start_saver(WorldSaverOptions options) const {
  return core_->start_saver(std::move(options));
}

bool ServerInternals::in_tick() const {
  return core_->in_tick();
}

void ServerInternals::refuse_logins(std::string_view text) const {
  core_->player_manager().refuse_logins(text);
}

void ServerInternals::set_cluster_hooks(ClusterHooks hooks) const {
  core_->set_cluster_hooks(std::move(hooks));
}

PlayerManager& ServerInternals::player_manager() const {
  return core_->player_manager();
}

Time ServerInternals::now() const {
  return core_->clock()->now();
}

std::chrono::sys_seconds ServerInternals::date() const {
  return core_->clock()->wall();
}

bool ServerInternals::is_on_websocket(const Player& player) const {
  // The driver names each of its sockets as a peer, in the local half of the path.
  return core_->with_network([&](const Network& network) {
    return network.path(player.connection).local.family == Address::Family::peer;
  });
}

std::string ServerInternals::mint_ticket(const TicketClaims& claims) const {
  return core_->with_network(
      [&](Network& network) { return network.acceptor().mint_ticket(claims); });
}

}  // namespace throng::server
