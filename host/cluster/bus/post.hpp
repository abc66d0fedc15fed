#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "host/cluster/bus/bus.hpp"
#include "host/cluster/bus/letters.hpp"

namespace throng::cluster {

/// One run of one store.
struct Sender {
  StoreId store{};
  std::uint64_t epoch = 0;  ///< Rises with each start.
};

/// Puts letters on the bus in pieces that NATS takes, and joins those that arrive.
class Post {
 public:
  struct Mail {
    Sender from{};
    Letter letter{};
  };

  Post(Bus& bus, const std::string& world, Sender self);

  void send(const StoreId& to, Letter letter) { publish("to." + to, std::move(letter)); }
  void send_to_all(Letter letter) { publish("all", std::move(letter)); }
  void send_to_topic(const std::string& topic, Letter letter) {
    publish("topic." + topic, std::move(letter));
  }
  void set_subscribed(const std::string& topic, bool subscribed) {
    bus_.set_subscribed(prefix_ + "topic." + topic, subscribed);
  }

  /// Gives the letter that this message ends, if it is whole and well formed.
  [[nodiscard]] std::optional<Mail> open(std::string_view message);
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  /// The start of a letter. Only one from each store is kept, since its pieces come in a row.
  struct Partial {
    std::uint64_t epoch = 0;
    std::uint64_t letter = 0;
    std::string bytes{};
  };

  void publish(const std::string& subject, Letter letter);

  Bus& bus_;
  std::string prefix_;
  Sender self_;
  std::uint64_t letters_ = 0;
  std::uint64_t bytes_sent_ = 0;
  std::map<StoreId, Partial> partials_;
};

}  // namespace throng::cluster
