#include "host/cluster/directory/listing.hpp"

#include <nlohmann/json.hpp>

#include "host/config/cluster_check.hpp"

namespace throng::cluster {
namespace {

using Json = nlohmann::json;

constexpr int listing_version = 1;
constexpr std::size_t max_listing_bytes = std::size_t{64} * 1024;

/// JSON has no infinity, so an end that a zone lacks is null.
host::Zone::Side side_of(const Json& ends) {
  host::Zone::Side side = host::Zone::endless;
  for (std::size_t end = 0; end < side.size(); ++end) {
    side.at(end) = ends.at(end).is_null() ? side.at(end) : ends.at(end).get<double>();
  }
  return side;
}

}  // namespace

std::string write_listing(const Listing& listing) {
  const ServerInfo& info = listing.info;
  const Json json{
      {"version", listing_version},
      {"name", info.name},
      {"address", info.address},
      {"websocket_url", info.websocket_url},
      {"zone",
       info.zone ? Json{{"x", info.zone->x}, {"y", info.zone->y}, {"z", info.zone->z}} : Json()},
      {"players", info.players},
      {"max_players", info.max_players},
      {"store", listing.run.store},
      {"epoch", listing.run.epoch},
      {"has_met", listing.has_met},
      {"game", listing.game},
      {"tick_rate", listing.tick_rate},
      {"level", listing.level},
      {"homes", listing.homes},
      {"border", listing.border}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Listing> read_listing(std::string_view text) try {
  const Json json = Json::parse(text.substr(0, max_listing_bytes));
  Listing listing;
  ServerInfo& info = listing.info;
  json.at("name").get_to(info.name);
  json.at("address").get_to(info.address);
  json.at("websocket_url").get_to(info.websocket_url);
  if (const Json& zone = json.at("zone"); !zone.is_null()) {
    info.zone = {side_of(zone.at("x")), side_of(zone.at("y")), side_of(zone.at("z"))};
  }
  json.at("players").get_to(info.players);
  json.at("max_players").get_to(info.max_players);
  json.at("store").get_to(listing.run.store);
  json.at("epoch").get_to(listing.run.epoch);
  json.at("has_met").get_to(listing.has_met);
  json.at("game").get_to(listing.game);
  json.at("tick_rate").get_to(listing.tick_rate);
  json.at("level").get_to(listing.level);
  json.at("homes").get_to(listing.homes);
  json.at("border").get_to(listing.border);
  return json.at("version") == listing_version && host::is_plain_name(info.name) &&
                 host::is_plain_name(listing.run.store)
             ? std::optional(std::move(listing))
             : std::nullopt;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace throng::cluster
