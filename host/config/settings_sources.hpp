// Settings come from a file, then from the environment, then from flags.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <throng/host/config_file.hpp>

namespace throng::host {

using Variables = std::map<std::string, std::string, std::less<>>;

inline constexpr const char* token_variable = "THRONG_ADMIN_TOKEN";

/// One key that a variable or a flag sets.
struct Override {
  std::string key{};     ///< "server.tick_rate".
  std::string value{};   ///< As in TOML, but text needs no quotes.
  std::string source{};  ///< The variable or flag, for errors.
};

struct SettingsSources {
  Settings defaults{};
  std::string file{};  ///< May be empty.
  std::vector<Override> overrides{};
};

/// The environment of this process.
[[nodiscard]] Variables process_variables();
/// Empty if it is not set.
[[nodiscard]] std::string value_of(const Variables& variables, std::string_view name);

[[nodiscard]] bool has_switch(std::span<const std::string> arguments, std::string_view name);
[[nodiscard]] std::string usage_of_flags();

/// Throws Error for a flag, or a variable that looks like ours, that is not known.
[[nodiscard]] SettingsSources find_sources(Settings defaults, const Variables& variables,
                                           std::span<const std::string> arguments);

/// Throws Error, which names the line, variable or flag at fault.
[[nodiscard]] Settings read_settings(const SettingsSources& sources, const Schema* schema);

}  // namespace throng::host
