#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "io/websocket/channel.hpp"
#include "io/websocket/gate.hpp"

namespace throng::io::websocket {

/// The server's side of one socket.
class Session final : public Channel {
 public:
  /// What all the sessions of one thread share. It outlives them.
  struct Shared {
    Gate& gate;
    const Clock& clock;
    std::size_t queue_bytes = 0;
    std::uint32_t frames_per_second = 0;
    std::function<void(const DatagramView&)> deliver{};
    std::function<void(std::uint64_t number)> forget{};
  };

  struct Arrival {
    std::uint64_t number = 0;
    Address from{};
    TlsContext tls{};
    Gate::Pass socket_pass{};
    Gate::Pass client_pass{};  ///< Null for a proxy, until it has named its client.
  };

  Session(Shared& shared, Socket socket, Arrival arrival);

  void start();
  /// A link uses the socket, so that is kept for a while longer.
  void prolong(Time now);
  /// Closes a socket whose time is up.
  void begin_second(Time now);

 private:
  struct Request {
    beast::flat_buffer buffer;
    beast::http::request_parser<beast::http::empty_body> parser;
    std::string reply;
  };

  void read_request();
  void answer_request();
  void refuse(std::string_view status, const std::string& reason);
  /// False once there have been too many.
  bool count(std::uint32_t& so_far);
  void on_datagram(std::span<const std::byte> bytes) override;
  void on_closed(std::string_view fault) override;

  Shared& shared_;
  Arrival arrival_;
  Path path_;
  Time deadline_;
  bool has_had_link_ = false;
  std::uint32_t frames_ = 0;  ///< In this second, as is the next.
  std::uint32_t reads_ = 0;
  std::unique_ptr<Request> request_ = std::make_unique<Request>();
};

}  // namespace throng::io::websocket
