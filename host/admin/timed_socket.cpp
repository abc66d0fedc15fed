#include "host/admin/timed_socket.hpp"

#include <algorithm>
#include <cerrno>

#include <poll.h>
#include <sys/socket.h>

namespace throng::host::admin {
namespace {

bool may_retry(ssize_t result) {
  return result < 0 && (errno == EAGAIN || errno == EINTR);
}

}  // namespace

bool TimedSocket::wait_for(short event) const {
  pollfd watched{.fd = socket_, .events = event, .revents = 0};
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
    const int ready = left.count() > 0 ? poll(&watched, 1, static_cast<int>(left.count())) : 0;
    if (!may_retry(ready)) {
      return ready > 0;
    }
  }
}

std::size_t TimedSocket::read(std::span<char> out) {
  while (unread_.empty() && allowance_bytes_ > 0 && wait_for(POLLIN)) {
    const ssize_t got = recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
    if (got > 0) {
      unread_ = std::span(buffer_).first(static_cast<std::size_t>(got));
    } else if (!may_retry(got)) {
      break;
    }
  }
  const std::size_t count = std::min({out.size(), unread_.size(), allowance_bytes_});
  std::ranges::copy(unread_.first(count), out.begin());
  unread_ = unread_.subspan(count);
  allowance_bytes_ -= count;
  return count;
}

bool TimedSocket::write(std::span<const char> bytes) {
  while (!bytes.empty() && wait_for(POLLOUT)) {
    const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(sent));
    } else if (!may_retry(sent)) {
      break;
    }
  }
  return bytes.empty();
}

void TimedSocket::finish() {
  shutdown(socket_, SHUT_WR);
  allow_time(std::chrono::seconds(1));
  allow_bytes(1024 * 1024);
  std::array<char, 4096> discarded{};
  while (read(discarded) > 0) {
  }
  shutdown(socket_, SHUT_RDWR);
}

}  // namespace throng::host::admin
