#include "io/websocket/channel.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <netinet/tcp.h>

// NOLINTBEGIN(misc-no-recursion): an operation starts the next, which is no call within it.
namespace throng::io::websocket {

Channel::Channel(Socket socket, const TlsContext& tls, std::size_t queue_bytes)
    : stream_(std::move(socket), tls), queue_bytes_(queue_bytes) {
  stream_.binary(true);
  stream_.auto_fragment(false);
  stream_.read_message_max(max_datagram_bytes);
  stream_.write_buffer_bytes(max_datagram_bytes);
}

void Channel::open() {
  // Nothing waits to be joined with more, and little waits in the kernel, where it could not be
  // dropped.
  constexpr int on = 1;
  constexpr int unsent_bytes = 4 * max_datagram_bytes;
  const int descriptor = stream_.next_layer().next_layer().native_handle();
  ::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_bytes, sizeof unsent_bytes);
  stage_ = Stage::open;
  read();
  write();
}

void Channel::close(std::string_view fault) {
  if (std::exchange(stage_, Stage::closed) != Stage::closed) {
    ErrorCode ignored;
    stream_.next_layer().next_layer().close(ignored);  // NOLINT(bugprone-unused-return-value)
    on_closed(fault);
  }
}

void Channel::read() {
  incoming_.clear();
  stream_.async_read(incoming_, [self = shared_from_this()](ErrorCode error, std::size_t /*size*/) {
    self->on_read(error);
  });
}

void Channel::on_read(ErrorCode error) {
  if (error || is_closed()) {
    const bool is_fault = error == beast::websocket::condition::protocol_violation ||
                          error == beast::websocket::error::message_too_big;
    close(is_fault ? error.message() : "");
  } else if (!stream_.got_binary()) {
    close("it sent text, and not binary messages");
  } else {
    on_datagram({static_cast<const std::byte*>(incoming_.data().data()), incoming_.size()});
  }
}

std::size_t Channel::send(std::span<const std::byte> datagram) {
  if (is_closed()) {
    return 0;
  }
  std::size_t dropped = 0;
  for (; head_ != queue_.size() && queue_.size() - head_ + datagram.size() > queue_bytes_;
       ++dropped) {
    pop();
  }
  if (head_ >= queue_.size() - head_) {
    queue_.erase(queue_.begin(),
                 queue_.begin() + static_cast<std::ptrdiff_t>(std::exchange(head_, 0)));
  }
  const auto size = static_cast<std::uint16_t>(datagram.size());
  for (const std::span<const std::byte> part :
       {std::span<const std::byte>(std::as_bytes(std::span(&size, 1))), datagram}) {
    queue_.insert(queue_.end(), part.begin(), part.end());
  }
  write();
  return dropped;
}

std::span<const std::byte> Channel::pop() {
  std::uint16_t size = 0;
  std::memcpy(&size, &queue_[head_], sizeof size);
  head_ += sizeof size + size;
  return std::span(queue_).subspan(head_ - size, size);
}

void Channel::write() {
  if (writing_ || !is_open() || head_ == queue_.size()) {
    return;
  }
  writing_ = true;
  const std::span datagram = pop();
  std::ranges::copy(datagram, outgoing_.begin());
  stream_.async_write(asio::buffer(outgoing_, datagram.size()),
                      [self = shared_from_this()](ErrorCode error, std::size_t /*size*/) {
                        self->writing_ = false;
                        error ? self->close() : self->write();
                      });
}

}  // namespace throng::io::websocket
// NOLINTEND(misc-no-recursion)
