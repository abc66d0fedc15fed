#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <throng/close_reason.hpp>
#include <throng/stats.hpp>

#include "engine/link/channels/channels.hpp"
#include "engine/link/channels/link_sink.hpp"
#include "engine/link/handshake/handshake.hpp"
#include "engine/link/packet_builder.hpp"
#include "engine/link/packet_order.hpp"
#include "engine/link/roaming.hpp"

namespace throng::link {

enum class Side : std::uint8_t { client, server };

/// A budget must leave room for one acknowledgement a tick.
inline constexpr std::uint32_t min_bytes_per_tick = 150;
/// A sender's burst is at most a tick's packets and this many. The server queues twice as much.
inline constexpr std::uint32_t spare_burst_packets = 16;

struct Rate {
  double bytes_per_second = 0;  ///< With IP and UDP headers.
  double packets_per_second = 0;
};

struct LinkOptions {
  Duration tick_period = std::chrono::milliseconds(33);
  Duration timeout = std::chrono::seconds(10);
  Rate send{};
  /// What the peer may send, with a second of burst. The excess is dropped. Zeros: no limit.
  Rate receive{};
  MessageLimits messages{};
  /// The last part of `timeout`, in which the link is_lost().
  Duration resume{};
};

struct LinkSetup {
  Side side = Side::client;
  LinkKeys keys{};
  io::Path path{};
  Random random{};
  HandlerChain handlers{};
  std::uint64_t first_counter = 0;
  const AesGcm* aes_gcm = &sodium_aes_gcm();
};

struct Ending {
  CloseReason reason = CloseReason::left;
  std::string text{};
};

/// One end of an encrypted connection. It touches no socket or clock, and belongs to one thread at
/// a time. In each round, call receive() for every datagram that has come, then run_timers(), then
/// write(). After close() or abort(), keep up the rounds until closed().
class Link {
 public:
  Link(LinkSetup setup, const LinkOptions& options, Time now);

  void configure(const LinkOptions& options);
  void set_budget(double bytes_per_second);

  /// For the cache, ahead of receive() and run_timers().
  void prefetch_for_reading(PrefetchStage step) const;
  /// For the cache, ahead of write(). See Channels::prefetch() for `sending`.
  void prefetch_for_writing(PrefetchStage step, bool sending) const;

  /// For the cache, ahead of a client's frame, which has a small packet to write and a larger one
  /// to read.
  void prefetch_for_both(PrefetchStage step) const;

  /// Decrypts in place.
  void receive(const io::Arrival& datagram, LinkSink& sink);
  /// Runs the timeouts for out-of-order packets, for acknowledgements and for a silent peer.
  void run_timers(Time now, LinkSink& sink);

  /// Writes the packets of one send: control first, then `write_state(packets, allowance_bytes)`,
  /// then the lanes. If `write_state` returns true, the lanes get only their reserved share, and
  /// the rest of the budget is saved for a later, larger update. While the window is full, only
  /// acks and pings go. On a link too slow for a packet in each send, some sends write nothing.
  template <class WriteState>
  void write(Outbound& out, Time now, Tick tick, WriteState write_state) {
    challenge_new_path(out, now);
    PacketBuilder packets({steady_.sender, send_cipher_, traffic_}, out, steady_.path, now, tick);
    if (is_saving_up()) [[unlikely]] {
      return;
    }
    if (write_urgent(packets)) {
      const std::size_t capacity = packets.capacity();
      const std::size_t allowance = capacity - steady_.channels.reserve(capacity);
      const bool saving = steady_.phase == Phase::open && write_state(packets, allowance);
      steady_.channels.write_lanes(packets, !saving);
    }
    finish(packets);
  }
  void write(Outbound& out, Time now, Tick tick) {
    write(out, now, tick, [](PacketBuilder&, std::size_t) { return false; });
  }

  /// Sends the queued reliable data, for up to about a second, and then repeats the reason until
  /// the peer acknowledges it.
  void close(CloseReason reason, std::string_view text, Time now);
  /// Like close(), but drops the queued data.
  void abort(CloseReason reason, std::string_view text, Time now);
  /// Writes the last packets, ending in the close frame, for an owner that cannot wait for the ack.
  void close_at_once(CloseReason reason, Outbound& out, Time now, Tick tick);

  /// Set from the moment that either side begins to close.
  [[nodiscard]] const std::optional<Ending>& ending() const { return steady_.ending; }
  /// Nothing more will be sent or received.
  [[nodiscard]] bool closed() const { return steady_.phase == Phase::closed; }

