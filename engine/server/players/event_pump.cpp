#include "engine/server/players/event_pump.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "engine/protocol/update_format.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::server {
namespace {

using protocol::EventBox;

/// Resolves a client's references only to the actors, subobjects and assets that it has been sent.
class SentToClient final : public schema::Resolver {
 public:
  SentToClient(const ConnectionReplicator& replicator, const World& world, const Assets& assets)
      : replicator_(replicator), world_(world), assets_(assets) {}

  bool resolves(SubobjectId target) override { return replicator_.has_sent(world_, target); }
  bool resolves(AssetId asset) override {
    return replicator_.has_named(asset) && !assets_.name(asset).empty();
  }

 private:
  const ConnectionReplicator& replicator_;
  const World& world_;
  const Assets& assets_;
};

LoginTerms make_terms(const ServerConfig& config, const schema::Layout& layout) {
  const std::vector description = schema::describe(layout);
  const Limits& limits = config.limits;
  const auto resume_ms = static_cast<std::uint32_t>(config.connection.resume_seconds * 1000);
  return {.game_version = config.server.game_version,
          .exact_schema = config.server.exact_schema,
          .allow_tools = config.server.allow_tools,
          .schema_hash = link::fingerprint(description),
          .challenge = {.tick_rate = config.server.tick_rate,
                        .timeout_ms =
                            static_cast<std::uint32_t>(config.connection.timeout_seconds * 1000) +
                            resume_ms,
                        .server_message_bytes = limits.server_message_bytes,
                        .client_message_bytes = limits.client_message_bytes,
                        .reliable_queue_bytes = limits.reliable_queue_bytes,
                        .client_bytes_per_second = limits.client_bytes_per_second,
                        .client_packets_per_second = limits.client_packets_per_second,
                        .schema = std::string(wire::as_text(description)),
                        .resume_ms = resume_ms},
          .min_game_version = config.server.min_game_version,
          .max_game_version = config.server.max_game_version};
}

}  // namespace

EventPump::EventPump(const ServerConfig& config, Network& network, std::mutex& tick_lock,
                     const World& world, const Assets& assets, PlayerManager& player_manager,
                     Inputs& inputs, Expiry& expiry)
    : config_(config),
      network_(network),
      tick_lock_(tick_lock),
      world_(world),
      assets_(assets),
      player_manager_(player_manager),
      players_(player_manager.players()),
      inputs_(inputs),
      expiry_(expiry),
      terms_(make_terms(config, world.layout())) {
  for (const schema::CallLayout& call : world.layout().calls) {
    arguments_.emplace_back(call.object);
  }
}

void EventPump::begin_tick(Tick tick) {
  tick_ = tick;
  inputs_.begin_tick(tick);
  // If the game stopped polling early in the last tick, go on from the next connection, so that no
  // client starves.
  next_connection_ = connections_left_ == 0 ? 0 : next_connection_ + 1;
  messages_read_ = 0;
  connections_left_ = network_.with_events().size();
}

const Event* EventPump::poll() {
  player_manager_.remove_left_player();
  const Event* event = first_source_ ? first_source_() : nullptr;
  while (event == nullptr) {
    if (player_manager_.has_events()) {
      event = next_player_event();
    } else if (connections_left_ != 0 && !network_.with_events().empty()) {
      event = next_message();
    } else if (const std::optional due = inputs_.next()) {
      event = read_input(*due);
    } else if (const ActorId actor = expiry_.next()) {
      event = make_event(EventBox(LifetimeEnded{actor}), {}, actor);
    } else {
      break;
    }
  }
  return event;
}

const Event* EventPump::next_message() {
  const std::span connections = network_.with_events();
  const std::uint32_t connection = connections[next_connection_ % connections.size()];
  Peer& peer = network_.peer(connection);
  if (peer.link_lost != peer.told_link_lost) [[unlikely]] {
    peer.told_link_lost = peer.link_lost;
    player_manager_.on_link_changed(connection, peer.link_lost);
    return nullptr;
  }
  // One late packet can complete a whole window of messages, so a connection's messages are capped
  // in each tick. The rest wait for later ticks.
  const bool had_enough =
      peer.session.ending() || messages_read_++ == config_.limits.client_calls_per_second;
  if (const std::optional message = had_enough ? std::nullopt : peer.received.pop()) {
    if (const Event* event = read_message(connection, *message)) {
      return event;
    }
  } else {
    if (peer.link_ended && peer.received.empty()) {
      peer.session.end(peer.link_ending.reason, peer.link_ending.text);
    }
    network_.prefetch_received(++next_connection_);
    --connections_left_;
    messages_read_ = 0;
  }
  if (const std::optional<link::Ending>& ending = peer.session.ending()) {
    player_manager_.close(connection, ending->reason, ending->text, ending->text);
  }
  return nullptr;
}

