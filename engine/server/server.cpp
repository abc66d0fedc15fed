// The public Server: the tick, players, and the server as a whole. Each function checks all its
// arguments before it changes anything.
#include <algorithm>
#include <utility>

#include <throng/server.hpp>

#include "engine/client/client_environment.hpp"
#include "engine/server/server_core.hpp"
#include "engine/wire/text.hpp"

namespace throng {

using server::Network;
using server::Player;

Server server::make_server(const Schema& schema, const ServerConfig& config,
                           ServerEnvironment environment) {
  if (!environment.clock) {
    environment.clock = std::make_shared<io::SystemClock>();
  }
  return detail::Access::make<Server>(
      std::make_unique<detail::ServerCore>(schema, config, environment));
}

detail::ServerCore& detail::core_of(Server& server) {
  return Access::core(server);
}

Server::Server(const Schema& schema, const ServerConfig& config)
    : Server(server::make_server(schema, config, {})) {}
Server::Server(std::unique_ptr<detail::ServerCore> core) : core_(std::move(core)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

bool Server::begin_tick() {
  return core_->begin_tick(true);
}
bool Server::try_begin_tick() {
  return core_->begin_tick(false);
}
const Event* Server::poll() {
  return core_->events().poll();
}
void Server::end_tick() {
  core_->end_tick();
}
Tick Server::tick() const {
  return core_->tick();
}
std::uint32_t Server::tick_rate() const {
  return core_->config().server.tick_rate;
}
void Server::stop() noexcept {
  core_->stop();
}
bool Server::stopped() const {
  return core_->stopped();
}

void Server::hold(PlayerId player) {
  Player& found = core_->require(player, "hold");
  if (found.stage == Player::Stage::approved || found.stage == Player::Stage::joined) {
    throw Error("hold: the player is approved already; hold in the tick of the LoginRequested");
  }
  found.stage = found.stage == Player::Stage::deciding ? Player::Stage::held : found.stage;
  if (found.seat == 0 && core_->config().server.max_waiting != 0) {
    core_->peer(found).queued = true;
  }
}

bool Server::approve(PlayerId player) {
  return core_->player_manager().players().find_present(player) != nullptr &&
         core_->player_manager().approve(player);
}

bool Server::refuse(PlayerId player, std::string_view text) {
  const Player* found = core_->player_manager().players().find_present(player);
  if (found != nullptr) {
    const bool approved = found->stage >= Player::Stage::approved;
    core_->player_manager().dismiss(
        player, approved ? CloseReason::join_refused : CloseReason::login_refused, text);
  }
  return found != nullptr;
}

bool Server::kick(PlayerId player, std::string_view text) {
  if (core_->player_manager().players().find_present(player) == nullptr) {
    return false;
  }
  core_->player_manager().dismiss(player, CloseReason::kicked, text);
  return true;
}

namespace {

bool send_away(detail::ServerCore& core, PlayerId player, const std::string& where,
               std::string_view ticket) {
  const std::string text = ticket.empty() ? where : where + ' ' + std::string(ticket);
  if (!ticket.empty() && !link::parse_ticket(ticket)) {
    throw Error("redirect: this text is not a ticket; pass what mint_ticket() gave, whole");
  }
  if (text.size() > link::max_close_text_bytes) {
    throw Error("redirect: the address and the ticket may have 767 bytes together");
  }
  const Player* found = core.player_manager().players().find_present(player);
  if (found != nullptr) {
    core.player_manager().close(found->connection, CloseReason::redirected, text, where);
  }
  return found != nullptr;
}

}  // namespace

bool Server::redirect(PlayerId player, const Address& address, std::string_view ticket) {
  const std::string where = address.to_string();
  if ((address.port == 0 && !address.peer()) || !Address::parse(where)) {
    throw Error("redirect: the address needs an IP address and a port, or must be a peer");
  }
  return send_away(*core_, player, where, ticket);
}

bool Server::redirect_to_url(PlayerId player, std::string_view url, std::string_view ticket) {
  if (!wire::is_websocket_url(url)) {
    throw Error("redirect: a URL starts with ws:// or wss://, and has no spaces");
  }
  return send_away(*core_, player, std::string(url), ticket);
}

bool Server::exists(PlayerId player) const {
  return core_->player_manager().players().find(player) != nullptr;
}

void Server::possess(PlayerId player, ActorId actor) {
  const ActorId old = core_->require(player, "possess").viewer_settings.possessed;
  server::Owner owner = core_->owner_for(player, "possess");
  if (actor) {
    core_->require_replicated(actor, "possess");
  }
  if (old && old != actor) {
    core_->player_manager().viewer_updater().end_possession(old.slot);
    core_->world().hierarchy().set_owner(old.slot, owner);
  }
  if (actor && old != actor) {
    core_->player_manager().viewer_updater().end_possession(actor.slot);
    owner.possessed = true;
    core_->world().hierarchy().set_owner(actor.slot, owner);
    server::ViewerSettings& settings = core_->player_manager().viewer_updater().edit(player);
    settings.possessed = actor;
    settings.space = space(actor);
    core_->inputs().restart(player, actor.slot);
  }
}

ActorId Server::possessed(PlayerId player) const {
  return core_->require(player, "possessed").viewer_settings.possessed;
}

void Server::set_team(PlayerId player, std::uint32_t team) {
  if (core_->require(player, "set_team").viewer_settings.team != team) {
    core_->player_manager().viewer_updater().edit(player).team = team;
  }
}

void Server::set_user_value(PlayerId player, std::uint64_t value) {
  core_->require(player, "set_user_value").user_value = value;
}

void Server::refuse_spawn(PlayerId player, std::uint32_t prediction) {
  core_->require(player, "refuse_spawn");
  core_->end_prediction(player, prediction);
}

Status Server::send(PlayerId player, ChannelId channel, std::span<const std::byte> bytes) {
  if (!channel || channel.number > core_->world().layout().channels.size()) {
    throw Error("send: channel " + std::to_string(channel.number) + " is not in the schema");
  }
  const Player* found = core_->player_manager().players().find_present(player);
  const auto is_queued = [&] {
    return core_->config().server.max_waiting != 0 &&
           core_->peer(*found).session.has(protocol::open_world_feature);
  };
  if (found == nullptr || (found->stage < Player::Stage::approved && !is_queued())) {
    return Status::gone;
  }
  const Limits& limits = core_->config().limits;
  if (bytes.size() > limits.server_message_bytes) {
    return Status::too_large;
  }
  server::Peer& peer = core_->peer(*found);
  link::MessageQueue& outbox = peer.session.outbox();
  const bool reliable = core_->world().layout().channels[channel.number - 1].options.reliable;
  if ((reliable ? peer.queued_bytes : 0) + outbox.size() + bytes.size() >
      std::size_t{limits.reliable_queue_bytes} / 4 * 3) {
    return Status::queue_full;
  }
  outbox.push({.kind = link::Delivery::message, .number = channel.number, .bytes = bytes});
  return Status::ok;
}

void Server::travel(std::string_view level, std::span<const ActorId> keep) {
  if (level.size() > protocol::max_level_bytes) {
    throw Error("travel: a level's name may have 1024 bytes, not " + std::to_string(level.size()));
  }
  for (const ActorId actor : keep) {
    core_->require_own(actor, "travel");
  }
  server::PlayerManager& player_manager = core_->player_manager();
  server::WorldSaver* const saver = core_->saver();
  server::StoredLevel stored =
      saver == nullptr ? server::StoredLevel{} : saver->leave_level(keep, level);
  core_->world().change_level(keep);
  for (std::uint32_t slot = 0; slot < player_manager.players().all().size(); ++slot) {
    const Player& player = player_manager.players().all()[slot];
    const PlayerId id{.slot = slot, .generation = player.generation};
    if (exists(player.viewer_settings.possessed)) {
      core_->inputs().restart(id, player.viewer_settings.possessed.slot);
    } else if (exists(id)) {
      // Where they last possessed an actor is a place in the old level.
      server::ViewerSettings& settings = player_manager.viewer_updater().edit(id);
      settings.possessed = {};
      settings.last_possessed_position.reset();
      settings.space = 0;
    }
  }
  player_manager.travel(level);
  if (saver != nullptr) {
    saver->enter_level(level, std::move(stored));
  }
}

Client Server::local_client(const ClientConfig& config, const Login& login) {
  const auto [network, address] =
      core_->with_network([](Network& all) { return all.local_network(); });
  client::ClientEnvironment environment = core_->local_clients()
                                              ? core_->local_clients()(config)
                                              : client::with_defaults({.clock = core_->clock()});
  environment.first_counter = core_->first_counter();
  environment.open_transport = [network = network, open = environment.open_transport](
                                   const Address& server) -> std::shared_ptr<io::Transport> {
    if (server.family == Address::Family::local) {
      return network->open({.family = Address::Family::local});
    }
    return open(server);
  };
  // A local client is of the server's own build, so it takes the server's game version and, unless
  // it has its own, the server's packet handlers.
  ClientConfig own = config;
  own.game_version = core_->config().server.game_version;
  own.packet_handlers = own.packet_handlers ? own.packet_handlers : core_->config().packet_handlers;
  Client client = client::make_client(core_->game_schema(), own, environment);
  client.connect(address, login);
  return client;
}

void Server::set_ticket_keys(std::span<const TicketKey> keys) {
  if (keys.empty()) {
    throw Error("set_ticket_keys: with no key the server would admit everybody; give one or more");
  }
  core_->with_network([&](Network& network) { network.acceptor().set_ticket_keys(keys); });
}

Address Server::address() const {
  return core_->with_network([](const Network& network) { return network.address(); });
}

ServerStats Server::stats() const {
  return core_->stats();
}

ConnectionStats Server::stats(PlayerId player) const {
  const std::uint32_t connection = core_->require(player, "stats").connection;
  return core_->with_network([&](const Network& network) { return network.stats(connection); });
}

TickTimes Server::tick_times() const {
  return core_->tick_times();
}

void Server::count_bytes(bool on) {
  core_->with_network(
      [&](Network& network) { network.count_bytes(server::ByteCountUser::game, on); });
}

ByteCounts Server::byte_counts() const {
  return core_->with_network([](const Network& network) { return network.byte_counts(); });
}

}  // namespace throng
