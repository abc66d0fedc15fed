// A server's settings as TOML. docs/config.md lists the keys.
#pragma once

#include <string>
#include <string_view>

#include <throng/error.hpp>
#include <throng/server_config.hpp>

namespace throng {
class Schema;
}

namespace throng::host {

/// What a config file says.
struct Settings {
  ServerConfig config{};
  /// The absolute path that `config.tickets.keys` were read from, or empty.
  std::string keys_file{};
};

/// Lays a file over `base`, key by key. With a schema, its classes are the only ones allowed.
/// Throws Error, which names the file, the line, the key and the fix.
[[nodiscard]] Settings read_config_file(const std::string& path, const ServerConfig& base = {},
                                        const Schema* schema = nullptr);

/// The same for text. Errors name `path`, and a relative `tickets.keys_file` is found beside it.
[[nodiscard]] Settings read_config_text(std::string_view text, const std::string& path,
                                        const ServerConfig& base = {},
                                        const Schema* schema = nullptr);

/// Every key with its value, as TOML that reads back the same. It holds no secret.
[[nodiscard]] std::string to_toml(const Settings& settings);

}  // namespace throng::host
