#pragma once

#include <cstdint>
#include <string_view>

namespace throng {

/// Why a player was refused or left. The numbers are on the wire, and more may be added.
enum class CloseReason : std::uint8_t {
  left = 1,              ///< The client chose to go.
  kicked = 2,            ///< Server::kick().
  timed_out = 3,         ///< The peer fell silent, or took too long to log in or load.
  server_stopped = 4,    ///< Server::stop(), or the server was destroyed.
  server_full = 5,       ///< At `server.max_players`, or `server.max_seats` for this connection.
  login_refused = 6,     ///< Server::refuse(), before the player was approved.
  join_refused = 7,      ///< Server::refuse(), after that.
  wrong_game = 8,        ///< The schemas have different names.
  client_outdated = 9,   ///< The client must upgrade.
  server_outdated = 10,  ///< The server must upgrade.
  schema_mismatch = 11,  ///< A type changed, or the server demands an exact match.
  ticket_required = 12,
  ticket_invalid = 13,  ///< Damaged, sealed with an unknown key, or for another server.
  ticket_expired = 14,
  ticket_used = 15,
  replaced = 16,          ///< The same user logged in again with a fresh ticket.
  redirected = 17,        ///< Server::redirect().
  backlog = 18,           ///< More reliable data was waiting than `limits.reliable_queue_bytes`.
  protocol_error = 19,    ///< The peer broke the protocol.
  unreachable = 20,       ///< The server never answered.
  server_restarted = 21,  ///< A new server is at the address, which does not know this client.
};

/// The enumerator's name, or "unknown".
[[nodiscard]] std::string_view to_string(CloseReason reason);

}  // namespace throng
