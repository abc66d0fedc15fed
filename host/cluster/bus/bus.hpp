#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace throng::cluster {

/// How long the directory keeps a listing that is not renewed.
inline constexpr std::chrono::seconds listing_lifetime{10};

/// What a cluster needs of NATS. One thread uses it, and no call waits. What one server publishes
/// arrives in order, or is lost.
class Bus {
 public:
  struct State {
    bool connected = false;
    std::string trouble{};  ///< Why it is not connected, or has no directory.
    std::size_t max_payload = 0;
  };

  struct News {
    /// Each as it is put in the directory, and on connecting all that are there.
    std::vector<std::string> listings{};
    std::vector<std::string> messages{};
  };

  Bus() = default;
  Bus(const Bus&) = delete;
  Bus& operator=(const Bus&) = delete;
  virtual ~Bus() = default;

  virtual void publish(std::string subject, std::string bytes) = 0;
  /// A subscription outlasts the connection.
  virtual void set_subscribed(std::string subject, bool subscribed) = 0;
  /// An empty listing takes the key out of the directory.
  virtual void list(const std::string& key, std::string listing) = 0;
  [[nodiscard]] virtual News take_news() = 0;
  [[nodiscard]] virtual State state() = 0;
};

}  // namespace throng::cluster
