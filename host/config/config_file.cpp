#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <vector>

#include <fmt/format.h>

#include <throng/host/config_file.hpp>
#include <throng/host/key_file.hpp>
#include <throng/schema.hpp>

#include "engine/server/config_check.hpp"
#include "host/admin/admin_access.hpp"
#include "host/config/cluster_check.hpp"
#include "host/config/config_keys.hpp"
#include "host/config/config_origin.hpp"
#include "host/config/config_reader.hpp"
#include "host/config/policy_text.hpp"
#include "host/config/settings_sources.hpp"
#include "host/config/text_file.hpp"
#include "host/recordings.hpp"

namespace throng::host {
namespace {

template <class Value>
std::vector<std::string_view> names_in(const std::map<std::string, Value>& map) {
  std::vector<std::string_view> names;
  names.reserve(map.size());
  for (const auto& [name, unused] : map) {
    names.emplace_back(name);
  }
  return names;
}

void check_class_names(const Policy& policy, const SchemaInfo& schema, const ConfigOrigin& origin) {
  std::vector<std::string_view> known;
  known.reserve(schema.classes.size());
  for (const ClassInfo& info : schema.classes) {
    known.emplace_back(info.state.name);
  }
  for (const auto& [name, unused] : policy.classes) {
    if (std::ranges::find(known, name) == known.end()) {
      origin.refuse_name("classes." + name, fmt::format("is not a class of {}", schema.game), name,
                         known);
    }
  }
}

void check_node_kinds(const Policy& policy, const ConfigOrigin& origin) {
  const auto built_in = words_for(NodeKind{});
  std::vector<std::string_view> known = names_in(policy.custom_kinds);
  known.insert(known.begin(), built_in.begin(), built_in.end());
  for (const auto& [name, node] : policy.nodes) {
    if (node.kind == NodeKind::custom && !policy.custom_kinds.contains(node.custom_kind)) {
      origin.refuse_word(fmt::format("nodes.{}.kind", name), node.custom_kind, known);
    }
  }
}

void check_node_names(const Policy& policy, const ConfigOrigin& origin) {
  const auto check = [&](const std::string& key, const std::vector<std::string>& nodes) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (!policy.nodes.contains(nodes[i])) {
        origin.refuse_name(fmt::format("{}[{}]", key, i),
                           fmt::format("names \"{0}\", but there is no [nodes.{0}]", nodes[i]),
                           nodes[i], names_in(policy.nodes));
      }
    }
  };
  for (const auto& [name, class_policy] : policy.classes) {
    check(fmt::format("classes.{}.nodes", name), class_policy.nodes);
    check(fmt::format("classes.{}.require", name), class_policy.require);
  }
}

/// The engine refuses unknown names too, but only here can the nearest one be offered.
void check_server(const ServerConfig& config, const Schema* schema, const ConfigOrigin& origin) {
  const SchemaInfo* info = schema != nullptr ? &detail::info_of(*schema) : nullptr;
  if (info != nullptr) {
    check_class_names(config.policy, *info, origin);
  }
  check_node_kinds(config.policy, origin);
  check_node_names(config.policy, origin);
  if (const auto fault = server::check_config(config, info)) {
    origin.refuse(fault->key, fault->problem);
  }
}

