#include "io/websocket/websocket_listener.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>

#include <throng/error.hpp>

#include "io/websocket/certificate.hpp"
#include "io/websocket/socket_thread.hpp"

// NOLINTBEGIN(misc-no-recursion): an operation starts the next, which is no call within it.
namespace throng::io::websocket {
namespace {

/// The first thread also accepts, and hands each socket to the thread of its number.
class WebSocketListener final : public Listener {
 public:
  WebSocketListener(const WebSocketListenerOptions& options, std::shared_ptr<Clock> clock)
      : clock_(std::move(clock)),
        gate_(options),
        certificate_(options.config.websocket),
        threads_(make_threads(options)),
        acceptor_(threads_.front().context()),
        timer_(threads_.front().context()) {
    const Address wanted = Address::resolve(options.config.websocket.listen);
    try {
      acceptor_.open(to_endpoint(wanted).protocol());
      acceptor_.set_option(asio::socket_base::reuse_address(true));
      if (wanted.family == Address::Family::ipv6) {
        acceptor_.set_option(asio::ip::v6_only(false));
      }
      acceptor_.bind(to_endpoint(wanted));
      acceptor_.listen();
      acceptor_.non_blocking(true);
      // Otherwise Asio would wait for the next caller.
      acceptor_.set_option(asio::socket_base::enable_connection_aborted(true));
      address_ = from_endpoint(acceptor_.local_endpoint());
    } catch (const boost::system::system_error& error) {
      throw Error("websocket.listen: cannot listen on " + wanted.to_string() + ": " +
                  error.code().message());
    }
  }

  ~WebSocketListener() override {
    stop();
    std::ranges::for_each(threads_, &SocketThread::finish);
  }

  [[nodiscard]] std::size_t receivers() const override { return threads_.size(); }

  void start(DatagramSink& sink) override {
    await_sockets();
    await_second();
    std::ranges::for_each(threads_, &SocketThread::start);
    std::ranges::for_each(threads_, [&](SocketThread& thread) { thread.set_sink(&sink); });
  }

  void stop() override {
    std::ranges::for_each(threads_, [](SocketThread& thread) { thread.set_sink(nullptr); });
  }

  void drain(Duration timeout) override {
    const Time deadline =
        std::chrono::steady_clock::now() + std::min<Duration>(timeout, std::chrono::hours(24));
    std::ranges::for_each(threads_, &SocketThread::ask_for_drain);
    std::ranges::for_each(threads_, [&](SocketThread& thread) { thread.await_drain(deadline); });
  }

  void send(std::span<const Datagram> datagrams) override {
    const auto thread_of = [&](const Datagram& datagram) {
      return datagram.path.local.peer().value_or(0) % threads_.size();
    };
    while (!datagrams.empty()) {
      const std::size_t thread = thread_of(datagrams.front());
      const auto end = std::ranges::find_if(
          datagrams, [&](const Datagram& one) { return thread_of(one) != thread; });
      threads_[thread].send({datagrams.begin(), end});
      datagrams = {end, datagrams.end()};
    }
  }

  [[nodiscard]] Address address() const override { return address_; }

  [[nodiscard]] ListenerStats stats() const override {
    ListenerStats stats{.websocket = {.address = address_}};
    gate_.add_stats(stats);
    for (const SocketThread& thread : threads_) {
      stats.websocket.dropped_datagrams += thread.dropped();
    }
    const std::scoped_lock lock(mutex_);
    stats.websocket_trouble = trouble_;
    return stats;
  }

 private:
  std::deque<SocketThread> make_threads(const WebSocketListenerOptions& options) {
    std::deque<SocketThread> threads;
    while (threads.size() < options.threads) {
      threads.emplace_back(threads.size(), gate_, *clock_, options);
    }
    return threads;
  }

  void await_sockets() {
    accepting_ = true;
    acceptor_.async_wait(asio::socket_base::wait_read, [this](ErrorCode /*error*/) { accept(); });
  }

  /// At a limit it pauses until the next second, and the kernel keeps those who come.
  void accept() {
    constexpr int most_at_once = 16;
    for (int count = 0; count < most_at_once; ++count) {
      SocketThread& thread = threads_[next_number_ % threads_.size()];
      Socket socket(thread.context());
      asio::ip::tcp::endpoint endpoint;
      ErrorCode error;
      if (!gate_.has_handshakes_left()) {
        accepting_ = false;
        return;
      }
      if (static_cast<void>(acceptor_.accept(socket, endpoint, error));
          error == asio::error::would_block) {
        await_sockets();
        return;
      }
      if (error == asio::error::connection_aborted) {
        continue;
      }
      if (error) {
        accept_problem_ =
            "cannot accept a socket: " + error.message() + "; check the limit on open files";
        accepting_ = false;
        return;
      }
      hand_over(std::move(socket), from_endpoint(endpoint), thread);
    }
    asio::post(acceptor_.get_executor(), [this] { accept(); });
  }

  void hand_over(Socket socket, const Address& from, SocketThread& thread) {
    accept_problem_.clear();
    const bool is_proxy = gate_.is_proxy(from);
    Session::Arrival arrival{.number = next_number_,
                             .from = from,
                             .tls = certificate_.context(),
                             .client_pass = is_proxy ? nullptr : gate_.admit_client(from)};
    arrival.socket_pass = is_proxy || arrival.client_pass ? gate_.admit_socket(from) : nullptr;
    if (arrival.socket_pass) {
      ++next_number_;
      thread.adopt(std::move(socket), std::move(arrival));
    }
  }

  void await_second() {
    timer_.expires_after(std::chrono::seconds(1));
    timer_.async_wait([this](ErrorCode /*error*/) {
      gate_.begin_second();
      certificate_.refresh();
      std::ranges::for_each(threads_, &SocketThread::begin_second);
      if (!accepting_) {
        accepting_ = true;
        accept();
      }
      await_second();
      const std::scoped_lock lock(mutex_);
      trouble_ = certificate_.problem().empty()
                     ? accept_problem_
                     : certificate_.problem() + "; the last good one stays in use";
    });
  }

  std::shared_ptr<Clock> clock_;
  Gate gate_;
  Certificate certificate_;
  std::deque<SocketThread> threads_;
  asio::ip::tcp::acceptor acceptor_;
  asio::steady_timer timer_;
  Address address_;
  std::uint64_t next_number_ = 1;
  bool accepting_ = false;
  std::string accept_problem_;

  mutable std::mutex mutex_;
  std::string trouble_;
};

}  // namespace
}  // namespace throng::io::websocket
// NOLINTEND(misc-no-recursion)

std::shared_ptr<throng::io::Listener> throng::io::open_websocket_listener(
    const WebSocketListenerOptions& options, std::shared_ptr<Clock> clock) {
  return std::make_shared<websocket::WebSocketListener>(options, std::move(clock));
}

/// A weak reference alone would not bring this file into a game, so the target tells the linker
/// that this is needed.
// Its name does not begin with throng_, which the C library would export.
extern "C" const char anchor_of_throng_websocket = 0;
