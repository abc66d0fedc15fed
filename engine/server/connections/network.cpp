#include "engine/server/connections/network.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/reuse.hpp"
#include "engine/link/traffic.hpp"
#include "engine/server/log.hpp"
#include "io/joint_listener.hpp"
#include "io/transport_listener.hpp"
#include "io/udp/udp_listener.hpp"
#include "io/websocket/websocket_listener.hpp"

namespace throng::server {
namespace {

/// Fewer connections than this are served sooner than another thread could wake.
constexpr std::size_t parallel_connections = 64;
/// Enough to spread the cost of a system call, and few enough to stay in the cache.
constexpr std::size_t batch_datagrams = 32;
constexpr std::size_t connections_per_job = 64;
constexpr std::uint64_t ticks_between_sorts = 32;
constexpr std::size_t threads_per_receiver = 8;
constexpr Address local_address{.family = Address::Family::local, .port = 1};

/// More connections than players, so that a full server can still tell a client that it is full, or
/// replace a crashed client.
std::uint32_t capacity_for(const ServerOptions& options) {
  return options.max_players + options.max_waiting + std::max(64U, options.max_players / 4);
}

ServerEnvironment with_listener(ServerEnvironment environment, const ServerConfig& config,
                                std::size_t workers) {
  const ServerOptions& options = config.server;
  const bool is_simulated = environment.listener != nullptr || environment.seed;
  const std::size_t receivers = options.receive_threads != 0
                                    ? options.receive_threads
                                    : (workers + threads_per_receiver - 1) / threads_per_receiver;
  if (!environment.listener && !options.listen.empty()) {
    environment.listener = io::open_udp_listener({.address = Address::resolve(options.listen),
                                                  .backend = options.io,
                                                  .receive_threads = receivers},
                                                 environment.clock);
  }
  if (!config.websocket.listen.empty() && !is_simulated) {
    if (io::open_websocket_listener == nullptr) {
      throw Error("websocket.listen is set, but this program does not link throng::websocket");
    }
    // These threads also write, which is about half of a tick's work.
    const std::size_t threads = options.receive_threads != 0 ? receivers : (workers + 1) / 2;
    environment.listener = io::join_websocket(
        std::move(environment.listener),
        io::open_websocket_listener({config, threads, capacity_for(options)}, environment.clock));
  }
  environment.listener =
      io::join_listeners(std::move(environment.listener), config.transport, environment.clock,
                         Duration(std::chrono::seconds(1)) / options.tick_rate);
  return environment;
}

/// The most that an honest client sends at once.
std::uint32_t burst_packets(const ServerConfig& config) {
  return link::spare_burst_packets +
         (config.limits.client_packets_per_second / config.server.tick_rate);
}

/// Spreads out the coordinate's low 21 bits, with two zeros after each, for a Z-order key.
std::uint64_t spread(float coordinate) {
  constexpr float edge = 1 << 30;
  std::uint64_t bits =
      static_cast<std::uint32_t>(static_cast<std::int32_t>(std::clamp(coordinate, -edge, edge))) &
      0x1f'ffffU;
  bits = (bits | (bits << 32U)) & 0x001f'0000'0000'ffffU;
  bits = (bits | (bits << 16U)) & 0x001f'0000'ff00'00ffU;
  bits = (bits | (bits << 8U)) & 0x100f'00f0'0f00'f00fU;
  bits = (bits | (bits << 4U)) & 0x10c3'0c30'c30c'30c3U;
  return (bits | (bits << 2U)) & 0x1249'2492'4924'9249U;
}

/// The first viewpoint's key on the Z-order curve, which keeps neighbours together at every scale.
std::uint64_t z_order_key(const relevancy::Viewer& viewer) {
  const Vec3 at = viewer.viewpoints.empty() ? Vec3{} : viewer.viewpoints.front().position;
  return spread(at.x) | (spread(at.y) << 1U) | (spread(at.z) << 2U);
}

void fetch_nothing(const Connection& /*connection*/, PrefetchStage /*step*/,
                   BlockPrefetcher& /*blocks*/) {}

link::ConnectionId id_of(const io::Arrival* packet) {
  return link::read_packet_header(packet->bytes).value_or(link::PacketHeader{}).id;
}

std::size_t remote_receivers(const ServerEnvironment& environment) {
  return environment.listener ? environment.listener->receivers() : 0;
}

LogLevel level_of(CloseReason reason) {
  if (reason == CloseReason::backlog || reason == CloseReason::protocol_error) {
    return LogLevel::warning;
  }
  const bool routine = reason == CloseReason::left || reason == CloseReason::server_stopped;
  return routine ? LogLevel::debug : LogLevel::info;
}

}  // namespace

Network::Network(const ServerConfig& config, const schema::Layout& layout,
                 const ServerEnvironment& environment, scheduler::Workers& workers)
    : config_(config),
      layout_(layout),
      environment_(with_listener(environment, config, workers.count())),
      channels_(layout.channel_options()),
      workers_(workers),
      connections_(capacity_for(config.server)),
      acceptor_({.game = link::fingerprint(wire::as_bytes(layout.game)),
                 .capacity = capacity_for(config.server),
                 .open = config.server.open,
                 .allow_tools = config.server.allow_tools,
                 .limits = config.limits,
                 .tickets = config.tickets},
                link::Random(environment.seed), environment.clock->now()),
      router_(std::max<std::size_t>(16, 4 * workers.count()), remote_receivers(environment_) + 1,
              capacity_for(config.server), 2 * burst_packets(config),
              link::Random(environment.seed).next<std::uint64_t>()),
      shards_(router_.shards()),
      scratch_(workers.count()) {
  if (environment_.listener) {
    remote_.emplace(environment_.listener, 0, acceptor_, router_, *environment_.clock);
  }
}

void Network::Worker::reserve_like(const Worker& other) {
  remote.reserve(other.remote.capacity());
  local.reserve(other.local.capacity());
  replicator.reserve_like(other.replicator);
}

void Network::read_shards(bool for_game) {
  for (std::optional<ReceiveDispatcher>* dispatcher : {&remote_, &local_}) {
    if (*dispatcher) {
      (*dispatcher)->listener().drain(environment_.drain_timeout);
    }
  }
  workers_.for_each(shards_.size(), count() < parallel_connections ? shards_.size() : 1,
                    [&](std::size_t /*worker*/, std::size_t begin, std::size_t end) {
                      for (std::size_t shard = begin; shard < end; ++shard) {
                        read_shard(shard, for_game);
                      }
                    });
  for (Shard& shard : shards_) {
    for (; shard.in_order < shard.connections.size(); ++shard.in_order) {
      Connection* connection = shard.connections[shard.in_order];
      order_.push_back(
          {.connection = connection, .index = link::connection_index(connection->link().id())});
    }
  }
}

void Network::read() {
  read_shards(true);
  with_events_.clear();
  for (const Shard& shard : shards_) {
    with_events_.insert(with_events_.end(), shard.with_events.begin(), shard.with_events.end());
  }
  // The game gets its events in an order that no count of threads changes.
  std::ranges::sort(with_events_);
}

void Network::prefetch_received(std::size_t place) const {
  const auto ahead = [&](std::size_t by) -> Peer& {
    return peer(with_events_[(place + by) % with_events_.size()]);
  };
  prefetch_object<SteadyPeer>(ahead(4));
  ahead(2).received.prefetch();
}

void Network::read_shard(std::size_t index, bool for_game) {
  Shard& shard = shards_[index];
  std::array<const io::Arrival*, 64> incoming{};
  // A flood could refill the queue as fast as it is read.
  std::size_t allowance = router_.datagrams_per_shard();
  for (std::size_t count = incoming.size(); count == incoming.size() && allowance != 0;) {
    count = router_.pop(index, incoming);
    allowance -= std::min(allowance, count);
    receive(std::span(incoming).first(count), shard);
  }
  const Time now = environment_.clock->now();
  shard.with_events.clear();
  for (Connection* connection : shard.connections) {
    connection->run_timers(now);
    if (link::Link& link = connection->link(); link.has_moved()) [[unlikely]] {
      router_.trust(link::connection_index(link.id()), link.path().peer);
    }
    if (for_game && connection->pass_to_game()) {
      shard.with_events.push_back(link::connection_index(connection->link().id()));
    }
  }
}

void Network::receive(std::span<const io::Arrival* const> packets, Shard& shard) {
  for (const io::Arrival* packet : packets) {
    router_.done(link::connection_index(id_of(packet)));
  }
  prefetch_pipeline(
      packets.size(),
      [&](std::size_t item, PrefetchStage step) {
        if (const auto& connection = connections_[link::connection_index(id_of(packets[item]))]) {
          connection->prefetch_for_reading(step);
        }
      },
      [&](std::size_t item) {
        const link::ConnectionId id = id_of(packets[item]);
        if (Connection* connection = connection_for(*packets[item], id, shard)) {
          connection->receive(*packets[item]);
        }
      });
}

Connection* Network::connection_for(const io::Arrival& packet, link::ConnectionId id,
                                    Shard& shard) {
  std::unique_ptr<Connection>& connection = connections_[link::connection_index(id)];
  if (connection) [[likely]] {
    return connection.get();
  }
  DropReason drop = acceptor_.knows(id) ? DropReason::bad_tag : DropReason::unknown_connection;
  if (std::optional admission = acceptor_.claim(packet, environment_.first_counter)) {
    try {
      connection = std::make_unique<Connection>(std::move(*admission), config_, channels_,
                                                environment_.first_counter, packet.received_at);
      shard.connections.push_back(connection.get());
      return connection.get();
    } catch (...) {
      connection.reset();
      acceptor_.release(id);
      drop = DropReason::handler;
    }
  }
  link::count_received(shard.other_traffic, packet.bytes.size());
  ++shard.other_traffic.drops[drop];
  return nullptr;
}

template <class FetchOne, class Write>
void Network::write_all(FetchOne fetch, Write write) {
  const auto job = [&](std::size_t index, std::size_t begin, std::size_t end) {
    Worker& worker = scratch_[index];
    const std::span entries = std::span(order_).subspan(begin, end - begin);
    Time now = environment_.clock->now();
    prefetch_pipeline(
        entries.size(),
        [&](std::size_t item, PrefetchStage step) {
          fetch(*entries[item].connection, step, worker.replicator.upcoming);
          if (item == 0) {
            worker.replicator.upcoming.finish();  // No other connection is written before this one.
          }
        },
        [&](std::size_t item) {
          const Address& peer = entries[item].connection->link().path().peer;
          const bool is_local = peer.family == Address::Family::local;
          write(entries[item], worker, is_local ? worker.local : worker.remote, now);
          worker.replicator.upcoming.finish();
          if (worker.remote.size() + worker.local.size() >= batch_datagrams) {
            flush(worker);
            now = environment_.clock->now();
          }
        });
    flush(worker);
  };
  workers_.for_each(order_.size(), connections_per_job, job);
  scratch_.equalize_capacity();
}

void Network::flush(Worker& worker) {
  if (remote_ && !worker.remote.empty()) {
    remote_->listener().send(worker.remote);
  }
  if (local_ && !worker.local.empty()) {
    local_->listener().send(worker.local);
  }
  worker.remote.clear();
  worker.local.clear();
}

void Network::write(const WriteContext& context) {
  with_events_.clear();
  const bool sorting = context.ticks_run % ticks_between_sorts == 0;
  write_all(
      [&](const Connection& connection, PrefetchStage step, BlockPrefetcher& blocks) {
        connection.prefetch_for_writing(context, step, blocks);
      },
      [&](WriteEntry& entry, Worker& worker, link::Outbound& out, Time now) {
        entry.connection->write(context, worker.replicator, out, now);
        entry.finished = entry.connection->finished();
        entry.place = sorting ? z_order_key(entry.connection->peer().replicator.viewer()) : 0;
      });
  counted_ticks_ += scratch_[0].replicator.tally != nullptr ? 1U : 0U;
  remove_finished();
  if (sorting) {
    sort_by_place();
  }
}

// Neighbours also query in the same tick, so that they find each other's cells in the cache. The
// runs are short enough that a busy place does not fall on one tick.
void Network::sort_by_place() {
  std::ranges::sort(order_, {},
                    [](const WriteEntry& entry) { return std::pair(entry.place, entry.index); });
  const std::size_t interval = relevancy::gather_interval(config_.server.tick_rate);
  const std::size_t run = std::min(order_.size() / (2 * interval), connections_per_job);
  for (std::size_t rank = 0; rank < order_.size(); ++rank) {
    const WriteEntry& entry = order_[rank];
    entry.connection->set_query_turn(run > 1 ? static_cast<std::uint32_t>(rank / run)
                                             : entry.index);
  }
}

void Network::report_to(World& world) {
  constexpr std::size_t most_reserved = 65'536;
  std::size_t changes = 0;
  for (const Worker& worker : scratch_) {
    changes += worker.replicator.holder_changes.size();
  }
  for (Worker& worker : scratch_) {
    world.holders().apply(worker.replicator.holder_changes);
    clear_for_reuse(worker.replicator.holder_changes, changes);
    // In another tick, one worker may get them all.
    worker.replicator.holder_changes.reserve(std::bit_ceil(std::min(changes, most_reserved)));
    std::vector<ActorIndex>& still = worker.replicator.encodings.still_spawns();
    for (const ActorIndex actor : still) {
      world.encoder().keep_spawn(actor);
    }
    still.clear();
    std::vector<EncodingCache::Lagged>& lagged = worker.replicator.encodings.lagged();
    for (const auto [actor, lag] : lagged) {
      world.encoder().on_lagged(actor, lag);
    }
    lagged.clear();
  }
  world.holders().apply(std::exchange(released_, {}));
}

// Runs on one thread, so that connection indices always come free in the same order.
void Network::remove_finished() {
  std::vector<link::ConnectionId> finished;
  std::erase_if(order_, [&](const WriteEntry& entry) {
    if (entry.finished) {
      finished.push_back(entry.connection->link().id());
      Shard& shard = shards_[link::connection_index(finished.back()) % shards_.size()];
      shard.other_traffic += entry.connection->link().traffic();
      shard.in_order -= std::erase(shard.connections, entry.connection);
    }
    return entry.finished;
  });
  std::ranges::sort(finished, std::greater(), link::connection_index);
  for (const link::ConnectionId id : finished) {
    const std::unique_ptr connection = std::move(connections_[link::connection_index(id)]);
    const ActorChannels& channels = connection->peer().replicator.channels();
    channels.for_each_linked([&](std::uint32_t channel) {
      released_.push_back(
          {.actor = channels.actor(channel), .connection = link::connection_index(id)});
    });
    if (const std::optional<link::Ending>& ending = connection->peer().session.ending()) {
      ++disconnects_[ending->reason];
      log(config_.log, level_of(ending->reason), "disconnect", [&] {
        // A redirect's text holds a ticket.
        const bool quiet = ending->text.empty() || ending->reason == CloseReason::redirected;
        return connection->peer().address.to_string() + ": " +
               std::string(to_string(ending->reason)) + (quiet ? "" : " (" + ending->text + ')');
      });
    }
    acceptor_.release(id);
  }
}

void Network::keep_alive(Tick tick) {
  read_shards(false);
  write_all(fetch_nothing, [&](const WriteEntry& entry, Worker&, link::Outbound& out, Time now) {
    entry.connection->link().write(out, now, tick);
  });
}

void Network::close_at_once(Tick tick) {
  acceptor_.shut();
  write_all(fetch_nothing, [&](const WriteEntry& entry, Worker&, link::Outbound& out, Time now) {
    entry.connection->link().close_at_once(CloseReason::server_stopped, out, now, tick);
  });
}

std::vector<std::uint32_t> Network::indices() const {
  std::vector<std::uint32_t> indices;
  for (const Shard& shard : shards_) {
    for (Connection* connection : shard.connections) {
      indices.push_back(link::connection_index(connection->link().id()));
    }
  }
  std::ranges::sort(indices);
  return indices;
}

std::pair<std::shared_ptr<io::MemoryNetwork>, Address> Network::local_network() {
  if (!local_) {
    local_network_ = std::make_shared<io::MemoryNetwork>(environment_.clock, 0);
    local_.emplace(std::make_shared<io::TransportListener>(local_network_->open(local_address),
                                                           environment_.clock),
                   remote_receivers(environment_), acceptor_, router_, *environment_.clock);
  }
  return {local_network_, local_address};
}

Address Network::address() const {
  return remote_ ? remote_->listener().address() : Address{};
}

}  // namespace throng::server
