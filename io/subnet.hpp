#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <throng/address.hpp>

namespace throng::io {

/// Reads an IP address that has no port or brackets.
[[nodiscard]] std::optional<Address> parse_ip(std::string_view text);

/// The IP addresses that start with some bits.
class Subnet {
 public:
  Subnet(const Address& address, std::size_t bits);
  /// Reads `10.0.0.0/8` or `fd00::/8`, or one address.
  [[nodiscard]] static std::optional<Subnet> parse(std::string_view text);

  [[nodiscard]] bool contains(const Address& address) const {
    return Subnet(address, bits_).first_ == first_;
  }
  [[nodiscard]] const Address& first() const { return first_; }

 private:
  Address first_;
  std::size_t bits_;
};

}  // namespace throng::io
