#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/bind_handler.hpp>
#include <boost/beast/websocket/teardown.hpp>

#include <throng/address.hpp>

namespace throng::io::websocket {

namespace asio = boost::asio;
namespace beast = boost::beast;

using ErrorCode = boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
using TlsContext = std::shared_ptr<asio::ssl::context>;

[[nodiscard]] asio::ip::tcp::endpoint to_endpoint(const Address& address);
[[nodiscard]] Address from_endpoint(const asio::ip::tcp::endpoint& endpoint);

// NOLINTBEGIN(misc-no-recursion): an operation starts the next, which is no call within it.
/// TCP with or without TLS, as one type, so that Beast is compiled once.
class ByteStream {
 public:
  using executor_type = Socket::executor_type;  // NOLINT(readability-identifier-naming)
  using Tls = asio::ssl::stream<Socket&>;

  /// `context` may be null.
  ByteStream(Socket socket, const TlsContext& context)
      : socket_(std::move(socket)),
        tls_(context ? std::make_unique<Tls>(socket_, *context) : nullptr),
        context_(context) {}

  [[nodiscard]] executor_type get_executor() noexcept { return socket_.get_executor(); }
  [[nodiscard]] Socket& next_layer() { return socket_; }
  /// `hook` may close the socket.
  void before_each_read(std::function<void()> hook) { before_read_ = std::move(hook); }
  /// Null for plain TCP.
  [[nodiscard]] Tls* tls() { return tls_.get(); }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (before_read_) {
      before_read_();
    }
    tls_ ? tls_->async_read_some(buffers, std::forward<Handler>(handler))
         : socket_.async_read_some(buffers, std::forward<Handler>(handler));
  }
  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    tls_ ? tls_->async_write_some(buffers, std::forward<Handler>(handler))
         : socket_.async_write_some(buffers, std::forward<Handler>(handler));
  }

 private:
  Socket socket_;
  std::unique_ptr<Tls> tls_;
  TlsContext context_;
  std::function<void()> before_read_;
};

/// Beast calls this after the close frames. The link has its own close, so nothing is waited for.
template <class Handler>
void async_teardown(beast::role_type /*role*/, ByteStream& stream, Handler&& handler) {
  asio::post(stream.get_executor(),
             beast::bind_front_handler(std::forward<Handler>(handler), ErrorCode()));
}
// NOLINTEND(misc-no-recursion)

}  // namespace throng::io::websocket