const Event* EventPump::next_player_event() {
  std::optional next = player_manager_.take_event();
  if (!next) {
    return nullptr;
  }
  const PlayerEvent& event = player_event_ = std::move(*next);
  const PlayerId id = event.player;
  const Seat seat = players_[id].seat;
  const Peer& peer = network_.peer(players_[id].connection);
  const TicketClaims* ticket = peer.ticket ? &*peer.ticket : nullptr;
  switch (event.kind) {
    case PlayerEvent::Kind::login:
      return make_event(EventBox(LoginRequested{.player = id,
                                                .seat = seat,
                                                .first_player = seat == 0 ? id : peer.seats[0],
                                                .address = peer.address,
                                                .name = event.text,
                                                .options = event.options,
                                                .ticket = ticket,
                                                .game_version = peer.session.game_version(),
                                                .replaces = players_[id].replaces,
                                                .handed_over = players_[id].handed_over}),
                        id);
    case PlayerEvent::Kind::joined:
      return make_event(
          EventBox(Joined{id, seat, event.text, event.options, ticket, players_[id].handed_over}),
          id);
    case PlayerEvent::Kind::rejoined:
      return make_event(EventBox(Rejoined{id, seat}), id);
    case PlayerEvent::Kind::link_lost:
      return make_event(EventBox(LinkLost{id, seat}), id);
    case PlayerEvent::Kind::link_resumed:
      return make_event(EventBox(LinkResumed{id, seat}), id);
    case PlayerEvent::Kind::left:
      return make_event(EventBox(Left{id, seat, event.reason, event.text}), id);
    case PlayerEvent::Kind::spawn_rejected:
      return make_event(EventBox(SpawnRejected{id, event.actor, event.text}), id, event.actor);
  }
  return nullptr;
}

const Event* EventPump::read_message(std::uint32_t connection, const link::QueuedMessage& message) {
  Peer& peer = network_.peer(connection);
  if (message.kind == link::Delivery::control) {
    read_control(connection, message.bytes);
    return nullptr;
  }
  if (!peer.session.approved()) {
    peer.session.end(CloseReason::protocol_error, "data came before the login");
    return nullptr;
  }
  if (message.kind == link::Delivery::message) {
    return make_event(EventBox(Message{.channel = {message.number}, .bytes = message.bytes}),
                      peer.seats[0]);
  }
  return read_call(connection, message.bytes);
}

void EventPump::read_control(std::uint32_t connection, wire::Bytes bytes) {
  Peer& peer = network_.peer(connection);
  std::optional received = peer.session.receive(bytes, terms_, tick_);
  protocol::FromClient* message = received ? &*received : nullptr;
  if (auto* login = std::get_if<protocol::LoginAs>(message)) {
    player_manager_.on_login(connection, std::move(*login));
  } else if (const auto* speed = std::get_if<protocol::NetSpeed>(message)) {
    peer.net_speed = speed->bytes_per_second;
  } else if (std::get_if<protocol::Join>(message) != nullptr) {
    player_manager_.on_join(peer);
  } else if (const auto* leave = std::get_if<protocol::Leave>(message)) {
    if (peer.seats[leave->seat]) {
      player_manager_.dismiss(peer.seats[leave->seat], CloseReason::left, {});
    }
  } else if (auto* reject = std::get_if<protocol::Reject>(message)) {
    if (peer.replicator.has_sent(world_, {.actor = reject->actor}) &&
        epoch_of(connection, reject->channel) == reject->epoch &&
        peer.replicator.reject(reject->actor.slot, reject->channel)) {
      player_manager_.on_spawn_rejected(peer.seats[0], reject->actor, std::move(reject->text));
    }
  }
}

std::uint8_t EventPump::epoch_of(std::uint32_t connection, std::uint32_t actor_channel) const {
  const std::scoped_lock lock(tick_lock_);
  return network_.epoch(connection, actor_channel);
}

