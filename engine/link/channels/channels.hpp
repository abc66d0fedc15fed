#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include <throng/schema_options.hpp>
#include <throng/types.hpp>

#include "base/flat_map.hpp"
#include "engine/link/channels/link_sink.hpp"
#include "engine/link/channels/lone_message.hpp"
#include "engine/link/channels/streams.hpp"
#include "engine/link/channels/unreliable.hpp"
#include "engine/link/packet_builder.hpp"

namespace throng::link {

/// The most actors that one connection can have in view.
inline constexpr std::uint32_t max_actor_channels = 1U << 21U;

/// The largest message in each direction. The two ends of a link must agree: one end's `send_bytes`
/// is the other's `receive_bytes`.
struct MessageLimits {
  std::size_t send_bytes = 0;
  std::size_t receive_bytes = 0;
};

/// What became of a frame. Later enumerators are worse.
enum class ReadResult : std::uint8_t { taken, no_room, malformed };

/// All the channels of one link: control, the game's message channels, and one for each actor.
///
/// A lane is a share of the bandwidth. Lane 0 carries the actor channels and the unreliable calls;
/// lane N carries message channel N. Each lane can count on its share of the packets of one send.
///
/// Call declare() once, and queue messages at any time. For each send, the Link calls expire(),
/// write_control(), reserve() and write_lanes(), in that order. Later it calls on_delivery_status()
/// for each packet, in the order of sending.
class Channels {
 public:
  /// `closes_actors`: this is the server's end, which opens and closes the actors' channels.
  Channels(bool closes_actors, std::uint64_t first_offset, MessageLimits limits);

  void set_limits(MessageLimits limits);
  /// Adds the game's message channels. Call once, before any of them is used.
  void declare(std::span<const ChannelOptions> channels);

  // Sending. The caller checks sizes against the limit.

  void send_control(Bytes message);
  /// The stream offset just past the last control message queued.
  [[nodiscard]] std::uint64_t control_end() const { return streams_[0]->out.outstanding().end; }
  /// Stops all other channels until the control channel is acknowledged up to offset `end`.
  void block_until_control_acked(std::uint64_t end) {
    blocked_until_ = std::max(blocked_until_, end);
    blocked_ = streams_[0]->out.outstanding().begin < blocked_until_;
  }
  /// Queues a message on a message channel, or an unreliable call on lane 0. False if the lane is
  /// unreliable and its queue is full.
  bool send(std::uint32_t lane, Bytes message, Time now);
  void send_actor(std::uint32_t actor_channel, Bytes message, bool final = false);
  /// The unreliable calls that are queued on lane 0.
  [[nodiscard]] const UnreliableQueue& calls() const { return lanes_[0].unreliable; }

  /// Makes the actor channels below `count` exist. A client adds channels as the server uses them.
  void grow_actor_channels(std::uint32_t count);
  /// Counts, modulo 256, how often the actor channel has closed.
  [[nodiscard]] std::uint8_t epoch(std::uint32_t actor_channel) const;
  /// The actor channel's stream offsets, from the first unacknowledged byte to the end. It
  /// may leave out the final message.
  [[nodiscard]] wire::Interval outstanding(std::uint32_t actor_channel) const;
  /// The actor channels whose final message has been acknowledged. The caller clears the list.
  [[nodiscard]] std::vector<std::uint32_t>& closed_actor_channels() {
    return closed_actor_channels_;
  }
  [[nodiscard]] const std::vector<std::uint32_t>& closed_actor_channels() const {
    return closed_actor_channels_;
  }

  /// Gives back the memory of the streams that have not been needed since the last call.
  void trim();

  [[nodiscard]] bool blocked() const { return blocked_; }
  /// Reliable bytes that are not yet acknowledged.
  [[nodiscard]] std::size_t queued_bytes() const { return queued_bytes_; }
  [[nodiscard]] std::size_t reassembly_bytes() const;

  /// For the cache, ahead of writing packets. `sending`: some actor channels are likely to be given
  /// messages.
  void prefetch(PrefetchStage step, bool sending) const;
  /// For the cache, ahead of on_delivery_status().
  void prefetch_for_acks(PrefetchStage step) const;
  void prefetch_actor_channel(std::uint32_t actor_channel) const {
    prefetch_memory(&epochs_[actor_channel]);
    actor_streams_.prefetch(actor_channel);
  }
  /// Call after prefetch_actor_channel().
  void prefetch_actor_stream(std::uint32_t actor_channel) const {
    if (const std::uint32_t* index = actor_streams_.find(actor_channel)) {
      prefetch_object(*streams_[*index]);
    }
  }

  // The steps of one send, in order.

