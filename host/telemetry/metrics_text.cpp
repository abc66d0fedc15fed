// The name and meaning of each metric. docs/operations.md lists them, and deploy/ uses them.
#include <ctime>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include <prometheus/text_serializer.h>

#include "host/telemetry/metrics.hpp"

namespace throng::host {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

class Page {
 public:
  /// Starts a metric family. Later calls of add() belong to it.
  void begin(MetricType type, const std::string& name, const char* help) {
    families_.push_back({.name = "throng_" + name, .help = help, .type = type, .metric = {}});
  }

  template <class Number>
  void add(Number number, Labels labels = {}) {
    ClientMetric& metric = next(std::move(labels));
    metric.counter.value = metric.gauge.value = static_cast<double>(number);
  }

  void add(const Distribution& values, Labels labels = {}) {
    ClientMetric::Histogram& histogram = next(std::move(labels)).histogram;
    histogram.sample_sum = values.sum;
    for (std::size_t i = 0; i <= values.bounds.size(); ++i) {
      histogram.sample_count += values.counts.at(i);
      histogram.bucket.push_back({.cumulative_count = histogram.sample_count,
                                  .upper_bound = i < values.bounds.size()
                                                     ? values.bounds[i]
                                                     : std::numeric_limits<double>::infinity()});
    }
  }

  /// Adds zeros too: Prometheus's rate() misses the first increase of a series that starts above 0.
  template <class Reason>
  void add_reasons(const Counts<Reason>& counts) {
    for (std::size_t number = 0; number < Counts<Reason>::capacity; ++number) {
      if (const auto reason = static_cast<Reason>(number); to_string(reason) != "unknown") {
        add(counts[reason], {{.name = "reason", .value = std::string(to_string(reason))}});
      }
    }
  }

  template <class Number>
  void counter(const std::string& name, const char* help, Number number) {
    begin(MetricType::Counter, name, help);
    add(number);
  }

  template <class Number>
  void gauge(const std::string& name, const char* help, Number number) {
    begin(MetricType::Gauge, name, help);
    add(number);
  }

  void histogram(const std::string& name, const char* help, const Distribution& values) {
    begin(MetricType::Histogram, name, help);
    add(values);
  }

  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  ClientMetric& next(Labels labels) {
    ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    return metric;
  }

  std::vector<prometheus::MetricFamily> families_;
};

void add_ticks(Page& page, const Metrics::Figures& figures) {
  page.histogram("tick_duration_seconds", "Wall time of a tick, without the wait for the next.",
                 figures.tick);
  page.begin(MetricType::Histogram, "step_duration_seconds", "Wall time of each step of a tick.");
  constexpr std::array names{"read", "game", "freeze", "index", "write"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    page.add(figures.steps.at(i), {{.name = "step", .value = names.at(i)}});
  }
  page.counter("tick_overruns_total", "Ticks that took longer than the tick period.",
               figures.overruns);
  page.counter("skipped_ticks_total", "Ticks that were left out to catch up.",
               figures.totals.stats.skipped_ticks);
}

void add_traffic(Page& page, const ServerStats& stats) {
  const Traffic& traffic = stats.traffic;
  page.counter("sent_bytes_total", "UDP payload sent.", traffic.bytes_sent);
  page.counter("received_bytes_total", "UDP payload received.", traffic.bytes_received);
  page.counter("sent_datagrams_total", "Datagrams sent.", traffic.datagrams_sent);
  page.counter("received_datagrams_total", "Datagrams received.", traffic.datagrams_received);
  page.counter("send_failures_total", "Datagrams that the kernel or the transport refused to send.",
               stats.send_failures);
  page.counter("transport_exceptions_total", "Calls of the game's own transport that threw.",
               stats.transport_exceptions);
  page.counter("unreliable_dropped_total",
               "Unreliable calls and messages that found no room in a budget.",
               traffic.unreliable_dropped);
  page.begin(MetricType::Counter, "dropped_datagrams_total",
             "Datagrams that arrived and were thrown away, here or by the kernel.");
  page.add_reasons(traffic.drops);
  page.add(stats.kernel_drops, {{.name = "reason", .value = "kernel"}});
  page.begin(MetricType::Counter, "disconnects_total",
             "Connections that have ended, refused logins among them.");
  page.add_reasons(stats.disconnects);
}

void add_connections(Page& page, const Metrics::Figures& figures) {
  page.histogram("round_trip_seconds", "Round trip of each connection, once a second.",
                 figures.round_trip);
  page.histogram("loss_ratio", "Recent packet loss to each connection, once a second.",
                 figures.loss);
  page.histogram("budget_use_ratio", "Bytes sent to each connection over its budget, each second.",
                 figures.budget_use);
  page.histogram("update_age_seconds",
                 "How late the most delayed update of each connection is, once a second.",
                 figures.update_age);
}

void add_cluster(Page& page, const ClusterStatus& cluster) {
  using Neighbour = ClusterStatus::Neighbour;
  page.gauge("cluster_lost", "1 while a server of a cluster cannot reach NATS.",
             !cluster.self.name.empty() && !cluster.connected);
  page.gauge("cluster_behind", "1 while the store is from a backup, and is not yet accepted.",
             cluster.behind);
  page.gauge("cluster_awaited_players", "Players whose actors have come, and who have not.",
             cluster.awaited_players);
  page.counter("cluster_sent_bytes_total", "Bytes published to NATS.", cluster.bytes_sent);
  const auto each = [&](MetricType type, const char* name, const char* help, auto figure) {
    page.begin(type, name, help);
    for (const Neighbour& neighbour : cluster.neighbours) {
      page.add(std::invoke(figure, neighbour), {{.name = "server", .value = neighbour.info.name}});
    }
  };
  each(MetricType::Gauge, "cluster_reachable", "1 while that server answers.",
       [](const Neighbour& one) { return one.info.reachable; });
  each(MetricType::Gauge, "cluster_refused", "1 while that server is at odds with this one.",
       [](const Neighbour& one) { return !one.refusal.empty(); });
  each(MetricType::Gauge, "cluster_copies", "Copies of that server's actors.", &Neighbour::copies);
  each(MetricType::Gauge, "cluster_streamed_actors", "Actors of which that server has copies.",
       &Neighbour::streamed);
  each(MetricType::Gauge, "cluster_hand_overs", "Hand-overs to that server that are under way.",
       [](const Neighbour& one) { return one.asked + one.outbox; });
  each(MetricType::Counter, "cluster_hand_overs_sent_total", "Hand-overs to that server, ever.",
       &Neighbour::sent);
  each(MetricType::Counter, "cluster_hand_overs_received_total", "Hand-overs from it, ever.",
       &Neighbour::received);
}

}  // namespace

