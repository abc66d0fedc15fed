#include "io/clock.hpp"

#include <thread>

namespace throng::io {
namespace {

using std::chrono::floor;
using std::chrono::seconds;

/// What a VirtualClock's calendar shows at first. Fixed, so that a simulation replays exactly.
constexpr std::chrono::sys_days virtual_date = std::chrono::year(2030) / 1 / 1;

}  // namespace

Time SystemClock::now() const {
  return std::chrono::steady_clock::now();
}

std::chrono::sys_seconds SystemClock::wall() const {
  return floor<seconds>(std::chrono::system_clock::now());
}

void SystemClock::sleep_until(Time time) {
  std::this_thread::sleep_until(time);
}

VirtualClock::VirtualClock(Duration uptime)
    : now_(Time(uptime)), wall_offset_(virtual_date.time_since_epoch() - floor<seconds>(uptime)) {}

Time VirtualClock::now() const {
  return now_.load();
}

std::chrono::sys_seconds VirtualClock::wall() const {
  return std::chrono::sys_seconds(floor<seconds>(now().time_since_epoch()) + wall_offset_.load());
}

void VirtualClock::sleep_until(Time time) {
  Time seen = now_.load();
  while (seen < time && !now_.compare_exchange_weak(seen, time)) {
  }
}

void VirtualClock::advance(Duration duration) {
  Time seen = now_.load();
  while (!now_.compare_exchange_weak(seen, seen + duration)) {
  }
}

void VirtualClock::step_wall(seconds step) {
  seconds seen = wall_offset_.load();
  while (!wall_offset_.compare_exchange_weak(seen, seen + step)) {
  }
}

}  // namespace throng::io