void check_host(const Settings& settings, const ConfigOrigin& origin) {
  const auto range = [&](std::string_view key, double value, double least, double most) {
    if (!(value >= least && value <= most)) {
      origin.refuse(key, fmt::format("must be from {} to {}, not {}", least, most, value));
    }
  };
  range("log.lines_per_second", settings.log.lines_per_second, 1, 100'000);
  range("health.stall_seconds", settings.health.stall_seconds, 0.1, 3600);
  range("shutdown.drain_seconds", settings.shutdown.drain_seconds, 0, 86'400);
  range("record.rotate_minutes", settings.record.rotate_minutes, 0, 525'600);
  if (settings.record.rotate_minutes != 0 && !settings.record.file.empty() &&
      settings.record.file.find(time_pattern) == std::string::npos) {
    origin.refuse("record.rotate_minutes",
                  "needs {time} in record.file, as in \"game-{time}.rec\"");
  }
  range("store.save_seconds", settings.store.save_seconds, 0.01, 3600);
  range("agones.sidecar_port", settings.agones.sidecar_port, 0, 65'535);
  range("agones.ping_seconds", settings.agones.ping_seconds, 0.01, 60);
  // The counter's name becomes part of a URL.
  if (settings.agones.counter.find_first_not_of(bare_letters) != std::string::npos) {
    origin.refuse("agones.counter", "may have only letters, digits, - and _");
  }
  try {
    static_cast<void>(admin_address(settings.admin));
  } catch (const Error& error) {
    origin.refuse("admin.listen",
                  fmt::format("must be like 9100 or 127.0.0.1:9100: {}", error.what()));
  }
}

std::array<std::string*, 9> paths_in(Settings& settings) {
  return {&settings.keys_file,
          &settings.admin.token_file,
          &settings.record.file,
          &settings.store.file,
          &settings.cluster.credentials_file,
          &settings.cluster.token_file,
          &settings.cluster.ca_file,
          &settings.config.websocket.certificate_file,
          &settings.config.websocket.key_file};
}

/// Lays a file's text over `settings`. Relative paths in the text start at the file's folder.
void lay_text(std::string_view text, const std::string& path, const Schema* schema,
              Settings& settings, ConfigOrigin& origin) {
  Settings before = settings;
  read_toml(checked_text(text, path), schema, settings, origin);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  const std::array paths = paths_in(settings);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (!paths.at(i)->empty() && *paths.at(i) != *paths_in(before).at(i)) {
      *paths.at(i) = (folder / *paths.at(i)).string();
    }
  }
}

/// Resolves paths, reads the key file and validates. Call it only after the last layer (file,
/// variables, flags), since one layer may be valid only together with the next.
void complete(Settings& settings, const Schema* schema, const ConfigOrigin& origin) {
  for (std::string* path : paths_in(settings)) {
    *path = path->empty() ? "" : std::filesystem::absolute(*path).string();
  }
  if (!settings.keys_file.empty()) {
    try {
      settings.config.tickets.keys = read_key_file(settings.keys_file);
    } catch (const Error& error) {
      origin.refuse("tickets.keys_file", fmt::format("names {}", error.what()));
    }
  }
  check_server(settings.config, schema, origin);
  check_host(settings, origin);
  check_cluster(settings, origin);
}

}  // namespace

Settings read_config_file(const std::string& path, const ServerConfig& base, const Schema* schema) {
  return read_config_text(read_text_file(path), path, base, schema);
}

Settings read_config_text(std::string_view text, const std::string& path, const ServerConfig& base,
                          const Schema* schema) {
  Settings settings{.config = base};
  ConfigOrigin origin(path);
  lay_text(text, path, schema, settings, origin);
  complete(settings, schema, origin);
  return settings;
}

Settings read_settings(const SettingsSources& sources, const Schema* schema) {
  Settings settings = sources.defaults;
  ConfigOrigin origin(sources.file);
  if (!sources.file.empty()) {
    lay_text(read_text_file(sources.file), sources.file, schema, settings, origin);
  }
  for (const Override& setting : sources.overrides) {
    read_override(setting, schema, settings, origin);
  }
  complete(settings, schema, origin);
  return settings;
}

Policy read_policy_text(std::string_view text, const ServerConfig& current, const Schema& schema) {
  const std::string name = "policy";
  ServerConfig config{.policy = current.policy};
  config.policy.nodes.clear();
  config.policy.classes.clear();
  ConfigOrigin origin(name);
  read_policy_toml(checked_text(text, name), schema, config.policy, origin);
  check_server(config, &schema, origin);
  return config.policy;
}

}  // namespace throng::host
