#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/recording/blocks.hpp"
#include "engine/recording/records.hpp"
#include "engine/server/server_internals.hpp"
#include "engine/server/world/world.hpp"

namespace throng::recording {

[[nodiscard]] GameRecord describe_game(server::ServerInternals internals);

/// Turns each tick of a server into records, reusing the bits from the tick's encode step.
///
/// A checkpoint is spread over as many ticks as it needs: each of those ticks also restates the
/// full state of a few thousand actors. Reading from a checkpoint's first tick to its last gives
/// the whole world.
class TickRecorder {
 public:
  TickRecorder(server::ServerInternals internals, Tick checkpoint_ticks);

  /// Call after the tick's encode step, and before the world's end_tick().
  [[nodiscard]] BlockHead write_tick(wire::BitBuffer& out);

 private:
  using ActorIndex = server::ActorIndex;

  struct SeenViewpoint {
    std::optional<Vec3> position{};  ///< The last known position, for a viewpoint on an actor.
    bool actor_gone = false;         ///< The viewpoint's actor is destroyed or torn off.
  };

  struct SeenPlayer {
    std::uint32_t generation = 0;
    PlayerNumber number = 0;
    /// The revision of the viewer settings last written. Empty unless the player is in the game.
    std::optional<std::uint64_t> revision{};
    std::vector<SeenViewpoint> viewpoints{};  ///< One for each of the player's viewpoints.
  };

  /// Progress through an append-only list. A checkpoint restates the entries that were written
  /// before the checkpoint opened.
  struct Progress {
    std::size_t written = 0;
    std::size_t restated = 0;
    std::size_t to_restate = 0;
  };

  void begin(Record kind);
  void begin(Record kind, ActorIndex actor);
  void write_server(bool all);
  void write_players(bool all);
  /// Updates `seen.viewpoints`. Returns whether the player's record must be written again, because
  /// a viewpoint has lost its actor or has moved since losing it.
  [[nodiscard]] bool follow_viewpoints(const server::Player& player, SeenPlayer& seen);
  /// The connection's world viewpoints as of the last tick, starting at this player's first. Empty
  /// if they are not known.
  [[nodiscard]] std::span<const relevancy::WorldViewpoint> viewpoints_of(
      const server::Player& player);
  void write_player(const server::Player& player, const SeenPlayer& seen);
  /// Returns whether nothing is left to restate.
  template <class Write>
  bool write_list(Progress& progress, std::size_t size, bool restart, Write write);
  /// Returns whether nothing is left to restate.
  bool write_placed(bool restart);
  void write_space(ActorIndex index);
  void write_changes();
  void write_calls();
  /// Writes this tick's share of the checkpoint's actors. Returns whether all have been written.
  bool restate_actors();
  void write_actor(ActorIndex index);
  void write_update(ActorIndex index);
  void write_fields(std::uint32_t class_index, std::uint32_t row, bool whole);
  void write_position(ActorIndex index);
  void write_parts(const server::Actor& actor, bool whole);
  void write_settings(ActorIndex index);
  [[nodiscard]] PlayerNumber number_of(PlayerId player) const;

  server::ServerInternals internals_;
  const server::World& world_;
  Tick checkpoint_ticks_;

  // The state of the tick that is being written.
  wire::BitBuffer* out_ = nullptr;
  Tick tick_ = 0;
  ActorIndex next_slot_ = 0;

  std::optional<Tick> checkpoint_opened_;
  bool in_checkpoint_ = false;
  ActorIndex restated_ = 0;
  Progress assets_;
  /// While a checkpoint restates the placed actors that are gone: the least key that is left.
  std::optional<std::uint64_t> next_gone_key_;
  std::uint64_t travels_;
  std::uint64_t policy_revision_ = 0;
  std::vector<SeenPlayer> players_;
  PlayerNumber last_number_ = 0;
  std::vector<schema::Steps> positions_;  ///< By actor, the position last written.
  ActorSettings settings_;                ///< Scratch, kept to reuse its memory.
  /// Scratch, kept to reuse its memory.
  PlayerRecord player_;
};

}  // namespace throng::recording
