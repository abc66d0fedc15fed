// Setting up, sending and closing. link_read.cpp holds the receiving half.
#include "engine/link/link.hpp"

#include <algorithm>
#include <utility>

#include "engine/wire/text.hpp"

namespace throng::link {
namespace {

using namespace std::chrono_literals;

constexpr Duration keep_alive = 500ms;
constexpr Duration close_timeout = 1s;
constexpr Duration close_repeat = 50ms;
/// A client's sends are not tied to the tick, so it may save up this many seconds of budget.
constexpr double client_burst_seconds = 0.25;
constexpr std::size_t path_frame_bytes = 9;
constexpr std::size_t usual_input_bytes = 64;

}  // namespace

Link::Link(LinkSetup setup, const LinkOptions& options, Time now)
    : steady_{.side = setup.side,
              .path = setup.path,
              .heard_at = now,
              .acked_at = now,
              .order = PacketOrder(setup.first_counter),
              .channels = {setup.side == Side::server, setup.first_counter, options.messages},
              .sender = {.id = setup.keys.id,
                         .log = SentLog(setup.first_counter),
                         .handlers = std::move(setup.handlers)}},
      send_cipher_(setup.keys.suite, setup.keys.send, *setup.aes_gcm),
      receive_cipher_(setup.keys.suite, setup.keys.receive, *setup.aes_gcm),
      random_(setup.random) {
  steady_.state_deliveries.reserve(16);
  configure(options);
}

void Link::configure(const LinkOptions& options) {
  steady_.options = options;
  steady_.channels.set_limits(options.messages);
  const auto [bytes, packets] = options.receive;
  steady_.incoming_bytes.set_rate(bytes, bytes + (2 * io::max_datagram_bytes));
  steady_.incoming_packets.set_rate(packets, packets + 2);
  const double packet_rate = options.send.packets_per_second;
  const double packet_burst =
      std::min(packet_rate * client_burst_seconds,
               spare_burst_packets + (packet_rate * to_seconds(options.tick_period)));
  steady_.sender.packets.set_rate(packet_rate, std::max(2.0, packet_burst));
  set_budget(options.send.bytes_per_second);
}

void Link::set_budget(double bytes_per_second) {
  steady_.options.send.bytes_per_second = bytes_per_second;
  steady_.sender.log.congestion().set_budget(bytes_per_second);
  apply_rate();
}

void Link::apply_rate() {
  const double rate = steady_.sender.log.congestion().rate();
  const double burst_seconds = steady_.side == Side::server
                                   ? 2 * to_seconds(steady_.options.tick_period)
                                   : client_burst_seconds;
  const auto datagram =
      static_cast<double>(io::max_datagram_bytes + io::header_bytes(steady_.path.peer));
  steady_.sender.bytes.set_rate(rate, std::max(rate * burst_seconds, 2 * datagram));
}

void Link::prefetch_for_reading(PrefetchStage step) const {
  if (step == PrefetchStage::members) {
    prefetch_object(steady_);
    prefetch_memory(&traffic_);
    prefetch_memory(&receive_cipher_);
    return;
  }
  if (step == PrefetchStage::buffers) {
    prefetch_logs();
    receive_cipher_.prefetch(usual_input_bytes);
  }
  steady_.channels.prefetch_for_acks(step);
}

void Link::prefetch_for_writing(PrefetchStage step, bool sending) const {
  if (step == PrefetchStage::members) {
    prefetch_object(steady_);
    prefetch_memory(&traffic_);
    prefetch_memory(&send_cipher_);
    return;
  }
  if (step == PrefetchStage::buffers) {
    prefetch_logs();
  } else if (step == PrefetchStage::contents) {
    send_cipher_.prefetch(steady_.sender.last_bytes);
  }
  steady_.channels.prefetch(step, sending);
}

void Link::prefetch_for_both(PrefetchStage step) const {
  if (step == PrefetchStage::members) {
    prefetch_for_reading(step);
    prefetch_memory(&send_cipher_);
  } else if (step == PrefetchStage::buffers) {
    prefetch_logs();
    steady_.channels.prefetch(step, false);
  } else {
    receive_cipher_.prefetch(io::max_datagram_bytes / 2);
    send_cipher_.prefetch(usual_input_bytes);
  }
}

void Link::prefetch_logs() const {
  steady_.sender.log.prefetch();
  steady_.sender.acks.prefetch();
  steady_.state_deliveries.prefetch_ends();
}

void Link::challenge_new_path(Outbound& out, Time now) {
  if (!steady_.roaming || closed()) [[likely]] {
    return;
  }
  const std::size_t bytes =
      packet_overhead_bytes + path_frame_bytes + steady_.sender.handlers.reserved_bytes();
  const std::optional challenge = steady_.roaming->next_challenge(bytes, now);
  if (!challenge) {
    return;
  }
  PacketBuilder probe({steady_.sender, send_cipher_, traffic_}, out, challenge->path, now, 0,
                      false);
  if (probe.make_room(path_frame_bytes)) {
    write_frame(probe.frames(), Frame::path_challenge);
    probe.frames().fixed(challenge->token, 8);
    probe.finish();
  }
}

// Each packet spends some 70 bytes on its headers and its ack, so small ones would carry little
// else.
bool Link::is_saving_up() const {
  const double worthwhile = (steady_.side == Side::server ? 2 : 1) * min_bytes_per_tick;
  return steady_.sender.bytes.tokens() < worthwhile && steady_.phase == Phase::open &&
         steady_.sender.log.congestion().is_below_budget();
}

bool Link::write_urgent(PacketBuilder& packets) {
  const Time now = packets.now();
  if (steady_.path_token && !closed() && packets.make_room(path_frame_bytes)) {
    write_frame(packets.frames(), Frame::path_response);
    packets.frames().fixed(*steady_.path_token, 8);
    steady_.path_token.reset();
  }
  if (steady_.phase > Phase::flushing) {
    return false;
  }
  traffic_.unreliable_dropped += steady_.channels.expire(now);
  if (steady_.sender.log.is_window_full()) {
    return false;
  }
  steady_.channels.write_control(packets);
  return !steady_.channels.blocked();
}

void Link::finish(PacketBuilder& packets) {
  const Time now = packets.now();
  if (steady_.phase == Phase::flushing &&
      (steady_.channels.queued_bytes() == 0 || now >= phase_deadline_)) {
    enter(Phase::closing, now);
  }
  if (steady_.phase == Phase::closing) {
    write_close(packets);
  } else if (steady_.phase == Phase::answering) {
    static_cast<void>(packets.make_room(0));
    steady_.phase = Phase::closed;
  } else if (!closed()) {
    // A full window is probed, as in RFC 9002: only an ack can tell what became of its packets.
    const SentLog& log = steady_.sender.log;
    const Duration quiet = now - steady_.sender.asked_at;
    const bool pings = quiet >= std::min(keep_alive, steady_.options.timeout / 16) ||
                       (log.is_window_full() && quiet >= log.timeout(steady_.options.tick_period));
    if (pings && packets.make_room(1)) {
      write_frame(packets.frames(), Frame::ping);
      packets.expect_answer();
    } else if (steady_.sender.acks.due(now)) {
      static_cast<void>(packets.make_room(0));
    }
  }
  packets.finish();
}

void Link::write_close(PacketBuilder& packets) {
  const Time now = packets.now();
  if (steady_.ending && now >= repeat_close_at_ &&
      packets.make_room(4 + steady_.ending->text.size())) {
    write_frame(packets.frames(), Frame::close);
    packets.frames().fixed(static_cast<std::uint8_t>(steady_.ending->reason), 1);
    packets.frames().varint(steady_.ending->text.size());
    packets.frames().raw(wire::as_bytes(steady_.ending->text));
    packets.packet().has_close = true;
    repeat_close_at_ = now + close_repeat;
  }
  if (now >= phase_deadline_) {
    steady_.phase = Phase::closed;
  }
}

void Link::enter(Phase phase, Time now) {
  steady_.phase = phase;
  phase_deadline_ = now + close_timeout + std::min<Duration>(2 * round_trip(), 4s);
}

void Link::close(CloseReason reason, std::string_view text, Time now) {
  if (steady_.phase == Phase::open) {
    steady_.ending = {.reason = reason,
                      .text = std::string(wire::cut_text(text, max_close_text_bytes))};
    enter(Phase::flushing, now);
  }
}

void Link::abort(CloseReason reason, std::string_view text, Time now) {
  close(reason, text, now);
  if (steady_.phase == Phase::flushing) {
    enter(Phase::closing, now);
  }
}

void Link::close_at_once(CloseReason reason, Outbound& out, Time now, Tick tick) {
  close(reason, {}, now);
  write(out, now, tick);
  if (steady_.phase == Phase::flushing || steady_.phase == Phase::closing) {
    steady_.phase = Phase::closing;
    repeat_close_at_ = phase_deadline_ = now;
    steady_.sender.bytes = steady_.sender.packets = TokenBucket(0, 2 * io::max_datagram_bytes);
    write(out, now, tick);
  }
}

ConnectionStats Link::stats() const {
  using std::chrono::duration_cast;
  using std::chrono::microseconds;
  const SentLog& log = steady_.sender.log;
  return {.round_trip = duration_cast<microseconds>(log.round_trip().smoothed()),
          .jitter = duration_cast<microseconds>(log.round_trip().jitter()),
          .loss_ratio = log.congestion().loss_ratio(),
          .bytes_per_second = static_cast<std::uint32_t>(log.congestion().rate()),
          .queued_bytes = steady_.channels.queued_bytes(),
          .traffic = traffic_};
}

}  // namespace throng::link
