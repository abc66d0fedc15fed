#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/client/uplink.hpp"

namespace throng::engine {

/// All that a client needs to join a game whose code is not here.
struct ForeignGame {
  Schema schema;
  std::uint32_t game_version = 0;
  std::uint32_t tick_rate = 0;
};

/// Asks a server that allows tools which game it runs. It never logs in, so the game hears nothing.
class SchemaFetch {
 public:
  /// A ticket is used up. Throws Error for a text that is no ticket, or if no socket can be opened.
  SchemaFetch(const Address& server, std::string_view ticket, ClientEnvironment environment = {});

  /// Never waits. Gives the game once the server has answered and been told that this is all.
  /// Throws Error with the cause if there will be no answer.
  [[nodiscard]] std::optional<ForeignGame> poll();

 private:
  Address server_;
  ClientEnvironment environment_;
  Uplink uplink_;
};

}  // namespace throng::engine
