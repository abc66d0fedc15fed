#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace throng {

/// An IP address and a UDP port.
struct Address {
  enum class Family : std::uint8_t {
    none,
    ipv4,
    ipv6,
    local,  ///< A client in the server's own process.
  };

  Family family = Family::none;
  std::uint16_t port = 0;
  std::array<std::uint8_t, 16> ip{};  ///< Network order. IPv4 fills the first four; the rest are 0.
  std::uint32_t scope = 0;            ///< The interface of a link-local IPv6 address.

  /// Reads `127.0.0.1:7777` or `[::1]:7777`. Looks no name up.
  [[nodiscard]] static std::optional<Address> parse(std::string_view text);
  /// Like parse(), but the host may be a name. May block. Throws Error.
  [[nodiscard]] static Address resolve(std::string_view text);

  [[nodiscard]] std::string to_string() const;
  [[nodiscard]] bool is_loopback() const;

  explicit operator bool() const { return family != Family::none; }
  friend bool operator==(const Address&, const Address&) = default;
};

}  // namespace throng
