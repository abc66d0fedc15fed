// The datagrams that open a connection.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include <throng/close_reason.hpp>

#include "engine/link/crypto/crypto.hpp"
#include "engine/link/crypto/packet_cipher.hpp"
#include "engine/link/handshake/tickets.hpp"
#include "engine/link/packet.hpp"

namespace throng::link {

/// The version of the handshake and the packet format. The layers above agree on theirs at login.
inline constexpr std::uint16_t link_version = 1;
/// An Initial is padded to this, which is more than any reply to it.
inline constexpr std::size_t initial_bytes = 64;
inline constexpr std::chrono::seconds cookie_life{15};

using ClientNonce = std::array<std::byte, 16>;

/// What a finished handshake leaves on each side.
struct LinkKeys {
  ConnectionId id = 0;
  Suite suite = Suite::chacha20_poly1305;
  Key send{};
  Key receive{};
};

template <class Stream>
void transfer_type(Stream& stream, DatagramType expected) {
  DatagramType type = expected;
  stream.fixed(type);
  stream.check(type == expected);
}

/// Initial and Refusal never change layout, so that a server can tell any version why it is
/// refused.
// Initial: | type:1 | version:2 | game:8 | nonce:16 | zeros up to 64 bytes |
struct Initial {
  std::uint16_t version = link_version;
  std::uint64_t game = 0;
  ClientNonce nonce{};
};

template <class Stream>
void transfer(Stream& stream, Initial& initial) {
  std::array<std::byte, initial_bytes - 27> padding{};
  transfer_type(stream, DatagramType::initial);
  stream.fixed(initial.version);
  stream.fixed(initial.game);
  stream.raw(initial.nonce);
  stream.raw(padding);
}

// Refusal: | type:1 | nonce:16 | reason:1 |
struct Refusal {
  ClientNonce nonce{};
  CloseReason reason = CloseReason::wrong_game;
};

template <class Stream>
void transfer(Stream& stream, Refusal& refusal) {
  transfer_type(stream, DatagramType::refusal);
  stream.raw(refusal.nonce);
  stream.fixed(refusal.reason);
}

// Cookie: | type:1 | nonce:16 | time:8 | mac:16 |
struct Cookie {
  ClientNonce nonce{};
  std::uint64_t time_ms = 0;  ///< Since the server started.
  Mac mac{};
};

template <class Stream>
void transfer(Stream& stream, Cookie& cookie, DatagramType type = DatagramType::cookie) {
  transfer_type(stream, type);
  stream.raw(cookie.nonce);
  stream.fixed(cookie.time_ms);
  stream.raw(cookie.mac);
}

// Response: | type:1 | nonce:16 | time:8 | mac:16 | version:2 | game:8 | ticket:text | Noise 1 |
// All before the Noise message is its prologue. Its payload is | suites:1 |.
struct Response {
  Cookie cookie{};
  std::uint16_t version = link_version;
  std::uint64_t game = 0;
  std::string sealed_ticket{};
};

template <class Stream>
void transfer(Stream& stream, Response& response) {
  transfer(stream, response.cookie, DatagramType::response);
  stream.fixed(response.version);
  stream.fixed(response.game);
  stream.text(response.sealed_ticket, max_sealed_ticket_bytes);
}

// Accept: | type:1 | nonce:16 | Noise 2 |
struct Accept {
  ClientNonce nonce{};
};

template <class Stream>
void transfer(Stream& stream, Accept& accept) {
  transfer_type(stream, DatagramType::accept);
  stream.raw(accept.nonce);
}

/// Among the suites that a client offers: it understands a Reset.
inline constexpr std::uint8_t offers_resets = 0x80;

/// The answer to a data packet of a connection that the server does not have. It proves only that
/// its sender has seen the id, so a client believes it only while it hears nothing else.
// Reset: | type:1 | connection id:8 | the server's uptime, in milliseconds:8 |
struct Reset {
  ConnectionId id = 0;
  std::uint64_t uptime_ms = 0;
};

template <class Stream>
void transfer(Stream& stream, Reset& reset) {
  transfer_type(stream, DatagramType::reset);
  stream.fixed(reset.id);
  stream.fixed(reset.uptime_ms);
}

// The payload of Noise 2: | refusal, or 0:1 | suite:1 | connection id:8 |
struct Verdict {
  std::uint8_t refusal = 0;  ///< A CloseReason.
  Suite suite = Suite::chacha20_poly1305;
  ConnectionId id = 0;
};

template <class Stream>
void transfer(Stream& stream, Verdict& verdict) {
  stream.fixed(verdict.refusal);
  stream.fixed(verdict.suite);
  stream.check(verdict.suite <= Suite::aes256_gcm);
  stream.fixed(verdict.id);
}

}  // namespace throng::link
