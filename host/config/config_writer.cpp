#include "host/config/config_writer.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include "host/config/config_keys.hpp"
#include "host/config/policy_text.hpp"
#include "host/config/text_file.hpp"

namespace throng::host {
namespace {

template <class Number>
  requires std::is_arithmetic_v<Number>
std::string written(Number number) {
  return fmt::format("{}", number);
}

std::string written(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      escaped += '\\';
    }
    escaped += letter;
  }
  return fmt::format("\"{}\"", on_one_line(escaped));
}

template <class Enum>
  requires std::is_enum_v<Enum>
std::string written(Enum value) {
  return written(words_for(value).at(static_cast<std::size_t>(value)));
}

std::string written(const NodePolicy& node) {
  return node.kind == NodeKind::custom ? written(node.custom_kind) : written(node.kind);
}

std::string written(RatePoint point) {
  std::string members;
  for (const Key& key : keys_of(point)) {
    members += (members.empty() ? "" : ", ") + assignment(key);
  }
  return fmt::format("{{ {} }}", members);
}

template <class Item>
std::string written(const std::vector<Item>& items) {
  std::string list;
  for (const Item& item : items) {
    list += (list.empty() ? "" : ", ") + written(item);
  }
  return fmt::format("[{}]", list);
}

std::string written(const Zone::Side& side) {
  return written(std::vector(side.begin(), side.end()));
}

std::string table(std::string_view header, const std::vector<Key>& keys) {
  std::string text = fmt::format("\n[{}]\n", header);
  for (const Key& key : keys) {
    text += assignment(key) + '\n';
  }
  return text;
}

std::string quoted_if_needed(const std::string& name) {
  return !name.empty() && name.find_first_not_of(bare_letters) == std::string::npos ? name
                                                                                    : written(name);
}

/// Calls `use(header, keys)` for each node and class.
template <class Use>
void for_each_table(Policy policy, Use use) {
  for (auto& [name, node] : policy.nodes) {
    use("nodes." + quoted_if_needed(name), keys_of(node));
  }
  for (auto& [name, rules] : policy.classes) {
    use("classes." + quoted_if_needed(name), keys_of(rules));
  }
}

/// The same for each section and zone too. It takes a copy, since keys point at values that they
/// could write.
template <class Use>
void for_each_table(Settings settings, Use use) {
  for (const Section& section : sections_of(settings)) {
    use(section.name, section.keys);
  }
  for (auto& [name, zone] : settings.zones) {
    use("zones." + quoted_if_needed(name), keys_of(zone));
  }
  for_each_table(std::move(settings.config.policy), use);
}

template <class Tables>
std::string document(const Tables& tables) {
  std::string text = fmt::format("version = {}\n", config_version);
  for_each_table(tables, [&](std::string_view header, const std::vector<Key>& keys) {
    text += table(header, keys);
  });
  return text;
}

std::string written_value(const Key& key) {
  return std::visit([](const auto* value) { return written(*value); }, key.place);
}

}  // namespace

std::string assignment(const Key& key) {
  return fmt::format("{} = {}", key.name, written_value(key));
}

std::string to_toml(const Settings& settings) {
  return document(settings);
}

std::map<std::string, std::string> values_by_key(const Settings& settings) {
  std::map<std::string, std::string> values;
  for_each_table(settings, [&](std::string_view header, const std::vector<Key>& keys) {
    for (const Key& key : keys) {
      values[fmt::format("{}.{}", header, key.name)] = written_value(key);
    }
  });
  return values;
}

std::string policy_to_toml(const Policy& policy) {
  return document(policy);
}

}  // namespace throng::host
