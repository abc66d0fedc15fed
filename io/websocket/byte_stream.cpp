#include "io/websocket/byte_stream.hpp"

#include <cstring>

#include "io/udp/socket.hpp"

namespace throng::io::websocket {

asio::ip::tcp::endpoint to_endpoint(const Address& address) {
  const auto& ip = address.ip;
  return {address.family == Address::Family::ipv4
              ? asio::ip::address(asio::ip::address_v4({ip[0], ip[1], ip[2], ip[3]}))
              : asio::ip::address_v6(asio::ip::address_v6::bytes_type(ip), address.scope),
          address.port};
}

Address from_endpoint(const asio::ip::tcp::endpoint& endpoint) {
  SocketAddress name{};
  std::memcpy(&name, endpoint.data(), endpoint.size());
  return to_address(name);
}

}  // namespace throng::io::websocket
