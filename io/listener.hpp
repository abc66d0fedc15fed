#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <throng/stats.hpp>

#include "base/time.hpp"
#include "io/datagram.hpp"

namespace throng::io {

/// Takes what a Listener receives.
class DatagramSink {
 public:
  DatagramSink() = default;
  DatagramSink(const DatagramSink&) = delete;
  DatagramSink& operator=(const DatagramSink&) = delete;
  virtual ~DatagramSink() = default;

  /// Calls with the same `receiver` never overlap. The bytes are valid only during the call.
  virtual void on_datagrams(std::size_t receiver, std::span<const DatagramView> datagrams,
                            Time received_at) = 0;
};

struct ListenerStats {
  std::string backend{};
  std::string note{};  ///< Why the back end is not the first choice.
  std::uint64_t receive_buffer_bytes = 0;
  std::uint64_t send_buffer_bytes = 0;
  std::uint64_t kernel_drops = 0;
  std::uint64_t send_failures = 0;
  std::uint64_t send_overflows = 0;  ///< Those of `send_failures` that found the buffer full.
  std::uint64_t transport_exceptions = 0;
  WebSocketStats websocket{};
  std::string websocket_refusal{};  ///< Whom it last refused, and why.
  std::string websocket_trouble{};  ///< What the operator must mend, while that is so.
};

/// The server's end of the network. Call start() once, then drain() and send() in each tick, then
/// stop().
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  /// How many receivers call the sink, each perhaps on a thread of its own.
  [[nodiscard]] virtual std::size_t receivers() const = 0;
  /// Called once. The sink is in use until stop() returns.
  virtual void start(DatagramSink& sink) = 0;
  /// Ends receiving; sending still works. May be called again, and the destructor calls it.
  virtual void stop() = 0;
  /// Returns once the sink has had all that arrived before this call, or after `timeout` of
  /// real time, so that a flood cannot hold up a tick. One thread at a time.
  virtual void drain(Duration timeout) = 0;
  /// Safe from any thread, the sink's included. It waits briefly at most; a failure counts as loss.
  virtual void send(std::span<const Datagram> datagrams) = 0;

  [[nodiscard]] virtual Address address() const = 0;
  [[nodiscard]] virtual ListenerStats stats() const = 0;
};

}  // namespace throng::io
