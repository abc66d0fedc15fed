#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "io/datagram.hpp"
#include "io/websocket/byte_stream.hpp"

namespace throng::io::websocket {

/// Datagrams over one WebSocket, on either side. A subclass does the handshake, and then calls
/// open(). Only its io_context's thread uses it.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  Channel(Socket socket, const TlsContext& tls, std::size_t queue_bytes);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// TCP loses nothing, so what a slow reader has no room for is dropped here, the oldest first.
  /// Returns how many were.
  std::size_t send(std::span<const std::byte> datagram);
  /// `fault` is empty unless the peer has done wrong, or the handshake has failed.
  void close(std::string_view fault = {});
  [[nodiscard]] bool is_open() const { return stage_ == Stage::open; }
  [[nodiscard]] bool is_closed() const { return stage_ == Stage::closed; }

 protected:
  using Stream = beast::websocket::stream<ByteStream, false>;

  [[nodiscard]] Stream& stream() { return stream_; }
  /// A handler that closes the channel on an error, and otherwise calls `next()`.
  template <class Next>
  [[nodiscard]] auto then(const Next& next) {
    return [self = shared_from_this(), next](ErrorCode error, auto... /*size*/) {
      error || self->is_closed() ? self->close(error.message()) : next();
    };
  }
  void open();
  /// Reads one message. on_datagram() calls it again, then or later.
  void read();

 private:
  enum class Stage : std::uint8_t { handshake, open, closed };

  virtual void on_datagram(std::span<const std::byte> bytes) = 0;
  virtual void on_closed(std::string_view fault) = 0;

  void on_read(ErrorCode error);
  void write();
  /// Takes the oldest from the queue. It is valid until the queue next changes.
  std::span<const std::byte> pop();

  Stream stream_;
  Stage stage_ = Stage::handshake;
  beast::flat_static_buffer<max_datagram_bytes + 1> incoming_;
  std::size_t queue_bytes_;
  std::vector<std::byte> queue_;  ///< From `head_` on: | size:2 | datagram | for each.
  std::size_t head_ = 0;
  bool writing_ = false;
  std::array<std::byte, max_datagram_bytes> outgoing_{};
};

}  // namespace throng::io::websocket
