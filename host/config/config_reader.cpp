#include "host/config/config_reader.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <type_traits>

#include <fmt/format.h>
#include <toml++/toml.h>

#include <throng/schema.hpp>

#include "engine/schema/layout.hpp"
#include "host/config/config_keys.hpp"
#include "host/config/toml_entry.hpp"

namespace throng::host {
namespace {

template <class Named>
std::vector<std::string_view> names_of(const std::vector<Named>& items) {
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return names;
}

/// A key in the wrong table is a slip as common as a misspelling, and needs other advice.
[[noreturn]] void refuse_unknown(const Entry& entry, std::string_view name,
                                 std::span<const std::string_view> known) {
  std::string tables;
  for (const std::string& full : all_key_names()) {
    const std::size_t dot = full.rfind('.');
    if (dot != std::string::npos && full.substr(dot + 1) == name) {
      tables += fmt::format("{}[{}]", tables.empty() ? "" : " or ", full.substr(0, dot));
    }
  }
  if (!tables.empty()) {
    entry.origin.refuse(entry.key, "is not a key; move it to " + tables);
  }
  entry.origin.refuse_name(entry.key, "is not a key", name, known);
}

void read_keys(const Entry& entry, const std::vector<Key>& keys);

template <class Enum>
  requires std::is_enum_v<Enum>
void read(const Entry& entry, Enum& value) {
  std::string word;
  read(entry, word);
  const auto words = words_for(value);
  const auto index = std::ranges::find(words, word) - words.begin();
  if (index == std::ssize(words)) {
    entry.origin.refuse_word(entry.key, word, words);
  }
  value = static_cast<Enum>(index);
}

/// A word that is no built-in kind is taken for a custom kind. check_node_kinds() checks it later.
void read(const Entry& entry, NodePolicy& node) {
  std::string word;
  read(entry, word);
  const auto words = words_for(node.kind);
  const auto index = std::ranges::find(words, word) - words.begin();
  const bool built_in = index != std::ssize(words);
  node.kind = built_in ? static_cast<NodeKind>(index) : NodeKind::custom;
  node.custom_kind = built_in ? "" : word;
}

void read(const Entry& entry, RatePoint& point) {
  const std::vector<Key> keys = keys_of(point);
  read_keys(entry, keys);
  for (const Key& key : keys) {
    if (!table_of(entry).contains(key.name)) {
      entry.origin.refuse(entry.key, fmt::format("needs \"{}\"", key.name));
    }
  }
}

/// A list replaces that of an earlier layer. If lists were merged, no item could be removed.
template <class Item>
void read(const Entry& entry, std::vector<Item>& items) {
  const toml::array* list = entry.node.as_array();
  if (list == nullptr) {
    refuse_type(entry, "a list in [brackets]");
  }
  items.assign(list->size(), Item{});
  for (std::size_t i = 0; i < items.size(); ++i) {
    read(entry.child((*list)[i], fmt::format("{}[{}]", entry.key, i)), items[i]);
  }
}

void read(const Entry& entry, Zone::Side& side) {
  std::vector<double> ends;
  read(entry, ends);
  if (ends.size() != side.size()) {
    entry.origin.refuse(entry.key, "must be two numbers, such as [0, 1000] or [-inf, 0]");
  }
  std::ranges::copy(ends, side.begin());
}

void read_keys(const Entry& entry, const std::vector<Key>& keys) {
  for (const auto& [name, value] : table_of(entry)) {
    const Entry member = entry.member(name, value);
    const auto key = std::ranges::find(keys, name.str(), &Key::name);
    if (key == keys.end()) {
      refuse_unknown(member, name, names_of(keys));
    }
    std::visit([&](auto* place) { read(member, *place); }, key->place);
  }
}

template <class Item>
void read_named_table(const Entry& entry, std::string_view name, const toml::node& value,
                      std::map<std::string, Item>& items) {
  const Entry member = entry.member(name, value);
  if (!value.is_table()) {
    refuse_type(member, fmt::format("a table such as [{}.NAME]", entry.key));
  }
  read_keys(member, keys_of(items[std::string(name)]));
}

template <class Item>
void read_named_tables(const Entry& entry, std::map<std::string, Item>& items) {
  for (const auto& [name, value] : table_of(entry)) {
    read_named_table(entry, name.str(), value, items);
  }
}

/// A derived class's first table starts from the policy that the class inherited from its base.
/// Otherwise setting one key would drop the base's `require`, and show the class to everybody near.
void read_classes(const Entry& entry, const Schema* schema, Policy& policy) {
  const toml::table& tables = table_of(entry);
  std::set<std::string_view> derived_names;
  if (schema != nullptr) {
    for (const ClassInfo& info : detail::info_of(*schema).classes) {
      if ((info.base || info.base_view.key != nullptr) && tables.contains(info.state.name)) {
        derived_names.insert(info.state.name);
      }
    }
  }
  for (const auto& [name, value] : tables) {
    if (!derived_names.contains(name.str())) {
      read_named_table(entry, name.str(), value, policy.classes);
    }
  }
  if (derived_names.empty()) {
    return;
  }

  const schema::Layout layout = schema::compile(detail::info_of(*schema));
  for (const schema::ClassLayout& derived : layout.classes) {  // Bases come first.
    if (!derived_names.contains(derived.name)) {
      continue;
    }
    for (std::optional base = derived.base; base; base = layout.classes[*base].base) {
      if (const auto found = policy.classes.find(layout.classes[*base].name);
          found != policy.classes.end()) {
        policy.classes.try_emplace(derived.name, found->second);
      }
    }
    read_named_table(entry, derived.name, *tables.get(derived.name), policy.classes);
  }
}

/// Without `settings`, the document is a policy alone.
void read_document(const toml::table& document, Settings* settings, const Schema* schema,
                   Policy& policy, ConfigOrigin& origin) {
  const std::vector sections =
      settings == nullptr ? std::vector<Section>() : sections_of(*settings);
  const Entry root{document, "", origin};
  // The version is checked first, or a newer file would be blamed for the keys that it added.
  if (const toml::node* version = document.get("version")) {
    check_version(root.member("version", *version), config_version);
  }

  for (const auto& [name, value] : document) {
    const Entry entry = root.member(name, value);
    const auto section = std::ranges::find(sections, name.str(), &Section::name);
    if (section != sections.end()) {
      read_keys(entry, section->keys);
    } else if (name == "nodes") {
      read_named_tables(entry, policy.nodes);
    } else if (name == "zones" && settings != nullptr) {
      read_named_tables(entry, settings->zones);
    } else if (name == "classes") {
      read_classes(entry, schema, policy);
    } else if (name != "version") {
      if (sections.empty()) {
        origin.refuse(entry.key, "is no part of a policy, which has only nodes and classes");
      }
      std::vector<std::string_view> known = names_of(sections);
      known.insert(known.end(), {"nodes", "classes", "zones", "version"});
      refuse_unknown(entry, name, known);
    }
  }
}

/// Whether "7777" or "true" is text for this key.
bool takes_text(std::string_view full_key, const std::vector<Section>& sections) {
  for (const Section& section : sections) {
    for (const Key& key : section.keys) {
      if (full_key == fmt::format("{}.{}", section.name, key.name)) {
        return std::holds_alternative<std::string*>(key.place);
      }
    }
  }
  return false;
}

/// `name = value`, where the value is text unless it is some other TOML.
toml::table member_of(const std::string& name, const std::string& value, bool is_text) {
  if (!is_text && value.find('\n') == std::string::npos && count_key_dots(value) <= most_dots) {
    try {
      toml::table parsed = toml::parse("value = " + value);
      toml::table table;
      table.insert(name, std::move(*parsed.get("value")));
      return table;
    } catch (const toml::parse_error&) {
      return toml::table{{name, value}};
    }
  }
  return toml::table{{name, value}};
}

toml::table within(const std::string& name, toml::table inner) {
  toml::table outer;
  outer.insert(name, std::move(inner));
  return outer;
}

}  // namespace

void read_toml(std::string_view text, const Schema* schema, Settings& settings,
               ConfigOrigin& origin) {
  read_document(parse(text, origin), &settings, schema, settings.config.policy, origin);
}

void read_policy_toml(std::string_view text, const Schema& schema, Policy& policy,
                      ConfigOrigin& origin) {
  read_document(parse(text, origin), nullptr, &schema, policy, origin);
}

void read_override(const Override& setting, const Schema* schema, Settings& settings,
                   ConfigOrigin& origin) {
  const std::vector<Section> sections = sections_of(settings);
  const std::string& key = setting.key;
  // Between the first dot and the last is the name of a class or node, which may have more.
  const std::size_t first = key.find('.');
  const std::size_t last = key.rfind('.');
  const bool has_table = first != std::string::npos;
  toml::table document =
      member_of(has_table ? key.substr(last + 1) : key, setting.value, takes_text(key, sections));
  if (first != last) {
    document = within(key.substr(first + 1, last - first - 1), std::move(document));
  }
  if (has_table) {
    document = within(key.substr(0, first), std::move(document));
  }
  origin.enter(setting.source);
  read_document(document, &settings, schema, settings.config.policy, origin);
}

}  // namespace throng::host
