// Divides the packets of one send among the channels.
#include <algorithm>
#include <limits>

#include "engine/link/channels/channels.hpp"

namespace throng::link {
namespace {

constexpr std::size_t bunch_header_bytes = 10;
/// A bunch is not cut shorter than this, however small its share.
constexpr std::size_t min_bunch_bytes = 16;
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// Returns the bytes written. `number` and `epoch` go only in the kinds of frame that have them.
std::size_t write_bunch_frame(PacketBuilder& packets, Frame frame, std::uint32_t number,
                              std::uint8_t epoch, std::uint64_t offset, Bytes bytes) {
  wire::ByteWriter& frames = packets.frames();
  const std::size_t before = frames.size();
  write_frame(frames, frame);
  if (frame != Frame::control_bunch) {
    frames.varint(number);
  }
  if (frame == Frame::actor_bunch) {
    frames.fixed(epoch, 1);
  }
  frames.fixed(offset, offset_bits / 8);
  frames.varint(bytes.size());
  frames.raw(bytes);
  ++packets.packet().bunches;
  packets.expect_answer();
  return frames.size() - before;
}

}  // namespace

void Channels::write_control(PacketBuilder& packets) {
  while (control_waits_ && write_bunch(packets, 0, unlimited) != 0) {
  }
  control_waits_ = control_waits_ && streams_[0]->out.unsent_bytes() != 0;
}

std::size_t Channels::reserve(std::size_t capacity) {
  std::size_t total = 0;
  for (Lane& lane : lanes_in_use()) {
    const auto share = static_cast<std::size_t>(lane.options.share * static_cast<double>(capacity));
    const std::size_t claim = std::max(share, bunch_header_bytes + min_bunch_bytes);
    std::size_t wanted = lane.unreliable.unsent_bytes();
    const std::size_t lone_count = &lane == lanes_.data() ? lone_messages_.size() : 0;
    for (std::size_t index = 0; index < lone_count && wanted < claim; ++index) {
      wanted += bunch_header_bytes + lone_messages_[index].size;
    }
    for (std::size_t index = 0; index < lane.ready.size() && wanted < claim; ++index) {
      wanted += bunch_header_bytes + streams_[lane.ready[index]]->out.unsent_bytes();
    }
    lane.quota = std::min(wanted, claim);
    total += lane.quota;
  }
  return std::min(total, capacity - (capacity / 8));
}

void Channels::write_lanes(PacketBuilder& packets, bool leftovers) {
  const std::uint32_t count = lanes_in_use_;
  first_lane_ = first_lane_ + 1 == count ? 0 : first_lane_ + 1;
  const auto write_round = [&] {
    std::size_t written = 0;
    for (std::uint32_t step = 0; step < count; ++step) {
      const std::uint32_t lane = (first_lane_ + step) % count;
      written += lanes_[lane].quota == 0 ? 0 : write_lane(packets, lane, lanes_[lane].quota);
    }
    return written != 0;
  };
  write_round();
  // Lanes that still have data divide the rest of the budget by their shares, a little at a time.
  while (leftovers && reserve(4 * max_payload_bytes) != 0 && packets.capacity() != 0 &&
         write_round()) {
  }
}

// Unreliable calls go first, ahead of a despawn from the same tick, but cannot take the whole lane.
std::size_t Channels::write_lane(PacketBuilder& packets, std::uint32_t number, std::size_t quota) {
  Lane& lane = lanes_[number];
  const bool has_lone = number == 0 && !lone_messages_.empty();
  const std::size_t head_start = lane.ready.empty() && !has_lone ? quota : (quota + 1) / 2;
  std::size_t written = lane.unreliable.write(packets, number, head_start);
  const std::size_t reliable = quota - std::min({quota, written, head_start});
  written += has_lone ? write_with_lone_messages(packets, reliable)
                      : write_streams(packets, lane, reliable);
  return written + lane.unreliable.write(packets, number, quota - std::min(quota, written));
}

// Streams go first, since their calls may name an actor that despawns, but leave lone messages what
// those need of one half. A bunch may overrun its quota, so after a turn with none, those go first.
std::size_t Channels::write_with_lone_messages(PacketBuilder& packets, std::size_t quota) {
  const std::size_t lone_share = std::min(
      (quota + 1) / 2, lone_messages_.size() * (bunch_header_bytes + lone_messages_.front().size));
  std::size_t lone = lone_messages_passed_over_ ? write_lone_messages(packets, lone_share) : 0;
  const std::size_t streams = write_streams(packets, lanes_[0], quota - lone_share);
  const std::size_t left = quota - std::min(streams, quota - lone_share);
  lone += write_lone_messages(packets, left - std::min(left, lone));
  lone_messages_passed_over_ = lone == 0 && !lone_messages_.empty();
  return streams + lone;
}

std::size_t Channels::write_lone_messages(PacketBuilder& packets, std::size_t quota) {
  std::size_t written = 0;
  for (; written < quota && !lone_messages_.empty(); lone_messages_.pop()) {
    const LoneMessage& lone = lone_messages_.front();
    if (lone.epoch != epochs_[lone.actor_channel]) {
      continue;
    }
    if (!packets.make_room(bunch_header_bytes + lone.size)) {
      break;
    }
    sent_.push(lone);
    written += write_bunch_frame(packets, Frame::actor_bunch, lone.actor_channel, lone.epoch,
                                 first_offset_, lone.bytes());
  }
  return written;
}

std::size_t Channels::write_streams(PacketBuilder& packets, Lane& lane, std::size_t quota) {
  std::size_t written = 0;
  std::size_t blocked = 0;
  while (written < quota && blocked < lane.ready.size()) {
    const std::uint32_t index = lane.ready.front();
    Stream& stream = *streams_[index];
    if (stream.out.unsent_bytes() != 0) {
      if (!packets.make_room(bunch_header_bytes +
                             std::min(min_bunch_bytes, stream.out.unsent_bytes()))) {
        break;
      }
      const std::size_t size = write_bunch(packets, index, quota - written);
      blocked = size == 0 ? blocked + 1 : 0;
      written += size;
    }
    lane.ready.pop();
    stream.listed = false;
    if (stream.out.unsent_bytes() != 0) {
      list(index);
    }
  }
  return written;
}

std::size_t Channels::write_bunch(PacketBuilder& packets, std::uint32_t index, std::size_t quota) {
  Stream& stream = *streams_[index];
  const std::size_t unsent = stream.out.unsent_bytes();
  if (unsent == 0 || !packets.make_room(bunch_header_bytes + std::min(min_bunch_bytes, unsent))) {
    return 0;
  }
  const std::size_t allowed = std::max(quota, bunch_header_bytes + min_bunch_bytes);
  const wire::Interval range = stream.out.take(
      std::min(packets.frames().room(), allowed) - bunch_header_bytes, send_window_);
  if (range.size() == 0) {
    return 0;
  }
  sent_.push(StreamBunch{.range = range, .stream = index, .use = stream.use});
  return write_bunch_frame(packets, stream.frame, stream.number, epoch(stream.number), range.begin,
                           stream.out.bytes(range));
}

}  // namespace throng::link
