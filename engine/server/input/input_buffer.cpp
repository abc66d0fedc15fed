#include "engine/server/input/input_buffer.hpp"

#include <algorithm>
#include <utility>

namespace throng::server {

InputBuffer::InputBuffer(std::uint32_t tick_rate)
    : window_(protocol::input_window(tick_rate)),
      span_ticks_(window_ / 2),
      tolerated_(std::max<std::size_t>(2, window_ / 10)) {}

void InputBuffer::restart(Tick tick) {
  queue_.clear();
  planned_at_ = tick;
  quota_ = 0;
  credit_ = 0;  // Credit builds up again during the round trip before the first input can arrive.
}

void InputBuffer::add(const protocol::Input& input, Tick tick, Tick skipped) {
  if (queue_.size() == window_) {
    queue_.pop();
  }
  Entry& entry = queue_.extend();
  entry.input = input;
  entry.arrived = tick;
  entry.skipped = skipped;
  received_ = input.number;
}

const InputBuffer::Entry* InputBuffer::take(Tick tick) {
  if (tick != planned_at_) {
    plan(tick);
  }
  if (quota_ == 0 || queue_.empty()) {
    return nullptr;
  }
  --quota_;
  --credit_;
  const Entry* entry = &queue_.front();
  queue_.pop();
  return entry;
}

void InputBuffer::plan(Tick tick) {
  const auto elapsed =
      static_cast<std::size_t>(std::min<Tick>(tick - std::exchange(planned_at_, tick), window_));
  credit_ = std::min(credit_ + elapsed, window_);
  quota_ = std::min(elapsed, queue_.size());
  const std::size_t spare = queue_.size() - quota_;
  excess_ = std::min(excess_, spare);

  std::size_t& low = lows_[(plans_ / span_ticks_) % lows_.size()];
  low = plans_ % span_ticks_ == 0 ? spare - excess_ : std::min(low, spare - excess_);
  if (++plans_ % span_ticks_ == 0) {
    const std::size_t unneeded = low > tolerated_ ? low - 1 : std::ranges::min(lows_);
    excess_ += unneeded;
    for (std::size_t& each : lows_) {
      each -= std::min(each, unneeded);
    }
  }
  // Without credit, the excess could never be released, and would delay every later input for good.
  if (const std::size_t covered = credit_ - quota_; excess_ > covered) {
    queue_.pop(excess_ - covered);
    excess_ = covered;
  }
  if (excess_ != 0) {
    --excess_;
    ++quota_;
  }
}

}  // namespace throng::server
