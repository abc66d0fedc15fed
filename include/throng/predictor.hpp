#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <throng/client.hpp>

namespace throng {

/// Runs one seat's inputs on a copy of the actor that it possesses, ahead of the server.
///
/// In each frame, once poll() has given null: call reconcile(), then send() while an input is due.
template <class State, class Input>
class Predictor {
 public:
  /// What the server's game does with an input. It runs again for each input that is replayed.
  using Step = std::function<void(State& state, const Input& input)>;

  explicit Predictor(Step step, Seat seat = 0) : step_(std::move(step)), seat_(seat) {}

  /// From now on a correction is not drawn at once, but spread over this time. A teleport of an
  /// interpolated actor, or a change of parent, still is.
  void ease_corrections(double seconds) { ease_seconds_ = seconds; }

  /// Follows the seat to the actor that it possesses. If the server's fields differ from those
  /// predicted for the same input, takes them, replays the later inputs, and returns true.
  bool reconcile(const Client& client) {
    const InputProgress progress = client.input_progress(seat_);
    follow(client, progress.actor);
    if (!actor_) {
      return false;
    }
    auto next = pending_.begin();
    for (; next != pending_.end() && next->number <= progress.applied; ++next) {
      settled_ = std::move(next->state);
    }
    pending_.erase(pending_.begin(), next);
    // The server is still before the inputs that are kept, so there is nothing to compare with.
    if (progress.applied < forgotten_ || !client.reconcile(actor_, settled_)) {
      show(client, 0);
      return false;
    }
    previous_ = current_ = settled_;
    for (Entry& entry : pending_) {
      advance(entry.input);
      entry.state = current_;
    }
    show(client, ease_seconds_);
    return true;
  }

  /// Client::send_input(), and with Status::ok one step ahead.
  Status send(Client& client, Input input) {
    const Status status = client.send_input(input, seat_);
    const InputProgress progress = client.input_progress(seat_);
    follow(client, progress.actor);
    if (status == Status::ok && actor_) {
      if (pending_.size() == max_pending) {
        forgotten_ = pending_.front().number;
        settled_ = std::move(pending_.front().state);
        pending_.erase(pending_.begin());
      }
      advance(input);
      pending_.push_back({.number = progress.sent, .input = std::move(input), .state = current_});
      show(client, 0);
    }
    return status;
  }

  /// After the last input. Null unless the seat possesses a State that takes input.
  [[nodiscard]] const State* state() const { return actor_ ? &current_ : nullptr; }
  /// Before it.
  [[nodiscard]] const State* previous() const { return actor_ ? &previous_ : nullptr; }
  /// For drawing: state(), with its position, Angle fields and quaternions blended from previous()
  /// by InputProgress::phase, and with what is left of the corrections that are eased.
  [[nodiscard]] std::optional<State> interpolated(const Client& client) const {
    std::optional<State> state = actor_ ? std::optional<State>(current_) : std::nullopt;
    if (state) {
      client.blend_erased(detail::type_key<State>(), actor_, &previous_, &*state,
                          client.input_progress(seat_).phase);
      client.ease_erased(detail::type_key<State>(), actor_, &*state);
    }
    return state;
  }

 private:
  template <class, class>
  friend class Predictor;

  static constexpr std::size_t max_pending = 256;

  struct Entry {
    std::uint64_t number = 0;
    Input input{};
    State state{};  ///< After the input.
  };

  void follow(const Client& client, ActorId actor) {
    const State* state = client.get<State>(actor);
    const ActorId wanted = state == nullptr ? ActorId{} : actor;
    if (std::exchange(actor_, wanted) != wanted && state != nullptr) {
      settled_ = previous_ = current_ = *state;
      pending_.clear();
      forgotten_ = 0;
    }
  }

  void show(const Client& client, double ease_seconds) const {
    client.show_prediction_erased(detail::type_key<State>(), actor_, &previous_, &current_,
                                  ease_seconds);
  }

  void advance(const Input& input) {
    previous_ = current_;
    step_(current_, input);
  }

  Step step_;
  Seat seat_;
  double ease_seconds_ = 0;
  ActorId actor_{};
  State settled_{};  ///< Before the first of `pending_`.
  State previous_{};
  State current_{};
  std::vector<Entry> pending_;
  std::uint64_t forgotten_ = 0;  ///< The last input that was dropped for want of room.
};

/// One predictor for a seat that possesses different things in turn, as a hero and a car. It has a
/// step for each struct, and runs that of the first that the actor is or extends.
template <class... States, class Input>
class Predictor<std::variant<States...>, Input> {
 public:
  explicit Predictor(std::function<void(States&, const Input&)>... steps, Seat seat = 0)
      : parts_(Predictor<States, Input>(std::move(steps), seat)...), seat_(seat) {}

  // Each of these is as for one struct.

  void ease_corrections(double seconds) { (part<States>().ease_corrections(seconds), ...); }
  bool reconcile(const Client& client) {
    bool corrected = false;
    with_active(client, [&](auto& active) { corrected = active.reconcile(client); });
    return corrected;
  }
  Status send(Client& client, Input input) {
    std::optional<Status> status;
    with_active(client, [&](auto& active) { status = active.send(client, input); });
    return status ? *status : client.send_input(input, seat_);
  }
  template <class State>
  [[nodiscard]] const State* state() const {
    return std::get<Predictor<State, Input>>(parts_).state();
  }
  template <class State>
  [[nodiscard]] const State* previous() const {
    return std::get<Predictor<State, Input>>(parts_).previous();
  }
  template <class State>
  [[nodiscard]] std::optional<State> interpolated(const Client& client) const {
    return std::get<Predictor<State, Input>>(parts_).interpolated(client);
  }

 private:
  template <class State>
  Predictor<State, Input>& part() {
    return std::get<Predictor<State, Input>>(parts_);
  }

  template <class Use>
  void with_active(const Client& client, Use use) {
    ActorId unclaimed = client.input_progress(seat_).actor;
    const auto offer = [&]<class State>(Predictor<State, Input>& one) {
      if (client.get<State>(unclaimed) != nullptr) {
        unclaimed = {};
        use(one);
      } else {
        one.follow(client, {});
      }
    };
    (offer(part<States>()), ...);
  }

  std::tuple<Predictor<States, Input>...> parts_;
  Seat seat_;
};

}  // namespace throng
