#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include <throng/server.hpp>

#include "host/cluster_part.hpp"
#include "host/telemetry/heartbeat.hpp"
#include "host/telemetry/log.hpp"

namespace throng::host {

/// A histogram that one thread fills. The histograms of prometheus-cpp would share a lock with each
/// scrape.
struct Distribution {
  static constexpr std::size_t most_bounds = 19;

  std::span<const double> bounds{};
  /// One for each bound, and one for what is above the last.
  std::array<std::uint64_t, most_bounds + 1> counts{};
  double sum = 0;

  void add(double value) {
    ++counts[static_cast<std::size_t>(std::ranges::lower_bound(bounds, value) - bounds.begin())];
    sum += value;
  }
};

/// The game's thread calls count_tick() after each tick, and publish() about once a second. Any
/// thread may call text(), which prints the figures last published.
class Metrics {
 public:
  struct Totals {
    ServerStats stats{};
    bool draining = false;
    bool recording_failed = false;
    bool store_failed = false;
    std::uint64_t saves = 0;
    double save_seconds = 0;
    ClusterStatus cluster{};
  };

  struct Figures {
    Totals totals{};
    std::uint64_t overruns = 0;
    Distribution tick{};
    std::array<Distribution, 5> steps{};  ///< In the order of TickTimes.
    Distribution round_trip{};
    Distribution loss{};
    Distribution budget_use{};
    Distribution update_age{};
  };

  Metrics(const ServerOptions& options, const Heartbeat& heartbeat, const Log& log);

  /// Also samples a share of the connections, so that each is sampled once a second.
  void count_tick(Server& server);
  /// Hands `totals` and the counts so far to text(). If text() holds the lock, this skips the
  /// handover and does not wait.
  void publish(Totals totals);

  /// In Prometheus's text format. Safe from any thread.
  [[nodiscard]] std::string text() const;

 private:
  std::uint32_t tick_rate_;
  std::uint32_t max_players_;
  const Heartbeat* heartbeat_;
  const Log* log_;
  Figures counted_;
  std::uint32_t first_connection_ = 0;

  mutable std::mutex mutex_;
  Figures published_;
};

}  // namespace throng::host
