#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/server/world/world.hpp"

namespace throng::server {

/// Ends the actors whose lifetime is over. In each tick, call begin_tick(), then next() for the
/// game's events, then end_tick().
class Expiry {
 public:
  Expiry(World& world, std::uint32_t tick_rate, Tick tick)
      : world_(world), tick_rate_(tick_rate), tick_(tick) {}

  /// 0 seconds: no lifetime.
  void set_lifetime(ActorIndex index, double seconds) {
    if (seconds > 0) {
      constexpr double rounding_error = 1e-6;
      const double ticks = std::max(1.0, std::ceil((seconds * tick_rate_) - rounding_error));
      world_.lifetimes().set(index, tick_ + static_cast<Tick>(ticks));
    } else if (world_.lifetimes().end_of(index) != 0) {
      world_.lifetimes().clear(index);
    } else {
      return;
    }
    world_.actors().edit(index);  // So that it is saved.
  }
  /// Above 0, unless the actor has no lifetime.
  [[nodiscard]] double seconds_left(ActorIndex index) const {
    const Tick end = world_.lifetimes().end_of(index);
    return end == 0 ? 0 : static_cast<double>(std::max(end, tick_ + 1) - tick_) / tick_rate_;
  }

  void begin_tick(Tick tick) {
    tick_ = tick;
    world_.lifetimes().take_due(tick, due_);
  }
  /// An actor that ends with this tick, or none.
  [[nodiscard]] ActorId next() {
    while (told_ < due_.size()) {
      if (const ActorIndex index = due_[told_++]; is_over(index)) {
        return world_.actors().id(index);
      }
    }
    return {};
  }
  template <class Destroy>
  void end_tick(Destroy destroy) {
    // One whose event has not been polled waits with it.
    const auto untold = due_.begin() + static_cast<std::ptrdiff_t>(told_);
    for (const ActorIndex index : std::span(due_.begin(), untold)) {
      if (is_over(index)) {
        destroy(index);
      }
    }
    due_.erase(due_.begin(), untold);
    told_ = 0;
  }

 private:
  [[nodiscard]] bool is_over(ActorIndex index) const {
    const Tick end = world_.lifetimes().end_of(index);
    return end != 0 && end <= tick_;
  }

  World& world_;
  std::uint32_t tick_rate_;
  Tick tick_;
  std::vector<ActorIndex> due_;
  std::size_t told_ = 0;
};

}  // namespace throng::server
