#include "engine/protocol/control.hpp"

#include <utility>

#include "engine/wire/transfer.hpp"

namespace throng::protocol {
namespace {

template <class Stream>
void transfer_seat(Stream& stream, Seat& seat) {
  stream.fixed(seat);
  stream.check(seat < max_seats);
}

template <class Stream, class Id>
void transfer_id(Stream& stream, Id& id) {
  stream.varint(id.slot);
  stream.varint(id.generation);
}

// | min protocol:n | max protocol:n | features:n | game version:n | schema hash:8 |
template <class Stream>
void transfer(Stream& stream, Hello& hello) {
  stream.varint(hello.min_protocol);
  stream.varint(hello.max_protocol);
  stream.varint(hello.features);
  stream.varint(hello.game_version);
  stream.fixed(hello.schema_hash);
}

template <class Stream>
void transfer(Stream& stream, LoginAs& login) {
  transfer_seat(stream, login.seat);
  stream.text(login.name, max_name_bytes);
  stream.text(login.options, max_options_bytes);
}

template <class Stream>
void transfer(Stream& stream, NetSpeed& speed) {
  stream.varint(speed.bytes_per_second);
}

template <class Stream>
void transfer(Stream& stream, Join& join) {
  stream.varint(join.level_number);
}

template <class Stream>
void transfer(Stream& stream, Leave& leave) {
  transfer_seat(stream, leave.seat);
}

template <class Stream>
void transfer(Stream& stream, Reject& reject) {
  transfer_id(stream, reject.actor);
  stream.text(reject.text, max_reason_bytes);
  stream.varint(reject.channel);
  stream.fixed(reject.epoch);
}

template <class Stream>
void transfer(Stream& stream, Challenge& challenge) {
  stream.varint(challenge.protocol);
  stream.varint(challenge.features);
  stream.varint(challenge.tick);
  for (std::uint32_t* number :
       {&challenge.tick_rate, &challenge.timeout_ms, &challenge.server_message_bytes,
        &challenge.client_message_bytes, &challenge.reliable_queue_bytes,
        &challenge.client_bytes_per_second, &challenge.client_packets_per_second}) {
    stream.varint(*number);
    stream.check(*number != 0);
  }
  stream.check(challenge.tick_rate <= 1000 && challenge.server_message_bytes <= (1U << 28U) &&
               challenge.client_message_bytes >= max_client_control_bytes);
  stream.text(challenge.schema, schema::max_description_bytes);
  stream.varint(challenge.game_version);
  if (stream.has_more()) {
    stream.varint(challenge.resume_ms);
    stream.check(challenge.resume_ms < challenge.timeout_ms);
  }
}

template <class Stream>
void transfer(Stream& stream, Welcome& welcome) {
  stream.varint(welcome.level_number);
  stream.text(welcome.level, max_level_bytes);
}

template <class Stream>
void transfer(Stream& stream, Entered& entered) {
  transfer_seat(stream, entered.seat);
  transfer_id(stream, entered.player);
}

template <class Stream>
void transfer(Stream& stream, Dismissed& dismissed) {
  transfer_seat(stream, dismissed.seat);
  transfer_id(stream, dismissed.player);
  stream.fixed(dismissed.reason);
  stream.text(dismissed.text, max_reason_bytes);
}

template <class Stream>
void transfer(Stream& /*stream*/, FirstViewSent& /*message*/) {}

template <class Stream>
void transfer(Stream& stream, AssetName& name) {
  stream.varint(name.asset.number);
  stream.text(name.name, max_asset_bytes);
}

template <class Stream>
void transfer(Stream& stream, PlacedActorsDestroyed& gone) {
  stream.list(gone.keys, max_keys_per_message, [&](std::uint64_t& key) { stream.varint(key); });
}

template <class Stream>
void transfer(Stream& stream, PlacedActorsReturned& back) {
  stream.list(back.keys, max_keys_per_message, [&](std::uint64_t& key) { stream.varint(key); });
}

template <class Stream>
void transfer(Stream& stream, Broadcast& broadcast) {
  stream.text(broadcast.message, broadcast.message.max_size());
}

template <class Stream>
void transfer(Stream& stream, PredictionEnded& ended) {
  stream.varint(ended.prediction);
}

template <class Variant>
std::vector<std::byte> write_variant(Variant& message) {
  wire::Encoder encoder;
  encoder.fixed(static_cast<std::uint8_t>(message.index()));
  std::visit([&](auto& body) { transfer(encoder, body); }, message);
  return encoder.take();
}

template <class... Body>
std::optional<std::variant<Body...>> read_variant(
    wire::Bytes bytes, std::type_identity<std::variant<Body...>> /*kind*/) {
  wire::Decoder decoder(bytes);
  std::uint8_t type = 0;
  decoder.fixed(type);
  std::variant<Body...> message;
  std::size_t index = 0;
  ((index++ == type ? transfer(decoder, message.template emplace<Body>()) : void()), ...);
  return decoder.ok() && type < sizeof...(Body) ? std::optional(std::move(message)) : std::nullopt;
}

}  // namespace

std::vector<std::byte> to_bytes(FromClient message) {
  return write_variant(message);
}
std::vector<std::byte> to_bytes(FromServer message) {
  return write_variant(message);
}

std::optional<FromClient> read_from_client(wire::Bytes bytes) {
  return read_variant(bytes, std::type_identity<FromClient>());
}

std::optional<FromServer> read_from_server(wire::Bytes bytes) {
  return read_variant(bytes, std::type_identity<FromServer>());
}

}  // namespace throng::protocol
