#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/time.hpp"
#include "io/datagram.hpp"

namespace throng::io {

/// Carries datagrams from the receive threads to the jobs that own their connections, without a
/// lock. One producer's datagrams for one shard stay in order.
///
/// A datagram is copied once, behind a header of 80 bytes, and is then read where it lies. Room for
/// a quarter of the capacity in small datagrams is allocated at the start. More may grow a queue,
/// which then keeps its size.
class ShardQueues {
 public:
  ShardQueues(std::size_t shards, std::size_t producers, std::size_t datagrams_per_shard);
  ShardQueues(const ShardQueues&) = delete;
  ShardQueues& operator=(const ShardQueues&) = delete;
  ~ShardQueues();

  /// False when the shard is full. Calls with the same `producer` must not overlap.
  [[nodiscard]] bool push(std::size_t producer, std::size_t shard, const DatagramView& datagram,
                          Time received_at);
  /// Returns how many of `out` were filled; fewer than `out.size()` means that the shard ran empty.
  /// They are valid until the next call with the same `shard`. Such calls must not overlap.
  [[nodiscard]] std::size_t pop(std::size_t shard, std::span<const Arrival*> out);

 private:
  class Shard;
  std::vector<std::unique_ptr<Shard>> shards_;
};

}  // namespace throng::io
