#include "io/websocket/socket_thread.hpp"

#include <utility>

#include <boost/asio/executor_work_guard.hpp>

#include "io/start_thread.hpp"

namespace throng::io::websocket {

SocketThread::SocketThread(std::size_t index, Gate& gate, const Clock& clock,
                           const WebSocketListenerOptions& options)
    : index_(index),
      max_outbox_(1024 + (8 * options.max_sockets)),
      // A link's longest burst is two ticks of its budget. A client's may come late, with others.
      shared_{.gate = gate,
              .clock = clock,
              .queue_bytes = (2 * std::size_t{options.config.connection.bytes_per_second} /
                              options.config.server.tick_rate) +
                             (4 * max_datagram_bytes),
              .frames_per_second = 100 + (4 * options.config.limits.client_packets_per_second)} {
  shared_.deliver = [this](const DatagramView& datagram) {
    const std::scoped_lock lock(sink_mutex_);
    if (sink_ != nullptr) {
      sink_->on_datagrams(index_, {&datagram, 1}, shared_.clock.now());
    }
  };
  shared_.forget = [this](std::uint64_t number) { sessions_.erase(number); };
}

void SocketThread::start() {
  thread_ = start_thread([this] { run(); });
}

void SocketThread::set_sink(DatagramSink* sink) {
  const std::scoped_lock lock(sink_mutex_);
  sink_ = sink;
}

void SocketThread::finish() {
  if (thread_.joinable()) {
    finishing_ = true;
    asio::post(context_, [] {});
    thread_.join();
  }
}

void SocketThread::run() {
  const auto work = asio::make_work_guard(context_);
  // Bounded, so that a flood keeps nobody waiting.
  const auto run_ready = [this] {
    for (std::size_t left = max_outbox_; left != 0 && context_.poll_one() != 0; --left) {
    }
  };
  for (std::uint64_t done = 0; !finishing_;) {
    if (drains_asked_ == done) {
      context_.run_one();
    }
    if (const std::uint64_t asked = drains_asked_; asked != done) {
      run_ready();
      const std::scoped_lock lock(mutex_);
      drains_done_ = done = asked;
      drained_.notify_one();
    }
  }
  run_ready();
}

void SocketThread::ask_for_drain() {
  ++drains_asked_;
  asio::post(context_, [] {});
}

void SocketThread::await_drain(Time deadline) {
  std::unique_lock lock(mutex_);
  drained_.wait_until(lock, deadline, [&] { return drains_done_ == drains_asked_; });
}

void SocketThread::adopt(Socket socket, Session::Arrival arrival) {
  const std::uint64_t number = arrival.number;
  asio::post(context_,
             [this, number,
              session = std::make_shared<Session>(shared_, std::move(socket), std::move(arrival))] {
               sessions_[number] = session;
               session->start();
             });
}

void SocketThread::begin_second() {
  asio::post(context_, [this] {
    const Time now = shared_.clock.now();
    // A session that closes leaves the map.
    for (auto next = sessions_.begin(); next != sessions_.end();) {
      const std::shared_ptr session = (next++)->second;
      session->begin_second(now);
    }
  });
}

void SocketThread::send(std::span<const Datagram> datagrams) {
  // The sink's own answers are to handshakes, which anybody can ask for.
  if (context_.get_executor().running_in_this_thread()) {
    send_now(datagrams, false);
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (outbox_.size() + datagrams.size() > max_outbox_) {
    dropped_ += datagrams.size();
    return;
  }
  if (outbox_.empty()) {
    asio::post(context_, [this] { take_outbox(); });
  }
  outbox_.insert(outbox_.end(), datagrams.begin(), datagrams.end());
}

void SocketThread::take_outbox() {
  sending_.clear();
  {
    const std::scoped_lock lock(mutex_);
    sending_.swap(outbox_);
  }
  send_now(sending_, true);
}

void SocketThread::send_now(std::span<const Datagram> datagrams, bool from_link) {
  const Time now = shared_.clock.now();
  for (const Datagram& datagram : datagrams) {
    if (const auto found = sessions_.find(datagram.path.local.peer().value_or(0));
        found != sessions_.end()) {
      if (from_link) {
        found->second->prolong(now);
      }
      dropped_ += found->second->send(datagram.bytes());
    }
  }
}

}  // namespace throng::io::websocket