  [[nodiscard]] Channels& channels() { return steady_.channels; }
  [[nodiscard]] const Channels& channels() const { return steady_.channels; }
  /// Whether each state frame was delivered, in the order of writing. The caller pops them.
  [[nodiscard]] Ring<std::uint8_t>& state_deliveries() { return steady_.state_deliveries; }

  [[nodiscard]] ConnectionId id() const { return steady_.sender.id; }
  [[nodiscard]] const io::Path& path() const { return steady_.path; }
  /// Whether path() has changed since the last call.
  [[nodiscard]] bool has_moved() { return std::exchange(steady_.moved, false); }
  /// On a client: the newest server tick that it has seen, and when that arrived.
  [[nodiscard]] Tick peer_tick() const { return steady_.peer_tick; }
  [[nodiscard]] Time peer_tick_at() const { return steady_.peer_tick_at; }
  /// Tells a client the high bits of the server's tick.
  void anchor_peer_tick(Tick tick);
  [[nodiscard]] Duration round_trip() const { return steady_.sender.log.round_trip().smoothed(); }
  /// The bytes a second that may be sent at present.
  [[nodiscard]] double send_rate() const { return steady_.sender.log.congestion().rate(); }
  /// Whether it is in LinkOptions::resume. It works as ever, and may recover.
  [[nodiscard]] bool is_lost(Time now) const {
    return steady_.options.resume != Duration{} &&
           is_quiet(now, steady_.options.timeout - steady_.options.resume);
  }
  /// The next write() asks the peer for an ack.
  void ping() { steady_.sender.asked_at = {}; }
  /// When the last authentic packet came.
  [[nodiscard]] Time heard_at() const { return steady_.heard_at; }
  [[nodiscard]] Traffic& traffic() { return traffic_; }
  [[nodiscard]] ConnectionStats stats() const;

 private:
  enum class Phase : std::uint8_t {
    open,
    flushing,   ///< Waiting for queued data to arrive.
    closing,    ///< Repeating the close frame.
    answering,  ///< Owes the peer the ack for its close frame.
    closed,
  };

  /// What every tick reads or writes. It is fetched into the cache whole, so put nothing rare here.
  struct alignas(cache_line_bytes) Steady {
    Side side = Side::client;
    Phase phase = Phase::open;
    bool moved = false;
    LinkOptions options{};
    io::Path path{};
    Time heard_at{};
    Time acked_at{};  ///< When an ack last settled a packet.
    Tick peer_tick = 0;
    Time peer_tick_at{};
    PacketOrder order;
    std::uint64_t newest_number = 0;
    TokenBucket incoming_bytes{};
    TokenBucket incoming_packets{};
    Channels channels;
    Ring<std::uint8_t> state_deliveries{};
    Sender sender;
    std::unique_ptr<Roaming> roaming{};         ///< Null until a packet comes by another path.
    std::optional<std::uint64_t> path_token{};  ///< Of a path challenge that is yet to be answered.
    std::optional<Ending> ending{};
  };

  /// What the frames of one packet add up to.
  struct Reading {
    const io::Arrival& packet;
    LinkSink* sink;  ///< Null if the sink is not ready, or the link is closing.
    ReadResult result = ReadResult::taken;
    Time answer_by = Time::max();
  };

  /// Whether nothing was heard, or nothing was acknowledged, for too long.
  [[nodiscard]] bool is_quiet(Time now, Duration limit) const {
    return now - steady_.heard_at > limit || now - steady_.acked_at > limit + SentLog::memory;
  }
  void handle(std::uint64_t number, const io::Arrival& packet, LinkSink& sink);
  void read_payload(std::uint64_t number, const io::Arrival& packet, Bytes payload, LinkSink& sink);
  void read_frame(Frame frame, wire::ByteReader& reader, Reading& reading);
  void read_tick(wire::ByteReader& reader, Time received_at);
  void read_close(wire::ByteReader& reader);
  void read_state(wire::ByteReader& reader, Reading& reading) const;
  void on_ack(const Ack& ack, Time received_at);
  void on_delivery_status(const SentPacket& packet, DeliveryStatus status);

  void challenge_new_path(Outbound& out, Time now);
  [[nodiscard]] bool is_saving_up() const;
  /// Close, path and control frames. False if nothing else may follow them.
  [[nodiscard]] bool write_urgent(PacketBuilder& packets);
  void write_close(PacketBuilder& packets);
  void finish(PacketBuilder& packets);
  void enter(Phase phase, Time now);
  void apply_rate();
  void prefetch_logs() const;

  Steady steady_;
  Traffic traffic_;  ///< A usual tick touches only its first counters.
  PacketCipher send_cipher_;
  PacketCipher receive_cipher_;
  Time phase_deadline_{};
  Time repeat_close_at_{};
  Random random_;
};

}  // namespace throng::link
