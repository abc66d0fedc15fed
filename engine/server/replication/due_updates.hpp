#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/server/replication/asset_exports.hpp"
#include "engine/server/replication/replication_context.hpp"
#include "engine/server/replication/update_log.hpp"

namespace throng::server {

/// The updates that are due on one connection in one tick. It finds them as it is constructed, and
/// gives each its encoding when asked.
class DueUpdates {
 public:
  /// Of a long backlog of spawns, it may find no more than the best `wanted_spawns`.
  DueUpdates(const ReplicationContext& context, ActorChannels& channels, const UpdateLog& log,
             AssetExports& assets, std::size_t wanted_spawns);

  [[nodiscard]] std::span<DueBlock> blocks() const { return blocks_; }
  /// See UpdateScheduler::Encode.
  std::size_t encode(std::span<DueBlock> blocks);
  /// Once the updates are chosen: also chooses the children that can share a state frame of at most
  /// `most_bits` with their parents' spawns. The client then has both or neither, so a child need
  /// not wait a round trip for its parent.
  void choose_children(std::size_t most_bits);
  /// The channels that encode() has found in need of a reliable update.
  [[nodiscard]] std::span<std::uint32_t> too_large() const { return context_.scratch.too_large; }

 private:
  /// Whether a channel with any of ChannelState::gates may be sent on its own.
  [[nodiscard]] bool passes_gates(std::uint32_t channel);
  /// Takes the idle items out of their blocks' `due`, and returns the others.
  [[nodiscard]] std::span<std::uint32_t> drop_idle(std::span<DueBlock> blocks,
                                                   std::span<std::uint32_t> unserved);
  /// For the channels that the shared update does not serve. Each returns an empty encoding if
  /// nothing goes in a state frame.
  [[nodiscard]] Encoding encode_variant(std::uint32_t channel, ActorIndex actor, Tick sent,
                                        Tick acked);
  [[nodiscard]] Encoding encode_any(std::uint32_t channel, ActorIndex actor);
  void on_unchanged(std::uint32_t channel, Tick changed);
  void on_empty(std::uint32_t channel);
  /// Null if the channel's block has nothing due.
  [[nodiscard]] DueBlock* block_of(std::uint32_t channel) const;

  const ReplicationContext& context_;
  ActorChannels& channels_;
  const UpdateLog& log_;
  AssetExports& assets_;
  std::span<DueBlock> blocks_;
};

}  // namespace throng::server
