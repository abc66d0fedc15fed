#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/server/players/players.hpp"
#include "engine/server/replication/call_queue.hpp"
#include "engine/server/replication/channel_lifecycle.hpp"
#include "engine/server/replication/state_frame_writer.hpp"

namespace throng::server {

/// What the client must be told outside the actor channels. The Connection sends and clears it.
struct ReplicatorNotices {
  bool complete = false;     ///< The first view is complete: send FirstViewSent.
  bool names_first = false;  ///< This tick's despawns must not overtake the assets' names.
};

/// Keeps one connection's view, tracks how much of it the client has, and writes the updates.
///
/// The game's thread calls set_viewers(), and start() once a player is in the level. In each tick,
/// one worker then calls prefetch(), update() and write(), in that order. stop() despawns the whole
/// view; once stopped(), start() may begin the next level.
class ConnectionReplicator {
 public:
  // Between ticks, on the game's thread.

  void set_viewers(const Viewers& viewers);
  void start();
  /// After this tick's calls, despawns everything with `travel`.
  void stop() { stopping_ = running_; }
  /// The connection's players are gone. The replicator still delivers this tick's calls, but runs
  /// no more relevancy queries or filters.
  void on_players_left() { players_left_ = true; }
  /// Makes the next update() look at everything again, as after a change of policy.
  void refresh();
  /// For tests: makes the next sweep a gather.
  void rule_out_sweep() { relevant_.rule_out_sweep(); }
  /// Records that the client rejected the spawn of an actor for which has_sent() is true. False if
  /// `number` is not its channel, or it was rejected already.
  bool reject(ActorIndex actor, std::uint32_t number);
  /// For an actor with a filter that is about to be destroyed. If the filter fails it now, the
  /// client gets none of its last calls or values.
  void run_last_filter(const World& world, ActorIndex actor, const Players& players);

  /// Whether the replicator is not running and the client has acknowledged every despawn.
  [[nodiscard]] bool stopped() const { return !running_ && channels_.taken() == 0; }
  /// Whether the client has been sent the actor, or with a key that subobject of it.
  [[nodiscard]] bool has_sent(const World& world, SubobjectId target) const;
  /// Whether the client has been sent the actor, and is being sent its changes.
  [[nodiscard]] bool shows(ActorIndex actor) const;
  [[nodiscard]] bool has_named(AssetId asset) const { return assets_.has(asset); }
  [[nodiscard]] std::size_t deferred_bytes() const { return calls_.deferred_bytes(); }
  /// The longest wait, in ticks, among the updates that were due and were not sent in the last
  /// tick.
  [[nodiscard]] double longest_wait(const World& world) const;
  /// The update period of a channel that has an actor, in subticks.
  [[nodiscard]] std::uint32_t period(const World& world, std::uint32_t channel) const;
  [[nodiscard]] bool queries_in(std::uint64_t ticks_run) const {
    return relevant_.is_due_in(ticks_run);
  }
  [[nodiscard]] const ActorChannels& channels() const { return channels_; }
  [[nodiscard]] const relevancy::Viewer& viewer() const { return relevant_.viewer(); }
  /// Stops the process unless the parts agree with each other and with the world.
  void validate(const World& world, std::uint32_t connection) const;

  // Step 5 of a tick, in this order.

  struct Upcoming {
    const World& world;
    const link::Channels& streams;
    BlockPrefetcher& blocks;
    std::uint32_t connection = 0;
    bool queries = false;  ///< What queries_in() gives for this tick.
  };
  /// For the cache: called while earlier connections are written. The caller has already prefetched
  /// the replicator's own members.
  void prefetch(const Upcoming& upcoming, PrefetchStage step) const;
  /// Applies the delivery status of earlier packets, opens and closes channels, and queues calls.
  void update(const ReplicationContext& context);
  /// Writes the most urgent updates that fit. True if the rest of the budget should be saved for an
  /// urgent update that did not fit.
  [[nodiscard]] bool write(const ReplicationContext& context, link::PacketBuilder& packets,
                           std::size_t allowance_bytes);
  [[nodiscard]] ReplicatorNotices& notices() { return notices_; }
  [[nodiscard]] AssetExports& assets() { return assets_; }
  /// See ReliableUpdates::oversized().
  [[nodiscard]] const schema::ClassLayout* oversized() const {
    return reliable_updates_.oversized();
  }

 private:
  [[nodiscard]] ChannelLifecycle lifecycle(const ReplicationContext& context) {
    return {context, {channels_, relevant_, spawns_, reliable_updates_}, stopping_};
  }
  /// Appends to `changed` the actors that may come back into view now that their despawn is done.
  void process_acks(const ReplicationContext& context, ChannelLifecycle& life,
                    std::vector<ActorIndex>& changed);
  /// Appends to `changed` the actors that enter and have changed in this tick.
  void update_view(const ReplicationContext& context, ChannelLifecycle& life,
                   std::vector<ActorIndex>& changed);
  void recheck(const ReplicationContext& context, ChannelLifecycle& life, ActorIndex actor);
  void query(const ReplicationContext& context, ChannelLifecycle& life,
             std::vector<ActorIndex>& changed);
  void send_calls_and_despawn(const CallQueue::Parts& parts, ChannelLifecycle& life,
                              ActorIndex index);
  void trim(link::Link& link);

  bool running_ = false;
  bool stopping_ = false;
  bool players_left_ = false;
  bool recheck_all_ = false;
  bool ranked_ = false;              ///< Updates had to be ranked since the last sweep or gather.
  bool stale_weights_ = false;       ///< The last sweep did not refresh the channels' weights.
  std::uint8_t settling_ticks_ = 0;  ///< For so many more, the first view gives memory back.
  ReplicatorNotices notices_;
  std::uint32_t too_large_ = 0;  ///< How many of the last tick's updates did not fit a frame.
  UpdateScheduler scheduler_;
  StateFrameWriter writer_;
  UpdateLog log_;
  SpawnProgress spawns_;
  CallQueue calls_;
  ReliableUpdates reliable_updates_;
  AssetExports assets_;
  RelevantSet relevant_;
  std::vector<ActorIndex> repaused_;  ///< Paused or resumed by the game since the last update().
  ActorChannels channels_;
};

}  // namespace throng::server
