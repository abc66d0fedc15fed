#include "engine/server/config_check.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <throng/address.hpp>
#include <throng/error.hpp>

#include "engine/link/link.hpp"
#include "engine/protocol/control.hpp"
#include "io/subnet.hpp"
#include "relevancy/rules/compiled_policy.hpp"
#include "scheduler/cores.hpp"

namespace throng::server {
namespace {

std::string to_text(double number) {
  std::array<char, 32> buffer{};
  const char* end =
      std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::general, 12).ptr;
  return {buffer.cbegin(), end};
}

/// Runs checks on the settings of one section after another, and keeps the first fault.
class Checker {
 public:
  void section(std::string name) { section_ = std::move(name); }

  void require(bool holds, std::string_view key, const std::string& problem) {
    if (!holds && !fault_) {
      fault_ = {.key = key.empty() ? section_ : section_ + '.' + std::string(key),
                .problem = problem};
    }
  }

  void range(std::string_view key, double value, double min, double max, const char* why = "") {
    require(
        value >= min && value <= max, key,
        "must be from " + to_text(min) + " to " + to_text(max) + why + ", not " + to_text(value));
  }

  [[nodiscard]] std::optional<ConfigFault> fault() const { return fault_; }

 private:
  std::string section_;
  std::optional<ConfigFault> fault_;
};

void check_listen(Checker& check, const ServerConfig& config, const std::string& listen) {
  try {
    check.require(listen.empty() || Address::resolve(listen).is_loopback() || config.server.open ||
                      !config.tickets.keys.empty(),
                  "listen",
                  "is a public address: give ticket keys, or set server.open to admit anybody");
  } catch (const Error& error) {
    check.require(false, "listen", std::string("is no address to listen on: ") + error.what());
  }
}

void check_server(Checker& check, const ServerConfig& config) {
  const ServerOptions& server = config.server;
  check.section("server");
  check.range("tick_rate", server.tick_rate, 1, 1000);
  check.range("max_players", server.max_players, 1, 1'000'000);
  check.range("max_waiting", server.max_waiting, 0, 1'000'000);
  check.range("min_game_version", server.min_game_version, 0, server.game_version,
              " (game_version)");
  check.require(server.max_game_version == 0 || server.max_game_version >= server.game_version,
                "max_game_version", "must be 0, or at least game_version");
  check.range("max_seats", server.max_seats, 1, protocol::max_seats);
  check.range("threads", server.threads, 0, 1024);
  if (!server.pin_cores.empty()) {
    check.require(scheduler::parse_cores(server.pin_cores).has_value(), "pin_cores",
                  "must be like \"4-7,12\", with no core twice");
  }
  check.range("receive_threads", server.receive_threads, 0, 64);
  check.require(server.level.size() <= protocol::max_level_bytes, "level", "may have 1024 bytes");
  check.require(!config.transport || server.open || !config.tickets.keys.empty(), "open",
                "must be set, or ticket keys given, since strangers can reach a transport");
  check_listen(check, config, server.listen);
}

void check_websocket(Checker& check, const ServerConfig& config) {
  const WebSocketOptions& options = config.websocket;
  check.section("websocket");
  check_listen(check, config, options.listen);
  check.require(options.certificate_file.empty() == options.key_file.empty(),
                options.key_file.empty() ? "certificate_file" : "key_file",
                "is set alone; TLS needs both a certificate_file and a key_file");
  for (const std::string& origin : options.origins) {
    const std::size_t scheme = origin.find("://");
    check.require(
        origin == "*" || origin == "null" ||
            (scheme != std::string::npos && scheme + 3 < origin.size() &&
             origin.find_first_of("/* ", scheme + 3) == std::string::npos),
        "origins",
        "has \"" + origin +
            R"("; write each like "https://play.example.com", with no path, or give "*")");
  }
  for (const std::string& proxy : options.trusted_proxies) {
    check.require(io::Subnet::parse(proxy).has_value(), "trusted_proxies",
                  "has \"" + proxy + R"("; write each like "10.0.0.7" or "10.0.0.0/8")");
  }
  check.require(
      options.trusted_proxies.empty() || config.server.open || !config.tickets.keys.empty(),
      "trusted_proxies",
      "lets strangers reach the server: give ticket keys, or set server.open to admit anybody");
  check.range("max_per_address", options.max_per_address, 1, 1'000'000);
}

void check_limits(Checker& check, const ServerConfig& config) {
  const double least_rate = double{link::min_bytes_per_tick} * config.server.tick_rate;
  const char* for_acks = " (150 for each tick of a second, to carry acknowledgements)";
  check.section("connection");
  check.range("bytes_per_second", config.connection.bytes_per_second, least_rate, 1e9, for_acks);
  check.range("timeout_seconds", config.connection.timeout_seconds, 3, 86'400);
  check.range("resume_seconds", config.connection.resume_seconds, 0, 3600);
  check.range("login_timeout_seconds", config.connection.login_timeout_seconds, 1, 86'400);
  check.range("load_timeout_seconds", config.connection.load_timeout_seconds, 1, 86'400);

  const Limits& limits = config.limits;
  const double largest = std::max(limits.server_message_bytes, limits.client_message_bytes);
  check.section("limits");
  check.range("server_message_bytes", limits.server_message_bytes, 2048, 1U << 28U);
  check.range("client_message_bytes", limits.client_message_bytes, 2048, 1U << 28U);
  check.range("reliable_queue_bytes", limits.reliable_queue_bytes, largest * 1.5, 1U << 30U,
              " (one and a half of the largest message)");
  check.range("inbox_bytes", limits.inbox_bytes, 1024, 1U << 30U);
  check.range("client_bytes_per_second", limits.client_bytes_per_second, least_rate, 1e9, for_acks);
  check.range("client_packets_per_second", limits.client_packets_per_second, 10, 100'000);
  check.range("client_calls_per_second", limits.client_calls_per_second, 10, 1e7);
  check.range("handshakes_per_second", limits.handshakes_per_second, 1, 100'000);
  check.range("handshakes_per_address_second", limits.handshakes_per_address_second, 1, 100'000);
  check.section("tickets");
  check.require(config.tickets.server_id.size() <= link::max_ticket_id_bytes, "server_id",
                "may have 64 bytes");
}

void check_nodes(Checker& check, const Policy& policy) {
  for (const auto& [name, node] : policy.nodes) {
    check.section("nodes." + name);
    check.range("cell_size", node.cell_size, 1e-3, 1e9);
    check.range("per_tick", node.per_tick, 1, 1e6);
    const auto kind = policy.custom_kinds.find(node.custom_kind);
    check.require(
        node.kind != NodeKind::custom || (kind != policy.custom_kinds.end() && kind->second),
        "kind", "is \"" + node.custom_kind + "\", which the game has not registered");
  }
}

void check_node_names(Checker& check, const char* key, const std::vector<std::string>& names,
                      const Policy& policy) {
  for (const std::string& name : names) {
    check.require(policy.nodes.contains(name), key, "names \"" + name + "\", which is no node");
  }
}

void check_class(Checker& check, const ClassPolicy& rules, const Policy& policy) {
  check_node_names(check, "nodes", rules.nodes, policy);
  check_node_names(check, "require", rules.require, policy);
  check.range("cull_distance", rules.cull_distance, 1e-3, 1e9);
  check.range("leave_margin", rules.leave_margin, 0, 1e9);
  check.range("linger_seconds", rules.linger_seconds, 0, 3600);
  check.range("behind_factor", rules.behind_factor, 0.01, 1);
  check.range("priority", rules.priority, 1e-3, 1e6);
  check.range("max_wait_seconds", rules.max_wait_seconds, 1e-3, 60);
  check.range("max_share", rules.max_share, 0.01, 1);
  double last = -1;
  for (const RatePoint& point : rules.rate) {
    check.require(point.distance > last && point.distance >= 0 && point.distance <= 1e9, "rate",
                  "needs distances that rise, from 0 to 1e9");
    check.require(point.hz >= 0.02 && point.hz <= 1000, "rate",
                  "needs each hz from 0.02 to 1000, not " + to_text(point.hz));
    check.require(point.hz * rules.max_wait_seconds >= 1 - 1e-9, "rate",
                  "has " + to_text(point.hz) +
                      " hz, which is slower than max_wait_seconds allows; raise that to " +
                      to_text(1 / point.hz) + " or more");
    last = point.distance;
  }
}

/// Null if there is no such class of actor.
const ClassInfo* find_actor_class(const SchemaInfo& schema, const std::string& name) {
  const auto found = std::ranges::find_if(schema.classes, [&](const ClassInfo& entry) {
    return entry.state.name == name && !entry.is_subobject;
  });
  return found == schema.classes.end() ? nullptr : &*found;
}

}  // namespace

std::optional<ConfigFault> check_config(const ServerConfig& config, const SchemaInfo* schema) {
  Checker check;
  check_server(check, config);
  check_limits(check, config);
  check_websocket(check, config);
  check_nodes(check, config.policy);
  const auto check_name = [&](const std::string& name) {
    check.require(schema == nullptr || find_actor_class(*schema, name) != nullptr, {},
                  "is no class of actor in the schema");
  };
  std::size_t capped = 0;
  for (const auto& [name, rules] : config.policy.classes) {
    check.section("classes." + name);
    check_name(name);
    check_class(check, rules, config.policy);
    capped += rules.max_share < 1 ? 1 : 0;
    check.require(capped <= relevancy::max_capped_classes, "max_share",
                  "is set on more than 255 classes; let some inherit it from a base");
  }
  for (const auto& [name, filter] : config.policy.filters) {
    check.section("filters." + name);
    check_name(name);
    check.require(static_cast<bool>(filter), {}, "is an empty function");
  }
  return check.fault();
}

}  // namespace throng::server
