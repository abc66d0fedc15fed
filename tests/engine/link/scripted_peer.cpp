#include "tests/engine/link/scripted_peer.hpp"

#include <stdexcept>

namespace throng::test {

std::uint64_t arena_game() {
  return link::fingerprint(wire::as_bytes("arena"));
}

ScriptedPeer::ScriptedPeer(Arena& arena, const Address& address)
    : arena_(arena), endpoint_(arena.network.open(address)) {
  link::ClientHandshake handshake(arena_game(), {}, link::Random(address.port));
  const bool accepted = arena.run_until([&] {
    for (io::Datagram datagram; endpoint_->receive(datagram);) {
      handshake.receive(datagram.bytes(), arena.clock->now());
    }
    if (const wire::Bytes bytes = handshake.next_datagram(arena.clock->now()); !bytes.empty()) {
      send(bytes);
    }
    return handshake.keys().has_value();
  });
  if (!accepted) {
    throw std::runtime_error("the scripted peer was not accepted");
  }
  keys_ = *handshake.keys();
  constexpr std::size_t largest = std::size_t{4} << 20U;
  link_ = std::make_unique<link::Link>(
      link::LinkSetup{.keys = keys_, .path = {.peer = arena.server_address}},
      link::LinkOptions{.timeout = 1h,
                        .send = {.bytes_per_second = 1e7, .packets_per_second = 1e5},
                        .messages = {.send_bytes = largest, .receive_bytes = largest}},
      arena.clock->now());
  std::vector<ChannelOptions> channels;
  for (const ChannelInfo& channel : detail::info_of(arena.schema).channels) {
    channels.push_back(channel.options);
  }
  link_->channels().declare(channels);
}

protocol::Hello ScriptedPeer::hello() {
  return {.min_protocol = protocol::min_protocol, .max_protocol = protocol::max_protocol};
}

void ScriptedPeer::say(const protocol::FromClient& message) {
  link_->channels().send_control(protocol::to_bytes(message));
}

void ScriptedPeer::log_in() {
  for (const protocol::FromClient& step :
       {protocol::FromClient(hello()), {protocol::LoginAs{}}, {protocol::Join{1}}}) {
    say(step);
    run(200ms);
  }
}

void ScriptedPeer::send_frames(const Payload& frames) {
  const std::uint64_t number = forged_number_++;
  Payload packet(link::packet_overhead_bytes + frames.size());
  wire::ByteWriter writer(packet);
  writer.fixed(static_cast<std::uint8_t>(link::DatagramType::data), 1);
  writer.fixed(keys_.id, 8);
  writer.fixed(number, 4);
  const wire::Bytes header = writer.written();
  writer.raw(frames);
  link::PacketCipher(keys_.suite, keys_.send)
      .seal(number, header, std::span(packet).subspan(header.size()));
  send(packet);
}

void ScriptedPeer::flush() {
  link::Outbound out;
  link_->write(out, arena_.clock->now(), 0);
  endpoint_->send(out);
}

void ScriptedPeer::run(Duration duration) {
  for (const Time end = arena_.clock->now() + duration; arena_.clock->now() < end;) {
    flush();
    arena_.tick();
    for (io::Datagram datagram; endpoint_->receive(datagram);) {
      link_->receive(datagram.arrival(), *this);
    }
    link_->run_timers(arena_.clock->now(), *this);
  }
}

std::string ScriptedPeer::outcome() {
  for (int tick = 0; tick < 150 && !link_->ending(); ++tick) {
    run(arena_.period());
  }
  const std::optional<link::Ending>& ending = link_->ending();
  return ending ? std::string(to_string(ending->reason)) + ": " + ending->text : "connected";
}

void ScriptedPeer::deliver(link::Delivery kind, std::uint32_t /*number*/, wire::Bytes bytes,
                           Tick /*tick*/) {
  if (kind == link::Delivery::control) {
    heard.push_back(protocol::read_from_server(bytes).value());
  }
}

void ScriptedPeer::send(wire::Bytes bytes) {
  const io::Datagram datagram({.path = {.peer = arena_.server_address}, .bytes = bytes}, {});
  endpoint_->send({&datagram, 1});
}

}  // namespace throng::test
