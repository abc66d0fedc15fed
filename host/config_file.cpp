#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <vector>

#include <fmt/core.h>

#include <throng/host/config_file.hpp>
#include <throng/host/key_file.hpp>
#include <throng/schema.hpp>

#include "engine/server/config_check.hpp"
#include "host/config_keys.hpp"
#include "host/config_origin.hpp"
#include "host/config_reader.hpp"
#include "host/text_file.hpp"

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

void load_ticket_keys(Settings& settings, const std::string& config_path,
                      const ConfigOrigin& origin) {
  const std::filesystem::path folder = std::filesystem::path(config_path).parent_path();
  try {
    settings.keys_file = std::filesystem::absolute(folder / settings.keys_file).string();
    settings.config.tickets.keys = read_key_file(settings.keys_file);
  } catch (const std::runtime_error& error) {
    origin.refuse("tickets.keys_file", fmt::format("names {}", error.what()));
  }
}

}  // namespace

Settings read_config_file(const std::string& path, const ServerConfig& base, const Schema* schema) {
  return read_config_text(read_text_file(path), path, base, schema);
}

Settings read_config_text(std::string_view text, const std::string& path, const ServerConfig& base,
                          const Schema* schema) {
  Settings settings{.config = base};
  ConfigOrigin origin(path);
  read_toml(checked_text(text, path), settings, origin);
  if (!settings.keys_file.empty()) {
    load_ticket_keys(settings, path, origin);
  }

  // The engine refuses unknown names too, but only here can the nearest one be offered.
  const SchemaInfo* info = schema != nullptr ? &schema->info() : nullptr;
  if (info != nullptr) {
    check_class_names(settings.config.policy, *info, origin);
  }
  check_node_kinds(settings.config.policy, origin);
  check_node_names(settings.config.policy, origin);
  if (const auto fault = engine::check_config(settings.config, info)) {
    origin.refuse(fault->key, fault->problem);
  }
  return settings;
}

}  // namespace throng::host
