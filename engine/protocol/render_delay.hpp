#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace throng::protocol {

/// The tick at which a client draws the actors that are updated in every tick.
struct RenderTime {
  /// It is this far behind the updates that arrive in time: one tick until the next update, and one
  /// in case that is lost.
  static constexpr double margin_ticks = 2;

  double tick = 0;
  double tick_rate = 1;
};

/// How far behind the RenderTime one actor is drawn, to allow for the actor's own update period.
///
/// It forgets, so that a server can work it out again from the last `memory_seconds` alone.
class RenderDelay {
 public:
  static constexpr double memory_seconds = 5;
  static constexpr std::size_t most_gaps = 8;  ///< That it remembers.
  /// With this delay, an update is first needed when the render time is so far before its tick.
  static constexpr double lead_ticks = 1.5;

  /// An update of the moving actor came `gap` ticks after the last.
  void observe(double gap, const RenderTime& now) {
    gaps_[count_++ % gaps_.size()] = {.ticks = gap, .seen_at = now.tick};
    interval_ = usual_gap(now.tick - (gap_memory_seconds * now.tick_rate));
    from_ = extra(now.tick);
    since_ = now.tick;
    to_ = std::clamp(interval_ - lead_ticks, 0.0, now.tick_rate);
    slope_ = std::clamp(std::abs(to_ - from_) / (settling_seconds * now.tick_rate), 0.02, 0.5);
  }

  /// The actor has been at rest. After a long rest, its old rate says nothing of the next.
  void on_rest(const RenderTime& now) {
    if (now.tick - since_ > rest_memory_seconds * now.tick_rate) {
      *this = {};
    }
  }

  /// The usual gap, in ticks.
  [[nodiscard]] double interval() const { return interval_; }
  /// The actor's own render time, in ticks. While the actor moves, it runs at 0.5 to 1.5 times the
  /// speed of `now`.
  [[nodiscard]] double time(const RenderTime& now) const { return now.tick - extra(now.tick); }

 private:
  static constexpr double settling_seconds = 0.4;
  static constexpr double gap_memory_seconds = 2;
  static constexpr double rest_memory_seconds = 3;

  struct Gap {
    double ticks = 0;  ///< 0 while unused.
    double seen_at = 0;
  };

  // A mean, since a rate need not divide the tick rate, but without the gaps that a loss made.
  [[nodiscard]] double usual_gap(double since) const {
    std::array<double, most_gaps> sorted{};
    std::ranges::transform(gaps_, sorted.begin(),
                           [&](const Gap& gap) { return gap.seen_at > since ? gap.ticks : 0; });
    std::ranges::sort(sorted);
    const auto first = static_cast<std::size_t>(std::ranges::count(sorted, 0.0));
    const double median = sorted[(first + most_gaps - 1) / 2];
    double sum = 0;
    std::size_t end = first;
    for (; end < most_gaps && sorted[end] <= median + 1; ++end) {
      sum += sorted[end];
    }
    return end == first ? 1 : sum / static_cast<double>(end - first);
  }

  [[nodiscard]] double extra(double tick) const {
    const double reach = slope_ * std::max(0.0, tick - since_);
    return from_ + std::clamp(to_ - from_, -reach, reach);
  }

  std::array<Gap, most_gaps> gaps_{};
  std::size_t count_ = 0;
  double interval_ = 1;
  double from_ = 0;
  double to_ = 0;
  double since_ = 0;
  double slope_ = 0;
};

}  // namespace throng::protocol
