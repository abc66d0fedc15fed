#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <throng/server_config.hpp>

#include "engine/link/channels/message_queue.hpp"
#include "engine/link/handshake/handshake_acceptor.hpp"
#include "engine/link/link.hpp"
#include "engine/server/connections/server_session.hpp"
#include "engine/server/replication/connection_replicator.hpp"
#include "engine/server/world/assets.hpp"

namespace throng::server {

/// What every connection needs in order to write its packets (step 5 of a tick).
struct WriteContext {
  const World& world;
  const Assets& assets;
  std::string_view level;
  Tick tick = 0;
  std::uint64_t ticks_run = 0;
  Tick history_ticks = 0;
};

/// The part of a Peer that every tick reads or writes. It is fetched into the cache whole.
struct SteadyPeer {
  link::MessageQueue received;
  ServerSession session;
  // Connection copies `queued_bytes`, `link_ended`, `link_lost`, `address` and Peer::link_ending
  // from the link.
  std::size_t queued_bytes = 0;
  bool link_ended = false;  ///< Set once `received` holds all that came before the end.
  bool link_lost = false;
  bool told_link_lost = false;  ///< What the game was last told.
  bool queued = false;          ///< The game holds seat 0 in its login queue.
  Address address{};

  /// Bytes per second that the client asked for, until passed to the link.
  std::optional<std::uint32_t> net_speed;
  bool in_level = false;
  /// The number of players, leaving ones too, who still name this connection. The connection is not
  /// removed before it is 0.
  std::uint32_t references = 0;
  bool viewers_changed = false;
};

/// The half of a connection that belongs to the game's thread. The keep-alive thread never touches
/// it, so the game needs no lock for it.
struct Peer : SteadyPeer {
  ConnectionReplicator replicator;
  link::Ending link_ending{};
  std::array<PlayerId, protocol::max_seats> seats{};
  std::optional<TicketClaims> ticket;
  PlacedActors::Subscriptions placed;
};

/// One client, on the server. Only one thread uses it at a time.
///
/// In each tick, Network calls receive() for each datagram, then run_timers() and pass_to_game().
/// After the game has run, it calls write(), and removes the connection if finished().
class Connection final : private link::LinkSink {
 public:
  /// Throws whatever the game's packet handlers do.
  Connection(link::Admission admission, const ServerConfig& config,
             std::span<const ChannelOptions> channels, std::uint64_t first_counter, Time now);

  void prefetch_for_reading(PrefetchStage step) const;
  void prefetch_for_writing(const WriteContext& context, PrefetchStage step,
                            BlockPrefetcher& blocks) const;

  void receive(const io::Arrival& datagram) { link_.receive(datagram, *this); }
  void run_timers(Time now);
  /// Passes the received messages and the link's state to the Peer. Returns whether the game has
  /// anything to look at.
  [[nodiscard]] bool pass_to_game();

  /// Step 5 of a tick: updates the view, and writes this tick's packets to `out`.
  void write(const WriteContext& context, ReplicationScratch& scratch, link::Outbound& out,
             Time now);
  /// See ReplicationContext::query_turn.
  void set_query_turn(std::uint32_t turn) { steady_.query_turn = turn; }

  /// The fraction of the bandwidth budget that the connection has used since the last call.
  [[nodiscard]] double take_budget_use(Time now);

  [[nodiscard]] bool finished() const {
    return link_.closed() && peer_.session.ending() && peer_.references == 0;
  }
  [[nodiscard]] Peer& peer() { return peer_; }
  [[nodiscard]] link::Link& link() { return link_; }

 private:
  bool ready() override {
    return steady_.inbox.size() < steady_.config.limits.inbox_bytes && steady_.calls.tokens() > 0;
  }
  void deliver(link::Delivery kind, std::uint32_t number, wire::Bytes bytes, Tick tick) override;

  /// Whether to leave this tick's state unsent, because the client has gone silent.
  [[nodiscard]] bool holds_back(const WriteContext& context, Time now) const;
  void send_outbox(Time now);
  void send_notices(const WriteContext& context, ReplicationScratch& scratch);
  void send_placed_changes(const PlacedActors& placed);
  void enforce_limits(Time now);

  /// Like SteadyPeer, for the connection's own members.
  struct Steady {
    const ServerConfig& config;
    link::MessageQueue inbox{};
    link::TokenBucket calls{};
    std::uint32_t query_turn = 0;
    bool link_lost = false;
    /// The stage and level number that `ticks_in_stage` is timing.
    std::pair<ServerSession::Stage, std::uint32_t> timed_step{};
    std::uint64_t ticks_in_stage = 0;
    /// Offset on the control channel of the end of the last asset name.
    std::uint64_t names_end = 0;
  };

  Steady steady_;
  Time sampled_at_;
  std::uint64_t sampled_bytes_ = 0;
  link::Link link_;
  Peer peer_;
};

}  // namespace throng::server
