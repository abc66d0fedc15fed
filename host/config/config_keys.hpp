// The one table of config keys. Reading, printing and the test of docs/config.md all follow it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <throng/host/config_file.hpp>

namespace throng::host {

/// The newest `version` that this build reads.
inline constexpr std::uint32_t config_version = 1;

/// Points at a key's value, whose type says how it is read and printed. A node's `kind` key sets
/// two members, so its Place is the whole node.
using Place = std::variant<bool*, std::uint32_t*, double*, std::string*, IoBackend*, UpAxis*,
                           OnLeave*, LogLevel*, LogFormat*, NodePolicy*, std::vector<std::string>*,
                           std::vector<RatePoint>*, Zone::Side*>;

struct Key {
  std::string_view name;
  Place place;
};

struct Section {
  std::string_view name;
  std::vector<Key> keys;
};

/// The sections that a file has at most once.
[[nodiscard]] std::vector<Section> sections_of(Settings& settings);
[[nodiscard]] std::vector<Key> keys_of(NodePolicy& node);
[[nodiscard]] std::vector<Key> keys_of(ClassPolicy& policy);
[[nodiscard]] std::vector<Key> keys_of(RatePoint& point);
[[nodiscard]] std::vector<Key> keys_of(Zone& zone);

/// The words for an enum's values, in the order of its enumerators.
constexpr std::array<std::string_view, 3> words_for(IoBackend /*tag*/) {
  return {"auto", "uring", "mmsg"};
}
constexpr std::array<std::string_view, 4> words_for(UpAxis /*tag*/) {
  return {"x", "y", "z", "none"};
}
constexpr std::array<std::string_view, 2> words_for(OnLeave /*tag*/) {
  return {"despawn", "freeze"};
}
constexpr std::array<std::string_view, 4> words_for(LogLevel /*tag*/) {
  return {"debug", "info", "warning", "error"};
}
constexpr std::array<std::string_view, 2> words_for(LogFormat /*tag*/) {
  return {"text", "json"};
}
/// NodeKind::custom has no word of its own: the game's name for the kind stands in its place.
constexpr std::array<std::string_view, 7> words_for(NodeKind /*tag*/) {
  return {"grid", "always", "owner", "team", "group", "rotation", "dependent"};
}

/// As a file would have it: `tick_rate = 30`.
[[nodiscard]] std::string assignment(const Key& key);

/// Every key in full: "server.listen", "classes.NAME.priority".
[[nodiscard]] std::vector<std::string> all_key_names();

}  // namespace throng::host
