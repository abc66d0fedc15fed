#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/server/connections/connection.hpp"
#include "engine/server/connections/connection_sample.hpp"
#include "engine/server/connections/receive_dispatcher.hpp"
#include "engine/server/server_environment.hpp"
#include "io/memory/memory_network.hpp"
#include "scheduler/per_worker.hpp"
#include "scheduler/workers.hpp"

namespace throng::server {

enum class ByteCountUser : std::uint8_t { game, inspector };

struct PathCounts {
  std::uint64_t sweeps = 0;
  std::uint64_t rule_queries = 0;
  std::uint64_t gathers = 0;
  std::uint64_t rechecks = 0;   ///< Looks at one changed actor.
  std::uint64_t rankings = 0;   ///< Ticks in which a connection's updates did not all fit.
  std::uint64_t encodings = 0;  ///< Updates that were encoded while connections were written.
};

/// The listeners and connections of a server. Each tick calls read() before the game runs, and
/// write() after; both work on the connections in parallel. Every call but peer() is made under the
/// tick's lock.
class Network {
 public:
  /// `environment.clock` must be set. Throws Error if the server cannot listen.
  Network(const ServerConfig& config, const schema::Layout& layout,
          const ServerEnvironment& environment, scheduler::Workers& workers);

  /// Step 1 of a tick: receives datagrams, runs timers, and passes messages to each Peer.
  void read();
  /// Step 5 of a tick: writes and sends each connection's packets, and removes finished ones.
  void write(const WriteContext& context);
  /// After write(): tells the world which actors each connection has gained and lost, and which
  /// encodings are worth sharing.
  void report_to(World& world);
  /// Reads and writes the links alone, without touching any Peer, while the game is late.
  void keep_alive(Tick tick);
  /// Refuses new clients, and tells every client once that the server has stopped.
  void close_at_once(Tick tick);

  /// For the game's thread, and only for a connection that with_events() or indices() has listed.
  [[nodiscard]] Peer& peer(std::uint32_t index) const { return connections_[index]->peer(); }
  /// The indices, in rising order, of the connections that the last read() left events for.
  [[nodiscard]] std::span<const std::uint32_t> with_events() const { return with_events_; }
  /// For the cache: prefetches the peers a little after `place` in with_events(), wrapping around.
  /// The list must not be empty.
  void prefetch_received(std::size_t place) const;
  [[nodiscard]] std::vector<std::uint32_t> indices() const;
  [[nodiscard]] std::size_t count() const { return order_.size(); }
  [[nodiscard]] link::HandshakeAcceptor& acceptor() { return acceptor_; }

  /// The network of the clients in this process, and the server's address on it.
  [[nodiscard]] std::pair<std::shared_ptr<io::MemoryNetwork>, Address> local_network();
  [[nodiscard]] Address address() const;
  [[nodiscard]] io::ListenerStats listener_stats() const {
    return remote_ ? remote_->listener().stats() : io::ListenerStats{};
  }
  void add_stats(ServerStats& stats) const;
  [[nodiscard]] ConnectionStats stats(std::uint32_t index) const {
    return connections_[index]->link().stats();
  }
  [[nodiscard]] io::Path path(std::uint32_t index) const {
    return connections_[index]->link().path();
  }
  /// See link::Channels::epoch().
  [[nodiscard]] std::uint8_t epoch(std::uint32_t index, std::uint32_t actor_channel) const {
    return connections_[index]->link().channels().epoch(actor_channel);
  }
  /// Every connection's index is below this.
  [[nodiscard]] std::uint32_t connection_capacity() const {
    return static_cast<std::uint32_t>(connections_.size());
  }
  /// Nothing unless `index` has a connection that is in the level. Takes about a microsecond.
  [[nodiscard]] std::optional<ConnectionSample> sample(std::uint32_t index, const World& world);
  /// Bytes are counted while the game or the inspector wants them.
  void count_bytes(ByteCountUser who, bool on);
  [[nodiscard]] ByteCounts byte_counts() const;
  /// For tests: how often each of the ways to do a thing was taken, by all connections.
  [[nodiscard]] PathCounts path_counts() const;
  /// For tests: see ConnectionReplicator::validate().
  void validate(const World& world) const;

 private:
  struct alignas(128) Shard {
    std::vector<Connection*> connections;
    std::vector<std::uint32_t> with_events;
    std::size_t in_order = 0;  ///< How many of `connections`, from the front, are in `order_`.
    Traffic other_traffic;     ///< Of connections that are gone, or never came about.
  };

  /// A trick for the cache: connections are written in order of `place`, the Z-order key of their
  /// viewpoint, since neighbours read the same actors and cells.
  struct WriteEntry {
    std::uint64_t place = 0;
    Connection* connection = nullptr;
    std::uint32_t index = 0;  ///< The connection's.
    bool finished = false;
  };

  struct Worker {
    link::Outbound remote;
    link::Outbound local;
    ReplicationScratch replicator;
    std::optional<ByteTally> tally;

    void reserve_like(const Worker& other);
  };

  void read_shards(bool for_game);
  void read_shard(std::size_t index, bool for_game);
  void receive(std::span<const io::Arrival* const> packets, Shard& shard);
  Connection* connection_for(const io::Arrival& packet, link::ConnectionId id, Shard& shard);
  /// Calls `write(entry, worker, out, now)` for each connection, and sends in batches.
  /// `fetch(connection, step, blocks)` prefetches a few connections ahead.
  template <class FetchOne, class Write>
  void write_all(FetchOne fetch, Write write);
  void sort_by_place();
  void flush(Worker& worker);
  void remove_finished();

  const ServerConfig& config_;
  const schema::Layout& layout_;
  ServerEnvironment environment_;
  std::vector<ChannelOptions> channels_;
  scheduler::Workers& workers_;
  std::vector<std::unique_ptr<Connection>> connections_;
  link::HandshakeAcceptor acceptor_;
  ShardRouter router_;
  std::vector<Shard> shards_;
  std::vector<WriteEntry> order_;
  scheduler::PerWorker<Worker> scratch_;
  std::vector<std::uint32_t> with_events_;
  std::vector<ActorHolders::Change> released_;  ///< What the connections that have just gone held.
  Counts<CloseReason> disconnects_;
  std::uint64_t counted_ticks_ = 0;
  std::array<bool, 2> wants_bytes_{};  ///< By ByteCountUser.
  std::shared_ptr<io::MemoryNetwork> local_network_;
  std::optional<ReceiveDispatcher> remote_;
  std::optional<ReceiveDispatcher> local_;
};

}  // namespace throng::server
