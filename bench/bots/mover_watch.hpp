#pragma once

#include <cstdint>
#include <vector>

#include <throng/types.hpp>

#include "bench/histogram.hpp"
#include "bench/window.hpp"

namespace throng::bench {

/// The ticks between updates of one mover, for all bots together.
struct Intervals {
  Histogram all;
  Histogram near;
};

/// When one bot received a mover's state, and whether the mover was near the bot's pawn.
struct MoverUpdate {
  Tick tick = 0;
  bool near = false;
};

/// Remembers when one bot last heard of each mover in its view.
class MoverWatch {
 public:
  /// Never 0, so that it can be an actor's user value.
  using Handle = std::uint64_t;

  [[nodiscard]] Handle add(MoverUpdate spawn);
  void remove(Handle mover, Tick tick, const Window& window);
  /// Call it when the bot's first view is complete. Waits before `tick` are not counted.
  void start(Tick tick);
  /// For the cache, ahead of a round's updates.
  void prefetch() const;
  /// Counts the interval since the mover's previous update, if it ends within the window.
  void update(Handle mover, MoverUpdate now, const Window& window, Intervals& intervals);
  /// Counts an interval for each mover that was still waiting when the window closed. Otherwise a
  /// starved mover would never show in the figures.
  void count_waiting(const Window& window, Intervals& intervals) const;

 private:
  /// A free entry has the tick `never`.
  std::vector<MoverUpdate> latest_;
  std::vector<Handle> free_;
  bool started_ = false;
};

}  // namespace throng::bench
