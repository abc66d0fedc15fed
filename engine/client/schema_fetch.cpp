#include "engine/client/schema_fetch.hpp"

#include <string>
#include <utility>

#include "engine/schema/foreign.hpp"

namespace throng::engine {

SchemaFetch::SchemaFetch(const Address& server, std::string_view ticket,
                         ClientEnvironment environment)
    : server_(server),
      environment_(with_defaults(std::move(environment))),
      uplink_({.is_tool = true}, {.follow_redirects = false}, environment_) {
  const std::optional parsed = ticket.empty() ? link::ClientTicket{} : link::parse_ticket(ticket);
  if (!parsed) {
    throw Error("this text is not a ticket; pass what mint_ticket() gave, whole");
  }
  uplink_.connect(server, {}, *parsed);
}

std::optional<ForeignGame> SchemaFetch::poll() {
  const io::Time now = environment_.clock->now();
  uplink_.read(now);
  uplink_.write(now);
  if (uplink_.state() != ClientState::disconnected) {
    return std::nullopt;
  }
  if (const std::optional<session::Challenge>& heard = uplink_.offer().heard) {
    return ForeignGame{.schema = schema::foreign_schema(wire::as_bytes(heard->schema)),
                       .game_version = heard->game_version,
                       .tick_rate = heard->tick_rate};
  }
  // The only notice is the last: | reason:1 | text |
  const std::optional notice = uplink_.inbox().pop();
  const std::string_view ending = notice ? wire::as_text(notice->bytes) : " it has already failed";
  const bool unwanted = static_cast<CloseReason>(ending[0]) == CloseReason::wrong_game;
  throw Error("cannot fetch the schema of " + server_.to_string() + ": " +
              std::string(unwanted ? "the server allows no tools; set allow_tools = true under "
                                     "[server] in its config"
                                   : ending.substr(1)));
}

}  // namespace throng::engine
