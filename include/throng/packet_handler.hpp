#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace throng {

/// Transforms or taps the packets of one connection, inside the encryption. Outgoing packets pass
/// the chain from first to last, incoming ones from last to first. Packets get lost, so each must
/// decode alone. It is called from worker threads, but never from two at once.
class PacketHandler {
 public:
  PacketHandler() = default;
  PacketHandler(const PacketHandler&) = delete;
  PacketHandler& operator=(const PacketHandler&) = delete;
  virtual ~PacketHandler() = default;

  /// The most that outgoing() adds to a packet. A whole chain may reserve 128 bytes.
  [[nodiscard]] virtual std::size_t reserved_bytes() const { return 0; }

  /// The packet is the first `size` bytes of `buffer`. Changes it in place and returns its new
  /// size. Returning nothing, or throwing, loses the packet.
  virtual std::optional<std::size_t> outgoing(std::span<std::byte> buffer, std::size_t size) = 0;
  /// Undoes the peer's outgoing(). The bytes come from the peer: trust none of them.
  virtual std::optional<std::size_t> incoming(std::span<std::byte> buffer, std::size_t size) = 0;
};

/// Makes the chain for one new connection. A server may call it from several threads at once.
using PacketHandlerFactory = std::function<std::vector<std::unique_ptr<PacketHandler>>()>;

}  // namespace throng
