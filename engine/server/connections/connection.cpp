#include "engine/server/connections/connection.hpp"

#include <algorithm>
#include <utility>

#include "engine/wire/text.hpp"

namespace throng::server {
namespace {

using Stage = ServerSession::Stage;

link::LinkOptions link_options(const ServerConfig& config) {
  const Limits& limits = config.limits;
  const double budget = config.connection.bytes_per_second;
  return {
      .tick_period = Duration(std::chrono::seconds(1)) / config.server.tick_rate,
      .timeout = from_seconds(config.connection.timeout_seconds + config.connection.resume_seconds),
      .send = {.bytes_per_second = budget, .packets_per_second = budget},
      .receive = {.bytes_per_second = static_cast<double>(limits.client_bytes_per_second),
                  .packets_per_second = static_cast<double>(limits.client_packets_per_second)},
      .messages = {.send_bytes = std::max<std::size_t>(limits.server_message_bytes,
                                                       protocol::max_server_control_bytes),
                   .receive_bytes = limits.client_message_bytes},
      .resume = from_seconds(config.connection.resume_seconds)};
}

}  // namespace

Connection::Connection(link::Admission admission, const ServerConfig& config,
                       std::span<const ChannelOptions> channels, std::uint64_t first_counter,
                       Time now)
    : steady_{.config = config,
              .calls = link::TokenBucket(config.limits.client_calls_per_second,
                                         config.limits.client_calls_per_second),
              .query_turn = link::connection_index(admission.keys.id)},
      sampled_at_(now),
      link_({.side = link::Side::server,
             .keys = admission.keys,
             .path = admission.path,
             .random = admission.random,
             .handlers = link::HandlerChain(config.packet_handlers),
             .first_counter = first_counter,
             .aes_gcm = &link::fastest_aes_gcm()},
            link_options(config), now) {
  link_.channels().declare(channels);
  peer_.ticket = std::move(admission.ticket);
}

void Connection::prefetch_for_reading(PrefetchStage step) const {
  link_.prefetch_for_reading(step);
  if (step == PrefetchStage::members) {
    prefetch_object(steady_);
    prefetch_object<SteadyPeer>(peer_);
  } else if (step == PrefetchStage::buffers) {
    steady_.inbox.prefetch();
  }
}

void Connection::prefetch_for_writing(const WriteContext& context, PrefetchStage step,
                                      BlockPrefetcher& blocks) const {
  if (step == PrefetchStage::members) {
    link_.prefetch_for_writing(step, false);
    prefetch_object(steady_);
    prefetch_object<SteadyPeer>(peer_);
    prefetch_object(peer_.replicator);
    return;
  }
  const std::uint32_t index = link::connection_index(link_.id());
  const bool queries = peer_.replicator.queries_in(context.ticks_run);
  link_.prefetch_for_writing(step, queries || !context.world.routes().of(index).empty());
  peer_.replicator.prefetch({context.world, link_.channels(), blocks, index, queries}, step);
}

void Connection::deliver(link::Delivery kind, std::uint32_t number, wire::Bytes bytes,
                         Tick /*tick*/) {
  steady_.calls.spend(1);
  steady_.inbox.push({.kind = kind, .number = number, .bytes = bytes});
}

void Connection::run_timers(Time now) {
  steady_.calls.refill(now);
  link_.run_timers(now, *this);
  steady_.link_lost = link_.is_lost(now);
}

bool Connection::pass_to_game() {
  if (peer_.session.stage() == Stage::over) {
    steady_.inbox.clear();
    return false;
  }
  peer_.received.refill_from(steady_.inbox);
  peer_.queued_bytes = link_.channels().queued_bytes();
  peer_.address = link_.path().peer;
  if (const std::optional<link::Ending>& ending = link_.ending(); ending && steady_.inbox.empty()) {
    peer_.link_ended = true;
    peer_.link_ending = {
        .reason = ending->reason,
        .text = std::string(wire::cut_text(ending->text, protocol::max_reason_bytes))};
  }
  peer_.link_lost = steady_.link_lost;
  return !peer_.received.empty() || peer_.link_ended || peer_.link_lost != peer_.told_link_lost;
}

void Connection::write(const WriteContext& context, ReplicationScratch& scratch,
                       link::Outbound& out, Time now) {
  if (link_.ending()) {
    peer_.session.outbox().clear();
    link_.write(out, now, context.tick);
    return;
  }
  const ReplicationContext replication{
      .world = context.world,
      .scratch = scratch,
      .link = link_,
      .connection = link::connection_index(link_.id()),
      .query_turn = steady_.query_turn,
      .now = now,
      .tick = context.tick,
      .ticks_run = context.ticks_run,
      .history_ticks = context.history_ticks,
      .tick_rate = steady_.config.server.tick_rate,
      .max_message_bytes = steady_.config.limits.server_message_bytes};
  peer_.replicator.update(replication);
  send_notices(context, scratch);
  send_outbox(now);
  enforce_limits(now);
  link_.write(out, now, context.tick, [&](link::PacketBuilder& packets, std::size_t allowance) {
    return !holds_back(context, now) && peer_.replicator.write(replication, packets, allowance);
  });
  peer_.queued_bytes = link_.channels().queued_bytes();
}

// Most silent clients are gone, and each update to them would be encoded for them alone and then
// repaired. A few a second still go, for one whose own packets are what is being lost.
bool Connection::holds_back(const WriteContext& context, Time now) const {
  return now - link_.heard_at() > std::chrono::seconds(1) + (2 * link_.round_trip()) &&
         (context.ticks_run + link_.id()) %
                 relevancy::gather_interval(steady_.config.server.tick_rate) !=
             0;
}

double Connection::take_budget_use(Time now) {
  const Traffic& traffic = link_.traffic();
  const std::uint64_t total =
      traffic.bytes_sent + (traffic.datagrams_sent * io::header_bytes(link_.path().peer));
  const auto bytes = static_cast<double>(total - std::exchange(sampled_bytes_, total));
  const double seconds = std::max(to_seconds(now - std::exchange(sampled_at_, now)),
                                  1.0 / steady_.config.server.tick_rate);
  return bytes / (seconds * steady_.config.connection.bytes_per_second);
}

void Connection::send_placed_changes(const PlacedActors& placed) {
  std::vector<std::uint64_t> keys;
  bool are_gone = true;
  const auto flush = [&] {
    if (!keys.empty() && are_gone) {
      peer_.session.send(protocol::PlacedActorsDestroyed{keys});
    } else if (!keys.empty() && peer_.session.has(protocol::open_world_feature)) {
      peer_.session.send(protocol::PlacedActorsReturned{keys});
    }
    keys.clear();
  };
  const auto hear = [&](std::uint64_t key, bool gone) {
    if (gone != are_gone || keys.size() == protocol::max_keys_per_message) {
      flush();
    }
    are_gone = gone;
    keys.push_back(key);
  };
  placed.tell(peer_.replicator.viewer(), peer_.placed, hear);
  flush();
}

void Connection::send_notices(const WriteContext& context, ReplicationScratch& scratch) {
  ServerSession& session = peer_.session;
  if (peer_.in_level) {
    send_placed_changes(context.world.placed());
  }
  const TickChanges& changes = context.world.changes();
  const std::span broadcasts = (peer_.in_level || session.stage() == Stage::unloading) &&
                                       session.has(protocol::open_world_feature)
                                   ? changes.broadcasts()
                                   : std::span<const QueuedCall>();
  for (const QueuedCall& call : broadcasts) {
    if (context.world.layout().calls[call.call].arguments.has_assets) {
      scratch.assets.clear();
      list_assets(context.world.layout(), changes.bytes(call), scratch.assets);
      peer_.replicator.assets().add(scratch.assets);
    }
  }
  ReplicatorNotices& notices = peer_.replicator.notices();
  for (const AssetId asset : peer_.replicator.assets().unsent()) {
    session.send(protocol::AssetName{asset, std::string(context.assets.name(asset))});
  }
  for (const QueuedCall& call : broadcasts) {
    session.send(protocol::Broadcast{std::string(wire::as_text(changes.bytes(call)))});
  }
  if (std::exchange(notices.complete, false)) {
    session.send(protocol::FirstViewSent{});
  }
  if (session.stage() == Stage::unloading && peer_.replicator.stopped()) {
    session.welcome(context.level);
  }
}

void Connection::send_outbox(Time now) {
  link::Channels& channels = link_.channels();
  link::MessageQueue& outbox = peer_.session.outbox();
  while (const std::optional message = outbox.pop()) {
    if (message->kind == link::Delivery::control) {
      channels.send_control(message->bytes);
      if (message->number == ServerSession::barrier) {
        channels.block_until_control_acked(channels.control_end());
      }
    } else if (!channels.send(message->number, message->bytes, now)) {
      ++link_.traffic().unreliable_dropped;
    }
  }
  outbox.clear();
  // A despawn makes the client apply its deferred messages, so the asset names that those messages
  // use must arrive first.
  ReplicatorNotices& notices = peer_.replicator.notices();
  std::vector<AssetId>& named = peer_.replicator.assets().unsent();
  steady_.names_end = named.empty() ? steady_.names_end : channels.control_end();
  named.clear();
  if (std::exchange(notices.names_first, false)) {
    channels.block_until_control_acked(steady_.names_end);
  }
  if (const std::optional requested = std::exchange(peer_.net_speed, std::nullopt)) {
    const std::uint32_t budget = steady_.config.connection.bytes_per_second;
    const std::uint32_t least = link::min_bytes_per_tick * steady_.config.server.tick_rate;
    link_.set_budget(*requested == 0 ? budget : std::clamp(*requested, least, budget));
  }
}

void Connection::enforce_limits(Time now) {
  if (const std::optional<link::Ending>& ending = peer_.session.ending()) {
    link_.close(ending->reason, ending->text, now);
  } else if (link_.channels().queued_bytes() + peer_.replicator.deferred_bytes() >
             steady_.config.limits.reliable_queue_bytes) {
    link_.abort(CloseReason::backlog, "more was waiting than limits.reliable_queue_bytes", now);
  } else if (const schema::ClassLayout* oversized = peer_.replicator.oversized()) {
    link_.abort(CloseReason::backlog,
                "a \"" + oversized->name + "\" is larger than limits.server_message_bytes", now);
  }

  // Timeouts count the ticks that ran, so that a stalled server does not time its clients out.
  const Stage stage = std::max(peer_.session.stage(), Stage::deciding);
  const std::pair step(stage, peer_.session.level_number());
  steady_.ticks_in_stage =
      std::exchange(steady_.timed_step, step) == step ? steady_.ticks_in_stage + 1 : 0;
  if (steady_.link_lost) [[unlikely]] {
    steady_.ticks_in_stage = 0;
  }
  if (stage == Stage::playing || (stage == Stage::deciding && peer_.queued)) [[likely]] {
    return;
  }
  const double seconds =
      static_cast<double>(steady_.ticks_in_stage) / steady_.config.server.tick_rate;
  if (stage == Stage::deciding && seconds > steady_.config.connection.login_timeout_seconds) {
    link_.abort(CloseReason::timed_out, "the login took too long", now);
  } else if (stage != Stage::deciding && seconds > steady_.config.connection.load_timeout_seconds) {
    link_.abort(CloseReason::timed_out, "loading the level took too long", now);
  }
}

}  // namespace throng::server