  /// Drops the unreliable messages that have waited too long. Returns how many outgoing ones were
  /// dropped.
  std::size_t expire(Time now);
  void write_control(PacketBuilder& packets);
  /// Sets each lane's quota: what it has queued, up to its share of `capacity` bytes. Returns the
  /// bytes to set aside for all lanes.
  [[nodiscard]] std::size_t reserve(std::size_t capacity);
  /// Writes what was reserved, and with `leftovers` as much more as the budget allows.
  void write_lanes(PacketBuilder& packets, bool leftovers);

  /// Takes the delivery status of a packet that carried `bunches` bunches.
  void on_delivery_status(std::size_t bunches, DeliveryStatus status);

  /// Reads the rest of one frame that carries channel data. With no sink, only skips it.
  ReadResult read(Frame frame, wire::ByteReader& reader, LinkSink* sink, Tick tick, Time now);

 private:
  struct Stream {
    SendStream out;
    ReceiveStream in;
    Frame frame = Frame::control_bunch;
    std::uint32_t number = 0;  ///< Of the message channel or the actor channel.
    std::uint32_t use = 0;     ///< 0 while the stream is free. It detects a stale StreamBunch.
    bool listed = false;       ///< In its lane's `ready`.
    bool finishing = false;    ///< Its final message is queued.
  };

  /// What waits to be sent on one share of the bandwidth, and what it has half received.
  struct Lane {
    ChannelOptions options{};
    std::uint32_t stream = 0;  ///< For a reliable message channel: its index in `streams_`.
    std::size_t quota = 0;
    Ring<std::uint32_t> ready{};
    UnreliableQueue unreliable{};
    Reassembly reassembly{};
  };

  struct StreamBunch {
    wire::Interval range{};
    std::uint32_t stream = 0;
    std::uint32_t use = 0;
  };
  using SentBunch = std::variant<StreamBunch, LoneMessage>;

  [[nodiscard]] std::span<Lane> lanes_in_use() { return std::span(lanes_).first(lanes_in_use_); }
  [[nodiscard]] std::uint32_t open_count() const {
    return static_cast<std::uint32_t>(streams_.size() - free_streams_.size());
  }
  std::uint32_t open_stream(Frame frame, std::uint32_t number);
  std::uint32_t actor_stream(std::uint32_t actor_channel);
  void close_actor(std::uint32_t actor_channel);
  void push(std::uint32_t index, Bytes message, bool final);
  void list(std::uint32_t index);
  void on_bunch_status(const StreamBunch& bunch, bool delivered);
  void on_bunch_status(const LoneMessage& lone, bool delivered);

  std::size_t write_lane(PacketBuilder& packets, std::uint32_t number, std::size_t quota);
  std::size_t write_with_lone_messages(PacketBuilder& packets, std::size_t quota);
  std::size_t write_lone_messages(PacketBuilder& packets, std::size_t quota);
  std::size_t write_streams(PacketBuilder& packets, Lane& lane, std::size_t quota);
  /// Returns the bytes written: 0 if the stream or the budget has nothing to give.
  std::size_t write_bunch(PacketBuilder& packets, std::uint32_t index, std::size_t quota);

  ReadResult read_bunch(Frame frame, wire::ByteReader& reader, LinkSink* sink, Tick tick);
  ReadResult deliver_messages(Stream& stream, LinkSink& sink, Tick tick);
  ReadResult read_unreliable(Frame frame, wire::ByteReader& reader, LinkSink* sink, Tick tick,
                             Time now);

  bool closes_actors_;
  bool blocked_ = false;
  bool control_waits_ = false;      ///< Control has unsent bytes. Saves each send a cache miss.
  bool has_had_fragments_ = false;  ///< Saves each unreliable message a cache miss.
  bool lone_messages_passed_over_ = false;
  std::uint64_t blocked_until_ = 0;
  std::uint64_t first_offset_;
  MessageLimits limits_;
  Window send_window_;
  Window receive_window_;
  std::size_t queued_bytes_ = 0;
  std::uint32_t lanes_in_use_ = 1;  ///< Lanes from here on have never been used, and are skipped.
  std::uint32_t first_lane_ = 0;    ///< Round robin, so that no lane always gets the last bytes.

  std::uint32_t uses_ = 0;       ///< Counts the streams that have been opened.
  std::uint32_t most_open_ = 0;  ///< The most streams that were open since the last trim().

  /// Index 0 is the control channel's. A free one may be null.
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<std::uint32_t> free_streams_;
  std::vector<Lane> lanes_;
  std::vector<std::uint8_t> epochs_;  ///< By actor channel.
  /// The index in `streams_` of each actor channel that has a stream open.
  FlatMap<std::uint32_t, std::uint32_t> actor_streams_;
  Ring<LoneMessage> lone_messages_;  ///< Those that wait to be sent on lane 0.
  Ring<SentBunch> sent_;
  std::size_t overdue_ = 0;  ///< How many, at the front of `sent_`.
  std::vector<std::uint32_t> closed_actor_channels_;
};

}  // namespace throng::link
