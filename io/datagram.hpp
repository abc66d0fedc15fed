#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <span>

#include <throng/address.hpp>

#include "base/time.hpp"

namespace throng::io {

/// The most UDP payload that is ever sent or accepted.
inline constexpr std::size_t max_datagram_bytes = 1024;

/// What IP and UDP add to a datagram. The game's own transport is taken to run on IPv6.
constexpr std::size_t header_bytes(const Address& peer) {
  return peer.family == Address::Family::ipv6 || peer.family == Address::Family::peer ? 48 : 28;
}

struct Path {
  Address peer{};
  /// On a wildcard socket, the local address that the peer sent to, which replies must come from.
  /// For a WebSocket, Address::of_peer() of the socket's number. Otherwise empty. The port is
  /// always 0.
  Address local{};
  friend bool operator==(const Path&, const Path&) = default;
};

/// A received datagram in somebody else's buffer. An overlong one is cut to one byte too many.
struct DatagramView {
  Path path{};
  std::span<const std::byte> bytes{};
};

/// A received datagram in somebody else's buffer, which may be decrypted in place.
struct Arrival {
  Path path{};
  Time received_at{};
  std::span<std::byte> bytes{};
};

/// A datagram with its own buffer. Making or copying one touches only the bytes in use.
struct Datagram {
  Path path{};
  Time received_at{};
  std::size_t size = 0;
  /// The spare byte shows that a received datagram was too long.
  std::array<std::byte, max_datagram_bytes + 1> buffer;

  Datagram() {}  // NOLINT(modernize-use-equals-default): `= default` would let {} clear the buffer.
  Datagram(const DatagramView& view, Time time) { assign(view, time); }
  Datagram(const Datagram& other) { assign(other.view(), other.received_at); }
  Datagram& operator=(const Datagram& other) {
    if (this != &other) {
      assign(other.view(), other.received_at);
    }
    return *this;
  }
  ~Datagram() = default;

  [[nodiscard]] std::span<std::byte> bytes() { return {buffer.data(), size}; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {buffer.data(), size}; }
  [[nodiscard]] DatagramView view() const { return {.path = path, .bytes = bytes()}; }
  [[nodiscard]] Arrival arrival() { return {path, received_at, bytes()}; }

  void assign(const DatagramView& view, Time time) {
    path = view.path;
    received_at = time;
    size = view.bytes.size() < buffer.size() ? view.bytes.size() : buffer.size();
    if (size != 0) {
      std::memcpy(buffer.data(), view.bytes.data(), size);
    }
  }
};

}  // namespace throng::io
