#include "engine/client/client_core.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/wire/text.hpp"

namespace throng::detail {
namespace {

using namespace std::chrono_literals;
using client::Notice;

constexpr Duration keep_alive_period = 100ms;
constexpr Duration late = 1s;

client::ClientEnvironment with_clock(client::ClientEnvironment environment,
                                     std::shared_ptr<io::Clock> clock) {
  environment.clock = std::move(clock);
  return client::with_defaults(std::move(environment));
}

client::ClientOffer make_offer(std::shared_ptr<const schema::Layout> layout,
                               const ClientConfig& config) {
  if (!(config.connect_timeout_seconds > 0 && config.connect_timeout_seconds <= 86'400)) {
    throw Error("connect_timeout_seconds must be above 0 and at most 86400");
  }
  if (config.inbox_bytes == 0) {
    throw Error("inbox_bytes must be above 0");
  }
  const std::uint64_t hash = link::fingerprint(schema::describe(*layout));
  return {.layout = std::move(layout),
          .schema_hash = hash,
          .game_version = config.game_version,
          .bytes_per_second = config.bytes_per_second,
          .auto_join = config.auto_join,
          .refuse_wider_limits = config.refuse_wider_limits};
}

Status room_for(std::size_t bytes, const protocol::Challenge& terms,
                const link::Channels& channels) {
  if (bytes > terms.client_message_bytes) {
    return Status::too_large;
  }
  return channels.queued_bytes() + bytes > terms.reliable_queue_bytes ? Status::queue_full
                                                                      : Status::ok;
}

}  // namespace

ClientCore::ClientCore(const Schema& schema, const ClientConfig& config,
                       const client::ClientEnvironment& environment)
    : layout_(environment.layout ? environment.layout : client::compile_schema(schema)),
      clock_(environment.clock ? environment.clock : std::make_shared<io::SystemClock>()),
      report_updates_(config.report_updates),
      lacks_level_(environment.lacks_level),
      max_updates_(config.max_updates_per_frame),
      needs_clocks_(std::ranges::any_of(
          layout_->classes, [](const auto& entry) { return entry.motion || entry.last_input; })),
      updated_at_(clock_->now()),
      connection_(make_offer(layout_, config), config, with_clock(environment, clock_)) {
  if (environment.keep_alive_step != nullptr) {
    *environment.keep_alive_step = [this] { keep_alive(); };
  } else if (config.keeper_thread) {
    keep_alive_thread_.emplace(keep_alive_period, [this] { keep_alive(); });
  }
}

void ClientCore::prefetch(PrefetchStage step) const {
  if (step == PrefetchStage::members) {
    prefetch_object(*this);
    return;
  }
  connection_.prefetch(step);
  if (step == PrefetchStage::buffers) {
    prefetch_memory(call_bits_.bytes().data());
    received_.prefetch();
  }
  if (world_) {
    world_->prefetch(step);
  }
}

void ClientCore::update() {
  const std::scoped_lock lock(mutex_);
  updated_at_ = clock_->now();
  connection_.read(updated_at_);
  report_to_server();
  if (needs_clocks_) {
    advance_clocks();
    write_inputs();
  }
  connection_.write(updated_at_);
  if (world_) {
    world_->set_time(updated_at_);
  }
  if (max_updates_ != 0) {
    update_limit_ = (world_ ? world_->updates_applied() : 0) + max_updates_;
  }
}

void ClientCore::flush() {
  const std::scoped_lock lock(mutex_);
  write_inputs();
  connection_.write(clock_->now());
}

void ClientCore::keep_alive() {
  const std::scoped_lock lock(mutex_);
  if (const Time now = clock_->now(); now - updated_at_ >= late) {
    connection_.read(now);
    connection_.write(now);
  }
}

client::ClientSession* ClientCore::current_session() {
  return connections_ == connection_.connections() ? connection_.session() : nullptr;
}

void ClientCore::report_to_server() {
  client::ClientSession* session = current_session();
  if (session == nullptr || !world_) {
    return;
  }
  for (const client::Rejection& rejection : world_->rejections()) {
    session->send(protocol::Reject{
        rejection.actor, std::string(wire::cut_text(rejection.text, protocol::max_reason_bytes)),
        rejection.channel, rejection.epoch});
  }
  world_->rejections().clear();
  if (world_->broken()) {
    connection_.close(CloseReason::protocol_error, "an update or call was malformed");
  }
}

const Event* ClientCore::poll() {
  while (true) {
    if (world_) {
      if (const Event* event = world_->poll(update_limit_)) {
        return event;
      }
      if (world_->updates_applied() >= update_limit_) {
        return nullptr;
      }
    }
    if (const Event* event = next_queued()) {
      return event;
    }
    if (received_.empty()) {
      with_connection(
          [&](client::ClientConnection& connection) { received_.refill_from(connection.inbox()); });
    }
    const std::optional message = received_.pop();
    if (!message) {
      return nullptr;
    }
    if (const Event* event = open(*message)) {
      return event;
    }
  }
}

template <class Kind>
const Event* ClientCore::show(const Kind& body, PlayerId player) {
  event_ = protocol::EventBox(body);
  event_.data().tick = event_tick_;
  event_.data().player = player;
  return event_.open();
}

const Event* ClientCore::next_queued() {
  if (std::exchange(level_is_pending_, false) && control_) {
    return show(LoadLevel{std::get<protocol::Welcome>(*control_).level});
  }
  if (!placed_keys_.empty()) {
    const std::uint64_t key = placed_keys_.back();
    placed_keys_.pop_back();
    return placed_are_gone_ ? show(PlacedGone{key}) : show(PlacedBack{key});
  }
  if (!pending_disconnect_) {
    return nullptr;
  }
  const link::QueuedMessage message = *pending_disconnect_;
  pending_disconnect_.reset();
  players_ = {};
  const std::string_view text = wire::as_text(message.bytes);
  if (static_cast<Notice>(message.number) == Notice::redirected) {
    return show(Redirected{Address::parse(text).value_or(Address{})});
  }
  return show(Disconnected{.reason = static_cast<CloseReason>(text[0]), .text = text.substr(1)});
}

const Event* ClientCore::open(const link::QueuedMessage& message) {
  event_tick_ = message.tick;
  if (message.kind == link::Delivery::control) {
    return open_notice(message);
  }
  if (message.kind != link::Delivery::message) {
    world_->feed(message);
    return nullptr;
  }
  const ChannelId channel = world_->layout().channels[message.number - 1].local;
  return channel ? show(Message{.channel = channel, .bytes = message.bytes}) : nullptr;
}

const Event* ClientCore::open_notice(const link::QueuedMessage& message) {
  switch (static_cast<Notice>(message.number)) {
    case Notice::from_server:
      return open_control(message);
    case Notice::connected:
      with_connection([&](client::ClientConnection& connection) {
        world_ =
            std::make_unique<client::ClientWorld>(connection.layouts().front(), report_updates_);
        connection.layouts().pop_front();
      });
      world_->set_time(clock_->now());
      reconciler_ = {};  // It knows fields by their address in the last layout.
      for (client::InputSender& sender : senders_) {
        sender.follow({}, 0, clocks_);
      }
      world_->level().set_optional(lacks_level_);
      update_limit_ = max_updates_ == 0 ? update_limit_ : max_updates_;
      if (++connections_ == timed_connection_) {
        world_->set_render_time(clocks_.render_time());
      }
      return nullptr;
    case Notice::link_lost:
      return show(LinkLost{.player = players_[0]}, players_[0]);
    case Notice::link_resumed:
      return show(LinkResumed{.player = players_[0]}, players_[0]);
    default:
      pending_disconnect_ = message;
      if (world_) {
        world_->clear(message.tick);
      }
      return nullptr;
  }
}

const Event* ClientCore::open_control(const link::QueuedMessage& queued) {
  control_ = protocol::read_from_server(queued.bytes);
  protocol::FromServer* message = control_ ? &*control_ : nullptr;
  if (const auto* welcome = std::get_if<protocol::Welcome>(message)) {
    level_number_ = welcome->level_number;
    world_->level().clear();
    world_->set_view_complete(false);
    world_->release_parked();
    level_is_pending_ = true;
    return nullptr;
  }
  if (const auto* entered = std::get_if<protocol::Entered>(message)) {
    const auto [seat, player] = *entered;
    return std::exchange(players_[seat], player) == player ? show(Rejoined{player, seat}, player)
                                                           : show(Joined{player, seat}, player);
  }
  if (const auto* gone = std::get_if<protocol::Dismissed>(message)) {
    players_[gone->seat] = {};
    return show(Left{gone->player, gone->seat, gone->reason, gone->text}, gone->player);
  }
  if (const auto* asset = std::get_if<protocol::AssetName>(message)) {
    world_->name_asset(asset->asset, asset->name);
  } else if (const auto* keys = std::get_if<protocol::PlacedActorsDestroyed>(message)) {
    placed_keys_.assign(keys->keys.rbegin(), keys->keys.rend());
    placed_are_gone_ = true;
  } else if (const auto* back = std::get_if<protocol::PlacedActorsReturned>(message)) {
    placed_keys_.assign(back->keys.rbegin(), back->keys.rend());
    placed_are_gone_ = false;
  } else if (const auto* broadcast = std::get_if<protocol::Broadcast>(message)) {
    world_->take_broadcast(wire::as_bytes(broadcast->message), queued.tick);
  } else if (const auto* ended = std::get_if<protocol::PredictionEnded>(message)) {
    world_->predicted_spawns().end(ended->prediction);
  } else if (std::get_if<protocol::FirstViewSent>(message) != nullptr) {
    world_->set_view_complete(true);
    return show(ViewComplete{});
  }
  return nullptr;
}

void ClientCore::join() {
  const std::scoped_lock lock(mutex_);
  if (client::ClientSession* session = current_session()) {
    session->join(level_number_);
  }
}

Status ClientCore::call(TypeKey type, SubobjectId target, const void* arguments, Seat caller) {
  const std::optional own = layout_->find_call(type);
  if (!own) {
    throw Error("this struct is not a call of the schema");
  }
  return call_at(*own, target, arguments, caller);
}

std::optional<std::uint32_t> ClientCore::servers_call(std::uint32_t own) const {
  const std::vector<schema::CallLayout>& known = world_->layout().calls;
  const auto found = std::ranges::find(known, std::optional(own), &schema::CallLayout::local);
  return found == known.end() ? std::nullopt
                              : std::optional(static_cast<std::uint32_t>(found - known.begin()));
}

Status ClientCore::call_at(std::uint32_t own, SubobjectId target, const void* arguments,
                           Seat caller) {
  if (layout_->calls[own].options.to != To::server) {
    throw Error("\"" + layout_->calls[own].name + "\" is a call that only the server makes");
  }
  if (caller != 0 && (!layout_->calls[own].from_viewers || caller >= protocol::max_seats)) {
    throw Error("call: only a call that is from_viewers() takes a seat, and that is below 16");
  }
  const client::Replica* replica = find(target.actor);
  if (replica == nullptr || (target.key != 0 && replica->find_subobject(target.key) == nullptr)) {
    return Status::gone;
  }
  if (!replica->ownership.owned && !layout_->calls[own].from_viewers) {
    return Status::not_owner;
  }
  const schema::ClassLayout* own_class =
      target.key == 0 ? replica->layout : replica->find_subobject(target.key)->layout;
  if (!layout_->calls[own].is_input && !layout_->calls[own].is_for(own_class->local.number - 1)) {
    return Status::unsupported;
  }
  if (layout_->calls[own].is_input) {
    const Seat seat = replica->ownership.seat;
    return target.key == 0 && world_->replicas().possessed(seat) == target.actor
               ? queue_input(own, arguments, seat)
               : Status::not_owner;
  }
  const std::optional index = servers_call(own);
  if (!index) {
    return Status::unsupported;
  }
  const schema::CallLayout& call = world_->layout().calls[*index];
  call_bits_.clear();
  protocol::write_call_head({.call = *index, .target = target}, call_bits_);
  schema::encode(call.arguments, arguments, call_bits_, call_clamps_);
  protocol::write_caller(caller, call_bits_);

  const std::scoped_lock lock(mutex_);
  const client::ClientSession* session = current_session();
  if (session == nullptr || connection_.channels().epoch(replica->channel) != replica->epoch) {
    return Status::gone;
  }
  link::Channels& channels = connection_.channels();
  const wire::Bytes bytes = call_bits_.bytes();
  if (const Status status = room_for(bytes.size(), session->terms(), channels);
      status != Status::ok) {
    return status;
  }
  if (call.options.reliable) {
    channels.send_actor(replica->channel, bytes);
    return Status::ok;
  }
  return channels.send(0, bytes, clock_->now()) ? Status::ok : Status::queue_full;
}

Status ClientCore::send(ChannelId channel, wire::Bytes bytes) {
  if (!channel || channel.number > layout_->channels.size()) {
    throw Error("channel " + std::to_string(channel.number) + " is not in the schema");
  }
  const std::scoped_lock lock(mutex_);
  const client::ClientSession* session = connection_.session();
  if (session == nullptr) {
    return Status::gone;
  }
  const std::vector<schema::ChannelLayout>& known = session->layout()->channels;
  const auto found = std::ranges::find(known, channel, &schema::ChannelLayout::local);
  if (found == known.end()) {
    return Status::unsupported;
  }
  const Status status = room_for(bytes.size(), session->terms(), connection_.channels());
  const auto lane = static_cast<std::uint32_t>(found - known.begin() + 1);
  return status != Status::ok || connection_.channels().send(lane, bytes, clock_->now())
             ? status
             : Status::queue_full;
}

}  // namespace throng::detail
