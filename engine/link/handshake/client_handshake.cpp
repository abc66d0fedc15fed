#include "engine/link/handshake/client_handshake.hpp"

#include <algorithm>
#include <utility>

#include "engine/wire/transfer.hpp"

namespace throng::link {
namespace {

using namespace std::chrono_literals;

constexpr Duration min_repeat = 200ms;
/// Spreads the repeats of clients that started together.
constexpr std::uint32_t repeat_spread_ms = 100;
constexpr Duration restart_after = 2s;
/// An exchange whose cookie is this old is of no more use.
constexpr Duration cookie_timeout = cookie_life - 3s;

}  // namespace

ClientHandshake::ClientHandshake(std::uint64_t game, ClientTicket ticket, Random random)
    : game_(game), ticket_(std::move(ticket)), random_(random) {
  start_exchange();
}

void ClientHandshake::start_exchange() {
  const auto nonce = random_.next<ClientNonce>();
  exchanges_.push_back(
      {.nonce = nonce, .outgoing = wire::encode(Initial{.game = game_, .nonce = nonce})});
  restart_at_ = Time::max();
  turn_ = 0;
}

ClientHandshake::Exchange* ClientHandshake::find(const ClientNonce& nonce) {
  const auto found = std::ranges::find(exchanges_, nonce, &Exchange::nonce);
  return found == exchanges_.end() ? nullptr : &*found;
}

Bytes ClientHandshake::next_datagram(Time now) {
  if (keys_ || refusal_ || now < send_at_) {
    return {};
  }
  if (now >= restart_at_) {
    start_exchange();
  }
  while (exchanges_.size() > 1 && now - exchanges_.front().cookie_at > cookie_timeout) {
    exchanges_.erase(exchanges_.begin());
  }
  const Duration repeat = min_repeat + (1ms * (random_.next<std::uint32_t>() % repeat_spread_ms));
  send_at_ = now + (repeat / static_cast<int>(exchanges_.size()));
  return exchanges_[exchanges_.size() - 1 - (turn_++ % exchanges_.size())].outgoing;
}

std::optional<DropReason> ClientHandshake::receive(Bytes datagram, Time now) {
  if (datagram.empty() || datagram.size() > io::max_datagram_bytes) {
    return DropReason::bad_size;
  }
  if (keys_ || refusal_) {
    return DropReason::stale;
  }
  switch (static_cast<DatagramType>(datagram.front())) {
    case DatagramType::cookie:
      return on_cookie(datagram, now);
    case DatagramType::accept:
      return on_accept(datagram);
    case DatagramType::refusal:
      return on_refusal(datagram, now);
    case DatagramType::data:
      return DropReason::unknown_connection;
    default:
      return DropReason::bad_type;
  }
}

std::optional<DropReason> ClientHandshake::on_cookie(Bytes datagram, Time now) {
  const std::optional cookie = wire::decode<Cookie>(datagram);
  if (!cookie) {
    return DropReason::bad_size;
  }
  Exchange* exchange = find(cookie->nonce);
  if (exchange == nullptr || exchange->noise) {
    return DropReason::stale;
  }
  std::vector<std::byte>& outgoing = exchange->outgoing;
  outgoing =
      wire::encode(Response{.cookie = *cookie, .game = game_, .sealed_ticket = ticket_.sealed});
  const std::array offer{std::byte{supported_suites()} | std::byte{offers_resets}};
  const std::vector first =
      exchange->noise.emplace(outgoing, ticket_.psk, random_.next<Key>()).write_first(offer);
  outgoing.insert(outgoing.end(), first.begin(), first.end());
  exchange->cookie_at = now;
  restart_at_ = now + restart_after;
  turn_ = 0;
  send_at_ = {};
  return std::nullopt;
}

std::optional<DropReason> ClientHandshake::on_accept(Bytes datagram) {
  wire::Decoder decoder(datagram);
  Accept accept;
  transfer(decoder, accept);
  if (!decoder.ok()) {
    return DropReason::bad_size;
  }
  const Exchange* exchange = find(accept.nonce);
  if (exchange == nullptr || !exchange->noise) {
    return DropReason::stale;
  }
  Noise trial = *exchange->noise;
  const std::optional payload = trial.read_second(decoder.rest());
  const std::optional verdict = payload ? wire::decode<Verdict>(*payload) : std::nullopt;
  if (!verdict ||
      (verdict->suite != Suite::chacha20_poly1305 && verdict->suite != choose_suite(0xFF))) {
    return DropReason::bad_handshake;
  }
  if (verdict->refusal != 0) {
    refusal_ = static_cast<CloseReason>(verdict->refusal);
  } else {
    const NoiseKeys keys = trial.split();
    keys_ = {.id = verdict->id,
             .suite = verdict->suite,
             .send = keys.initiator,
             .receive = keys.responder};
  }
  return std::nullopt;
}

std::optional<DropReason> ClientHandshake::on_refusal(Bytes datagram, Time now) {
  const std::optional refusal = wire::decode<Refusal>(datagram);
  if (!refusal) {
    return DropReason::bad_size;
  }
  if (find(refusal->nonce) == nullptr) {
    return DropReason::stale;
  }
  // Another of our own exchanges may have used the ticket, and its Accept may still come.
  if (refusal->reason == CloseReason::ticket_used && exchanges_.size() > 1) {
    std::erase_if(exchanges_, [&](const Exchange& one) { return one.nonce == refusal->nonce; });
    restart_at_ = std::max(now, exchanges_.back().cookie_at + cookie_timeout);
    return std::nullopt;
  }
  refusal_ = refusal->reason;
  return std::nullopt;
}

}  // namespace throng::link
