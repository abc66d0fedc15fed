// A peer's number fills the first eight bytes of `ip`, which is what the limit on handshakes reads.
#include <cstddef>

#include <throng/address.hpp>

namespace throng {

Address Address::of_peer(std::uint64_t number) {
  Address address{.family = Family::peer};
  for (std::size_t index = 0; index < sizeof number; ++index) {
    address.ip[index] = static_cast<std::uint8_t>(number >> (8 * index));
  }
  return address;
}

std::optional<std::uint64_t> Address::peer() const {
  if (family != Family::peer) {
    return std::nullopt;
  }
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < sizeof number; ++index) {
    number |= std::uint64_t{ip[index]} << (8 * index);
  }
  return number;
}

}  // namespace throng
