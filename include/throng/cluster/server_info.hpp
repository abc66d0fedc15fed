#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <throng/host/config_file.hpp>

namespace throng::cluster {

/// A server, as the directory last had it.
struct ServerInfo {
  std::string name{};
  std::string address{};  ///< Where players reach it. This and the next may be empty.
  std::string websocket_url{};
  std::optional<host::Zone> zone{};
  std::uint32_t players = 0;
  std::uint32_t max_players = 0;
  bool reachable = false;  ///< It has answered in the last three seconds.
};

}  // namespace throng::cluster
