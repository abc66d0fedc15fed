#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include <throng/client.hpp>

#include "engine/client/timeline.hpp"
#include "engine/replication/input_format.hpp"

namespace throng::engine {

/// One seat's inputs: says when the next is due, and repeats those that the server has not applied.
class InputSender {
 public:
  /// The seat now steers `actor`, whose state includes the inputs up to `applied`.
  InputProgress follow(ActorId actor, std::uint64_t applied, const Timeline& timeline) {
    const double now = timeline.input_time();
    if (std::exchange(actor_, actor) != actor) {
      pending_.clear();
      // Half a tick from the frames of a game that runs at the tick rate.
      due_at_ = now - 0.5;
    }
    while (!pending_.empty() && pending_.front().number <= applied) {
      pending_.pop();
    }
    return {.actor = actor,
            .due = actor && now >= due_at_,
            .sent = next_.number,
            .applied = applied,
            .phase = std::clamp(now - (due_at_ - 1), 0.0, 1.0)};
  }

  /// Uses up the input that is due. A game that was held up makes good a quarter of a second.
  void take_turn(const Timeline& timeline) {
    const double backlog = std::max(1.0, timeline.view().tick_rate / 4);
    due_at_ = std::max(due_at_, timeline.input_time() - backlog) + 1;
  }

  void add(std::uint32_t call, const wire::BitBuffer& arguments, const Timeline& timeline) {
    const auto newest = static_cast<double>(timeline.newest());
    const double shown = std::max(0.0, timeline.view().tick);
    ++next_.number;
    next_.call = call;
    next_.shown = static_cast<std::uint64_t>(std::min(shown * replication::shown_per_tick, 0x1p63));
    next_.lead = static_cast<std::uint64_t>(std::clamp(newest - std::floor(shown), 0.0, 0x1p20));
    next_.arguments = arguments;
    if (pending_.size() >=
        replication::input_window(static_cast<std::uint32_t>(timeline.view().tick_rate))) {
      pending_.pop();
    }
    pending_.push(next_);
    write_at_ = timeline.input_time();
  }

  /// Writes a message if there is a new input, or an old one to repeat. Returns whether it did.
  bool write(const Timeline& timeline, wire::BitBuffer& out) {
    if (pending_.empty() || timeline.input_time() < write_at_) {
      return false;
    }
    // Later than the next input, which a steady game sends in its place.
    write_at_ = timeline.input_time() + 2;
    out.clear();
    replication::write_inputs(actor_, pending_, out);
    return true;
  }

 private:
  ActorId actor_{};
  double due_at_ = 0;
  double write_at_ = 0;
  replication::Input next_;
  wire::Ring<replication::Input> pending_;
};

}  // namespace throng::engine
