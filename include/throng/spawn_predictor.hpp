#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <throng/client.hpp>

namespace throng {

/// Shows actors, such as arrows, from the moment that the player makes them, and hands each over to
/// the server's with no double and no jump. State backs a class that is predictable() and
/// interpolated().
///
/// Call spawn() as the player fires, and in each frame, once poll() has given null, draw().
template <class State>
class SpawnPredictor {
 public:
  /// What the server's game does to such an actor in one tick.
  using Step = std::function<void(State& state)>;

  struct Drawn {
    ActorId actor{};               ///< None until the server has confirmed it.
    std::uint32_t prediction = 0;  ///< 0 unless this client predicted it.
    State state{};
  };

  explicit SpawnPredictor(Step step) : step_(std::move(step)) {}

  /// Returns the number to send to the server: see Client::predict_spawn().
  [[nodiscard]] std::uint32_t spawn(Client& client, const State& state) {
    return entries_
        .emplace_back(Entry{.prediction = client.predict_spawn(),
                            .born = client.server_time(),
                            .previous = state,
                            .current = state})
        .prediction;
  }

  /// Every State that is to be drawn, each once: those that are predicted, and all the server's.
  /// One that the server has refused is left out. Valid until the next call.
  [[nodiscard]] std::span<const Drawn> draw(const Client& client) {
    drawn_.clear();
    std::erase_if(entries_,
                  [&](const Entry& entry) { return !client.predicted_spawn(entry.prediction); });
    for (Entry& entry : entries_) {
      draw_predicted(client, entry);
    }
    const std::size_t predicted = drawn_.size();
    for (const ActorId actor : client.actors<State>()) {
      if (std::ranges::count(std::span(drawn_).first(predicted), actor, &Drawn::actor) == 0) {
        drawn_.push_back({.actor = actor, .state = *client.interpolated<State>(actor)});
      }
    }
    return drawn_;
  }

 private:
  /// Times are in the server's ticks.
  struct Entry {
    std::uint32_t prediction = 0;
    double born = 0;
    State previous{};
    State current{};
    std::uint64_t steps = 0;  ///< That have led to `current`.
    double confirmed_at = 0;
    double hand_over_ticks = 0;  ///< 0 until confirmed.
  };

  void draw_predicted(const Client& client, Entry& entry) {
    const double now = (std::max)(client.server_time(), entry.born);
    const ActorId actor = client.predicted_spawn(entry.prediction).value_or(ActorId{});
    const State* theirs = client.interpolated<State>(actor);
    if (theirs != nullptr && entry.hand_over_ticks == 0) {
      // The server's is drawn behind this one. Given this long to be met, it never flies backwards.
      const double delay = (std::max)(0.0, now - client.interpolated_time(actor).value_or(now));
      entry.confirmed_at = now;
      entry.hand_over_ticks = 1 + (1.5 * (now - entry.born)) + (2 * delay);
    }
    const double handed_over =
        theirs == nullptr ? 0 : (now - entry.confirmed_at) / entry.hand_over_ticks;
    if (handed_over >= 1) {
      drawn_.push_back({.actor = actor, .prediction = entry.prediction, .state = *theirs});
      return;
    }
    for (; static_cast<double>(entry.steps) <= now - entry.born; ++entry.steps) {
      entry.previous = entry.current;
      step_(entry.current);
    }
    State own = entry.current;
    client.blend_erased(detail::type_key<State>(), {}, &entry.previous, &own,
                        now - entry.born - static_cast<double>(entry.steps - 1));
    State& state =
        drawn_.emplace_back(Drawn{actor, entry.prediction, theirs != nullptr ? *theirs : own})
            .state;
    client.blend_erased(detail::type_key<State>(), {}, &own, &state, handed_over);
  }

  Step step_;
  std::vector<Entry> entries_;
  std::vector<Drawn> drawn_;
};

}  // namespace throng
