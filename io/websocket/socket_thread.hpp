#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "io/websocket/session.hpp"

namespace throng::io::websocket {

/// One thread, and the sessions that it serves. Any thread may call it.
class SocketThread {
 public:
  SocketThread(std::size_t index, Gate& gate, const Clock& clock,
               const WebSocketListenerOptions& options);
  SocketThread(const SocketThread&) = delete;
  SocketThread& operator=(const SocketThread&) = delete;
  ~SocketThread() { finish(); }

  [[nodiscard]] asio::io_context& context() { return context_; }
  void start();
  /// Once it returns, the last sink is not called again. It may be null.
  void set_sink(DatagramSink* sink);
  /// Writes what it can without waiting, and ends the thread.
  void finish();

  /// The socket is of context().
  void adopt(Socket socket, Session::Arrival arrival);
  void begin_second();
  /// All are for its sessions.
  void send(std::span<const Datagram> datagrams);
  void ask_for_drain();
  void await_drain(Time deadline);
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  void run();
  void send_now(std::span<const Datagram> datagrams, bool from_link);
  void take_outbox();

  std::size_t index_;
  std::size_t max_outbox_;
  Session::Shared shared_;
  asio::io_context context_{1};
  std::unordered_map<std::uint64_t, std::shared_ptr<Session>> sessions_;
  std::vector<Datagram> sending_;
  std::atomic<std::uint64_t> dropped_ = 0;
  std::atomic<bool> finishing_ = false;

  std::mutex sink_mutex_;
  DatagramSink* sink_ = nullptr;

  std::mutex mutex_;
  std::vector<Datagram> outbox_;
  std::condition_variable drained_;
  std::atomic<std::uint64_t> drains_asked_ = 0;
  std::uint64_t drains_done_ = 0;
  std::thread thread_;
};

}  // namespace throng::io::websocket
