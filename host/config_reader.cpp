#include "host/config_reader.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <type_traits>

#include <fmt/core.h>
#include <toml++/toml.h>

#include "host/config_keys.hpp"
#include "host/text_file.hpp"

namespace throng::host {
namespace {

/// A value in the file, under its full name.
struct Entry {
  const toml::node& node;
  std::string key;
  ConfigOrigin& origin;

  [[nodiscard]] Entry child(const toml::node& value, std::string full_key) const {
    origin.note(full_key, value.source().begin.line);
    return {value, std::move(full_key), origin};
  }

  [[nodiscard]] Entry member(std::string_view name, const toml::node& value) const {
    return child(value, key.empty() ? std::string(name) : fmt::format("{}.{}", key, name));
  }
};

std::string describe(const toml::node& node) {
  if (const auto* text = node.as_string()) {
    return fmt::format("the text \"{}\"", text->get());
  }
  if (const auto* flag = node.as_boolean()) {
    return fmt::format("{}", flag->get());
  }
  if (const auto* whole = node.as_integer()) {
    return fmt::format("{}", whole->get());
  }
  if (const auto* number = node.as_floating_point()) {
    return fmt::format("{}", number->get());
  }
  if (node.is_table()) {
    return "a table";
  }
  return node.is_array() ? "a list" : "a date or time";
}

[[noreturn]] void refuse_type(const Entry& entry, std::string_view wanted) {
  entry.origin.refuse(entry.key, fmt::format("must be {}, not {}", wanted, describe(entry.node)));
}

const toml::table& table_of(const Entry& entry) {
  const toml::table* table = entry.node.as_table();
  if (table == nullptr) {
    refuse_type(entry, "a table");
  }
  return *table;
}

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

void read(const Entry& entry, bool& flag) {
  const auto* value = entry.node.as_boolean();
  if (value == nullptr) {
    refuse_type(entry, "true or false");
  }
  flag = value->get();
}

void read(const Entry& entry, double& number) {
  if (const auto* whole = entry.node.as_integer()) {
    number = static_cast<double>(whole->get());
  } else if (const auto* value = entry.node.as_floating_point()) {
    number = value->get();
  } else {
    refuse_type(entry, "a number");
  }
}

void read(const Entry& entry, std::uint32_t& count) {
  constexpr std::uint32_t most = std::numeric_limits<std::uint32_t>::max();
  double number = 0;
  read(entry, number);
  if (number != std::floor(number)) {
    refuse_type(entry, "a whole number");
  }
  if (number < 0) {
    refuse_type(entry, "0 or more");
  }
  if (number > most) {
    refuse_type(entry, fmt::format("at most {}", most));
  }
  count = static_cast<std::uint32_t>(number);
}

void read(const Entry& entry, std::string& text) {
  const auto* value = entry.node.as_string();
  if (value == nullptr) {
    refuse_type(entry, "text in quotes");
  }
  text = value->get();
}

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

/// Any other word may be a kind of the game's own, which is checked with the other names.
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

/// A list replaces the one beneath it; nothing could be taken out of one that was merged.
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
void read_named_tables(const Entry& entry, std::map<std::string, Item>& items) {
  for (const auto& [name, value] : table_of(entry)) {
    const Entry member = entry.member(name, value);
    if (!value.is_table()) {
      refuse_type(member, fmt::format("a table such as [{}.NAME]", entry.key));
    }
    read_keys(member, keys_of(items[std::string(name.str())]));
  }
}

void check_version(const Entry& entry) {
  std::uint32_t version = 0;
  read(entry, version);
  if (version == 0) {
    refuse_type(entry, "1 or more");
  }
  if (version > config_version) {
    entry.origin.refuse(
        entry.key, fmt::format("{} needs a newer Throng; this one reads up to version {}", version,
                               config_version));
  }
}

/// toml++ recurses once for each part of a dotted key, and sets no limit on them.
constexpr std::ptrdiff_t most_dots = 200;

void check_key_depth(std::string_view text, const ConfigOrigin& origin) {
  const std::vector<std::string_view> lines = trimmed_lines(text);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!lines[i].starts_with('#') && std::ranges::count(lines[i], '.') > most_dots) {
      origin.refuse_line(i + 1, fmt::format("this line has over {} dots; split it", most_dots));
    }
  }
}

toml::table parse(std::string_view text, const ConfigOrigin& origin) {
  check_key_depth(text, origin);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    origin.refuse_line(error.source().begin.line,
                       fmt::format("this is not valid TOML: {}", error.description()));
  }
}

void read_document(const toml::table& document, const std::vector<Section>& sections,
                   Policy& policy, ConfigOrigin& origin) {
  const Entry root{document, "", origin};
  // First, or a newer file would be blamed for the keys that its version added.
  if (const toml::node* version = document.get("version")) {
    check_version(root.member("version", *version));
  }

  for (const auto& [name, value] : document) {
    const Entry entry = root.member(name, value);
    const auto section = std::ranges::find(sections, name.str(), &Section::name);
    if (section != sections.end()) {
      read_keys(entry, section->keys);
    } else if (name == "nodes") {
      read_named_tables(entry, policy.nodes);
    } else if (name == "classes") {
      read_named_tables(entry, policy.classes);
    } else if (name != "version") {
      if (sections.empty()) {
        origin.refuse(entry.key, "is no part of a policy, which has only nodes and classes");
      }
      std::vector<std::string_view> known = names_of(sections);
      known.insert(known.end(), {"nodes", "classes", "version"});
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
  if (!is_text && value.find('\n') == std::string::npos &&
      std::ranges::count(value, '.') <= most_dots) {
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

void read_toml(std::string_view text, Settings& settings, ConfigOrigin& origin) {
  read_document(parse(text, origin), sections_of(settings), settings.config.policy, origin);
}

void read_policy_toml(std::string_view text, Policy& policy, ConfigOrigin& origin) {
  read_document(parse(text, origin), {}, policy, origin);
}

void read_override(const Override& setting, Settings& settings, ConfigOrigin& origin) {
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
  read_document(document, sections, settings.config.policy, origin);
}

}  // namespace throng::host
