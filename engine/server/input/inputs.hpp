#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/server/input/input_buffer.hpp"
#include "engine/server/players/players.hpp"
#include "engine/server/world/world.hpp"

namespace throng::server {

/// The client's clocks when it made an input, as the client claims them. The server ensures only
/// that they never run backwards, and are not later than the input's arrival.
struct InputTiming {
  double render_time = 0;  ///< In ticks.
  double newest_tick = 0;  ///< The newest tick that the client had received.
  Tick arrived = 0;        ///< At the earliest.
  Tick polled = 0;         ///< When the game was given the input; 0 before the player's first.
};

/// Every player's stream of inputs. It belongs to the game's thread. In each tick, call
/// begin_tick(), then receive() for each input message, then next() until it gives nothing.
class Inputs {
 public:
  struct Due {
    PlayerId player{};
    ActorId actor{};
    const protocol::Input* input = nullptr;  ///< Valid until the next call.
  };

  Inputs(World& world, Players& players, std::uint32_t tick_rate)
      : world_(world), players_(players), tick_rate_(tick_rate) {}

  void begin_tick(Tick tick);
  /// Reads the rest of a message whose call is an input. Fails the reader if it is malformed.
  void receive(std::uint32_t connection, const protocol::CallHead& head, wire::BitReader& reader);
  /// The next of this tick's inputs. Stores its number in the actor's built-in last-input field.
  [[nodiscard]] std::optional<Due> next();
  /// Drops the player's buffered inputs. Call when the player has just possessed the actor, or the
  /// actor has travelled to a new level.
  void restart(PlayerId player, ActorIndex actor);

  [[nodiscard]] InputTiming timing(PlayerId player) const;

 private:
  struct Stream {
    PlayerId player{};
    ActorId actor{};
    std::optional<InputBuffer> buffer{};
    InputTiming timing{};
  };

  [[nodiscard]] bool has_stream(PlayerId player) const {
    return player.slot < streams_.size() && streams_[player.slot].player == player;
  }
  /// For the cache: fetches what next() will read of the streams after the present one.
  void prefetch_ahead() const;
  void store_last_input(ActorIndex actor, std::uint64_t number);

  World& world_;
  Players& players_;
  std::uint32_t tick_rate_;
  Tick tick_ = 0;
  Tick skipped_ = 0;             ///< Just before `tick_`.
  std::vector<Stream> streams_;  ///< By the player's slot.
  /// The stream that next() reads. It carries over between ticks, so that no player starves if the
  /// game stops polling early.
  std::size_t next_stream_ = 0;
  std::size_t streams_left_ = 0;
  protocol::InputReader reader_;
};

}  // namespace throng::server
