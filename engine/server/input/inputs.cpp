#include "engine/server/input/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/schema/builtin_fields.hpp"

namespace throng::server {

void Inputs::begin_tick(Tick tick) {
  skipped_ = tick_ == 0 ? 0 : tick - tick_ - 1;
  tick_ = tick;
  streams_left_ = streams_.size();
}

void Inputs::receive(std::uint32_t connection, const protocol::CallHead& head,
                     wire::BitReader& reader) {
  // Possession may change while an honest client's input is in flight, so a mismatch is no error.
  const Actor* actor = world_.find(head.target.actor);
  if (actor == nullptr || !actor->owner.possessed || actor->owner.connection != connection ||
      actor->owner.seat != head.target.key || !has_stream(actor->owner.player) ||
      streams_[actor->owner.player.slot].actor != head.target.actor) {
    return;
  }
  Stream& stream = streams_[actor->owner.player.slot];
  const std::span inputs =
      reader_.read(reader, world_.layout(), head.call, stream.buffer->received(),
                   protocol::input_window(tick_rate_));
  for (std::size_t index = inputs.size(); index-- > 0;) {
    stream.buffer->add(inputs[index], tick_, skipped_);
  }
}

std::optional<Inputs::Due> Inputs::next() {
  for (; streams_left_ != 0; --streams_left_, next_stream_ = (next_stream_ + 1) % streams_.size()) {
    prefetch_ahead();
    Stream& stream = streams_[next_stream_];
    const Player* player = players_.find_present(stream.player);
    const InputBuffer::Entry* entry =
        player != nullptr && player->viewer_settings.possessed == stream.actor
            ? stream.buffer->take(tick_)
            : nullptr;
    if (entry != nullptr) {
      const protocol::Input& input = entry->input;
      const auto arrived = static_cast<double>(entry->arrived);
      const double claimed =
          static_cast<double>(input.render_time) / protocol::render_time_per_tick;
      const double render_time = std::max(stream.timing.render_time, std::min(claimed, arrived));
      const double newest_tick =
          std::min(std::floor(render_time) + static_cast<double>(input.lead), arrived);
      stream.timing = {.render_time = render_time,
                       .newest_tick = std::max(stream.timing.newest_tick, newest_tick),
                       .arrived = entry->arrived - entry->skipped,
                       .polled = tick_};
      store_last_input(stream.actor.slot, input.number);
      return Due{.player = stream.player, .actor = stream.actor, .input = &input};
    }
  }
  return std::nullopt;
}

void Inputs::prefetch_ahead() const {
  constexpr std::size_t lead = 3;
  if (next_stream_ + (2 * lead) >= streams_.size()) {
    return;
  }
  prefetch_object(streams_[next_stream_ + (2 * lead)]);
  if (const Stream& stream = streams_[next_stream_ + lead]; stream.buffer) {
    stream.buffer->prefetch();
    const Player& player = players_[stream.player];
    prefetch_memory(&player);
    prefetch_memory(&player.viewer_settings.possessed);
  }
}

void Inputs::restart(PlayerId player, ActorIndex actor) {
  if (!world_.layout().classes[world_.actor(actor).class_index].last_input) {
    return;
  }
  if (!has_stream(player)) {
    streams_.resize(std::max<std::size_t>(streams_.size(), player.slot + 1));
    streams_[player.slot] = {.player = player, .buffer = InputBuffer(tick_rate_)};
    streams_left_ = streams_.size();
  }
  Stream& stream = streams_[player.slot];
  stream.actor = world_.actors().id(actor);
  stream.buffer->restart(tick_);
  store_last_input(actor, stream.buffer->received());
}

void Inputs::store_last_input(ActorIndex actor, std::uint64_t number) {
  const schema::ClassLayout& layout = world_.layout().classes[world_.actor(actor).class_index];
  schema::store_builtin(layout, *layout.last_input, world_.actors().edit(actor), number);
}

InputTiming Inputs::timing(PlayerId player) const {
  return has_stream(player) ? streams_[player.slot].timing : InputTiming{};
}

}  // namespace throng::server
