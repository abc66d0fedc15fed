#pragma once

#include <cstddef>
#include <memory>

#include <throng/server_config.hpp>

#include "io/clock.hpp"
#include "io/listener.hpp"

namespace throng::io {

struct WebSocketListenerOptions {
  /// It has passed the server's checks.
  const ServerConfig& config;
  std::size_t threads = 1;
  std::size_t max_sockets = 0;
};

/// Each binary message is one datagram. Throws Error for an address that is in use, or a bad
/// certificate.
///
/// It is weak, and so null in a game that does not link throng::websocket.
[[nodiscard, gnu::weak]] std::shared_ptr<Listener> open_websocket_listener(
    const WebSocketListenerOptions& options, std::shared_ptr<Clock> clock);

}  // namespace throng::io
