#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <throng/server_config.hpp>
#include <throng/stats.hpp>

#include "engine/link/handshake/cookie_jar.hpp"
#include "engine/link/handshake/handshake.hpp"
#include "engine/link/handshake/handshake_limiter.hpp"
#include "engine/link/handshake/ticket_validator.hpp"
#include "io/datagram.hpp"

namespace throng::link {

struct AcceptorOptions {
  std::uint64_t game = 0;
  /// Connections, pending ones included. Further clients are refused with `server_full`.
  std::uint32_t capacity = 0;
  /// Admit clients without a ticket even when there are keys.
  bool open = false;
  /// Also admit a client that gives 0 as its game, which is a tool asking what the game is.
  bool allow_tools = false;
  Limits limits{};
  TicketOptions tickets{};
};

/// A client that has finished the handshake.
struct Admission {
  LinkKeys keys{};
  io::Path path{};
  std::optional<TicketClaims> ticket{};
  Key psk{};  ///< Of that ticket.
  Random random{};
};

struct HandshakeAnswer {
  std::vector<std::byte> reply{};  ///< Never longer than the datagram that it answers.
  std::optional<DropReason> drop{};
  ConnectionId admitted = 0;  ///< The pending connection that the datagram created, or 0.
};

/// The server's side of the handshake, and the table of connection ids. Safe from any thread; the
/// key exchange itself runs outside the lock.
///
/// answer() creates a pending connection, claim() makes it live at its first data packet, and
/// release() frees its id when it ends.
class HandshakeAcceptor {
 public:
  HandshakeAcceptor(const AcceptorOptions& options, Random random, Time now);

  /// For any datagram that is not a data packet.
  [[nodiscard]] HandshakeAnswer answer(const io::DatagramView& datagram, Time now,
                                       std::chrono::sys_seconds wall);

  /// Whether a connection, pending or live, has this id. Takes no lock.
  [[nodiscard]] bool knows(ConnectionId id) const {
    return id != 0 && connection_index(id) < ids_.size() &&
           ids_[connection_index(id)].load(std::memory_order_relaxed) == id;
  }
  /// Turns a pending connection into a live one, if `packet` is an authentic data packet of it.
  [[nodiscard]] std::optional<Admission> claim(const io::Arrival& packet,
                                               std::uint64_t first_number);
  /// Frees the id of a live connection, and so its place in `capacity`.
  void release(ConnectionId id);

  void set_ticket_keys(std::span<const TicketKey> keys);
  /// A ticket for this server, whatever `claims.server_id` is. Empty if it has no key.
  [[nodiscard]] std::string mint_ticket(TicketClaims claims);
  /// From now on, every client is refused with `server_stopped`.
  void shut();

 private:
  [[nodiscard]] bool serves(std::uint64_t game) const {
    return game == game_ || (game == 0 && allow_tools_);
  }
  /// A Response that was answered. Kept until its cookie expires, so that a repeat of the Response
  /// gets the same Accept.
  struct Exchange {
    Mac cookie{};
    Time answered_at{};
    ConnectionId id = 0;
    Key psk{};
  };

  /// The pending connections of a used ticket, none of which has been claimed. Its client may have
  /// lost the Accept with its old address, so it may try again. The first claim ends the others.
  struct TicketTries {
    Time last_at{};
    std::vector<ConnectionId> ids{};
  };

  HandshakeAnswer on_initial(const io::DatagramView& datagram, Time now);
  HandshakeAnswer on_response(const io::DatagramView& datagram, Time now,
                              std::chrono::sys_seconds wall);
  /// The checks before the key exchange. Returns the answer to give in place of an exchange, or
  /// nothing if the exchange may go ahead. Call under the lock.
  std::optional<HandshakeAnswer> screen(const Response& response, const Address& client, Time now,
                                        std::chrono::sys_seconds wall,
                                        std::optional<OpenedTicket>& ticket);
  [[nodiscard]] bool may_try_again(const OpenedTicket& ticket, Time now) const;
  Verdict reserve(std::uint8_t offered_suites, Time now);
  /// Frees the connection's id, if it is still pending.
  void abandon(ConnectionId id);
  void free_index(ConnectionId id);
  void expire(Time now);

  std::uint64_t game_;
  bool open_;
  bool allow_tools_;
  std::vector<std::atomic<ConnectionId>> ids_;

  std::mutex mutex_;
  Random random_;
  CookieJar cookies_;
  HandshakeLimiter limiter_;
  TicketValidator tickets_;
  std::vector<std::uint32_t> free_indices_;
  std::deque<Exchange> exchanges_;
  /// How many at the front of `exchanges_` have been through abandon().
  std::size_t abandoned_ = 0;
  std::map<Mac, std::vector<std::byte>> accepts_;
  std::map<ConnectionId, Admission> pending_;
  std::map<Key, TicketTries> tries_;  ///< By the pre-shared key.
  bool shut_ = false;
};

}  // namespace throng::link
