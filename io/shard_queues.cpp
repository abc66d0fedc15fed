#include "io/shard_queues.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <mutex>

#include <concurrentqueue.h>

#include "base/invariant.hpp"

namespace throng::io {
namespace {

// Most datagrams are an ack and an input, some 50 bytes, so the queue holds small cells:
//   first cell | Header | the first 70 bytes |
//   the rest   | 128 more bytes |
constexpr std::size_t cell_bytes = 128;

struct Header {
  Path path;
  Time received_at;
  std::uint16_t size;
};

/// The size of Header without its trailing padding, which the datagram's bytes can use.
constexpr std::size_t header_size = offsetof(Header, size) + sizeof(Header::size);

constexpr std::size_t cells_for(std::size_t size) {
  return (header_size + size + cell_bytes - 1) / cell_bytes;
}

constexpr std::size_t max_cells = cells_for(max_datagram_bytes + 1);

static_assert(cells_for(70) == 1 && max_cells == 9, "the header's comment gives these sizes");

/// What goes into one cell.
struct Slice {
  const Header* header = nullptr;  ///< Null for all but the first.
  std::span<const std::byte> bytes{};
};

/// The queue makes each in place, so the bytes go straight from the socket's buffer into it.
struct Cell {
  std::array<std::byte, cell_bytes> bytes;

  explicit Cell(const Slice& slice) noexcept {  // NOLINT(*-member-init): the rest is never read.
    if (slice.header != nullptr) {
      std::memcpy(bytes.data(), slice.header, header_size);
    }
    std::ranges::copy(slice.bytes, bytes.begin() + (slice.header != nullptr ? header_size : 0));
  }
};

/// Puts datagrams together from cells, as the queue gives them to a std::back_inserter.
class Assembler {
 public:
  using value_type = Cell;  // NOLINT(readability-identifier-naming)

  explicit Assembler(std::span<Datagram> out) : out_(out) {}

  void push_back(const Cell& cell) {
    std::span<const std::byte> bytes = cell.bytes;
    if (missing_.empty()) {
      Header header{};
      std::memcpy(static_cast<void*>(&header), bytes.data(), header_size);
      bytes = bytes.subspan(header_size);
      Datagram& datagram = out_[begun_++];
      datagram.path = header.path;
      datagram.received_at = header.received_at;
      datagram.size = header.size;
      missing_ = datagram.bytes();
    }
    bytes = bytes.first(std::min(bytes.size(), missing_.size()));
    std::ranges::copy(bytes, missing_.begin());
    missing_ = missing_.subspan(bytes.size());
  }

  /// How many more cells are sure to fit: each could be a datagram of its own.
  [[nodiscard]] std::size_t room() const {
    return ((missing_.size() + cell_bytes - 1) / cell_bytes) + out_.size() - begun_;
  }
  [[nodiscard]] std::size_t begun() const { return begun_; }
  [[nodiscard]] bool is_whole() const { return missing_.empty(); }

 private:
  std::span<Datagram> out_;
  std::size_t begun_ = 0;
  std::span<std::byte> missing_;  ///< What the last datagram still lacks.
};

struct QueueTraits : moodycamel::ConcurrentQueueDefaultTraits {
  // NOLINTBEGIN(readability-identifier-naming): the library names these.
  static constexpr std::size_t EXPLICIT_INITIAL_INDEX_SIZE = 256;
  static constexpr std::size_t INITIAL_IMPLICIT_PRODUCER_HASH_SIZE = 0;
  // NOLINTEND(readability-identifier-naming)
};

using Queue = moodycamel::ConcurrentQueue<Cell, QueueTraits>;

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
      : capacity_(capacity),
        queue_((capacity / 4) + producers * Queue::BLOCK_SIZE),
        pushed_(producers) {
    lanes_.reserve(producers);
    for (std::size_t producer = 0; producer < producers; ++producer) {
      lanes_.emplace_back(queue_);
    }
  }

  bool push(std::size_t producer, const DatagramView& datagram, Time received_at) {
    const std::scoped_lock lock(fence_stand_in_);
    if (held() >= capacity_ || !enqueue(lanes_[producer], datagram, received_at)) {
      return false;
    }
    pushed_[producer].add(1);
    return true;
  }

  std::size_t pop(std::span<Datagram> out) {
    const std::scoped_lock lock(fence_stand_in_);
    Assembler assembler(out);
    // Each producer has a lane. Each call starts at another lane, or a flooded lane could starve
    // the rest.
    for (std::size_t turn = 0; turn < lanes_.size() && assembler.room() != 0; ++turn) {
      const moodycamel::ProducerToken& lane = lanes_[next_lane_];
      next_lane_ = next_lane_ + 1 == lanes_.size() ? 0 : next_lane_ + 1;
      while (assembler.room() != 0 &&
             queue_.try_dequeue_bulk_from_producer(lane, std::back_inserter(assembler),
                                                   assembler.room()) != 0) {
      }
      invariant(assembler.is_whole(), "a datagram's cells are published together");
    }
    popped_.add(assembler.begun());
    return assembler.begun();
  }

 private:
  /// Only one thread at a time adds to it, so it needs no locked instruction.
  struct alignas(64) Count {
    std::atomic<std::size_t> value = 0;

    [[nodiscard]] std::size_t get() const { return value.load(std::memory_order_relaxed); }
    void add(std::size_t more) { value.store(get() + more, std::memory_order_relaxed); }
  };

  // Datagrams are counted here, because the queue's own bound counts blocks, which one producer
  // never gives back to another. Producers that race may each exceed the capacity by one.
  [[nodiscard]] std::size_t held() const {
    const std::size_t popped = popped_.get();
    std::size_t pushed = 0;
    for (const Count& count : pushed_) {
      pushed += count.get();
    }
    return pushed - std::min(pushed, popped);
  }

  bool enqueue(const moodycamel::ProducerToken& lane, const DatagramView& datagram, Time time) {
    const std::size_t size = std::min(datagram.bytes.size(), max_datagram_bytes + 1);
    const Header header{
        .path = datagram.path, .received_at = time, .size = static_cast<std::uint16_t>(size)};
    std::array<Slice, max_cells> slices;
    std::span rest = datagram.bytes.first(size);
    for (std::size_t index = 0; index < cells_for(size); ++index) {
      const std::size_t count = std::min(rest.size(), cell_bytes - (index == 0 ? header_size : 0));
      slices[index] = {.header = index == 0 ? &header : nullptr, .bytes = rest.first(count)};
      rest = rest.subspan(count);
    }
    // One bulk is published at once, so a consumer that sees its first cell can take the rest.
    return lane.valid() && queue_.enqueue_bulk(lane, slices.begin(), cells_for(size));
  }

  std::size_t capacity_;
  Queue queue_;
  std::vector<moodycamel::ProducerToken> lanes_;
  std::vector<Count> pushed_;  ///< By producer.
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

std::size_t ShardQueues::pop(std::size_t shard, std::span<Datagram> out) {
  return shards_[shard]->pop(out);
}

}  // namespace throng::io
