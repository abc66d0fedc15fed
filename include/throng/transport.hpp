// Carries a game over a relay or a platform's sockets. See docs/transports.md.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace throng {

/// The game's own way to exchange datagrams with peers, which it numbers as it likes. It may lose,
/// repeat and reorder them, and need not be secure: Throng mends and encrypts as it does over UDP.
///
/// It serves one Server or one Client. They call it from several threads, but never from two at
/// once. No call may wait, or call them in turn. A call that throws counts as one that failed.
class Transport {
 public:
  /// Throng sends nothing longer, and every datagram must arrive whole.
  static constexpr std::size_t max_datagram_bytes = 1024;

  struct Arrival {
    std::uint64_t peer = 0;
    /// The datagram's own size. If it is longer than the buffer, it is dropped.
    std::size_t size = 0;
    /// How long ago it came in, if that is known. It keeps the wait out of measured round trips.
    std::chrono::nanoseconds age{};
  };

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// The bytes last until it returns. False if they could not be sent, which is like any loss.
  virtual bool send(std::uint64_t peer, std::span<const std::byte> bytes) = 0;
  /// Follows each batch of send(), for a transport that gathers datagrams.
  virtual void flush() {}
  /// Copies the next datagram, or as much as fits, into `buffer`. Nothing if none is waiting.
  virtual std::optional<Arrival> receive(std::span<std::byte> buffer) = 0;
};

}  // namespace throng
