#include "engine/client/interpolation/client_clocks.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

namespace throng::client {
namespace {

/// One arrival in this many may come too late.
constexpr std::size_t arrivals_per_miss = 50;
constexpr double settling_seconds = 0.5;
/// After a frame this long, packets have waited for the game, so their lateness is not measured.
constexpr double hitch_seconds = 0.25;
/// The render time stops this far past the newest packet. An idle server sends two a second.
constexpr double most_lead_seconds = 1.25;
/// So many arrivals in a row, each half a second too late, show that the server's clock has stood
/// or the path has changed.
constexpr std::size_t convincing_run = 4;

/// Advances a clock by `elapsed` ticks, and corrects it towards `target` by up to the fraction
/// `most` of `elapsed`. The clock jumps only if it is over a second behind.
double follow(double time, double target, double elapsed, double tick_rate, double most) {
  const double error = target - (time + elapsed);
  if (error > tick_rate) {
    return target;
  }
  const double pull = error * std::min(1.0, elapsed / (settling_seconds * tick_rate));
  return time + elapsed + std::clamp(pull, -most * elapsed, most * elapsed);
}

}  // namespace

void ClientClocks::advance(Time now, double server_time, Tick newest, double tick_rate) {
  const Time last = std::exchange(advanced_at_, now);
  const bool first = arrivals_ == 0;
  const double seconds = first ? 0 : to_seconds(now - last);
  const double elapsed = seconds * tick_rate;
  own_ticks_ += elapsed;
  render_time_.tick_rate = tick_rate;
  if (first || (newest > newest_ && seconds < hitch_seconds)) {
    observe(own_ticks_ - static_cast<double>(newest));
  }
  newest_ = std::max(newest_, newest);
  if (first) {
    render_time_.tick = render_target();
    input_time_ = server_time;
    return;
  }
  advance_render_time(elapsed);
  // Only the pace of inputs matters, so ticks that the server has lost are not given back.
  input_lead_ = std::max(input_lead_, input_time_ - server_time - (tick_rate / 4));
  input_time_ = follow(input_time_, server_time + input_lead_, elapsed, tick_rate, 0.1);
}

void ClientClocks::advance_render_time(double elapsed) {
  const double target = render_target();
  const double limit = static_cast<double>(newest_) + (most_lead_seconds * render_time_.tick_rate);
  double& time = render_time_.tick;
  if (!waiting_) {
    const double next = follow(time, target, elapsed, render_time_.tick_rate, 0.5);
    waiting_ = next > limit;
    time = std::max(time, std::min(next, limit));
  } else if (target >= time && target <= limit && far_late_ == 0) {
    waiting_ = false;
    time = target;
  }
}

void ClientClocks::observe(double lateness) {
  const bool far_late =
      arrivals_ != 0 && lateness > allowed_lateness_ + (render_time_.tick_rate / 2);
  far_late_ = far_late ? far_late_ + 1 : 0;
  if (far_late_ == convincing_run) {
    arrivals_ = far_late_ = 0;
    waiting_ = true;
  } else if (far_late) {
    return;
  }
  const double forgotten = std::exchange(lateness_[arrivals_++ % lateness_.size()], lateness);
  const auto is_ordinary = [&](double value) { return value > least_ && value < usual_most_; };
  if (arrivals_ > lateness_.size() && is_ordinary(forgotten) && is_ordinary(lateness)) {
    return;
  }
  const std::span recent = std::span(lateness_).first(std::min(arrivals_, lateness_.size()));
  std::array<double, (std::tuple_size_v<decltype(lateness_)> / arrivals_per_miss) + 1> latest{};
  std::ranges::partial_sort_copy(recent, latest, std::greater());
  least_ = std::ranges::min(recent);
  usual_most_ = latest[recent.size() / arrivals_per_miss];
  allowed_lateness_ = std::min(usual_most_, least_ + render_time_.tick_rate);
}

}  // namespace throng::client
