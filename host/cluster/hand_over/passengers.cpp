#include "host/cluster/hand_over/passengers.hpp"

#include <fmt/format.h>

#include "engine/wire/text.hpp"
#include "host/cluster/hand_over/claims.hpp"

namespace throng::cluster {

Passenger passenger_of(const Context& context, PlayerId id) {
  using Route = Passenger::Route;
  const server::Player& player = context.players.players()[id];
  const server::Peer& peer = context.internals.peer(player);
  const TicketClaims ticket = peer.ticket.value_or(TicketClaims{});
  const Route route = context.internals.is_on_websocket(player) ? Route::websocket : Route::udp;
  return {player.login_id, player.seat, peer.address.peer() ? Route::none : route, ticket.user_id,
          ticket.user_data};
}

Invitation invite(const Context& context, const Listing& self, const Passenger& passenger) {
  const auto refuse = [&](std::string_view problem) {
    return Invitation{.refusal = fmt::format("\"{}\" {}", self.info.name, problem)};
  };
  if (passenger.route >= Passenger::Route::none) {
    return refuse("cannot be reached by the game's own transport");
  }
  const bool is_browser = passenger.route == Passenger::Route::websocket;
  std::string text = is_browser ? self.info.websocket_url : self.info.address;
  if (text.empty()) {
    return refuse(
        is_browser ? "has no address for browsers; set websocket.listen and cluster.websocket_url"
                   : "has no address for players; set server.listen");
  }
  const ServerConfig& config = context.settings.config;
  if (passenger.ticket_user.empty()) {
    return config.tickets.keys.empty() || config.server.open
               ? Invitation{text}
               : refuse("admits only players with a ticket, and this one came without");
  }
  try {
    const std::string ticket = context.internals.mint_ticket(
        {.user_id = passenger.ticket_user,
         .expires_at =
             context.internals.date() + std::chrono::seconds(static_cast<int>(arrival_seconds)),
         .user_data = passenger.ticket_data});
    if (ticket.empty()) {
      return refuse("has no key for a player who came with a ticket; set tickets.keys_file");
    }
    text += ' ' + ticket;
  } catch (const Error& error) {
    return refuse(fmt::format("cannot make a ticket: {}", error.what()));
  }
  return text.size() <= link::max_close_text_bytes
             ? Invitation{text}
             : refuse(
                   "has an address that is too long to go with this ticket; shorten one of them");
}

void redirect(const Context& context, PlayerId id, const std::string& text) {
  const std::string_view whole = wire::cut_text(text, link::max_close_text_bytes);
  context.players.close(context.players.players()[id].connection, CloseReason::redirected, whole,
                        whole.substr(0, whole.find(' ')));
}

}  // namespace throng::cluster
