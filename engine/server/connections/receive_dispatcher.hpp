#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <throng/stats.hpp>

#include "engine/link/handshake/handshake_acceptor.hpp"
#include "engine/link/packet_builder.hpp"
#include "engine/link/token_bucket.hpp"
#include "io/clock.hpp"
#include "io/listener.hpp"
#include "io/shard_queues.hpp"

namespace throng::server {

/// The queues from the receive threads to the shards, with a fair share for each connection.
class ShardRouter {
 public:
  ShardRouter(std::size_t shards, std::size_t producers, std::uint32_t capacity,
              std::uint32_t datagrams_per_connection, std::uint64_t secret);

  [[nodiscard]] std::size_t shards() const { return shards_; }
  [[nodiscard]] std::size_t datagrams_per_shard() const { return per_shard_; }
  /// Takes room for one datagram of the connection `index`. False if the connection or its shard
  /// has too much waiting. Otherwise, the caller must push() the datagram.
  [[nodiscard]] bool admit(std::uint32_t index, const Address& peer);
  /// False if the queue has no room after all.
  [[nodiscard]] bool push(std::size_t producer, std::uint32_t index,
                          const io::DatagramView& datagram, Time received_at);
  /// Fills `out` with data packets of the shard, and returns their number. They are valid until
  /// the next call. The caller must call done() with the connection index of each.
  [[nodiscard]] std::size_t pop(std::size_t shard, std::span<const io::Arrival*> out) {
    return queues_.pop(shard, out);
  }
  void done(std::uint32_t index);
  /// Records that the connection has answered at this address. Datagrams from other addresses get
  /// little room, so that somebody who has seen the connection's id cannot crowd it out.
  void trust(std::uint32_t index, const Address& peer);

 private:
  struct Route {
    std::atomic<std::uint32_t> waiting = 0;
    std::atomic<std::uint32_t> trusted = 0;  ///< A hash of the address.
  };

  [[nodiscard]] std::uint32_t hash_of(const Address& peer) const;

  std::size_t shards_;
  std::uint32_t per_connection_;
  std::size_t per_shard_;
  std::uint64_t secret_;
  std::vector<Route> routes_;
  /// By shard: the datagrams beyond their connections' usual share.
  std::vector<std::atomic<std::int64_t>> excess_;
  io::ShardQueues queues_;
};

/// What the receive threads of one listener do: answer handshakes, route data, and drop the rest.
class ReceiveDispatcher final : public io::DatagramSink {
 public:
  /// Starts the listener. Its receive threads are the router's producers from `first_producer` on.
  ReceiveDispatcher(std::shared_ptr<io::Listener> listener, std::size_t first_producer,
                    link::HandshakeAcceptor& acceptor, ShardRouter& router, const io::Clock& clock);
  ~ReceiveDispatcher() override { listener_->stop(); }

  void on_datagrams(std::size_t receiver, std::span<const io::DatagramView> datagrams,
                    Time received_at) override;

  [[nodiscard]] io::Listener& listener() const { return *listener_; }
  /// Counts the handshakes and the dropped datagrams: all that never reached a connection.
  [[nodiscard]] Traffic traffic() const;

 private:
  static constexpr double resets_per_second = 20'000;

  struct alignas(128) Receiver {
    mutable std::mutex mutex;  ///< Guards `traffic` against traffic(). Taken once for each batch.
    Traffic traffic;
    link::Outbound replies;
    link::TokenBucket resets{resets_per_second, resets_per_second};
    std::vector<std::pair<std::uint32_t, const io::DatagramView*>>
        admitted;  ///< With its connection.
  };

  void send_reset(Receiver& own, const io::Path& path, link::ConnectionId id, Time now) const;

  std::shared_ptr<io::Listener> listener_;
  std::size_t first_producer_;
  link::HandshakeAcceptor& acceptor_;
  ShardRouter& router_;
  const io::Clock& clock_;
  Time started_at_;
  std::vector<Receiver> receivers_;
};

}  // namespace throng::server
