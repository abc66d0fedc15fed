#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <throng/client.hpp>

#include "engine/client/client_environment.hpp"
#include "engine/client/connection/client_session.hpp"
#include "engine/client/connection/reset_watch.hpp"
#include "engine/client/connection/server_clock.hpp"
#include "engine/link/channels/message_queue.hpp"
#include "engine/link/handshake/client_handshake.hpp"
#include "engine/link/link.hpp"
#include "io/memory/faulty_transport.hpp"

namespace throng::client {

/// The `number` of a control message in a client's inbox.
enum class Notice : std::uint8_t {
  from_server,  ///< A control message.
  connected,    ///< Later messages use the next layout in ClientConnection::layouts().
  link_lost,
  link_resumed,
  redirected,  ///< | address |
  ended,       ///< | reason:1 | text |
};

/// The part of a client that the keep-alive thread may also run: socket, handshake, link and login.
/// After connect(), call read() and then write() in each frame; messages for the game collect in
/// inbox(). Every call is made under the client's lock.
class ClientConnection final : private link::LinkSink {
 public:
  ClientConnection(ClientOffer offer, ClientConfig config, ClientEnvironment environment);
  /// Sends the server a close frame, without waiting for the ack.
  ~ClientConnection() override;

  /// Throws Error if there is no socket to be had.
  void connect(std::span<const Address> addresses, const Login& login, link::ClientTicket ticket);
  void close(CloseReason reason, std::string_view text);
  /// See ClientCore::prefetch(), which has fetched the members.
  void prefetch(PrefetchStage step) const;
  void read(Time now);
  void write(Time now);
  void set_faults(const Faults& faults);

  [[nodiscard]] ClientState state() const;
  /// Null unless the player is approved and the connection is not closing.
  [[nodiscard]] ClientSession* session();
  /// While session() is not null.
  [[nodiscard]] link::Channels& channels() { return link_->channels(); }
  [[nodiscard]] double send_rate() const { return link_->send_rate(); }
  [[nodiscard]] ClientOffer& offer() { return offer_; }
  [[nodiscard]] link::MessageQueue& inbox() { return inbox_; }
  [[nodiscard]] std::deque<std::shared_ptr<const schema::Layout>>& layouts() { return layouts_; }
  /// Counts the `connected` notices so far.
  [[nodiscard]] std::uint64_t connections() const { return connections_; }
  [[nodiscard]] Tick last_tick() const { return last_tick_; }
  [[nodiscard]] double server_time(Time now) const { return clock_.read(now); }
  [[nodiscard]] std::uint32_t tick_rate() const {
    return session_ ? session_->terms().tick_rate : 0;
  }
  [[nodiscard]] ConnectionStats stats() const;

 private:
  bool ready() override { return inbox_.size() < config_.inbox_bytes; }
  void deliver(link::Delivery kind, std::uint32_t number, wire::Bytes bytes, Tick tick) override;

  void dial(std::span<const Address> addresses, link::ClientTicket ticket);
  /// Turns to the next address for which there is a socket. Throws Error if there is none.
  void open_next_address();
  [[nodiscard]] std::shared_ptr<io::Transport> open_transport(const Address& server) const;
  void apply_faults();
  void on_handshake(io::Datagram& datagram, Time now);
  /// Tells the game when the link is lost or back, and tries new sockets in between.
  void watch_link(Time now);
  void finish(const link::Ending& ending);
  [[nodiscard]] bool follow_redirect(std::string_view text);
  void notify(Notice notice, wire::Bytes bytes = {});
  void flush();

  ClientOffer offer_;
  ClientConfig config_;
  ClientEnvironment environment_;
  link::Random random_;
  link::MessageQueue inbox_;
  std::deque<std::shared_ptr<const schema::Layout>> layouts_;
  std::uint64_t connections_ = 0;
  Time now_{};
  Tick last_tick_ = 0;

  std::shared_ptr<io::Transport> transport_;  ///< Null while disconnected.
  std::optional<Faults> faults_;
  std::weak_ptr<io::FaultyTransport> faulty_;  ///< `transport_`, once it has had faults.
  std::vector<Address> addresses_;
  std::size_t tries_ = 0;  ///< Counts the turns that `addresses_` have had.
  Time next_try_at_{};
  io::Path path_;
  bool has_ticket_ = false;
  Time give_up_at_{};
  link::HandlerChain handlers_;
  std::unique_ptr<link::ClientHandshake> handshake_;
  std::unique_ptr<link::Link> link_;
  std::unique_ptr<ClientSession> session_;
  ResetWatch resets_;
  std::optional<Time> reopen_at_;  ///< Set while the link is lost.
  ServerClock clock_;
  link::Outbound outbound_;
  Traffic other_traffic_;  ///< Of the handshake, and of the link once it is gone.
};

}  // namespace throng::client
