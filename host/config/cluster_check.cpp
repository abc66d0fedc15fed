#include "host/config/cluster_check.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <throng/address.hpp>

#include "engine/wire/text.hpp"
#include "host/cluster/zones.hpp"
#include "host/config/text_file.hpp"

namespace throng::host {
namespace {

void check_nats(const ClusterOptions& cluster, const ConfigOrigin& origin) {
  for (const std::string& url : nats_urls(cluster)) {
    if (url.empty() || url.find_first_of(" \t@") != std::string::npos) {
      origin.refuse("cluster.nats",
                    "must be like \"nats://127.0.0.1:4222\", with commas between several. Put a "
                    "secret in cluster.credentials_file or cluster.token_file");
    }
    if (!is_on_loopback(url) && cluster.credentials_file.empty() && cluster.token_file.empty()) {
      origin.refuse("cluster.nats",
                    "is not on loopback, and whoever reaches it controls the world; give NATS "
                    "credentials, and set cluster.credentials_file or cluster.token_file");
    }
  }
}

void check_zones(const std::map<std::string, Zone>& zones, const ConfigOrigin& origin) {
  for (auto next = zones.begin(); next != zones.end(); ++next) {
    const auto& [name, zone] = *next;
    if (!is_plain_name(name)) {
      origin.refuse("zones." + name, fmt::format("names a server, and so {}", plain_name_rule));
    }
    for (const auto& [axis, side] : {std::pair{'x', zone.x}, {'y', zone.y}, {'z', zone.z}}) {
      if (!(side[0] < side[1])) {
        origin.refuse(fmt::format("zones.{}.{}", name, axis), "must give its lower end first");
      }
    }
    for (auto earlier = zones.begin(); earlier != next; ++earlier) {
      if (cluster::overlap(earlier->second, zone)) {
        origin.refuse(
            "zones." + name,
            fmt::format("overlaps [zones.{}]; let one end where the other begins", earlier->first));
      }
    }
  }
}

void check_names(const ClusterOptions& cluster, const ConfigOrigin& origin) {
  const auto check = [&](const std::string& key, const std::string& name) {
    if (!is_plain_name(name)) {
      origin.refuse(key, plain_name_rule);
    }
  };
  check("cluster.name", cluster.name);
  check("cluster.world", cluster.world);
  if (cluster.homes.empty()) {
    origin.refuse("cluster.homes",
                  fmt::format("must list the servers that create new users, such as [\"{}\"], and "
                              "be the same on every server",
                              cluster.name));
  }
  for (std::size_t index = 0; index < cluster.homes.size(); ++index) {
    check(fmt::format("cluster.homes[{}]", index), cluster.homes[index]);
  }
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= 64 &&
         name.find_first_not_of(bare_letters) == std::string::npos;
}

std::vector<std::string> nats_urls(const ClusterOptions& options) {
  std::string lines = options.nats;
  std::ranges::replace(lines, ',', '\n');
  const std::vector urls = trimmed_lines(lines);
  return urls.empty() ? std::vector<std::string>(1)
                      : std::vector<std::string>(urls.begin(), urls.end());
}

bool is_on_loopback(std::string_view url) {
  const std::size_t scheme = url.find("://");
  const std::string place(scheme == std::string_view::npos ? url : url.substr(scheme + 3));
  const std::optional with_port = Address::parse(place);
  const std::optional address = with_port ? with_port : Address::parse(place + ":4222");
  return address ? address->is_loopback() : place.substr(0, place.find(':')) == "localhost";
}

void check_cluster(const Settings& settings, const ConfigOrigin& origin) {
  const ClusterOptions& cluster = settings.cluster;
  check_zones(settings.zones, origin);
  for (const auto& [key, distance] :
       {std::pair{"cluster.border", cluster.border}, {"cluster.slack", cluster.slack}}) {
    if (!(distance >= 0 && distance <= 1e9)) {
      origin.refuse(key, fmt::format("must be from 0 to 1e9, not {}", distance));
    }
  }
  if (cluster.name.empty()) {
    if (!cluster.homes.empty() || !settings.zones.empty()) {
      origin.refuse("cluster.name",
                    "is empty, but there are homes or zones; say which server this is");
    }
    return;
  }
  check_names(cluster, origin);
  check_nats(cluster, origin);
  if (settings.store.file.empty()) {
    origin.refuse("cluster.name", "needs a store of this server's own; set store.file");
  }
  if (const std::string& url = cluster.websocket_url;
      !url.empty() && !wire::is_websocket_url(url)) {
    origin.refuse("cluster.websocket_url", "must start with ws:// or wss://, and have no spaces");
  }
}

}  // namespace throng::host
