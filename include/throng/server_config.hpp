// The sections and names here are those of the TOML file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <throng/log.hpp>
#include <throng/packet_handler.hpp>
#include <throng/policy.hpp>
#include <throng/ticket.hpp>
#include <throng/transport.hpp>

namespace throng {

/// More may be added.
enum class IoBackend : std::uint8_t {
  automatic,  ///< io_uring where the kernel allows it, else recvmmsg.
  uring,
  mmsg,
};

struct ServerOptions {
  /// `[::]:PORT` serves IPv4 and IPv6. Port 0 takes a free one.
  /// Empty: no socket at all, for a game with only local clients or a Transport.
  std::string listen = "127.0.0.1:7777";
  /// Admit players without a ticket. Otherwise only a server on loopback without ticket keys does.
  bool open = false;
  std::uint32_t tick_rate = 30;
  /// Further logins are refused with `server_full`.
  std::uint32_t max_players = 4096;
  /// Players on one connection. Further ones are refused with `server_full`.
  std::uint32_t max_seats = 4;
  /// A client with another number is refused, and told which side must upgrade.
  std::uint32_t game_version = 0;
  /// Refuse a client whose schema differs at all, instead of matching by name.
  bool exact_schema = false;
  /// Let programs that lack the game's code, such as `throng bots`, fetch the schema.
  bool allow_tools = false;
  /// What clients are told to load, until Server::travel().
  std::string level{};
  /// Threads that work on a tick, the game's included. 0: one for each core.
  std::uint32_t threads = 0;
  /// Keep each worker thread on one core.
  bool pin_threads = false;
  /// 0: one for every eight of `threads`.
  std::uint32_t receive_threads = 0;
  IoBackend io = IoBackend::automatic;
  /// Pins the workers to these cores, such as "4-7,12", so that servers can share a machine.
  std::string pin_cores{};
  /// With either above 0, admits the clients whose game version is from `min_game_version` up to
  /// `max_game_version`, or to `game_version` if that is higher.
  std::uint32_t min_game_version = 0;
  std::uint32_t max_game_version = 0;
  /// Makes a login queue: this many more may wait for Server::approve(), and take no seat until
  /// then. A player who is held then has no `connection.login_timeout_seconds`.
  std::uint32_t max_waiting = 0;
};

struct ConnectionOptions {
  /// The most that one client is sent, with IP and UDP headers.
  std::uint32_t bytes_per_second = 64'000;
  /// A peer that is silent for this long is closed with `timed_out`.
  double timeout_seconds = 10;
  /// So is a client that has not been approved after this long,
  double login_timeout_seconds = 30;
  /// and one that has not loaded a level after this long.
  double load_timeout_seconds = 120;
  /// A player whose link has timed out stays in the game this much longer, and plays on if it comes
  /// back. The game gets LinkLost and LinkResumed.
  double resume_seconds = 0;
};

/// Per connection, but for the handshakes. docs/limits.md says more of each.
struct Limits {
  /// One call or message to a client. A larger one gets Status::too_large.
  std::uint32_t server_message_bytes = 4 * 1024 * 1024;
  /// One call or message from a client. A larger one gets Status::too_large.
  std::uint32_t client_message_bytes = 64 * 1024;
  /// Reliable data that is not yet acknowledged. Messages get Status::queue_full at three quarters;
  /// calls that pass the whole close the connection with `backlog`.
  std::uint32_t reliable_queue_bytes = 8 * 1024 * 1024;
  /// Calls and messages that the game has not polled. Further packets go unacknowledged.
  std::uint32_t inbox_bytes = 256 * 1024;
  /// What a client may send. It paces itself to this, and the excess is dropped.
  std::uint32_t client_bytes_per_second = 64'000;
  std::uint32_t client_packets_per_second = 500;
  /// Calls and messages together. Further packets go unacknowledged.
  std::uint32_t client_calls_per_second = 2'000;
  /// Key exchanges. Further attempts are dropped, and clients try again.
  std::uint32_t handshakes_per_second = 2'000;
  /// The same for one IPv4 address, IPv6 /64 or peer of a Transport. Loopback is exempt.
  std::uint32_t handshakes_per_address_second = 20;
};

struct TicketOptions {
  /// A ticket sealed with any of these is good. With a key here, players need a ticket.
  std::vector<TicketKey> keys{};
  /// Tickets must name this id. Give each server its own: each remembers only the tickets it saw.
  std::string server_id{};
};

/// For players whose datagrams travel as WebSocket messages. See docs/websocket.md.
struct WebSocketOptions {
  /// A TCP address and port. Empty: none. The game must link `throng::websocket`.
  std::string listen{};
  /// PEM files, for `wss://`. They are read again when they change.
  std::string certificate_file{};
  std::string key_file{};
  /// The pages that may connect, such as "https://play.example.com", or "*". Empty: those on
  /// loopback.
  std::vector<std::string> origins{};
  /// Addresses or subnets, such as "10.0.0.0/8", whose X-Forwarded-For is believed.
  std::vector<std::string> trusted_proxies{};
  /// Sockets from one IPv4 address or IPv6 /64. Loopback is exempt.
  std::uint32_t max_per_address = 64;
};

struct ServerConfig {
  ServerOptions server{};
  ConnectionOptions connection{};
  Limits limits{};
  TicketOptions tickets{};
  Policy policy{};
  PacketHandlerFactory packet_handlers{};
  /// Served beside `server.listen`. Like a public address, it needs ticket keys or `server.open`.
  std::shared_ptr<Transport> transport{};
  /// Without one, the server says nothing.
  LogSink log{};
  WebSocketOptions websocket{};
};

}  // namespace throng
