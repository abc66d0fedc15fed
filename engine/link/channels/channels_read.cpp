// Takes in the frames that carry channel data. All of this reads a peer's bytes.
#include "engine/link/channels/channels.hpp"

namespace throng::link {

ReadResult Channels::read(Frame frame, wire::ByteReader& reader, LinkSink* sink, Tick tick,
                          Time now) {
  switch (frame) {
    case Frame::control_bunch:
    case Frame::message_bunch:
    case Frame::actor_bunch:
      return read_bunch(frame, reader, sink, tick);
    case Frame::unreliable:
    case Frame::fragment:
      return read_unreliable(frame, reader, sink, tick, now);
    default:
      return ReadResult::malformed;
  }
}

ReadResult Channels::read_bunch(Frame frame, wire::ByteReader& reader, LinkSink* sink, Tick tick) {
  const std::uint64_t number = frame == Frame::control_bunch ? 0 : reader.varint();
  const std::uint64_t sent_epoch = frame == Frame::actor_bunch ? reader.fixed(1) : 0;
  const std::uint64_t offset = reader.fixed(offset_bits / 8);
  const Bytes bytes = reader.raw(reader.varint());
  if (bytes.empty()) {
    return ReadResult::malformed;
  }
  if (sink == nullptr) {
    return ReadResult::no_room;
  }

  std::uint32_t index = 0;
  if (frame == Frame::message_bunch) {
    if (number >= lanes_.size() || !lanes_[static_cast<std::size_t>(number)].options.reliable) {
      return ReadResult::malformed;
    }
    index = lanes_[static_cast<std::size_t>(number)].stream;
  } else if (frame == Frame::actor_bunch) {
    if (number >= (closes_actors_ ? epochs_.size() : max_actor_channels)) {
      return ReadResult::malformed;
    }
    const auto actor_channel = static_cast<std::uint32_t>(number);
    if (sent_epoch != epoch(actor_channel)) {
      return ReadResult::taken;  // The bunch was in flight when the channel closed.
    }
    grow_actor_channels(actor_channel + 1);
    index = actor_stream(actor_channel);
  }
  Stream& stream = *streams_[index];
  return stream.in.store(offset, bytes, receive_window_) ? deliver_messages(stream, *sink, tick)
                                                         : ReadResult::no_room;
}

ReadResult Channels::deliver_messages(Stream& stream, LinkSink& sink, Tick tick) {
  Delivery kind = Delivery::actor;
  if (stream.frame != Frame::actor_bunch) {
    kind = stream.frame == Frame::control_bunch ? Delivery::control : Delivery::message;
  }
  bool broken = false;
  while (const std::optional message = stream.in.front(limits_.receive_bytes, broken)) {
    if (message->final) {
      if (closes_actors_ || kind != Delivery::actor) {
        return ReadResult::malformed;
      }
      sink.deliver(Delivery::actor_last, stream.number, message->bytes, tick);
      close_actor(stream.number);
      break;
    }
    sink.deliver(kind, stream.number, message->bytes, tick);
    stream.in.pop(*message, receive_window_);
  }
  return broken ? ReadResult::malformed : ReadResult::taken;
}

ReadResult Channels::read_unreliable(Frame frame, wire::ByteReader& reader, LinkSink* sink,
                                     Tick tick, Time now) {
  const std::uint64_t number = reader.varint();
  Fragment fragment;
  if (frame == Frame::fragment) {
    fragment.serial = static_cast<std::uint16_t>(reader.fixed(2));
    fragment.whole_size = reader.varint();
    fragment.offset = reader.varint();
  }
  fragment.bytes = reader.raw(reader.varint());
  if (!reader.ok()) {
    return ReadResult::malformed;
  }
  if (sink == nullptr) {
    return ReadResult::no_room;
  }
  if (number >= lanes_.size() ||
      (number != 0 && lanes_[static_cast<std::size_t>(number)].options.reliable)) {
    return ReadResult::malformed;
  }
  const auto lane = static_cast<std::uint32_t>(number);
  const Delivery kind = lane == 0 ? Delivery::call : Delivery::message;
  Reassembly& reassembly = lanes_[lane].reassembly;
  if (frame == Frame::unreliable) {
    if (has_had_fragments_) [[unlikely]] {
      reassembly.discard();
    }
    sink->deliver(kind, lane, fragment.bytes, tick);
    return ReadResult::taken;
  }

  if (fragment.whole_size > limits_.receive_bytes || fragment.offset > fragment.whole_size ||
      fragment.bytes.size() > fragment.whole_size - fragment.offset) {
    return ReadResult::malformed;
  }
  lanes_in_use_ = std::max(lanes_in_use_, lane + 1);
  has_had_fragments_ = true;
  if (reassembly_bytes() - receive_window_.used > receive_window_.limit) {
    reassembly.discard();
  } else if (const std::optional message = reassembly.add(fragment, now)) {
    sink->deliver(kind, lane, *message, tick);
  }
  return ReadResult::taken;
}

}  // namespace throng::link
