#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/time.hpp"
#include "engine/client/world/replica.hpp"

namespace throng::client {

/// Where the game's predictors have each seat's actor: so that what is attached to it can be drawn
/// with it, and so that a correction can be eased.
class PredictedPoses {
 public:
  /// A position, angle or quaternion of the predicted actor, before and after the last input.
  struct Field {
    const schema::Value* value = nullptr;
    const void* previous = nullptr;
    const void* current = nullptr;
  };

  struct Prediction {
    const Replica& replica;
    std::span<const Field> fields;
    double phase = 0;  ///< See InputProgress::phase.
    /// Above 0: it has just been corrected, and the difference from the last one fades in this
    /// time.
    double ease_seconds = 0;
  };

  void set_time(Time now) { now_ = now; }
  void show(const Prediction& prediction);

  /// Whether a predictor has lately shown the replica, and still may.
  [[nodiscard]] bool has(const Replica& replica) const { return find(replica) != nullptr; }
  /// The replica's state, with the predicted fields as they are to be drawn. It must be one that
  /// this has(). Valid until the next call.
  [[nodiscard]] const void* draw(const Replica& replica);
  /// Adds what is left of the corrections to a field's value. Does nothing unless it was shown.
  void ease(const Replica& replica, const schema::Value& field, void* memory) const;

 private:
  struct Numbers {
    const schema::Value* value = nullptr;
    std::array<double, 4> drawn{};  ///< Without `error`.
    std::array<double, 4> previous{};
    std::array<double, 4> current{};
    std::array<double, 4> error{};  ///< As it was at Track::corrected_at.
  };

  struct Track {
    ActorId actor{};
    ActorId parent{};
    unsigned teleports = 0;
    Time shown_at{};
    Time corrected_at{};
    double ease_seconds = 0;
    std::vector<Numbers> fields{};
    schema::Object state{};
  };

  [[nodiscard]] const Track* find(const Replica& replica) const;
  /// From 1 down to 0.
  [[nodiscard]] double error_left(const Track& track) const;

  Time now_{};
  std::vector<Track> tracks_;  ///< By seat.
};

}  // namespace throng::client
