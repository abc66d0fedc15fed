#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/protocol/input_format.hpp"

namespace throng::server {

/// A jitter buffer for one player's inputs, between their arrival and the game.
///
/// It normally releases one input per tick. A tick that finds it empty delays all later inputs by
/// one tick, which is how the buffer grows to fit the jitter. While it holds more inputs than it
/// has recently needed, it releases two per tick, but only to make up for ticks that had none.
/// What it cannot release in that way, it drops.
class InputBuffer {
 public:
  struct Entry {
    protocol::Input input{};
    Tick arrived = 0;
    Tick skipped = 0;  ///< Ticks that the server left out before that, in which it may have come.
  };

  explicit InputBuffer(std::uint32_t tick_rate);

  /// Empties the buffer. take() must be called in every tick after `tick`.
  void restart(Tick tick);
  /// The input's number must be above received(). A full buffer drops its oldest input.
  void add(const protocol::Input& input, Tick tick, Tick skipped = 0);
  /// The next input to run in this tick, or null. Valid until the next add().
  [[nodiscard]] const Entry* take(Tick tick);

  /// For the cache, ahead of take().
  void prefetch() const { queue_.prefetch_ends(); }

  /// The number of the newest input that was added.
  [[nodiscard]] std::uint64_t received() const { return received_; }

 private:
  /// Sets `quota_` for this tick, and at the end of each span finds how many inputs are in excess.
  void plan(Tick tick);

  std::size_t window_;  ///< The most inputs that the buffer holds.
  /// The reserve (inputs left after a tick's quota) is measured over spans of this many ticks: half
  /// a second.
  std::size_t span_ticks_;
  /// A reserve that stays above this for one whole span is cut back to one.
  std::size_t tolerated_;
  Ring<Entry> queue_;
  std::uint64_t received_ = 0;
  Tick planned_at_ = 0;
  std::size_t quota_ = 0;   ///< Inputs that this tick may still release.
  std::size_t credit_ = 0;  ///< Ticks that have gone without an input.
  std::size_t excess_ = 0;  ///< Surplus inputs, which are released at one extra per tick.
  /// The smallest reserve in each of the last spans.
  std::array<std::size_t, 8> lows_{};
  std::size_t plans_ = 0;
};

}  // namespace throng::server
