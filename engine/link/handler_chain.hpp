#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <throng/packet_handler.hpp>

namespace throng::link {

/// The game's packet handlers for one connection. No exception of theirs gets past it.
class HandlerChain {
 public:
  static constexpr std::size_t max_reserved_bytes = 128;

  HandlerChain() = default;
  /// Throws Error for a null handler or too large a reserve, and whatever the factory throws.
  explicit HandlerChain(const PacketHandlerFactory& factory);

  [[nodiscard]] bool empty() const { return handlers_.empty(); }
  [[nodiscard]] std::size_t reserved_bytes() const { return reserved_bytes_; }

  [[nodiscard]] std::optional<std::size_t> outgoing(std::span<std::byte> buffer, std::size_t size);
  [[nodiscard]] std::optional<std::size_t> incoming(std::span<std::byte> buffer, std::size_t size);

 private:
  std::vector<std::unique_ptr<PacketHandler>> handlers_;
  std::size_t reserved_bytes_ = 0;
};

}  // namespace throng::link
