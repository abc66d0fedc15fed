#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/address_hash.hpp"
#include "io/subnet.hpp"
#include "io/websocket/websocket_listener.hpp"

namespace throng::io::websocket {

/// Decides who may have a socket, and keeps count. Safe from any thread.
class Gate {
 public:
  /// Counts one socket for as long as it lives.
  using Pass = std::shared_ptr<const void>;

  explicit Gate(const WebSocketListenerOptions& options);

  /// Each is null, and notes a refusal, beyond a limit. The first counts the socket in the total.
  [[nodiscard]] Pass admit_socket(const Address& from);
  [[nodiscard]] Pass admit_client(const Address& client);
  /// False once this second has had all its new sockets.
  [[nodiscard]] bool has_handshakes_left() const;
  void begin_second();

  [[nodiscard]] bool is_proxy(const Address& address) const;
  /// The last address in a proxy's X-Forwarded-For that is not itself a proxy: any before it are
  /// the client's own claims. Nothing if it is malformed.
  [[nodiscard]] std::optional<Address> client_behind(const Address& proxy,
                                                     std::string_view forwarded_for) const;
  [[nodiscard]] bool allows_origin(std::string_view origin) const;

  void note_refusal(const Address& client, std::string_view reason);
  void add_stats(ListenerStats& stats) const;

 private:
  struct Use {
    std::uint32_t sockets = 0;
    std::uint32_t handshakes = 0;  ///< In this second.
  };

  WebSocketOptions options_;
  Limits limits_;
  std::size_t max_sockets_;
  std::vector<Subnet> proxies_;

  mutable std::recursive_mutex mutex_;
  std::size_t sockets_ = 0;
  std::uint32_t handshakes_ = 0;
  std::unordered_map<Address, Use, AddressHash> uses_;
  std::uint64_t refusals_ = 0;
  std::string last_refusal_;
};

}  // namespace throng::io::websocket
