#include "io/shard_queues.hpp"

#include <array>

#include <malloc.h>

#include "tests/io/traffic.hpp"
#include "tests/support/catch.hpp"

namespace throng::io::test {
namespace {

Datagram copy_of(const Arrival& arrival) {
  return {{.path = arrival.path, .bytes = arrival.bytes}, arrival.received_at};
}

std::vector<Datagram> pop_all(ShardQueues& queues, std::size_t shard, std::size_t at_once) {
  std::vector<Datagram> all;
  std::vector<const Arrival*> batch(at_once);
  for (std::size_t count = at_once; count == at_once;) {
    count = queues.pop(shard, batch);
    for (const Arrival* arrival : std::span(batch).first(count)) {
      all.push_back(copy_of(*arrival));
    }
  }
  return all;
}

/// Mostly small, as in a game.
std::size_t size_for(std::uint32_t number) {
  return number % 5 == 0 ? 4 + number % 1021 : 50;
}

}  // namespace

TEST_CASE("a shard queue carries every size whole and in order") {
  const auto at_once = GENERATE(as<std::size_t>{}, 1, 7, 100);
  constexpr std::uint32_t sizes = max_datagram_bytes + 2;
  const Path path{.peer = at("[fe80::1%4]:9"), .local = at("[fe80::2%4]:0")};
  ShardQueues queues(2, 1, sizes);
  for (std::uint32_t size = 0; size < sizes; ++size) {
    const Datagram datagram = numbered({}, size, size);
    REQUIRE(queues.push(0, 1, {.path = path, .bytes = datagram.bytes()}, Time(Duration(size))));
  }

  CHECK(pop_all(queues, 0, at_once).empty());
  const auto popped = pop_all(queues, 1, at_once);
  REQUIRE(popped.size() == sizes);
  for (std::uint32_t size = 0; size < sizes; ++size) {
    REQUIRE(same_bytes(popped[size], numbered({}, size, size)));
    REQUIRE(popped[size].path == path);
    REQUIRE(popped[size].received_at == Time(Duration(size)));
  }
}

TEST_CASE("a shard queue cuts an overlong datagram to one byte too many") {
  ShardQueues queues(1, 1, 1);
  const std::vector<std::byte> bytes(70'000);
  REQUIRE(queues.push(0, 0, {.bytes = bytes}, {}));
  CHECK(pop_all(queues, 0, 1).at(0).size == max_datagram_bytes + 1);
}

TEST_CASE("a full shard refuses more and leaves other shards alone") {
  const Datagram datagram = numbered({}, 0, GENERATE(as<std::size_t>{}, 12, max_datagram_bytes));
  ShardQueues queues(2, 2, 100);
  // Twice, since the second producer must be able to use the room that the first has used.
  for (std::size_t producer = 0; producer < 2; ++producer) {
    for (int i = 0; i < 100; ++i) {
      REQUIRE(queues.push(producer, 0, datagram.view(), {}));
    }
    CHECK_FALSE(queues.push(0, 0, datagram.view(), {}));
    CHECK_FALSE(queues.push(1, 0, datagram.view(), {}));
    CHECK(queues.push(producer, 1, datagram.view(), {}));
    CHECK(pop_all(queues, 0, 32).size() == 100);
  }
}

TEST_CASE("a busy producer does not starve another") {
  ShardQueues queues(1, 2, 1000);
  for (int i = 0; i < 500; ++i) {
    REQUIRE(queues.push(0, 0, numbered({}, 0).view(), {}));
  }
  REQUIRE(queues.push(1, 0, numbered({}, 1).view(), {}));

  const auto pop_one = [&] {
    std::array<const Arrival*, 1> one{};
    REQUIRE(queues.pop(0, one) == 1);
    return number_of(copy_of(*one[0]));
  };
  const std::uint32_t first = pop_one();
  CHECK(first + pop_one() == 1);
}

TEST_CASE("what was popped stays whole while more is pushed") {
  ShardQueues queues(1, 1, 40);
  std::vector<const Arrival*> batch(40);
  const auto push_from = [&](std::uint32_t first) {
    for (std::uint32_t number = first; number < first + 40; ++number) {
      REQUIRE(queues.push(0, 0, numbered({}, number, 1000).view(), {}));
    }
  };
  push_from(0);
  for (std::uint32_t first = 0; first < 400; first += 40) {
    REQUIRE(queues.pop(0, batch) == 40);
    push_from(first + 40);
    for (std::uint32_t index = 0; index < 40; ++index) {
      REQUIRE(same_bytes(copy_of(*batch[index]), numbered({}, first + index, 1000)));
    }
  }
}

TEST_CASE("steady traffic does not grow a shard queue") {
  if (::mallinfo2().uordblks == 0) {
    SKIP("a sanitizer has replaced the allocator");
  }
  ShardQueues queues(1, 2, 256);
  std::vector<const Arrival*> batch(256);
  std::size_t carried = 0;
  const auto heap_after = [&](int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      for (std::uint32_t i = 0; i < 200; ++i) {
        static_cast<void>(queues.push(i % 2, 0, numbered({}, i, size_for(i)).view(), {}));
      }
      carried += queues.pop(0, batch);
    }
    return ::mallinfo2().uordblks;
  };
  const std::size_t warm = heap_after(50);
  const std::size_t later = heap_after(450);
  CHECK(later == warm);
  CHECK(carried == 500 * 200);
}

TEST_CASE("producers on their own threads lose and reorder nothing", "[threads]") {
  constexpr std::uint32_t producers = 3;
  constexpr std::uint32_t each = 10'000;
  ShardQueues queues(1, producers, 512);
  std::array<std::jthread, producers> threads;
  for (std::uint16_t producer = 0; producer < producers; ++producer) {
    threads[producer] = std::jthread([&queues, producer] {
      for (std::uint32_t i = 0; i < each; ++i) {
        const Datagram datagram = numbered({.port = producer}, i, size_for(i));
        if (!eventually([&] { return queues.push(producer, 0, datagram.view(), {}); })) {
          return;
        }
      }
    });
  }

  std::array<std::uint32_t, producers> next{};
  std::size_t wrong = 0;
  for (std::size_t total = 0; total < producers * each;) {
    std::vector<Datagram> popped;
    REQUIRE(eventually([&] { return !(popped = pop_all(queues, 0, 16)).empty(); }));
    for (const Datagram& datagram : popped) {
      const std::uint32_t number = next.at(datagram.path.peer.port)++;
      wrong += same_bytes(datagram, numbered({}, number, size_for(number))) ? 0U : 1U;
    }
    total += popped.size();
  }
  CHECK(wrong == 0);
}

}  // namespace throng::io::test
