// Tickets let a game's backend decide who may join. docs/protocol.md gives the formats.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <throng/error.hpp>

namespace throng {

/// A secret that the backend and the servers share. No client may see it.
struct TicketKey {
  std::uint32_t id = 0;  ///< Tells keys apart while one replaces another. Not secret.
  std::array<std::uint8_t, 32> secret{};

  [[nodiscard]] static TicketKey generate();
  /// Reads what to_string() wrote. Throws Error.
  [[nodiscard]] static TicketKey parse(std::string_view text);
  [[nodiscard]] std::string to_string() const;
};

/// What the backend vouches for. The client can neither read nor change it.
struct TicketClaims {
  std::string user_id{};    ///< 1 to 64 bytes.
  std::string server_id{};  ///< Up to 64 bytes; must equal the server's `tickets.server_id`.
  std::chrono::sys_seconds expires_at{};
  std::string user_data{};  ///< Up to 256 bytes of any kind.
};

/// Makes a ticket that admits one connection. It holds a secret: hand it to the client over a
/// secure channel. Throws Error if a claim has the wrong length.
[[nodiscard]] std::string mint_ticket(const TicketKey& key, const TicketClaims& claims);

}  // namespace throng
