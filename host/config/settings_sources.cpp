#include "host/config/settings_sources.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "host/config/config_keys.hpp"
#include "host/config/nearest_name.hpp"
#include "host/config/text_file.hpp"

namespace throng::host {
namespace {

constexpr const char* agones_variable = "AGONES_SDK_HTTP_PORT";

struct Shorthand {
  std::string_view flag;
  std::string_view key;
};

constexpr std::array<Shorthand, 3> shorthands{{
    {.flag = "--listen", .key = "server.listen"},
    {.flag = "--admin", .key = "admin.listen"},
    {.flag = "--record", .key = "record.file"},
}};

/// "server.tick_rate" is THRONG_SERVER_TICK_RATE.
std::string variable_for(std::string key) {
  for (char& letter : key) {
    if (letter == '.') {
      letter = '_';
    } else if (letter >= 'a' && letter <= 'z') {
      letter = static_cast<char>(letter - 'a' + 'A');
    }
  }
  return "THRONG_" + key;
}

/// Kubernetes sets THRONG_ADMIN_PORT and the like if there is a service named "throng-admin".
bool describes_a_service(std::string_view name) {
  return name.ends_with("_PORT") || name.find("_PORT_") != std::string_view::npos ||
         name.ends_with("_SERVICE_HOST");
}

void add_section(const Section& section, const Variables& variables, SettingsSources& sources) {
  std::vector<std::string> names{token_variable};
  for (const Key& key : section.keys) {
    const std::string full = fmt::format("{}.{}", section.name, key.name);
    names.push_back(variable_for(full));
    if (const auto found = variables.find(names.back()); found != variables.end()) {
      sources.overrides.push_back({.key = full, .value = found->second, .source = found->first});
    }
  }
  const std::string prefix = variable_for(fmt::format("{}.", section.name));
  const std::vector<std::string_view> known(names.begin(), names.end());
  for (const auto& [name, unused] : variables) {
    if (name.starts_with(prefix) && std::ranges::find(known, name) == known.end() &&
        !describes_a_service(name)) {
      throw Error(fmt::format("{} is not a setting; did you mean {}?", on_one_line(name),
                              nearest_name(name, known)));
    }
  }
}

void add_variables(const Variables& variables, SettingsSources& sources) {
  sources.file = value_of(variables, "THRONG_CONFIG");
  if (const std::string port = value_of(variables, agones_variable); !port.empty()) {
    sources.overrides.push_back(
        {.key = "agones.sidecar_port", .value = port, .source = agones_variable});
  }
  Settings any;
  for (const Section& section : sections_of(any)) {
    add_section(section, variables, sources);
  }
}

void add_flags(std::span<const std::string> arguments, SettingsSources& sources) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t equals = arguments[i].find('=');
    const std::string flag = arguments[i].substr(0, equals);
    const auto* shorthand = std::ranges::find(shorthands, flag, &Shorthand::flag);
    if (flag != "--config" && flag != "--set" && shorthand == shorthands.end()) {
      throw Error(fmt::format(
          "{} is not a flag; there are --config FILE, --listen ADDRESS:PORT, --admin ADDRESS:PORT, "
          "--record FILE and --set KEY=VALUE",
          on_one_line(flag)));
    }
    if (equals == std::string::npos && ++i == arguments.size()) {
      throw Error(flag + " needs a value");
    }
    const std::string value = arguments[i].substr(equals == std::string::npos ? 0 : equals + 1);
    if (flag == "--config") {
      if (value.empty()) {
        throw Error("--config needs a file");
      }
      sources.file = value;
    } else if (shorthand != shorthands.end()) {
      sources.overrides.push_back(
          {.key = std::string(shorthand->key), .value = value, .source = flag});
    } else if (const std::size_t split = value.find('='); split != std::string::npos) {
      sources.overrides.push_back(
          {.key = value.substr(0, split), .value = value.substr(split + 1), .source = flag});
    } else {
      throw Error("--set needs KEY=VALUE, such as server.tick_rate=60");
    }
  }
}

}  // namespace

Variables process_variables() {
  Variables variables;
  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

std::string value_of(const Variables& variables, std::string_view name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

bool has_switch(std::span<const std::string> arguments, std::string_view name) {
  // Each other flag has a value, which may be any text.
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == name) {
      return true;
    }
    i += arguments[i].find('=') == std::string::npos ? 1U : 0U;
  }
  return false;
}

std::string usage_of_flags() {
  std::string text = R"(Options:
  --config FILE          Read settings from a TOML file, and again when it changes
  --listen ADDRESS:PORT  Where players connect
  --admin ADDRESS:PORT   Where to serve metrics, health and the inspector
  --record FILE          Record the game
  --set KEY=VALUE        Set one key, as does a variable such as THRONG_SERVER_TICK_RATE
  --print-schema         Print the game's schema as JSON, and exit
  -h, --help             Print this and exit

Keys:
)";
  for (const std::string& key : all_key_names()) {
    text += key == "version" ? "" : "  " + key + '\n';
  }
  return text;
}

SettingsSources find_sources(Settings defaults, const Variables& variables,
                             std::span<const std::string> arguments) {
  SettingsSources sources{.defaults = std::move(defaults)};
  add_variables(variables, sources);
  add_flags(arguments, sources);
  return sources;
}

}  // namespace throng::host