const Event* EventPump::read_call(std::uint32_t connection, wire::Bytes bytes) {
  Peer& peer = network_.peer(connection);
  wire::BitReader reader(bytes);
  const auto [index, target] = protocol::read_call_head(reader, world_.layout(), true);
  const bool is_input = reader.ok() && world_.layout().calls[index].is_input;
  if (is_input) {
    // An input from a client that is not in the level was made in the previous level: drop it.
    if (peer.in_level) {
      inputs_.receive(connection, {.call = index, .target = target}, reader);
    }
  } else if (reader.ok()) {
    SentToClient resolver(peer.replicator, world_, assets_);
    schema::decode(world_.layout().calls[index].arguments, reader, arguments_[index].get(),
                   resolver);
  }
  const std::uint64_t seat =
      reader.ok() && world_.layout().calls[index].from_viewers ? protocol::read_caller(reader) : 0;
  if (!reader.ok() || seat >= peer.seats.size()) {
    peer.session.end(CloseReason::protocol_error, "a call was malformed or out of range");
    return nullptr;
  }

  // The owner may change while an honest client's call is in flight, so a call that is not allowed
  // is dropped without closing the connection.
  const PlayerId caller =
      is_input ? PlayerId{} : caller_of(connection, {index, target}, static_cast<Seat>(seat));
  return players_.find_present(caller) == nullptr ? nullptr
                                                  : make_call_event(index, caller, target);
}

PlayerId EventPump::caller_of(std::uint32_t connection, const protocol::CallHead& head,
                              Seat seat) const {
  const Peer& peer = network_.peer(connection);
  const Actor* actor = world_.find(head.target.actor);
  if (actor == nullptr || actor->lifecycle != Lifecycle::replicated ||
      (head.target.key != 0 && !peer.replicator.has_sent(world_, head.target))) {
    return {};
  }
  if (!world_.layout().calls[head.call].from_viewers) {
    return actor->owner.connection == connection ? actor->owner.player : PlayerId{};
  }
  if (actor->is_copy() && !world_.layout().calls[head.call].on_copies) {
    return {};
  }
  const PlayerId player = peer.seats[seat];
  if (!player || player == actor->owner.player) {
    return player;
  }
  // The game may have moved or hidden the actor in this very tick.
  const ViewerSettings& settings = players_[player].viewer_settings;
  const bool sees = players_[player].stage == Player::Stage::joined &&
                    peer.replicator.shows(head.target.actor.slot) &&
                    settings.space == world_.graph().settings(head.target.actor.slot).space &&
                    !settings.hidden.contains(head.target.actor);
  const bool spectates =
      settings.spectating != player && players_.find_present(settings.spectating) != nullptr;
  return sees && !spectates ? player : PlayerId{};
}

const Event* EventPump::read_input(const Inputs::Due& due) {
  const std::uint32_t connection = players_[due.player].connection;
  const std::uint32_t index = due.input->call;
  wire::BitReader reader = due.input->arguments.reader();
  SentToClient resolver(network_.peer(connection).replicator, world_, assets_);
  schema::decode(world_.layout().calls[index].arguments, reader, arguments_[index].get(), resolver);
  if (!reader.ok()) {
    constexpr std::string_view text = "an input was refused by its codec";
    player_manager_.close(connection, CloseReason::protocol_error, text, text);
    return nullptr;
  }
  return make_call_event(index, due.player, {.actor = due.actor});
}

const Event* EventPump::make_call_event(std::uint32_t index, PlayerId player, SubobjectId target) {
  const schema::CallLayout& call = world_.layout().calls[index];
  if (!call.is_for(world_.actors().class_of(target)) ||
      (call.finite && !schema::is_finite(call.arguments, arguments_[index].get()))) {
    ++refused_calls_;
    return nullptr;
  }
  const Event* event = make_event({}, player, target.actor);
  event_.data().call_type = call.arguments.held_as.key;
  event_.data().call_layout = &call;
  event_.data().arguments = arguments_[index].get();
  event_.data().subobject_key = target.key;
  return event;
}

const Event* EventPump::make_event(const EventBox& box, PlayerId player, ActorId actor) {
  event_ = box;
  detail::EventData& data = event_.data();
  const Actor* subject = world_.find(actor);
  data.tick = tick_;
  data.player = player;
  data.player_value = player ? players_[player].user_value : 0;
  data.actor = actor;
  data.actor_value = subject == nullptr ? 0 : subject->user_value;
  return event_.open();
}

}  // namespace throng::server
