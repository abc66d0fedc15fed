#include "io/shard_queues.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <new>

#include <concurrentqueue.h>

#include "base/prefetch.hpp"

namespace throng::io {
namespace {

/// One producer fills a chunk with datagrams for one shard: | Record | bytes | padding | ...
struct Chunk {
  static constexpr std::size_t size = 8192;
  alignas(cache_line_bytes) std::array<std::byte, size> bytes;
};

struct Record : Arrival {
  Chunk* ends = nullptr;  ///< Set in a chunk's last record.
};

constexpr std::size_t record_bytes(std::size_t size) {
  return (sizeof(Record) + size + alignof(Record) - 1) / alignof(Record) * alignof(Record);
}

/// Most datagrams are an ack and an input.
constexpr std::size_t usual_record_bytes = record_bytes(56);
constexpr std::size_t max_record_bytes = record_bytes(max_datagram_bytes + 1);

static_assert(sizeof(Record) == 80, "the header's comment gives this size");

struct QueueTraits : moodycamel::ConcurrentQueueDefaultTraits {
  // NOLINTBEGIN(readability-identifier-naming): the library names these.
  static constexpr std::size_t EXPLICIT_INITIAL_INDEX_SIZE = 256;
  static constexpr std::size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;
  // NOLINTEND(readability-identifier-naming)
};

using Queue = moodycamel::ConcurrentQueue<const Arrival*, QueueTraits>;
using ChunkQueue = moodycamel::ConcurrentQueue<Chunk*, QueueTraits>;

// The queue orders the reuse of a block by fences, which ThreadSanitizer cannot follow. In
// ThreadSanitizer builds only, a lock stands in for the fences.
#ifdef THRONG_THREAD_SANITIZER
using FenceStandIn = std::mutex;
#else
struct FenceStandIn {
  void lock() {}
  void unlock() {}
};
#endif

}  // namespace

class ShardQueues::Shard {
 public:
  Shard(std::size_t producers, std::size_t capacity)
      : capacity_(capacity), queue_(capacity + (producers * Queue::BLOCK_SIZE)), reader_(spare_) {
    for (std::size_t producer = 0; producer < producers; ++producer) {
      lanes_.push_back(std::make_unique<Lane>(queue_));
    }
    const std::size_t chunks = (capacity / 4 * usual_record_bytes / Chunk::size) + (2 * producers);
    read_.reserve(chunks);
    for (std::size_t count = 0; count < chunks; ++count) {
      read_.push_back(lanes_.front()->allocate());
    }
    recycle();
  }

  bool push(std::size_t producer, const DatagramView& datagram, Time received_at) {
    const std::scoped_lock lock(fence_stand_in_);
    Lane& lane = *lanes_[producer];
    if (held() >= capacity_ || !lane.token.valid()) {
      return false;
    }
    if (lane.chunk == nullptr && !spare_.try_dequeue(lane.chunk)) {
      lane.chunk = lane.allocate();
    }
    const std::size_t size = std::min(datagram.bytes.size(), max_datagram_bytes + 1);
    const std::span room = std::span(lane.chunk->bytes).subspan(lane.used);
    const std::span bytes = room.subspan(sizeof(Record), size);
    const bool ends = room.size() - record_bytes(size) < max_record_bytes;
    std::ranges::copy(datagram.bytes.first(size), bytes.begin());
    if (!queue_.enqueue(lane.token, new (room.data()) Record{{datagram.path, received_at, bytes},
                                                             ends ? lane.chunk : nullptr})) {
      return false;
    }
    lane.pushed.add(1);
    lane.used = ends ? 0 : lane.used + record_bytes(size);
    lane.chunk = ends ? nullptr : lane.chunk;
    prefetch_memory(&room[record_bytes(size)], usual_record_bytes);  // For the next push.
    return true;
  }

  std::size_t pop(std::span<const Arrival*> out) {
    const std::scoped_lock lock(fence_stand_in_);
    recycle();
    std::size_t count = 0;
    // Each call starts at another lane, or a flooded lane could starve the rest.
    for (std::size_t turn = 0; turn < lanes_.size() && count < out.size(); ++turn) {
      const moodycamel::ProducerToken& token = lanes_[next_lane_]->token;
      next_lane_ = next_lane_ + 1 == lanes_.size() ? 0 : next_lane_ + 1;
      count += queue_.try_dequeue_bulk_from_producer(token, &out[count], out.size() - count);
    }
    for (const Arrival* arrival : out.first(count)) {
      // NOLINTNEXTLINE(*-static-cast-downcast): only records are queued.
      if (Chunk* chunk = static_cast<const Record*>(arrival)->ends) {
        read_.push_back(chunk);
      }
    }
    popped_.add(count);
    return count;
  }

 private:
  /// Only one thread at a time adds to it, so it needs no locked instruction.
  struct alignas(64) Count {
    std::atomic<std::size_t> value = 0;

    [[nodiscard]] std::size_t get() const { return value.load(std::memory_order_relaxed); }
    void add(std::size_t more) { value.store(get() + more, std::memory_order_relaxed); }
  };

  /// What one producer has to itself.
  struct Lane {
    explicit Lane(Queue& queue) : token(queue) {}

    Chunk* allocate() { return owned.emplace_back(std::make_unique_for_overwrite<Chunk>()).get(); }

    moodycamel::ProducerToken token;
    Chunk* chunk = nullptr;  ///< Null, or has room for the largest record after `used`.
    std::size_t used = 0;
    std::vector<std::unique_ptr<Chunk>> owned;  ///< Any lane may be using them.
    Count pushed;
  };

  /// Offers the chunks that have been read to all producers.
  void recycle() {
    if (!read_.empty() && spare_.enqueue_bulk(reader_, read_.begin(), read_.size())) {
      read_.clear();
    }
  }

  // Datagrams are counted here, because the queue's own bound counts blocks, which one producer
  // never gives back to another. Producers that race may each exceed the capacity by one.
  [[nodiscard]] std::size_t held() const {
    const std::size_t popped = popped_.get();
    std::size_t pushed = 0;
    for (const std::unique_ptr<Lane>& lane : lanes_) {
      pushed += lane->pushed.get();
    }
    return pushed - std::min(pushed, popped);
  }

  std::size_t capacity_;
  Queue queue_;
  ChunkQueue spare_{ChunkQueue::BLOCK_SIZE};
  moodycamel::ProducerToken reader_;  ///< The consumer's, for `spare_`.
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Chunk*> read_;  ///< Those whose last record the last pop() gave out.
  Count popped_;
  std::size_t next_lane_ = 0;
  FenceStandIn fence_stand_in_;
};

ShardQueues::ShardQueues(std::size_t shards, std::size_t producers,
                         std::size_t datagrams_per_shard) {
  shards_.reserve(shards);
  for (std::size_t shard = 0; shard < shards; ++shard) {
    shards_.push_back(std::make_unique<Shard>(producers, datagrams_per_shard));
  }
}

ShardQueues::~ShardQueues() = default;

bool ShardQueues::push(std::size_t producer, std::size_t shard, const DatagramView& datagram,
                       Time received_at) {
  return shards_[shard]->push(producer, datagram, received_at);
}

std::size_t ShardQueues::pop(std::size_t shard, std::span<const Arrival*> out) {
  return shards_[shard]->pop(out);
}

}  // namespace throng::io
