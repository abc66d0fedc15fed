#pragma once

#include <memory>
#include <string_view>

#include "base/time.hpp"
#include "io/transport.hpp"

namespace throng::io {

/// Opens WebSockets to one server, for bots and tests. One thread uses it and all that it opens.
class WebSocketDialer {
 public:
  /// For `ws://HOST:PORT/PATH` or `wss://`, where the port and the path may be left out. `wss://`
  /// trusts the system's authorities. Throws Error.
  explicit WebSocketDialer(std::string_view url);

  [[nodiscard]] const Address& server() const;
  /// Datagrams wait until it has connected. If it cannot, they are lost.
  [[nodiscard]] std::shared_ptr<Transport> open() const;
  /// Connects once. Throws Error, which says why that failed.
  void probe(Duration timeout) const;

  struct Target;

 private:
  std::shared_ptr<Target> target_;
};

}  // namespace throng::io
