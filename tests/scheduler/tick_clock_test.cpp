#include "scheduler/tick_clock.hpp"

#include <thread>

#include "scheduler/stopwatch.hpp"
#include "tests/support/catch.hpp"

namespace throng::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr Time start{60 * 24h};

}  // namespace

TEST_CASE("ticks that run on time are numbered one after another") {
  TickClock clock(30, 1, start);
  CHECK(clock.next_due() == start);
  for (Tick tick = 1; tick <= 90; ++tick) {
    REQUIRE(clock.advance(clock.next_due() + 5ms) == tick);
  }
  CHECK(clock.next_due() == start + 3s);
  CHECK(clock.skipped() == 0);
}

TEST_CASE("an overrun skips ticks instead of running them in a burst") {
  TickClock clock(10, 1, start);
  CHECK(clock.advance(start) == 1);
  CHECK(clock.advance(start + 450ms) == 5);
  CHECK(clock.skipped() == 3);
  CHECK(clock.next_due() == start + 500ms);
}

TEST_CASE("a tick asked for early is never given twice") {
  TickClock clock(10, 7, start);
  CHECK(clock.advance(start - 1s) == 7);
  CHECK(clock.advance(start) == 8);
  CHECK(clock.advance(start + 100ms) == 9);
  CHECK(clock.skipped() == 0);
  CHECK(clock.tick_at(start - 1s) == 7);
  CHECK(clock.due(0) == start);
}

TEST_CASE("ticks have not drifted by a nanosecond after a century") {
  const auto rate = GENERATE(1U, 7U, 30U, 128U, 1000U);
  const Tick first = GENERATE(Tick{1}, Tick{1} << 62U);
  const TickClock clock(rate, first, start);
  constexpr std::chrono::seconds century = 36'525 * 24h;
  const Tick last = first + rate * static_cast<Tick>(century.count());
  CHECK(clock.due(last) == start + century);
  for (Tick tick = last; tick <= last + rate; ++tick) {
    REQUIRE(clock.tick_at(clock.due(tick)) == tick);
    REQUIRE(clock.tick_at(clock.due(tick) - 1ns) == tick - 1);
  }
}

TEST_CASE("laps of a stopwatch cover the time once") {
  const Time before = std::chrono::steady_clock::now();
  Stopwatch stopwatch;
  std::this_thread::sleep_for(2ms);
  const Duration first = stopwatch.lap();
  const Duration second = stopwatch.lap();
  const Duration whole = std::chrono::steady_clock::now() - before;
  CHECK(first >= 2ms);
  CHECK(first + second <= whole);
}

}  // namespace throng::scheduler
