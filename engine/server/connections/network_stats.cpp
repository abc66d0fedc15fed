// The network's statistics, connection samples and byte counts.
#include <utility>

#include "engine/server/connections/network.hpp"

namespace throng::server {

void Network::add_stats(ServerStats& stats) const {
  stats.connections = count();
  stats.disconnects = disconnects_;
  for (const Shard& shard : shards_) {
    stats.traffic += shard.other_traffic;
    for (Connection* connection : shard.connections) {
      stats.traffic += connection->link().traffic();
    }
  }
  stats.io_backend = "none";
  if (local_) {
    stats.traffic += local_->traffic();
  }
  if (remote_) {
    stats.traffic += remote_->traffic();
    io::ListenerStats listener = remote_->listener().stats();
    stats.send_failures = listener.send_failures;
    stats.transport_exceptions = listener.transport_exceptions;
    stats.websocket = listener.websocket;
    stats.kernel_drops = listener.kernel_drops;
    stats.receive_buffer_bytes = listener.receive_buffer_bytes;
    stats.io_backend = std::move(listener.backend);
    stats.io_note = std::move(listener.note);
  }
}

std::optional<ConnectionSample> Network::sample(std::uint32_t index, const World& world) {
  Connection* connection = connections_[index].get();
  if (connection == nullptr || !connection->peer().in_level || connection->link().ending()) {
    return std::nullopt;
  }
  return ConnectionSample{.stats = connection->link().stats(),
                          .budget_use = connection->take_budget_use(environment_.clock->now()),
                          .update_age_seconds = connection->peer().replicator.longest_wait(world) /
                                                config_.server.tick_rate};
}

void Network::count_bytes(ByteCountUser who, bool on) {
  wants_bytes_[static_cast<std::size_t>(who)] = on;
  const bool wanted = wants_bytes_[0] || wants_bytes_[1];
  for (Worker& worker : scratch_) {
    if (wanted && !worker.tally) {
      worker.tally.emplace(layout_);
    }
    worker.replicator.tally = wanted ? &*worker.tally : nullptr;
  }
}

ByteCounts Network::byte_counts() const {
  ByteTally total(layout_);
  for (const Worker& worker : scratch_) {
    if (worker.tally) {
      total += *worker.tally;
    }
  }
  ByteCounts counts = total.counts();
  counts.ticks = counted_ticks_;
  return counts;
}

PathCounts Network::path_counts() const {
  PathCounts total;
  for (const Worker& worker : scratch_) {
    total.sweeps += worker.replicator.sweeps;
    total.rule_queries += worker.replicator.rule_queries;
    total.gathers += worker.replicator.gathers;
    total.rechecks += worker.replicator.rechecks;
    total.rankings += worker.replicator.rankings;
    total.encodings += worker.replicator.encodings.made();
  }
  return total;
}

void Network::validate(const World& world) const {
  for (const WriteEntry& entry : order_) {
    if (const link::Link& link = entry.connection->link(); !link.ending()) {
      entry.connection->peer().replicator.validate(world, link::connection_index(link.id()));
    }
  }
}

}  // namespace throng::server
