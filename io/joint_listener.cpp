#include "io/joint_listener.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "io/game_transport.hpp"
#include "io/transport_listener.hpp"

namespace throng::io {
namespace {

/// The added listener's receivers have the highest indices.
class JointListener final : public Listener, private DatagramSink {
 public:
  struct Added {
    std::shared_ptr<Listener> listener;
    /// Its paths have a peer's number in this member.
    Address Path::* marked;
    std::function<void(const ListenerStats& own, ListenerStats& all)> add_stats;
  };

  JointListener(std::shared_ptr<Listener> rest, Added added)
      : rest_(std::move(rest)),
        added_(std::move(added)),
        first_added_(rest_ ? rest_->receivers() : 0) {}
  ~JointListener() override { stop(); }

  [[nodiscard]] std::size_t receivers() const override {
    return first_added_ + added_.listener->receivers();
  }

  void start(DatagramSink& sink) override {
    sink_ = &sink;
    added_.listener->start(*this);
    if (rest_) {
      try {
        rest_->start(sink);
      } catch (...) {
        added_.listener->stop();
        throw;
      }
    }
  }

  void stop() override {
    added_.listener->stop();
    if (rest_) {
      rest_->stop();
    }
  }

  void drain(Duration timeout) override {
    added_.listener->drain(timeout);
    if (rest_) {
      rest_->drain(timeout);
    }
  }

  void send(std::span<const Datagram> datagrams) override {
    const auto is_added = [&](const Datagram& datagram) {
      return (datagram.path.*added_.marked).family == Address::Family::peer;
    };
    while (!datagrams.empty()) {
      const bool for_added = is_added(datagrams.front());
      const auto end = std::ranges::find(datagrams, !for_added, is_added);
      (for_added || !rest_ ? added_.listener : rest_)->send({datagrams.begin(), end});
      datagrams = {end, datagrams.end()};
    }
  }

  [[nodiscard]] Address address() const override { return rest_ ? rest_->address() : Address{}; }

  [[nodiscard]] ListenerStats stats() const override {
    ListenerStats all = rest_ ? rest_->stats() : ListenerStats{.backend = "none"};
    added_.add_stats(added_.listener->stats(), all);
    return all;
  }

 private:
  void on_datagrams(std::size_t receiver, std::span<const DatagramView> datagrams,
                    Time received_at) override {
    sink_->on_datagrams(first_added_ + receiver, datagrams, received_at);
  }

  std::shared_ptr<Listener> rest_;
  Added added_;
  std::size_t first_added_;
  DatagramSink* sink_ = nullptr;
};

}  // namespace

std::shared_ptr<Listener> join_listeners(std::shared_ptr<Listener> rest,
                                         std::shared_ptr<throng::Transport> transport,
                                         std::shared_ptr<Clock> clock, Duration tick_period) {
  if (!transport) {
    return rest;
  }
  const auto guarded = std::make_shared<GameTransport>(std::move(transport));
  return std::make_shared<JointListener>(
      std::move(rest),
      JointListener::Added{.listener = std::make_shared<TransportListener>(
                               guarded, std::move(clock), 1,
                               std::min(TransportListener::max_drain, tick_period / 3)),
                           .marked = &Path::peer,
                           .add_stats = [guarded](const ListenerStats& own, ListenerStats& all) {
                             all.send_failures += own.send_failures;
                             all.transport_exceptions = guarded->exceptions();
                           }});
}

std::shared_ptr<Listener> join_websocket(std::shared_ptr<Listener> rest,
                                         std::shared_ptr<Listener> websocket) {
  return std::make_shared<JointListener>(
      std::move(rest),
      JointListener::Added{.listener = std::move(websocket),
                           .marked = &Path::local,
                           .add_stats = [](const ListenerStats& own, ListenerStats& all) {
                             all.websocket = own.websocket;
                             all.websocket_refusal = own.websocket_refusal;
                             all.websocket_trouble = own.websocket_trouble;
                           }});
}

}  // namespace throng::io
