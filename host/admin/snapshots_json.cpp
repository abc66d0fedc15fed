#include <algorithm>
#include <chrono>

#include <nlohmann/json.hpp>

#include "host/admin/snapshots.hpp"
#include "host/cluster_part.hpp"

namespace throng::host::admin {
namespace {

using Json = nlohmann::json;

std::string written(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

double in_microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

/// 0 for a class that no grid finds.
double cull_distance_of(const ClassInfo& info, const SchemaInfo& schema, const Policy& policy) {
  const auto found = policy.classes.find(info.state.name);
  if (found == policy.classes.end()) {
    return info.base ? cull_distance_of(schema.classes[info.base.number - 1], schema, policy)
                     : ClassPolicy{}.cull_distance;
  }
  const ClassPolicy& own = found->second;
  const auto is_grid = [&](const std::string& node) {
    return policy.nodes.at(node).kind == NodeKind::grid;
  };
  const bool is_culled = own.nodes.empty() || std::ranges::any_of(own.nodes, is_grid) ||
                         std::ranges::any_of(own.require, is_grid);
  return is_culled ? own.cull_distance : 0;
}

Json describe(const Explanation& explanation) {
  return {{"relevance", to_string(explanation.relevance)},
          {"node", explanation.node},
          {"distance", explanation.distance},
          {"in_view", explanation.in_view},
          {"paused", explanation.paused},
          {"filtered", explanation.filtered},
          {"rate_hz", explanation.rate_hz},
          {"priority", explanation.priority},
          {"rank", explanation.rank},
          {"sent", explanation.sent},
          {"acknowledged", explanation.acknowledged}};
}

/// An end that a zone lacks becomes null, as does any infinity in JSON.
Json described(const cluster::ServerInfo& server) {
  const std::optional<Zone>& zone = server.zone;
  return {{"name", server.name},
          {"address", server.address},
          {"zone", zone ? Json{{"x", zone->x}, {"y", zone->y}, {"z", zone->z}} : Json()},
          {"players", server.players},
          {"max_players", server.max_players}};
}

}  // namespace

std::string to_json(const StatusSnapshot& status, const SchemaInfo& schema) {
  Json classes = Json::array();
  for (const ClassInfo& info : schema.classes) {
    const double cull_distance =
        status.has_position[classes.size()] ? cull_distance_of(info, schema, status.policy) : 0;
    classes.push_back({{"name", info.state.name}, {"cull_distance", cull_distance}});
  }
  Json steps = Json::array();
  for (const auto& [tick, times] : status.ticks) {
    steps.push_back({tick, in_microseconds(times.read), in_microseconds(times.game),
                     in_microseconds(times.freeze), in_microseconds(times.index),
                     in_microseconds(times.write)});
  }
  return written({{"game", schema.game},
                  {"run", status.run},
                  {"level", status.level},
                  {"tick", status.tick},
                  {"tick_rate", status.tick_rate},
                  {"players", status.stats.players},
                  {"actors", status.stats.actors},
                  {"skipped_ticks", status.stats.skipped_ticks},
                  {"bytes_sent", status.stats.traffic.bytes_sent},
                  {"bytes_received", status.stats.traffic.bytes_received},
                  {"classes", std::move(classes)},
                  {"steps", std::move(steps)}});
}

std::string to_json(const PlayersSnapshot& snapshot) {
  Json players = Json::array();
  for (const PlayerSnapshot& player : snapshot.players) {
    players.push_back({{"id", id_text(player.id)},
                       {"name", player.name},
                       {"user", player.user},
                       {"address", player.address.to_string()},
                       {"round_trip_ms", in_microseconds(player.round_trip) / 1000},
                       {"loss_ratio", player.loss_ratio},
                       {"in_view", player.in_view},
                       {"bytes_sent", player.bytes_sent}});
  }
  return written(
      {{"run", snapshot.run}, {"seconds", snapshot.seconds}, {"players", std::move(players)}});
}

std::string to_json(const ActorSnapshot& actor, const SchemaInfo& schema) {
  const std::optional<Vec3>& at = actor.position;
  return written({{"tick", actor.tick},
                  {"class", schema.classes[actor.class_index].state.name},
                  {"position", at ? Json{at->x, at->y, at->z} : Json()},
                  {"owner", actor.owner ? Json(id_text(actor.owner)) : Json()},
                  {"team", actor.team},
                  {"explanation", actor.explanation ? describe(*actor.explanation) : Json()}});
}

std::string to_json(const BytesSnapshot& snapshot) {
  Json classes = Json::array();
  for (const ByteCounts::Class& each : snapshot.counts.classes) {
    Json fields = Json::array();
    for (const ByteCounts::Field& field : each.fields) {
      fields.push_back({{"name", field.name}, {"bytes", field.bytes}});
    }
    classes.push_back({{"name", each.name}, {"bytes", each.bytes}, {"fields", std::move(fields)}});
  }
  Json calls = Json::array();
  for (const ByteCounts::Call& call : snapshot.counts.calls) {
    calls.push_back({{"name", call.name}, {"bytes", call.bytes}});
  }
  return written({{"seconds", snapshot.seconds},
                  {"ticks", snapshot.counts.ticks},
                  {"classes", std::move(classes)},
                  {"calls", std::move(calls)}});
}

std::string to_json(const ClusterStatus& status) {
  Json neighbours = Json::array();
  for (const ClusterStatus::Neighbour& one : status.neighbours) {
    Json entry = described(one.info);
    entry.update({{"reachable", one.info.reachable},
                  {"refusal", one.refusal},
                  {"copies", one.copies},
                  {"streamed", one.streamed},
                  {"asked", one.asked},
                  {"outbox", one.outbox},
                  {"sent", one.sent},
                  {"received", one.received}});
    neighbours.push_back(std::move(entry));
  }
  Json all = described(status.self);
  all.update({{"connected", status.connected},
              {"behind", status.behind},
              {"trouble", status.trouble},
              {"awaited_players", status.awaited_players},
              {"neighbours", std::move(neighbours)}});
  return written(all);
}

}  // namespace throng::host::admin