std::string Metrics::text() const {
  const Figures figures = [&] {
    const std::scoped_lock lock(mutex_);
    return published_;
  }();
  const ServerStats& stats = figures.totals.stats;
  Page page;
  page.gauge("tick_period_seconds", "Time from one tick to the next.", 1.0 / tick_rate_);
  page.gauge("tick_age_seconds", "Time since the last tick ended.", heartbeat_->silence().count());
  add_ticks(page, figures);
  page.counter("cpu_seconds_total", "User and system time of the whole process.",
               static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  page.gauge("players", "Players, those who are logging in included.", stats.players);
  page.gauge("waiting_players", "Players in the login queue, who take no seat.",
             stats.waiting_players);
  page.gauge("max_players", "The limit on players.", max_players_);
  page.gauge("connections", "Open connections.", stats.connections);
  page.gauge("actors", "Actors in the world.", stats.actors);
  page.counter("clamped_values_total", "Values that were out of their range or not a number.",
               stats.clamped_values);
  page.counter("refused_calls_total", "Clients' calls on the wrong class, or with a NaN.",
               stats.refused_calls);
  page.counter("filter_exceptions_total", "Calls of a filter or a custom node that threw.",
               stats.filter_exceptions);
  add_traffic(page, stats);
  add_connections(page, figures);
  page.gauge("draining", "1 once a shutdown has begun.", figures.totals.draining);
  page.gauge("recording_failed", "1 if the recording has stopped by itself.",
             figures.totals.recording_failed);
  page.gauge("websockets", "Open WebSockets.", figures.totals.stats.websocket.sockets);
  page.counter("websocket_refusals_total", "WebSockets that were closed for a limit or a fault.",
               figures.totals.stats.websocket.refusals);
  page.counter("websocket_dropped_datagrams_total",
               "Datagrams for which a slow reader had no room.",
               figures.totals.stats.websocket.dropped_datagrams);
  page.gauge("store_failed", "1 while the world cannot be saved.", figures.totals.store_failed);
  page.counter("saves_total", "Saves of the world that are on the disk.", figures.totals.saves);
  page.gauge("save_seconds", "Time that the store's thread took over the last save.",
             figures.totals.save_seconds);
  add_cluster(page, figures.totals.cluster);
  page.counter("log_dropped_lines_total", "Log lines that were over a limit or found no reader.",
               log_->dropped());
  return page.text();
}

}  // namespace throng::host
