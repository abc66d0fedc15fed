#include "engine/link/handshake/handshake_acceptor.hpp"

#include <utility>

#include "engine/link/crypto/noise.hpp"
#include "engine/wire/sequence.hpp"
#include "engine/wire/transfer.hpp"

namespace throng::link {
namespace {

/// When the server is full, a connection that has been pending for this long gives up its place.
/// Otherwise one host could keep a small server full with handshakes that it never finishes.
constexpr std::chrono::seconds pending_timeout{2};

HandshakeAnswer refuse(const ClientNonce& nonce, CloseReason reason,
                       std::optional<DropReason> drop) {
  return {.reply = wire::encode(Refusal{.nonce = nonce, .reason = reason}), .drop = drop};
}

std::optional<HandshakeAnswer> refuse_if_incompatible(const ClientNonce& nonce,
                                                      std::uint16_t version, bool same_game) {
  if (version != link_version) {
    const CloseReason reason =
        version < link_version ? CloseReason::client_outdated : CloseReason::server_outdated;
    return refuse(nonce, reason, DropReason::wrong_version);
  }
  if (!same_game) {
    return refuse(nonce, CloseReason::wrong_game, DropReason::wrong_game);
  }
  return std::nullopt;
}

}  // namespace

HandshakeAcceptor::HandshakeAcceptor(const AcceptorOptions& options, Random random, Time now)
    : game_(options.game),
      open_(options.open),
      allow_tools_(options.allow_tools),
      ids_(options.capacity),
      random_(random),
      cookies_(random_.fork(), now),
      limiter_(options.limits.handshakes_per_second, options.limits.handshakes_per_address_second,
               random_.next<Key>()),
      tickets_(options.tickets) {
  for (std::uint32_t index = options.capacity; index > 0; --index) {
    free_indices_.push_back(index - 1);
  }
}

HandshakeAnswer HandshakeAcceptor::answer(const io::DatagramView& datagram, Time now,
                                          std::chrono::sys_seconds wall) {
  if (datagram.bytes.empty() || datagram.bytes.size() > io::max_datagram_bytes) {
    return {.drop = DropReason::bad_size};
  }
  switch (static_cast<DatagramType>(datagram.bytes.front())) {
    case DatagramType::initial:
      return on_initial(datagram, now);
    case DatagramType::response:
      return on_response(datagram, now, wall);
    case DatagramType::data:
      return {.drop = DropReason::bad_size};
    default:
      return {.drop = DropReason::bad_type};
  }
}

HandshakeAnswer HandshakeAcceptor::on_initial(const io::DatagramView& datagram, Time now) {
  const std::optional initial = wire::decode<Initial>(datagram.bytes);
  if (!initial) {
    return {.drop = DropReason::bad_size};
  }
  if (auto refusal =
          refuse_if_incompatible(initial->nonce, initial->version, serves(initial->game))) {
    return std::move(*refusal);
  }
  const std::scoped_lock lock(mutex_);
  return {.reply = wire::encode(cookies_.issue(datagram.path.peer, initial->nonce, now))};
}

HandshakeAnswer HandshakeAcceptor::on_response(const io::DatagramView& datagram, Time now,
                                               std::chrono::sys_seconds wall) {
  wire::Decoder decoder(datagram.bytes);
  Response response;
  transfer(decoder, response);
  const Bytes first = decoder.rest();
  if (first.size() <= Noise::overhead_bytes) {
    return {.drop = DropReason::bad_size};
  }

  std::unique_lock lock(mutex_);
  std::optional<OpenedTicket> ticket;
  if (auto early = screen(response, datagram.path.peer, now, wall, ticket)) {
    return std::move(*early);
  }
  const Key psk = ticket ? ticket->psk : Key{};
  Noise noise(datagram.bytes.first(datagram.bytes.size() - first.size()), psk, random_.next<Key>());
  const std::optional offer = noise.read_first(first);
  if (!offer) {
    return {.drop = DropReason::bad_handshake};
  }
  limiter_.count_exchange();
  // The ticket is used up only after the client has proved that it has the pre-shared key, so an
  // eavesdropper on the sealed ticket cannot use it up.
  const Verdict verdict = reserve(std::to_integer<std::uint8_t>(offer->front()), now);
  if (verdict.id != 0 && ticket) {
    if (!tries_.contains(psk) && !tickets_.use(*ticket, now, wall)) {
      free_index(verdict.id);
      return {.drop = DropReason::queue_full};
    }
    tries_[psk].last_at = now;
    tries_[psk].ids.push_back(verdict.id);
  }
  accepts_[response.cookie.mac] = {};
  exchanges_.push_back(
      {.cookie = response.cookie.mac, .answered_at = now, .id = verdict.id, .psk = psk});

  lock.unlock();
  const std::optional second = noise.write_second(wire::encode(verdict));
  const NoiseKeys keys = noise.split();
  lock.lock();

  const auto kept = accepts_.find(response.cookie.mac);
  const bool ticket_claimed = verdict.id != 0 && ticket && !tries_.contains(psk);
  if (!second || kept == accepts_.end() || ticket_claimed) {
    free_index(verdict.id);
    return {.drop = DropReason::bad_handshake};
  }
  if (verdict.id != 0) {
    pending_[verdict.id] = {
        .keys = {.id = verdict.id,
                 .suite = verdict.suite,
                 .send = keys.responder,
                 .receive = keys.initiator},
        .path = datagram.path,
        .ticket = ticket ? std::optional(std::move(ticket->claims)) : std::nullopt,
        .psk = psk,
        .random = random_.fork()};
  }
  kept->second = wire::encode(Accept{.nonce = response.cookie.nonce});
  kept->second.insert(kept->second.end(), second->begin(), second->end());
  return {.reply = kept->second, .admitted = verdict.id};
}

std::optional<HandshakeAnswer> HandshakeAcceptor::screen(const Response& response,
                                                         const Address& client, Time now,
                                                         std::chrono::sys_seconds wall,
                                                         std::optional<OpenedTicket>& ticket) {
  const ClientNonce& nonce = response.cookie.nonce;
  if (!cookies_.accepts(response.cookie, client, now)) {
    return HandshakeAnswer{.drop = DropReason::bad_cookie};
  }
  if (auto refusal = refuse_if_incompatible(nonce, response.version, serves(response.game))) {
    return refusal;
  }
  expire(now);
  if (const auto repeat = accepts_.find(response.cookie.mac); repeat != accepts_.end()) {
    return HandshakeAnswer{.reply = repeat->second};
  }
  if (!limiter_.allow(client, now)) {
    return HandshakeAnswer{.drop = DropReason::rate_limited};
  }
  if (response.sealed_ticket.empty()) {
    if (open_ || !tickets_.has_keys() || client.family == Address::Family::local) {
      return std::nullopt;
    }
    return refuse(nonce, CloseReason::ticket_required, DropReason::bad_ticket);
  }
  auto inspected = tickets_.inspect(wire::as_bytes(response.sealed_ticket), wall);
  if (const auto* reason = std::get_if<CloseReason>(&inspected)) {
    return refuse(nonce, *reason, DropReason::bad_ticket);
  }
  ticket = std::get<OpenedTicket>(std::move(inspected));
  if (tickets_.is_used(*ticket) && !may_try_again(*ticket, now)) {
    return refuse(nonce, CloseReason::ticket_used, DropReason::bad_ticket);
  }
  return std::nullopt;
}

bool HandshakeAcceptor::may_try_again(const OpenedTicket& ticket, Time now) const {
  constexpr std::size_t most_tries = 4;
  const auto tries = tries_.find(ticket.psk);
  return tries != tries_.end() && tries->second.ids.size() < most_tries &&
         now - tries->second.last_at >= std::chrono::seconds(1);
}

Verdict HandshakeAcceptor::reserve(std::uint8_t offered_suites, Time now) {
  while (free_indices_.empty() && abandoned_ < exchanges_.size() &&
         now - exchanges_[abandoned_].answered_at > pending_timeout) {
    abandon(exchanges_[abandoned_++].id);
  }
  if (shut_ || free_indices_.empty()) {
    const CloseReason reason = shut_ ? CloseReason::server_stopped : CloseReason::server_full;
    return {.refusal = static_cast<std::uint8_t>(reason)};
  }
  const std::uint32_t index = free_indices_.back();
  free_indices_.pop_back();
  const auto drawn = random_.next<std::uint64_t>();
  const std::uint64_t marked =
      (offered_suites & offers_resets) != 0 ? (drawn & ~std::uint64_t{1}) | 2U : drawn | 1U;
  const ConnectionId id = (marked << connection_index_bits) | index;
  ids_[index].store(id, std::memory_order_relaxed);
  return {.suite = choose_suite(offered_suites), .id = id};
}

std::optional<Admission> HandshakeAcceptor::claim(const io::Arrival& packet,
                                                  std::uint64_t first_number) {
  const std::optional header = read_packet_header(packet.bytes);
  const std::scoped_lock lock(mutex_);
  const auto pending = header ? pending_.find(header->id) : pending_.end();
  if (!header || pending == pending_.end()) {
    return std::nullopt;
  }
  io::Datagram trial({.bytes = packet.bytes}, {});
  PacketCipher cipher(pending->second.keys.suite, pending->second.keys.receive);
  if (!cipher.open(wire::expand_counter(header->number, 32, first_number),
                   trial.bytes().first(packet_header_bytes),
                   trial.bytes().subspan(packet_header_bytes))) {
    return std::nullopt;
  }
  Admission admission = std::move(pending_.extract(pending).mapped());
  if (const auto tries = tries_.extract(admission.psk)) {
    for (const ConnectionId id : tries.mapped().ids) {
      abandon(id);
    }
  }
  return admission;
}

void HandshakeAcceptor::release(ConnectionId id) {
  const std::scoped_lock lock(mutex_);
  free_index(id);
}

void HandshakeAcceptor::set_ticket_keys(std::span<const TicketKey> keys) {
  const std::scoped_lock lock(mutex_);
  tickets_.set_keys(keys);
}

std::string HandshakeAcceptor::mint_ticket(TicketClaims claims) {
  const std::scoped_lock lock(mutex_);
  if (!tickets_.has_keys()) {
    return {};
  }
  claims.server_id = tickets_.options().server_id;
  const auto psk = random_.next<Key>();
  return make_ticket(tickets_.options().keys.front(), claims, psk, random_.next<Nonce>());
}

void HandshakeAcceptor::shut() {
  const std::scoped_lock lock(mutex_);
  shut_ = true;
}

void HandshakeAcceptor::free_index(ConnectionId id) {
  if (knows(id)) {
    ids_[connection_index(id)].store(0, std::memory_order_relaxed);
    free_indices_.push_back(connection_index(id));
  }
}

void HandshakeAcceptor::abandon(ConnectionId id) {
  if (pending_.erase(id) != 0) {
    free_index(id);
  }
}

void HandshakeAcceptor::expire(Time now) {
  while (!exchanges_.empty() && now - exchanges_.front().answered_at > cookie_life) {
    accepts_.erase(exchanges_.front().cookie);
    abandon(exchanges_.front().id);
    if (const auto tries = tries_.find(exchanges_.front().psk);
        tries != tries_.end() && tries->second.ids.back() == exchanges_.front().id) {
      tries_.erase(tries);
    }
    exchanges_.pop_front();
    abandoned_ -= abandoned_ == 0 ? 0 : 1;
  }
}

}  // namespace throng::link
