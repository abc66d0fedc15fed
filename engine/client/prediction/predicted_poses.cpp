#include "engine/client/prediction/predicted_poses.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "engine/protocol/blend.hpp"
#include "engine/schema/builtin_fields.hpp"

namespace throng::client {
namespace {

/// A game that has stopped predicting gets the server's poses again after this.
constexpr std::chrono::seconds prediction_life{1};

std::span<double> numbers_of(std::array<double, 4>& numbers, const schema::Value& field) {
  return std::span(numbers).first(schema::number_count(field.type));
}

}  // namespace

void PredictedPoses::show(const Prediction& prediction) {
  const Replica& replica = prediction.replica;
  const schema::ClassLayout& layout = *replica.layout;
  const bool goes_on = has(replica);
  tracks_.resize(std::max<std::size_t>(tracks_.size(), replica.ownership.seat + 1U));
  Track& track = tracks_[replica.ownership.seat];
  if (!goes_on || track.fields.size() != prediction.fields.size()) {
    track = {.actor = replica.id,
             .fields = std::vector<Numbers>(prediction.fields.size()),
             .state = schema::Object(layout.object)};
  }
  const ActorId parent = replica.extras ? replica.extras->parent : ActorId{};
  const unsigned teleports =
      schema::Motion::unpack(schema::load_builtin(layout, layout.motion, replica.state)).teleports;
  const bool jumped = std::tie(track.parent, track.teleports) != std::tie(parent, teleports);
  const bool eases = prediction.ease_seconds > 0 && !jumped && track.shown_at != Time{};
  const double left = error_left(track);

  for (std::size_t index = 0; index < track.fields.size(); ++index) {
    const Field& field = prediction.fields[index];
    const schema::Value& value = *field.value;
    Numbers& kept = track.fields[index];
    const Numbers old = kept;
    kept.value = &value;
    protocol::load_numbers(value, field.previous, numbers_of(kept.previous, value));
    protocol::load_numbers(value, field.current, numbers_of(kept.current, value));
    // So that the sign of a quaternion stays the one that `error` was made for.
    protocol::bring_near(value, numbers_of(kept.previous, value), old.previous);
    protocol::bring_near(value, numbers_of(kept.current, value), kept.previous);
    for (std::size_t part = 0; part < kept.drawn.size(); ++part) {
      kept.drawn[part] = std::lerp(kept.previous[part], kept.current[part], prediction.phase);
      if (eases) {
        const double was = std::lerp(old.previous[part], old.current[part], prediction.phase);
        kept.error[part] = (old.error[part] * left) + was - kept.drawn[part];
      }
    }
  }
  if (eases || jumped) {
    track.corrected_at = now_;
    track.ease_seconds = eases ? prediction.ease_seconds : 0;
  }
  track.parent = parent;
  track.teleports = teleports;
  track.shown_at = now_;
}

const void* PredictedPoses::draw(const Replica& replica) {
  const Track& track = *find(replica);
  void* const state = track.state.get();
  replica.layout->object.assign(state, replica.state);
  for (Numbers field : track.fields) {
    void* const memory = schema::at(state, field.value->offset);
    protocol::store_numbers(*field.value, numbers_of(field.drawn, *field.value), memory);
    ease(replica, *field.value, memory);
  }
  return state;
}

void PredictedPoses::ease(const Replica& replica, const schema::Value& field, void* memory) const {
  const Track* track = find(replica);
  const double left = track == nullptr ? 0 : error_left(*track);
  if (left == 0) {
    return;
  }
  const auto kept = std::ranges::find(track->fields, &field, &Numbers::value);
  if (kept == track->fields.end()) {
    return;
  }
  std::array<double, 4> all{};
  const std::span numbers = numbers_of(all, field);
  protocol::load_numbers(field, memory, numbers);
  protocol::bring_near(field, numbers, kept->drawn);
  for (std::size_t part = 0; part < numbers.size(); ++part) {
    numbers[part] += kept->error[part] * left;
  }
  protocol::store_numbers(field, numbers, memory);
}

const PredictedPoses::Track* PredictedPoses::find(const Replica& replica) const {
  const Track* track = replica.ownership.possessed && replica.ownership.seat < tracks_.size()
                           ? &tracks_[replica.ownership.seat]
                           : nullptr;
  return track != nullptr && track->actor == replica.id && now_ - track->shown_at < prediction_life
             ? track
             : nullptr;
}

double PredictedPoses::error_left(const Track& track) const {
  return track.ease_seconds > 0
             ? std::max(0.0, 1 - (to_seconds(now_ - track.corrected_at) / track.ease_seconds))
             : 0;
}

}  // namespace throng::client
