#pragma once

#include <array>
#include <cstddef>

#include <throng/types.hpp>

#include "base/time.hpp"
#include "engine/protocol/render_delay.hpp"

namespace throng::client {

/// A client's two clocks, in the server's ticks. The input time decides when inputs are due. The
/// render time stays far enough behind the newest update that the next one has nearly always
/// arrived. Both clocks reach a new target by changing their speed.
class ClientClocks {
 public:
  /// Once a frame. `newest` is the last tick that a packet has come from.
  void advance(Time now, double server_time, Tick newest, double tick_rate);

  [[nodiscard]] double input_time() const { return input_time_; }
  [[nodiscard]] const protocol::RenderTime& render_time() const { return render_time_; }
  [[nodiscard]] Tick newest() const { return newest_; }

 private:
  [[nodiscard]] double render_target() const {
    return own_ticks_ - allowed_lateness_ - protocol::RenderTime::margin_ticks;
  }
  void observe(double lateness);
  void advance_render_time(double elapsed);

  protocol::RenderTime render_time_;
  /// The render time stands, because it has run far ahead of the server's packets.
  bool waiting_ = false;
  double input_time_ = 0;
  double input_lead_ = 0;  ///< How far ahead of the server's time the input time is content to be.
  Tick newest_ = 0;
  Time advanced_at_{};
  double own_ticks_ = 0;  ///< This machine's clock, from wherever it started.
  /// For each recent tick that arrived: `own_ticks_` at its arrival, less the tick.
  std::array<double, 128> lateness_{};
  std::size_t arrivals_ = 0;
  double least_ = 0;       ///< Of `lateness_`.
  double usual_most_ = 0;  ///< The greatest of `lateness_`, but for the few that may be too late.
  double allowed_lateness_ = 0;
  std::size_t far_late_ = 0;  ///< Arrivals in a row that were far later than allowed.
};

}  // namespace throng::client
