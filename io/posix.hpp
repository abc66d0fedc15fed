// What the sockets of both sides share. With posix.cpp, address.cpp and udp_socket.cpp, this is
// all of the portable library that calls the operating system.
#pragma once

#include <cstring>
#include <optional>
#include <string>

#include <netinet/in.h>
#include <sys/socket.h>

#include <throng/address.hpp>

#include "io/descriptor.hpp"

namespace throng::io {

/// Room for an address of either family, as the kernel writes it.
union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

/// An IPv4-mapped address becomes IPv4, so that a host has one name on every kind of socket.
[[nodiscard]] Address to_address(const in6_addr& ip);
[[nodiscard]] Address to_address(const in_addr& ip);
/// None, if it is of neither family.
[[nodiscard]] Address to_address(const SocketAddress& address);
/// Maps an IPv4 address.
[[nodiscard]] in6_addr to_ipv6(const Address& address);
/// Fills `out` for a socket of `family`. Returns its size, or 0 if that socket cannot reach it.
[[nodiscard]] socklen_t to_socket_address(const Address& address, Address::Family family,
                                          SocketAddress& out);

/// Non-blocking and not yet bound. An IPv6 socket takes IPv4 too. Throws Error.
[[nodiscard]] Descriptor open_socket(const Address& address);
/// Returns the address with the port that it got. Throws Error.
Address bind_socket(const Descriptor& socket, const Address& address);
/// False if the kernel refuses.
bool set_option(const Descriptor& socket, int level, int name, int value);

/// The text of an errno value, and the fix if it is a shortage of file descriptors.
[[nodiscard]] std::string describe_error(int error);

/// The value of a control message that came with a datagram.
template <class T>
[[nodiscard]] std::optional<T> find_control(msghdr& message, int level, int type) {
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr;
       header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_level == level && header->cmsg_type == type &&
        header->cmsg_len >= CMSG_LEN(sizeof(T))) {
      T value;
      std::memcpy(&value, CMSG_DATA(header), sizeof value);
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace throng::io
