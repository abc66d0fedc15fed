#include "engine/server/connections/receive_dispatcher.hpp"

#include <algorithm>
#include <utility>

#include "engine/link/traffic.hpp"
#include "engine/wire/transfer.hpp"
#include "io/address_hash.hpp"

namespace throng::server {
namespace {

/// A shard has room for this many datagrams from each of its connections at once.
constexpr std::size_t usual_datagrams = 8;
/// A datagram from an untrusted address, as when the client roams, is queued only while fewer than
/// this many are waiting for its connection.
constexpr std::size_t untrusted_datagrams = 4;
/// Beyond `usual_datagrams`, a shard has room for the longest bursts of this many connections.
constexpr std::size_t bursts = 32;

}  // namespace

ShardRouter::ShardRouter(std::size_t shards, std::size_t producers, std::uint32_t capacity,
                         std::uint32_t datagrams_per_connection, std::uint64_t secret)
    : shards_(shards),
      per_connection_(datagrams_per_connection),
      per_shard_((usual_datagrams * ((capacity / shards) + 1)) +
                 (bursts * datagrams_per_connection)),
      secret_(secret),
      routes_(capacity),
      excess_(shards),
      queues_(shards, producers, per_shard_) {}

bool ShardRouter::admit(std::uint32_t index, const Address& peer) {
  const std::uint32_t before = routes_[index].waiting.fetch_add(1, std::memory_order_relaxed);
  const bool has_room =
      before < usual_datagrams ||
      (std::cmp_less(excess_[index % shards_].fetch_add(1, std::memory_order_relaxed),
                     bursts * per_connection_) &&
       before < per_connection_);
  const bool source_allowed =
      before < untrusted_datagrams ||
      routes_[index].trusted.load(std::memory_order_relaxed) == hash_of(peer);
  if (!has_room || !source_allowed) {
    done(index);
  }
  return has_room && source_allowed;
}

bool ShardRouter::push(std::size_t producer, std::uint32_t index, const io::DatagramView& datagram,
                       Time received_at) {
  const bool pushed = queues_.push(producer, index % shards_, datagram, received_at);
  if (!pushed) {
    done(index);
  }
  return pushed;
}

void ShardRouter::done(std::uint32_t index) {
  if (routes_[index].waiting.fetch_sub(1, std::memory_order_relaxed) > usual_datagrams) {
    excess_[index % shards_].fetch_sub(1, std::memory_order_relaxed);
  }
}

void ShardRouter::trust(std::uint32_t index, const Address& peer) {
  routes_[index].trusted.store(hash_of(peer), std::memory_order_relaxed);
}

std::uint32_t ShardRouter::hash_of(const Address& peer) const {
  return static_cast<std::uint32_t>(io::hash_address(peer, secret_));
}

ReceiveDispatcher::ReceiveDispatcher(std::shared_ptr<io::Listener> listener,
                                     std::size_t first_producer, link::HandshakeAcceptor& acceptor,
                                     ShardRouter& router, const io::Clock& clock)
    : listener_(std::move(listener)),
      first_producer_(first_producer),
      acceptor_(acceptor),
      router_(router),
      clock_(clock),
      started_at_(clock.now()),
      receivers_(listener_->receivers()) {
  constexpr std::size_t usual_batch = 64;
  for (Receiver& receiver : receivers_) {
    receiver.admitted.reserve(usual_batch);
  }
  listener_->start(*this);
}

void ReceiveDispatcher::on_datagrams(std::size_t receiver,
                                     std::span<const io::DatagramView> datagrams,
                                     Time received_at) {
  Receiver& own = receivers_[receiver];
  const std::scoped_lock lock(own.mutex);
  for (const io::DatagramView& datagram : datagrams) {
    std::optional<DropReason> drop;
    if (const std::optional header = link::read_packet_header(datagram.bytes)) {
      if (!acceptor_.knows(header->id)) {
        drop = DropReason::unknown_connection;
        send_reset(own, datagram.path, header->id, received_at);
      } else if (router_.admit(link::connection_index(header->id), datagram.path.peer)) [[likely]] {
        own.admitted.emplace_back(link::connection_index(header->id), &datagram);
        continue;
      } else {
        drop = DropReason::queue_full;
      }
    } else {
      const link::HandshakeAnswer answer = acceptor_.answer(datagram, received_at, clock_.wall());
      drop = answer.drop;
      if (answer.admitted != 0) {
        router_.trust(link::connection_index(answer.admitted), datagram.path.peer);
      }
      if (!answer.reply.empty()) {
        own.replies.emplace_back(io::DatagramView{datagram.path, answer.reply}, received_at);
        link::count_sent(own.traffic, answer.reply.size());
      }
    }
    link::count_received(own.traffic, datagram.bytes.size());
    if (drop) {
      ++own.traffic.drops[*drop];
    }
  }
  // A trick for the cache: in one loop, each atomic addition would wait for the last copy.
  for (const auto& [index, datagram] : own.admitted) {
    if (!router_.push(first_producer_ + receiver, index, *datagram, received_at)) [[unlikely]] {
      link::count_received(own.traffic, datagram->bytes.size());
      ++own.traffic.drops[DropReason::queue_full];
    }
  }
  own.admitted.clear();
  if (!own.replies.empty()) {
    listener_->send(own.replies);
    own.replies.clear();
  }
}

// A Reset is shorter than any data packet, and is never answered.
void ReceiveDispatcher::send_reset(Receiver& own, const io::Path& path, link::ConnectionId id,
                                   Time now) const {
  if (!link::takes_resets(id) || !own.resets.try_spend(1, now)) {
    return;
  }
  const auto uptime =
      std::chrono::ceil<std::chrono::milliseconds>(std::max(now, started_at_) - started_at_);
  const std::vector reply =
      wire::encode(link::Reset{id, static_cast<std::uint64_t>(uptime.count())});
  own.replies.emplace_back(io::DatagramView{path, reply}, now);
  link::count_sent(own.traffic, reply.size());
}

Traffic ReceiveDispatcher::traffic() const {
  Traffic total;
  for (const Receiver& receiver : receivers_) {
    const std::scoped_lock lock(receiver.mutex);
    total += receiver.traffic;
  }
  return total;
}

}  // namespace throng::server
