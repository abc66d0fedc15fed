#include "io/udp_socket.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <sys/time.h>

#include "io/posix.hpp"

namespace throng::io {
namespace {

/// The usual default holds fewer than a hundred full datagrams: one slow frame of a download.
constexpr int receive_buffer_bytes = 1024 * 1024;

/// The kernel stamps by the calendar, so the result is wrong if that has just been set.
Duration time_in_kernel(msghdr& message) {
  const auto stamp = find_control<timeval>(message, SOL_SOCKET, SCM_TIMESTAMP);
  if (!stamp) {
    return {};
  }
  const auto arrival =
      std::chrono::seconds(stamp->tv_sec) + std::chrono::microseconds(stamp->tv_usec);
  return std::chrono::system_clock::now().time_since_epoch() - arrival;
}

}  // namespace

UdpSocket::UdpSocket(const Address& bind_to)
    : socket_(open_socket(bind_to)), address_(bind_socket(socket_, bind_to)) {
  // The socket works without either.
  set_option(socket_, SOL_SOCKET, SO_RCVBUF, receive_buffer_bytes);
  set_option(socket_, SOL_SOCKET, SO_TIMESTAMP, 1);
}

std::shared_ptr<UdpSocket> UdpSocket::any_for(const Address& peer) {
  // Never connect(): that would fix the source address for the life of the socket.
  Address local{.family = peer.family};
  if (peer.is_loopback()) {
    // Loopback does not change, and a game on one machine should open no port to others.
    local.ip = peer.family == Address::Family::ipv4 ? decltype(local.ip){127, 0, 0, 1} : peer.ip;
  }
  return std::make_shared<UdpSocket>(local);
}

bool UdpSocket::receive(Datagram& datagram) {
  SocketAddress name{};
  iovec buffer{.iov_base = datagram.buffer.data(), .iov_len = datagram.buffer.size()};
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(timeval))> control{};
  msghdr message{};
  message.msg_name = &name;
  message.msg_namelen = sizeof name;
  message.msg_iov = &buffer;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();

  const Time now = datagram.received_at;
  const ssize_t size = ::recvmsg(socket_.get(), &message, 0);
  if (size < 0) {
    earliest_arrival_ = now;
    return false;
  }
  datagram.path = {.peer = to_address(name)};
  datagram.size = static_cast<std::size_t>(size);
  datagram.received_at = std::min(now, std::max(earliest_arrival_, now - time_in_kernel(message)));
  earliest_arrival_ = datagram.received_at;
  return true;
}

std::size_t UdpSocket::send(std::span<const Datagram> datagrams) {
  std::size_t failures = 0;
  for (const Datagram& datagram : datagrams) {
    SocketAddress name{};
    const socklen_t name_size = to_socket_address(datagram.path.peer, address_.family, name);
    if (name_size == 0 || ::sendto(socket_.get(), datagram.buffer.data(), datagram.size, 0,
                                   &name.any, name_size) < 0) {
      ++failures;
    }
  }
  return failures;
}

}  // namespace throng::io
