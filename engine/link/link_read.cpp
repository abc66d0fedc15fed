// The receiving half of a link. Until a packet is authenticated, it changes only traffic counters.
#include <algorithm>
#include <array>

#include "engine/link/link.hpp"
#include "engine/link/traffic.hpp"
#include "engine/wire/sequence.hpp"

namespace throng::link {
namespace {

/// How long the ack for unreliable messages may wait. They are never resent, so it is not urgent.
constexpr std::chrono::milliseconds lazy_ack{100};

/// A game may act on why a player left, so a client must not be able to claim that it was kicked or
/// redirected.
CloseReason as_clients_reason(CloseReason claimed) {
  const bool possible = claimed == CloseReason::timed_out ||
                        claimed == CloseReason::protocol_error ||
                        claimed == CloseReason::schema_mismatch;
  return possible ? claimed : CloseReason::left;
}

}  // namespace

void Link::receive(const io::Arrival& datagram, LinkSink& sink) {
  count_received(traffic_, datagram.bytes.size());
  const std::optional header = read_packet_header(datagram.bytes);
  if (!header || header->id != id() || closed()) {
    ++traffic_.drops[header ? DropReason::unknown_connection : DropReason::bad_size];
    return;
  }
  const std::uint64_t number = wire::expand_counter(header->number, 32, steady_.order.next());
  if (steady_.order.is_stale(number)) {
    ++traffic_.drops[DropReason::stale];
    return;
  }
  if (!receive_cipher_.open(number, datagram.bytes.first(packet_header_bytes),
                            datagram.bytes.subspan(packet_header_bytes))) {
    ++traffic_.drops[DropReason::bad_tag];
    return;
  }

  const Time time = datagram.received_at;
  const auto cost =
      static_cast<double>(datagram.bytes.size() + io::header_bytes(datagram.path.peer));
  if (steady_.options.receive.bytes_per_second != 0 &&
      !(steady_.incoming_packets.try_spend(1, time) &&
        steady_.incoming_bytes.try_spend(cost, time))) {
    ++traffic_.drops[DropReason::rate_limited];
    return;
  }
  steady_.heard_at = std::max(steady_.heard_at, time);
  if (number >= steady_.newest_number) {
    steady_.newest_number = number;
    if (steady_.side == Side::server && datagram.path != steady_.path) {
      if (!steady_.roaming) {
        steady_.roaming = std::make_unique<Roaming>();
      }
      steady_.roaming->on_packet(datagram.path, datagram.bytes.size(), random_);
    }
  }
  steady_.order.add(number, datagram, [&](std::uint64_t next, const io::Arrival& packet) {
    handle(next, packet, sink);
  });
}

void Link::run_timers(Time now, LinkSink& sink) {
  // A little under a tick, so that a caller who comes once a tick never waits two.
  steady_.order.expire(
      now - (steady_.options.tick_period * 7 / 8),
      [&](std::uint64_t next, const io::Arrival& packet) { handle(next, packet, sink); });
  steady_.sender.log.expire(
      now, steady_.options.tick_period,
      [&](const SentPacket& packet, DeliveryStatus status) { on_delivery_status(packet, status); });
  if (steady_.phase == Phase::open && is_quiet(now, steady_.options.timeout)) {
    const bool silent = now - steady_.heard_at > steady_.options.timeout;
    abort(CloseReason::timed_out,
          silent ? "nothing was heard for too long" : "nothing was acknowledged for too long", now);
    phase_deadline_ = now;  // Send the close frame once, in case only the other direction is down.
  }
}

void Link::handle(std::uint64_t number, const io::Arrival& packet, LinkSink& sink) {
  if (steady_.phase >= Phase::answering) {
    return;
  }
  const Bytes payload =
      packet.bytes.subspan(packet_header_bytes, packet.bytes.size() - packet_overhead_bytes);
  if (steady_.sender.handlers.empty()) [[likely]] {
    read_payload(number, packet, payload, sink);
    return;
  }
  std::array<std::byte, max_payload_bytes> buffer{};  // A handler may expand the payload.
  std::ranges::copy(payload, buffer.begin());
  if (const std::optional size = steady_.sender.handlers.incoming(buffer, payload.size())) {
    read_payload(number, packet, std::span(buffer).first(*size), sink);
  } else {
    ++traffic_.drops[DropReason::handler];
  }
}

void Link::read_payload(std::uint64_t number, const io::Arrival& packet, Bytes payload,
                        LinkSink& sink) {
  wire::ByteReader reader(payload);
  Reading reading{.packet = packet,
                  .sink = steady_.phase < Phase::closing && sink.ready() ? &sink : nullptr};
  while (!reader.rest().empty() && reading.result != ReadResult::malformed) {
    read_frame(static_cast<Frame>(reader.fixed(1)), reader, reading);
  }
  if (!reader.ok() || reading.result == ReadResult::malformed) {
    ++traffic_.drops[DropReason::malformed];
    abort(CloseReason::protocol_error, "a packet was malformed", packet.received_at);
  } else if (reading.result == ReadResult::taken || steady_.phase == Phase::answering) {
    steady_.sender.acks.record(number, packet.received_at, reading.answer_by);
  } else if (steady_.phase < Phase::closing) {
    ++traffic_.drops[DropReason::queue_full];
  }
}

void Link::read_frame(Frame frame, wire::ByteReader& reader, Reading& reading) {
  const Time time = reading.packet.received_at;
  Time answer_by{};
  switch (frame) {
    case Frame::ack: {
      Ack ack;
      read_ack(reader, steady_.sender.log.next_number(), ack);
      if (reader.ok()) {
        on_ack(ack, time);
      }
      return;
    }
    case Frame::tick:
      read_tick(reader, time);
      return;
    case Frame::ping:
      break;
    case Frame::close:
      read_close(reader);
      break;
    case Frame::path_challenge:
      steady_.path_token = reader.fixed(8);
      break;
    case Frame::path_response:
      if (const std::uint64_t token = reader.fixed(8);
          steady_.roaming && steady_.roaming->proves(reading.packet.path, token)) {
        // A new port alone is a NAT's doing, and the path beyond it is the same.
        if (reading.packet.path.peer.ip != steady_.path.peer.ip) {
          steady_.sender.log.congestion().restart();
        }
        steady_.path = reading.packet.path;
        steady_.moved = true;
        apply_rate();
      }
      break;
    case Frame::state:
      read_state(reader, reading);
      break;
    default:
      reading.result = std::max(reading.result, steady_.channels.read(frame, reader, reading.sink,
                                                                      steady_.peer_tick, time));
      answer_by = frame >= Frame::unreliable ? time + lazy_ack : answer_by;
  }
  reading.answer_by = std::min(reading.answer_by, answer_by);
}

void Link::read_tick(wire::ByteReader& reader, Time received_at) {
  const Tick tick = wire::expand_counter(reader.fixed(4), 32, steady_.peer_tick);
  if (reader.check(steady_.side == Side::client && reader.ok()) && tick > steady_.peer_tick) {
    steady_.peer_tick = tick;
    steady_.peer_tick_at = received_at;
  }
}

void Link::anchor_peer_tick(Tick tick) {
  steady_.peer_tick = wire::expand_counter(steady_.peer_tick, 32, tick);
}

void Link::read_close(wire::ByteReader& reader) {
  const auto reason = static_cast<CloseReason>(reader.fixed(1));
  const Bytes text = reader.raw(reader.varint());
  if (!reader.check(reader.ok() && reader.rest().empty() && text.size() <= max_close_text_bytes)) {
    return;
  }
  if (!steady_.ending) {
    steady_.ending = {.reason = steady_.side == Side::server ? as_clients_reason(reason) : reason,
                      .text = std::string(wire::as_text(text))};
  }
  steady_.phase = closed() ? Phase::closed : Phase::answering;
}

void Link::read_state(wire::ByteReader& reader, Reading& reading) const {
  const Bytes updates = reader.raw(reader.fixed(2));
  if (!reader.check(reader.ok() && steady_.side == Side::client)) {
    return;
  }
  if (reading.sink == nullptr) {
    reading.result = std::max(reading.result, ReadResult::no_room);
  } else {
    reading.sink->deliver(Delivery::state, 0, updates, steady_.peer_tick);
  }
}

void Link::on_ack(const Ack& ack, Time received_at) {
  const auto report = [&](const SentPacket& packet, DeliveryStatus status) {
    on_delivery_status(packet, status);
  };
  if (steady_.sender.log.on_ack(ack, received_at, report)) {
    steady_.acked_at = std::max(steady_.acked_at, received_at);
    apply_rate();
  }
}

void Link::on_delivery_status(const SentPacket& packet, DeliveryStatus status) {
  steady_.channels.on_delivery_status(packet.bunches, status);
  for (int run = 0; status <= DeliveryStatus::overdue && run < packet.state_frames; ++run) {
    steady_.state_deliveries.push(status == DeliveryStatus::delivered ? 1 : 0);
  }
  if (status != DeliveryStatus::delivered && status != DeliveryStatus::delivered_late) {
    return;
  }
  if (packet.has_ack) {
    steady_.sender.acks.confirm(packet.largest_acked);
  }
  if (packet.has_close) {
    steady_.phase = Phase::closed;
  }
}

}  // namespace throng::link
