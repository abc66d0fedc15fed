#include "host/config/config_keys.hpp"

namespace throng::host {
namespace {

std::vector<Key> section_keys(ServerOptions& server) {
  return {
      {"listen", &server.listen},
      {"open", &server.open},
      {"tick_rate", &server.tick_rate},
      {"max_players", &server.max_players},
      {"max_waiting", &server.max_waiting},
      {"max_seats", &server.max_seats},
      {"game_version", &server.game_version},
      {"min_game_version", &server.min_game_version},
      {"max_game_version", &server.max_game_version},
      {"exact_schema", &server.exact_schema},
      {"allow_tools", &server.allow_tools},
      {"level", &server.level},
      {"threads", &server.threads},
      {"pin_threads", &server.pin_threads},
      {"pin_cores", &server.pin_cores},
      {"receive_threads", &server.receive_threads},
      {"io", &server.io},
  };
}

std::vector<Key> section_keys(ConnectionOptions& connection) {
  return {
      {"bytes_per_second", &connection.bytes_per_second},
      {"timeout_seconds", &connection.timeout_seconds},
      {"resume_seconds", &connection.resume_seconds},
      {"login_timeout_seconds", &connection.login_timeout_seconds},
      {"load_timeout_seconds", &connection.load_timeout_seconds},
  };
}

std::vector<Key> section_keys(Limits& limits) {
  return {
      {"server_message_bytes", &limits.server_message_bytes},
      {"client_message_bytes", &limits.client_message_bytes},
      {"reliable_queue_bytes", &limits.reliable_queue_bytes},
      {"inbox_bytes", &limits.inbox_bytes},
      {"client_bytes_per_second", &limits.client_bytes_per_second},
      {"client_packets_per_second", &limits.client_packets_per_second},
      {"client_calls_per_second", &limits.client_calls_per_second},
      {"handshakes_per_second", &limits.handshakes_per_second},
      {"handshakes_per_address_second", &limits.handshakes_per_address_second},
  };
}

std::vector<Key> section_keys(WebSocketOptions& websocket) {
  return {
      {"listen", &websocket.listen},
      {"certificate_file", &websocket.certificate_file},
      {"key_file", &websocket.key_file},
      {"origins", &websocket.origins},
      {"trusted_proxies", &websocket.trusted_proxies},
      {"max_per_address", &websocket.max_per_address},
  };
}

std::vector<Key> section_keys(LogOptions& log) {
  return {
      {"level", &log.level},
      {"format", &log.format},
      {"lines_per_second", &log.lines_per_second},
  };
}

std::vector<Key> section_keys(AgonesOptions& agones) {
  return {
      {"sidecar_port", &agones.sidecar_port},
      {"ping_seconds", &agones.ping_seconds},
      {"counter", &agones.counter},
      {"self_allocate", &agones.self_allocate},
  };
}

std::vector<Key> section_keys(ClusterOptions& cluster) {
  return {
      {"name", &cluster.name},
      {"nats", &cluster.nats},
      {"world", &cluster.world},
      {"homes", &cluster.homes},
      {"border", &cluster.border},
      {"slack", &cluster.slack},
      {"address", &cluster.address},
      {"websocket_url", &cluster.websocket_url},
      {"credentials_file", &cluster.credentials_file},
      {"token_file", &cluster.token_file},
      {"ca_file", &cluster.ca_file},
  };
}

}  // namespace

std::vector<Section> sections_of(Settings& settings) {
  ServerConfig& config = settings.config;
  return {
      {"server", section_keys(config.server)},
      {"connection", section_keys(config.connection)},
      {"limits", section_keys(config.limits)},
      {"tickets", {{"server_id", &config.tickets.server_id}, {"keys_file", &settings.keys_file}}},
      {"websocket", section_keys(config.websocket)},
      {"log", section_keys(settings.log)},
      {"admin", {{"listen", &settings.admin.listen}, {"token_file", &settings.admin.token_file}}},
      {"health", {{"stall_seconds", &settings.health.stall_seconds}}},
      {"shutdown", {{"drain_seconds", &settings.shutdown.drain_seconds}}},
      {"record",
       {{"file", &settings.record.file}, {"rotate_minutes", &settings.record.rotate_minutes}}},
      {"store", {{"file", &settings.store.file}, {"save_seconds", &settings.store.save_seconds}}},
      {"agones", section_keys(settings.agones)},
      {"cluster", section_keys(settings.cluster)},
  };
}

std::vector<Key> keys_of(NodePolicy& node) {
  return {
      {"kind", &node},
      {"cell_size", &node.cell_size},
      {"up", &node.up},
      {"per_tick", &node.per_tick},
  };
}

std::vector<Key> keys_of(ClassPolicy& policy) {
  return {
      {"nodes", &policy.nodes},
      {"require", &policy.require},
      {"cull_distance", &policy.cull_distance},
      {"leave_margin", &policy.leave_margin},
      {"linger_seconds", &policy.linger_seconds},
      {"on_leave", &policy.on_leave},
      {"nearest", &policy.nearest},
      {"rate", &policy.rate},
      {"behind_factor", &policy.behind_factor},
      {"priority", &policy.priority},
      {"max_wait_seconds", &policy.max_wait_seconds},
      {"max_share", &policy.max_share},
  };
}

std::vector<Key> keys_of(RatePoint& point) {
  return {
      {"distance", &point.distance},
      {"hz", &point.hz},
  };
}

std::vector<Key> keys_of(Zone& zone) {
  return {{"x", &zone.x}, {"y", &zone.y}, {"z", &zone.z}};
}

std::vector<std::string> all_key_names() {
  Settings settings;
  NodePolicy node;
  ClassPolicy policy;
  Zone zone;
  std::vector<Section> sections = sections_of(settings);
  sections.push_back({"zones.NAME", keys_of(zone)});
  sections.push_back({"nodes.NAME", keys_of(node)});
  sections.push_back({"classes.NAME", keys_of(policy)});

  std::vector<std::string> names{"version"};
  for (const Section& section : sections) {
    for (const Key& key : section.keys) {
      names.push_back(std::string(section.name).append(".").append(key.name));
    }
  }
  return names;
}

}  // namespace throng::host
