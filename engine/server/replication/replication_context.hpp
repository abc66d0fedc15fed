#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/link/link.hpp"
#include "engine/server/replication/block_prefetcher.hpp"
#include "engine/server/replication/byte_tally.hpp"
#include "engine/server/replication/encoding_cache.hpp"
#include "engine/server/replication/spawn_backlog.hpp"
#include "engine/server/replication/update_list.hpp"
#include "engine/server/replication/update_scheduler.hpp"
#include "engine/server/replication/viewers.hpp"
#include "engine/server/world/world.hpp"

namespace throng::server {

/// What a gather or a sweep has found, against the channels that a connection has.
struct ViewChanges {
  struct Stayed {
    std::uint32_t channel = 0;
    relevancy::RelevantActor relevant{};
  };

  /// Only those that may need something done: it leaves out most channels that are at rest.
  std::vector<Stayed> stayed;
  std::vector<std::uint32_t> left;  ///< Channels.
  std::vector<relevancy::RelevantActor> entered;
};

/// A channel whose update names a parent that the client is not yet sure to have.
struct WaitingChild {
  std::uint32_t channel = 0;
  std::uint32_t parent = 0;  ///< The parent's channel.
};

/// One worker's memory while it writes connections. Each buffer belongs to one part.
struct ReplicationScratch {
  /// Makes room for the most that `other` has held. It must name every buffer.
  void reserve_like(const ReplicationScratch& other);

  relevancy::RateBatch rates;  ///< ChannelLifecycle's. It is first for its alignment.
  // ConnectionReplicator.
  std::vector<ActorIndex> changed;
  ViewChanges view_changes;
  // RelevantSet.
  relevancy::GatherScratch gather;
  std::vector<ActorIndex> suspects;
  std::vector<std::uint32_t> suspect_channels;
  // ChannelLifecycle.
  relevancy::GatherScratch single_actor;
  std::vector<std::uint32_t> restarted;
  std::vector<std::uint32_t> filtered;
  FilterScratch filter;
  std::vector<ActorHolders::Change> holder_changes;  ///< Of all this worker's connections.
  // SpawnProgress.
  std::vector<ActorIndex> dependents;
  // DueUpdates.
  std::vector<DueBlock> due_blocks;  ///< It never shrinks.
  UpdateList update_list;
  std::vector<WaitingChild> waiting_children;
  std::vector<std::uint32_t> too_large;
  SpawnBacklog backlog;
  EncodingCache encodings;
  SchedulerScratch scheduler;
  // CallQueue.
  wire::BitBuffer call;
  // For one message at a time, by any part.
  wire::BitBuffer message;
  std::vector<AssetId> assets;

  /// The columns of a connection that is still to be written. Each block that is found due or
  /// written steps it.
  BlockPrefetcher upcoming;
  ByteTally* tally = nullptr;  ///< Null unless bytes are being counted.
  // Counted so that a test can tell that these paths ran.
  std::uint64_t sweeps = 0;
  std::uint64_t rule_queries = 0;
  std::uint64_t gathers = 0;
  std::uint64_t rechecks = 0;
  std::uint64_t rankings = 0;
};

/// What a replicator needs while its connection is written (step 5 of a tick).
struct ReplicationContext {
  const World& world;
  ReplicationScratch& scratch;
  link::Link& link;
  std::uint32_t connection = 0;
  /// Connections whose turns are equal, modulo the gather interval, query in the same ticks.
  std::uint32_t query_turn = 0;
  Time now{};
  Tick tick = 0;
  std::uint64_t ticks_run = 0;  ///< Counts the ticks that have run.
  Tick history_ticks = 0;       ///< See UpdateHistory.
  std::uint32_t tick_rate = 0;
  std::size_t max_message_bytes = 0;

  [[nodiscard]] std::uint32_t subtick() const {
    return static_cast<std::uint32_t>(tick * relevancy::subticks);
  }
  /// The tick of the actor's last change.
  [[nodiscard]] Tick changed(ActorIndex actor) const {
    return world.encoder().shared()[actor].changed;
  }
  /// Starts a message of this tick for an actor's channel.
  [[nodiscard]] wire::BitBuffer& begin_message(protocol::ActorMessage kind) const {
    scratch.message.clear();
    protocol::write_message_head({.kind = kind, .tick = tick}, scratch.message);
    return scratch.message;
  }
};

}  // namespace throng::server
