#include "host/cluster/bus/letters.hpp"

#include <utility>

namespace throng::cluster {

// NOLINTBEGIN(misc-use-internal-linkage): they are found by their arguments' namespace.
template <class Stream>
void transfer(Stream& stream, Greeting& letter) {
  transfer_all(stream, letter.your_epoch, letter.taken, letter.received, letter.answered,
               letter.refusal, letter.bars);
}

template <class Stream>
void transfer(Stream& stream, Frame& letter) {
  transfer_all(stream, letter.number, letter.is_whole, letter.level, letter.shapes, letter.records,
               letter.changes, letter.calls, letter.leaves, letter.gone_keys);
}

template <class Stream>
void transfer(Stream& stream, Resync& letter) {
  transfer_all(stream, letter.frame);
}

template <class Stream>
void transfer(Stream& stream, Passenger& one) {
  transfer_all(stream, one.login_id, one.seat, one.route, one.ticket_user, one.ticket_data);
}

template <class Stream>
void transfer(Stream& stream, Ask& letter) {
  transfer_all(stream, letter.offer, letter.bytes, letter.classes, letter.passengers);
}

template <class Stream>
void transfer(Stream& stream, Answer& letter) {
  transfer_all(stream, letter.offer, letter.refusal, letter.redirects);
}

template <class Stream>
void transfer(Stream& stream, Parcel& letter) {
  transfer_all(stream, letter.number, letter.cargo);
}

template <class Stream>
void transfer(Stream& stream, Locate& letter) {
  transfer_all(stream, letter.player.slot, letter.player.generation, letter.user, letter.passenger);
}

template <class Stream>
void transfer(Stream& stream, Here& letter) {
  transfer_all(stream, letter.player.slot, letter.player.generation, letter.user, letter.redirect);
}

template <class Stream>
void transfer(Stream& stream, SessionEnded& letter) {
  transfer_all(stream, letter.user);
}

template <class Stream>
void transfer(Stream& stream, GameMessage& letter) {
  transfer_all(stream, letter.topic, letter.actor, letter.packed);
}

template <class Stream>
void transfer(Stream& stream, Claim& claim) {
  transfer_all(stream, claim.actor, claim.user, claim.flags, claim.sets);
}

template <class Stream>
void transfer(Stream& stream, Traveller& one) {
  transfer_all(stream, one.user, one.is_playing, one.team, one.space, one.groups);
}

template <class Stream>
void transfer(Stream& stream, Cargo& cargo) {
  std::uint8_t version = 1;
  stream.fixed(version);
  stream.check(version == 1);
  transfer_all(stream, cargo.clock_ms, cargo.save, cargo.travellers, cargo.claims);
}
// NOLINTEND(misc-use-internal-linkage)

namespace {

template <std::size_t... Kinds>
std::optional<Letter> read_kind(std::size_t kind, wire::Bytes bytes,
                                std::index_sequence<Kinds...> /*kinds*/) {
  std::optional<Letter> letter;
  ((kind == Kinds ? void(letter = wire::decode<std::variant_alternative_t<Kinds, Letter>>(bytes))
                  : void()),
   ...);
  return letter;
}

}  // namespace

std::string write_letter(Letter letter) {
  wire::Encoder out;
  out.fixed(static_cast<std::uint8_t>(letter.index()));
  std::visit([&](auto& body) { transfer(out, body); }, letter);
  return std::string(wire::as_text(out.bytes()));
}

std::optional<Letter> read_letter(std::string_view bytes) {
  return bytes.empty()
             ? std::nullopt
             : read_kind(static_cast<std::uint8_t>(bytes[0]), wire::as_bytes(bytes.substr(1)),
                         std::make_index_sequence<std::variant_size_v<Letter>>());
}

std::string write_cargo(Cargo cargo) {
  return encode_as_text(std::move(cargo));
}

std::optional<Cargo> read_cargo(std::string_view bytes) {
  return wire::decode<Cargo>(wire::as_bytes(bytes));
}

}  // namespace throng::cluster
