#include "bench/report.hpp"

#include <numeric>

namespace throng::bench {

std::uint32_t BotsReport::disconnects() const {
  return std::reduce(disconnect_reasons.begin(), disconnect_reasons.end());
}

double BotsReport::updates_per_connection_tick() const {
  return per(updates, joined * ticks);
}

bool BotsReport::passed() const {
  return joined == players && disconnects() == 0 && echo_errors == 0 && wrong.total() == 0;
}

double ServerReport::seconds() const {
  return per(ticks + skipped_ticks, workload.tick_rate);
}

double ServerReport::cpu_us_per_connection_tick() const {
  return per(cpu_seconds * 1e6, connection_ticks);
}

double ServerReport::connections_per_core() const {
  return per(1e6, workload.tick_rate * cpu_us_per_connection_tick());
}

double ServerReport::bytes_per_connection_second() const {
  const std::uint64_t bytes = traffic.bytes_sent + traffic.datagrams_sent * header_bytes;
  return per(bytes, per(connection_ticks, ticks) * seconds());
}

double ServerReport::step_ms(std::chrono::nanoseconds total) const {
  return per(total.count(), ticks) / 1e6;
}

double BenchReport::bytes_per_update() const {
  return per(server.traffic.bytes_sent, bots.updates);
}

double BenchReport::enet_ratio() const {
  return enet ? per(enet->cpu_us_per_connection_tick, server.cpu_us_per_connection_tick()) : 0;
}

double BenchReport::enet_sockets_ratio() const {
  return enet && floor
             ? per(enet->cpu_us_per_connection_tick, floor->sockets_us_per_connection_tick)
             : 0;
}

double BenchReport::floor_ratio() const {
  return floor ? per(server.cpu_us_per_connection_tick(), floor->cpu_us_per_connection_tick) : 0;
}

}  // namespace throng::bench
