#include "io/subnet.hpp"

#include <algorithm>
#include <charconv>
#include <string>

namespace throng::io {

std::optional<Address> parse_ip(std::string_view text) {
  const std::string host(text);
  return Address::parse(host.find(':') == std::string::npos ? host + ":0" : '[' + host + "]:0");
}

Subnet::Subnet(const Address& address, std::size_t bits)
    : first_{.family = address.family}, bits_(bits) {
  for (std::size_t index = 0; index < first_.ip.size() && 8 * index < bits; ++index) {
    first_.ip[index] =
        address.ip[index] &
        static_cast<std::uint8_t>(0xff00U >> std::min<std::size_t>(bits - (8 * index), 8));
  }
}

std::optional<Subnet> Subnet::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional address = parse_ip(text.substr(0, slash));
  if (!address) {
    return std::nullopt;
  }
  const std::size_t most = address->family == Address::Family::ipv4 ? 32 : 128;
  std::size_t bits = most;
  if (slash != std::string_view::npos) {
    const char* const end = std::to_address(text.end());
    if (const auto result = std::from_chars(&text[slash] + 1, end, bits);
        result.ec != std::errc{} || result.ptr != end || bits > most) {
      return std::nullopt;
    }
  }
  return Subnet(*address, bits);
}

}  // namespace throng::io
