#include "engine/server/network.hpp"

#include <algorithm>
#include <utility>

#include "engine/link/traffic.hpp"
#include "engine/server/log.hpp"
#include "io/transport_listener.hpp"
#include "io/udp_listener.hpp"

namespace throng::engine {
namespace {

/// Fewer connections than this are served sooner than another thread could wake.
constexpr std::size_t parallel_connections = 64;
/// Enough to spread the cost of a system call, and few enough to stay in the cache.
constexpr std::size_t batch_datagrams = 32;
constexpr std::size_t threads_per_receiver = 8;
constexpr Address local_address{.family = Address::Family::local, .port = 1};

ServerEnvironment with_listener(ServerEnvironment environment, const ServerOptions& options,
                                std::size_t workers) {
  if (!environment.listener && !options.listen.empty()) {
    const std::size_t receivers = (workers + threads_per_receiver - 1) / threads_per_receiver;
    environment.listener = io::open_udp_listener(
        {.address = Address::resolve(options.listen),
         .backend = options.io,
         .receive_threads = options.receive_threads == 0 ? receivers : options.receive_threads},
        environment.clock);
  }
  return environment;
}

/// More than the players, so that a full server can still say so, or replace a crashed client.
std::uint32_t slots_for(const ServerOptions& options) {
  return options.max_players + std::max(64U, options.max_players / 4);
}

/// The most that an honest client sends at once.
std::uint32_t burst_packets(const ServerConfig& config) {
  return link::spare_burst_packets +
         (config.limits.client_packets_per_second / config.server.tick_rate);
}

/// Between ticks a connection falls out of the cache. This fetches it while another is served.
void prefetch(const Connection* connection) {
  const auto* bytes = reinterpret_cast<const std::byte*>(connection);
  for (std::size_t offset = 0; connection != nullptr && offset < sizeof(Connection); offset += 64) {
    __builtin_prefetch(bytes + offset, 1);
  }
}

link::ConnectionId id_of(const io::Datagram& packet) {
  return link::read_packet_header(packet.bytes()).value_or(link::PacketHeader{}).id;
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
      environment_(with_listener(environment, config.server, workers.count())),
      channels_(layout.channel_options()),
      workers_(workers),
      connections_(slots_for(config.server)),
      gate_({.game = link::fingerprint(wire::as_bytes(layout.game)),
             .slots = slots_for(config.server),
             .open = config.server.open,
             .allow_tools = config.server.allow_tools,
             .limits = config.limits,
             .tickets = config.tickets},
            link::Random(environment.seed), environment.clock->now()),
      routes_(std::max<std::size_t>(16, 4 * workers.count()), remote_receivers(environment_) + 1,
              slots_for(config.server), 2 * burst_packets(config)),
      shards_(routes_.shards()),
      scratch_(workers.count()) {
  if (environment_.listener) {
    remote_.emplace(environment_.listener, 0, gate_, routes_, *environment_.clock);
  }
}

template <class Job>
void Network::for_each_shard(Job job) {
  workers_.for_each(shards_.size(), count() < parallel_connections ? shards_.size() : 1,
                    [&](std::size_t worker, std::size_t begin, std::size_t end) {
                      for (std::size_t shard = begin; shard < end; ++shard) {
                        job(shard, scratch_[worker]);
                      }
                      flush(scratch_[worker]);
                    });
}

void Network::drain() {
  for (std::optional<Intake>* intake : {&remote_, &local_}) {
    if (*intake) {
      (*intake)->listener().drain(environment_.drain_patience);
    }
  }
}

void Network::read() {
  drain();
  for_each_shard([&](std::size_t index, Worker& worker) { read_shard(index, worker, true); });
  noteworthy_.clear();
  for (const Shard& shard : shards_) {
    noteworthy_.insert(noteworthy_.end(), shard.noteworthy.begin(), shard.noteworthy.end());
  }
  // The game gets its events in an order that no count of threads changes.
  std::ranges::sort(noteworthy_);
}

void Network::read_shard(std::size_t index, Worker& worker, bool for_game) {
  Shard& shard = shards_[index];
  // A flood could refill the queue as fast as it is read.
  std::size_t allowance = routes_.datagrams_per_shard();
  for (std::size_t count = worker.incoming.size();
       count == worker.incoming.size() && allowance != 0;) {
    count = routes_.pop(index, worker.incoming);
    allowance -= std::min(allowance, count);
    for (std::size_t item = 0; item < count; ++item) {
      if (item + 1 < count) {
        prefetch(connections_[link::slot_of(id_of(worker.incoming[item + 1]))].get());
      }
      io::Datagram& packet = worker.incoming[item];
      const link::ConnectionId id = id_of(packet);
      routes_.done(link::slot_of(id));
      if (Connection* connection = connection_for(packet, id, shard)) {
        connection->receive(packet);
      }
    }
  }
  const io::Time now = environment_.clock->now();
  shard.noteworthy.clear();
  for (Connection* connection : shard.connections) {
    connection->settle(now);
    if (for_game && connection->hand_over()) {
      shard.noteworthy.push_back(link::slot_of(connection->link().id()));
    }
  }
}

Connection* Network::connection_for(const io::Datagram& packet, link::ConnectionId id,
                                    Shard& shard) {
  std::unique_ptr<Connection>& connection = connections_[link::slot_of(id)];
  if (connection) [[likely]] {
    return connection.get();
  }
  DropReason drop = gate_.knows(id) ? DropReason::bad_tag : DropReason::unknown_connection;
  if (std::optional admission = gate_.claim(packet, environment_.first_counter)) {
    try {
      connection = std::make_unique<Connection>(std::move(*admission), config_, channels_,
                                                environment_.first_counter, packet.received_at);
      shard.connections.push_back(connection.get());
      return connection.get();
    } catch (...) {
      connection.reset();
      gate_.release(id);
      drop = DropReason::handler;
    }
  }
  link::count_received(shard.other_traffic, packet.size);
  ++shard.other_traffic.drops[drop];
  return nullptr;
}

template <class Write>
void Network::write_shard(Shard& shard, Worker& worker, Write write) {
  io::Time now = environment_.clock->now();
  for (std::size_t item = 0; item < shard.connections.size(); ++item) {
    Connection* connection = shard.connections[item];
    prefetch(item + 1 < shard.connections.size() ? shard.connections[item + 1] : nullptr);
    const bool is_local = connection->link().path().peer.family == Address::Family::local;
    write(*connection, is_local ? worker.local : worker.remote, now);
    if (worker.remote.size() + worker.local.size() >= batch_datagrams) {
      flush(worker);
      now = environment_.clock->now();
    }
  }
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
  noteworthy_.clear();
  for_each_shard([&](std::size_t index, Worker& worker) {
    Shard& shard = shards_[index];
    bool any_finished = false;
    write_shard(shard, worker, [&](Connection& connection, link::Outbound& out, io::Time now) {
      connection.write(context, worker.view, out, now);
      any_finished = any_finished || connection.finished();
    });
    shard.has_finished = any_finished;
  });
  counted_ticks_ += scratch_[0].view.tally != nullptr ? 1U : 0U;
  remove_finished();
}

// On one thread, so that the order in which slots come free is always the same.
void Network::remove_finished() {
  std::vector<link::ConnectionId> finished;
  for (Shard& shard : shards_) {
    std::erase_if(shard.connections, [&](Connection* connection) {
      if (!shard.has_finished || !connection->finished()) {
        return false;
      }
      shard.other_traffic += connection->link().traffic();
      finished.push_back(connection->link().id());
      return true;
    });
  }
  std::ranges::sort(finished, std::greater(), link::slot_of);
  for (const link::ConnectionId id : finished) {
    const std::unique_ptr connection = std::move(connections_[link::slot_of(id)]);
    if (const std::optional<link::Ending>& ending = connection->peer().session.ending()) {
      ++disconnects_[ending->reason];
      log(config_.log, level_of(ending->reason), "disconnect", [&] {
        // A redirect's text holds a ticket.
        const bool quiet = ending->text.empty() || ending->reason == CloseReason::redirected;
        return connection->peer().address.to_string() + ": " +
               std::string(to_string(ending->reason)) + (quiet ? "" : " (" + ending->text + ')');
      });
    }
    gate_.release(id);
  }
}

void Network::keep_alive(Tick tick) {
  drain();
  for_each_shard([&](std::size_t index, Worker& worker) {
    read_shard(index, worker, false);
    write_shard(shards_[index], worker,
                [&](Connection& connection, link::Outbound& out, io::Time now) {
                  connection.link().write(out, now, tick);
                });
  });
}

void Network::say_goodbye(Tick tick) {
  gate_.shut();
  for_each_shard([&](std::size_t index, Worker& worker) {
    write_shard(shards_[index], worker,
                [&](Connection& connection, link::Outbound& out, io::Time now) {
                  connection.link().say_goodbye(CloseReason::server_stopped, out, now, tick);
                });
  });
}

std::vector<std::uint32_t> Network::slots() const {
  std::vector<std::uint32_t> slots;
  for (const Shard& shard : shards_) {
    for (Connection* connection : shard.connections) {
      slots.push_back(link::slot_of(connection->link().id()));
    }
  }
  std::ranges::sort(slots);
  return slots;
}

std::size_t Network::count() const {
  std::size_t total = 0;
  for (const Shard& shard : shards_) {
    total += shard.connections.size();
  }
  return total;
}

std::pair<std::shared_ptr<io::MemoryNetwork>, Address> Network::local_network() {
  if (!local_) {
    local_network_ = std::make_shared<io::MemoryNetwork>(environment_.clock, 0);
    local_.emplace(std::make_shared<io::TransportListener>(local_network_->open(local_address),
                                                           environment_.clock),
                   remote_receivers(environment_), gate_, routes_, *environment_.clock);
  }
  return {local_network_, local_address};
}

Address Network::address() const {
  return remote_ ? remote_->listener().address() : Address{};
}

}  // namespace throng::engine
