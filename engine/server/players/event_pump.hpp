#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/protocol/event_box.hpp"
#include "engine/schema/object.hpp"
#include "engine/server/input/inputs.hpp"
#include "engine/server/players/player_manager.hpp"
#include "engine/server/world/expiry.hpp"

namespace throng::server {

/// Makes the one stream of events that Server::poll() gives: what has happened to players, each
/// connection's messages in turn, the inputs that are due, and then the lifetimes that end. It
/// belongs to the game's thread.
///
/// A message is decoded only when the game comes to it, and is checked against the world as it is
/// then. So no event names something that the handler of an earlier one has removed.
class EventPump {
 public:
  EventPump(const ServerConfig& config, Network& network, std::mutex& tick_lock, const World& world,
            const Assets& assets, PlayerManager& player_manager, Inputs& inputs, Expiry& expiry);

  /// Call after Network::read().
  void begin_tick(Tick tick);
  /// The next event, valid until the next call. Null when this tick has no more.
  [[nodiscard]] const Event* poll();

  /// `source` is asked first for each event, and gives null when it has none.
  void set_first_source(std::function<const Event*()> source) { first_source_ = std::move(source); }

  /// See ServerStats::refused_calls.
  [[nodiscard]] std::uint64_t refused_calls() const { return refused_calls_; }

 private:
  // Each of the functions that return an event gives null if there is none for the game.

  [[nodiscard]] const Event* next_player_event();
  /// Reads one message of the current connection, or moves on to the next connection.
  [[nodiscard]] const Event* next_message();
  [[nodiscard]] const Event* read_message(std::uint32_t connection,
                                          const link::QueuedMessage& message);
  void read_control(std::uint32_t connection, wire::Bytes bytes);
  [[nodiscard]] std::uint8_t epoch_of(std::uint32_t connection, std::uint32_t actor_channel) const;
  [[nodiscard]] const Event* read_call(std::uint32_t connection, wire::Bytes bytes);
  /// Who makes a call that the connection has sent, or none if it may not.
  [[nodiscard]] PlayerId caller_of(std::uint32_t connection, const protocol::CallHead& head,
                                   Seat seat) const;
  /// An input that its codec refuses ends its connection.
  [[nodiscard]] const Event* read_input(const Inputs::Due& due);
  const Event* make_call_event(std::uint32_t index, PlayerId player, SubobjectId target);
  const Event* make_event(const protocol::EventBox& box, PlayerId player, ActorId actor = {});

  const ServerConfig& config_;
  Network& network_;
  std::mutex& tick_lock_;
  const World& world_;
  const Assets& assets_;
  PlayerManager& player_manager_;
  Players& players_;
  Inputs& inputs_;
  Expiry& expiry_;
  LoginTerms terms_;
  std::function<const Event*()> first_source_;

  Tick tick_ = 0;
  std::uint64_t refused_calls_ = 0;
  std::size_t next_connection_ = 0;  ///< An index into Network::with_events(), modulo its size.
  std::size_t connections_left_ = 0;
  std::size_t messages_read_ = 0;  ///< From the present connection, in this tick.

  // Storage for the last event and the data that it points to.
  protocol::EventBox event_;
  PlayerEvent player_event_;
  std::vector<schema::Object> arguments_;  ///< Decoded arguments, by the call's index.
};

}  // namespace throng::server
