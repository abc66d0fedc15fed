#pragma once

#include <cstdint>

#include <throng/events.hpp>

#include "engine/server/replication/relevant_set.hpp"
#include "engine/server/replication/reliable_updates.hpp"
#include "engine/server/replication/spawn_progress.hpp"

namespace throng::server {

/// Takes one connection's channels from their spawn to their despawn: it opens, pauses and closes
/// them, and keeps their rights and rates. It lives for one tick, and all its state is in its
/// parts.
class ChannelLifecycle {
 public:
  struct Parts {
    ActorChannels& channels;
    RelevantSet& relevant;
    SpawnProgress& spawns;
    ReliableUpdates& reliable_updates;
  };

  /// While the replicator is `stopping`, nothing opens, and all that closes does so for good.
  ChannelLifecycle(const ReplicationContext& context, const Parts& parts, bool stopping)
      : context_(context),
        graph_(context.world.graph()),
        channels_(parts.channels),
        relevant_(parts.relevant),
        spawns_(parts.spawns),
        reliable_updates_(parts.reliable_updates),
        stopping_(stopping) {}

  void open(const relevancy::RelevantActor& relevant);
  void on_spawn_acked(std::uint32_t channel);
  void wake(std::uint32_t channel);
  void on_relevant(std::uint32_t channel, const relevancy::RelevantActor& relevant);
  /// May close the channel, and free it.
  void on_irrelevant(std::uint32_t channel);
  void close(std::uint32_t channel, DespawnReason reason);
  void on_despawn_acked(std::uint32_t channel);

  /// Lists the channel in ReplicationScratch::restarted if it must be sent its spawn again.
  void recheck_rights(std::uint32_t channel);
  void recheck_all_rights();
  void run_filters();
  enum class Refresh : std::uint8_t {
    periods,  ///< Only where the period depends on where the actor is.
    /// The weights too. While the viewer stays near one place, the blocks of a long backlog take
    /// turns, so that it costs what a short one does.
    weights,
    everything,
  };
  /// Sets the rates of the awake channels that are not watched.
  void refresh_rates(Refresh what);
  /// Whether the actor has a parent that the view lacks.
  [[nodiscard]] bool lacks_parent(ActorIndex actor) const;

  /// Whether a despawn was sent that makes the client apply its deferred messages.
  [[nodiscard]] bool sent_final_despawn() const { return sent_final_despawn_; }

 private:
  void set_rate(std::uint32_t channel, ActorIndex actor, float distance_squared) {
    channels_.set_rate(channel, graph_.update_rate(relevant_.viewer(), actor, distance_squared));
  }
  void set_pause(std::uint32_t channel, unsigned cause, bool on);
  void stop_lingering(std::uint32_t channel);
  void unlink(std::uint32_t channel);

  const ReplicationContext& context_;
  const relevancy::Graph& graph_;
  ActorChannels& channels_;
  RelevantSet& relevant_;
  SpawnProgress& spawns_;
  ReliableUpdates& reliable_updates_;
  bool stopping_;
  bool sent_final_despawn_ = false;
};

}  // namespace throng::server
