// Opening, closing and queuing. channels_write.cpp and channels_read.cpp hold the two directions.
#include "engine/link/channels/channels.hpp"

#include <functional>
#include <utility>

namespace throng::link {
namespace {

/// What a lane may queue unreliably, besides one message of the largest size.
constexpr std::size_t unreliable_queue_bytes = std::size_t{64} * 1024;

}  // namespace

Channels::Channels(bool closes_actors, std::uint64_t first_offset, MessageLimits limits)
    : closes_actors_(closes_actors), first_offset_(first_offset), lanes_(1) {
  set_limits(limits);
  open_stream(Frame::control_bunch, 0);
  lanes_[0].options = {.reliable = false, .share = 0.5};
}

void Channels::set_limits(MessageLimits limits) {
  limits_ = limits;
  send_window_.limit = Window::limit_for(limits.send_bytes);
  receive_window_.limit = Window::limit_for(limits.receive_bytes);
}

void Channels::declare(std::span<const ChannelOptions> channels) {
  double unclaimed = 1;
  for (const ChannelOptions& options : channels) {
    const auto number = static_cast<std::uint32_t>(lanes_.size());
    lanes_.push_back({.options = options,
                      .stream = options.reliable ? open_stream(Frame::message_bunch, number) : 0});
    unclaimed -= options.share;
  }
  lanes_[0].options.share = unclaimed / 2;  // State frames can count on the other half.
}

void Channels::send_control(Bytes message) {
  push(0, message, false);
}

bool Channels::send(std::uint32_t lane_number, Bytes message, Time now) {
  Lane& lane = lanes_[lane_number];
  lanes_in_use_ = std::max(lanes_in_use_, lane_number + 1);
  if (lane.options.reliable) {
    push(lane.stream, message, false);
    return true;
  }
  if (lane.unreliable.unsent_bytes() + message.size() >
      limits_.send_bytes + unreliable_queue_bytes) {
    return false;
  }
  lane.unreliable.push(message, now);
  return true;
}

void Channels::send_actor(std::uint32_t actor_channel, Bytes message, bool final) {
  grow_actor_channels(actor_channel + 1);
  if (!final || message.size() > LoneMessage::max_bytes || !send_window_.fits(message.size() + 1) ||
      actor_streams_.find(actor_channel) != nullptr) {
    push(actor_stream(actor_channel), message, final);
    return;
  }
  lone_messages_.push(LoneMessage::of(actor_channel, epochs_[actor_channel], message));
  send_window_.used += lone_messages_.back().size;
  queued_bytes_ += lone_messages_.back().size;
}

void Channels::grow_actor_channels(std::uint32_t count) {
  if (count > epochs_.size()) {
    // A view grows to a size and stays there, so doubling would waste a third.
    if (count > epochs_.capacity()) {
      epochs_.reserve(count + (count / 8));
    }
    epochs_.resize(count);
  }
}

std::uint8_t Channels::epoch(std::uint32_t actor_channel) const {
  return actor_channel < epochs_.size() ? epochs_[actor_channel] : 0;
}

wire::Interval Channels::outstanding(std::uint32_t actor_channel) const {
  const std::uint32_t* index = actor_streams_.find(actor_channel);
  return index == nullptr ? wire::Interval{} : streams_[*index]->out.outstanding();
}

void Channels::trim() {
  constexpr std::size_t slack = 32;
  const std::size_t kept = std::exchange(most_open_, open_count()) - open_count() + slack;
  if (free_streams_.size() > 2 * kept) {
    // The lowest indices are used first, so that the highest can go.
    std::ranges::sort(free_streams_, std::greater());
    for (const std::uint32_t index : std::span(free_streams_).first(free_streams_.size() - kept)) {
      if (streams_[index] && !streams_[index]->listed) {
        streams_[index].reset();
      }
    }
    while (!streams_.back()) {
      streams_.pop_back();
    }
    std::erase_if(free_streams_, [&](std::uint32_t index) { return index >= streams_.size(); });
    streams_.shrink_to_fit();
    free_streams_.shrink_to_fit();
    closed_actor_channels_.shrink_to_fit();
  }
  actor_streams_.trim();
  lone_messages_.trim();
  sent_.trim();
  lanes_[0].ready.trim();
}

std::size_t Channels::reassembly_bytes() const {
  std::size_t total = receive_window_.used;
  for (const Lane& lane : lanes_) {
    total += lane.reassembly.held_bytes();
  }
  return total;
}

void Channels::prefetch(PrefetchStage step, bool sending) const {
  if (step == PrefetchStage::buffers) {
    prefetch_object(lanes_.front());
    prefetch_items(closed_actor_channels_);
  }
  if (step == PrefetchStage::buffers && sending) {
    sent_.prefetch_ends(4);
    lone_messages_.prefetch_ends(4);
    if (actor_streams_.size() != 0) {
      prefetch_items(streams_, 512);
    }
  }
}

void Channels::prefetch_for_acks(PrefetchStage step) const {
  constexpr std::size_t most_bunches = 12;
  if (step == PrefetchStage::buffers && !sent_.empty()) {
    prefetch_memory(&sent_.front(), most_bunches / 2 * sizeof(SentBunch));
    prefetch_memory(closed_actor_channels_.data());
    if (actor_streams_.size() != 0) {
      prefetch_items(streams_, 512);
    }
  } else if (step == PrefetchStage::contents) {
    for (std::size_t index = 0; index < std::min(most_bunches, sent_.size()); ++index) {
      if (const auto* lone = std::get_if<LoneMessage>(&sent_[index])) {
        prefetch_actor_channel(lone->actor_channel);
      } else if (const std::uint32_t stream = std::get<StreamBunch>(sent_[index]).stream;
                 stream < streams_.size()) {
        prefetch_memory(streams_[stream].get(), sizeof(Stream));
      }
    }
  }
}

std::size_t Channels::expire(Time now) {
  std::size_t dropped = 0;
  for (Lane& lane : lanes_in_use()) {
    dropped += lane.unreliable.expire(now);
    lane.reassembly.expire(now);
  }
  return dropped;
}

void Channels::on_delivery_status(std::size_t bunches, DeliveryStatus status) {
  using enum DeliveryStatus;
  const auto report = [&](const SentBunch& bunch, bool arrived) {
    std::visit([&](const auto& kind) { on_bunch_status(kind, arrived); }, bunch);
  };
  for (; bunches != 0; --bunches) {
    if (status == overdue) {
      report(sent_[overdue_++], false);
      continue;
    }
    if (status != abandoned) {
      report(sent_.front(), status != lost);
    }
    overdue_ -= status > overdue ? 1 : 0;
    sent_.pop();
  }
}

void Channels::on_bunch_status(const LoneMessage& lone, bool delivered) {
  if (lone.epoch != epochs_[lone.actor_channel]) {
    return;
  }
  if (!delivered) {
    lone_messages_.push(lone);
    return;
  }
  send_window_.used -= lone.size;
  queued_bytes_ -= lone.size;
  closed_actor_channels_.push_back(lone.actor_channel);
  close_actor(lone.actor_channel);
}

void Channels::on_bunch_status(const StreamBunch& bunch, bool delivered) {
  if (bunch.stream >= streams_.size() || !streams_[bunch.stream] ||
      streams_[bunch.stream]->use != bunch.use) {
    return;
  }
  Stream& stream = *streams_[bunch.stream];
  if (!delivered) {
    stream.out.on_lost(bunch.range);
    list(bunch.stream);
    return;
  }
  queued_bytes_ -= stream.out.held_bytes();
  stream.out.on_delivered(bunch.range, send_window_);
  queued_bytes_ += stream.out.held_bytes();
  if (stream.out.held_bytes() == 0 && stream.finishing) {
    closed_actor_channels_.push_back(stream.number);
    close_actor(stream.number);
  }
  blocked_ = blocked_ && streams_[0]->out.outstanding().begin < blocked_until_;
}

std::uint32_t Channels::open_stream(Frame frame, std::uint32_t number) {
  if (free_streams_.empty()) {
    free_streams_.push_back(static_cast<std::uint32_t>(streams_.size()));
    streams_.emplace_back();
  }
  const std::uint32_t index = free_streams_.back();
  free_streams_.pop_back();
  most_open_ = std::max(most_open_, open_count());
  if (!streams_[index]) {
    streams_[index] = std::make_unique<Stream>();
  }
  Stream& stream = *streams_[index];
  uses_ = std::max(uses_ + 1, 1U);
  stream.use = uses_;
  stream.frame = frame;
  stream.number = number;
  stream.out.reset(first_offset_, send_window_);
  stream.in.reset(first_offset_, receive_window_);
  return index;
}

std::uint32_t Channels::actor_stream(std::uint32_t actor_channel) {
  if (const std::uint32_t* index = actor_streams_.find(actor_channel)) {
    return *index;
  }
  const std::uint32_t index = open_stream(Frame::actor_bunch, actor_channel);
  actor_streams_.insert(actor_channel, index);
  return index;
}

void Channels::close_actor(std::uint32_t actor_channel) {
  ++epochs_[actor_channel];
  const std::uint32_t* open = actor_streams_.find(actor_channel);
  if (open == nullptr) {
    return;
  }
  const std::uint32_t index = *open;
  Stream& stream = *streams_[index];
  queued_bytes_ -= stream.out.held_bytes();
  stream.out.reset(0, send_window_);
  stream.in.reset(0, receive_window_);
  stream.finishing = false;
  stream.use = 0;
  free_streams_.push_back(index);
  actor_streams_.erase(actor_channel);
}

void Channels::push(std::uint32_t index, Bytes message, bool final) {
  Stream& stream = *streams_[index];
  queued_bytes_ -= stream.out.held_bytes();
  stream.out.push(message, final);
  queued_bytes_ += stream.out.held_bytes();
  stream.finishing = final;
  list(index);
}

void Channels::list(std::uint32_t index) {
  Stream& stream = *streams_[index];
  if (index == 0) {
    control_waits_ = true;
  } else if (!stream.listed) {
    stream.listed = true;
    lanes_[stream.frame == Frame::message_bunch ? stream.number : 0].ready.push(index);
  }
}

}  // namespace throng::link
