#pragma once

#include <cstdint>

#include "engine/server/replication/channel_columns.hpp"
#include "relevancy/viewer.hpp"

namespace throng::server {

/// What is true of one channel, a bit each. Passes over whole blocks read ChannelSets instead.
struct ChannelState {
  enum Bit : std::uint16_t {    // NOLINT(*-use-enum-class): a set of bits.
    spawn_acked = 1U << 0U,     ///< The client is sure to have the actor.
    first_view = 1U << 1U,      ///< ViewComplete waits for its spawn.
    reopen = 1U << 2U,          ///< The actor became relevant again while closing.
    flushing_calls = 1U << 3U,  ///< Closing, but its last calls are still to be sent.
    has_access = 1U << 4U,      ///< Its rights or ownership are not the usual ones.
    round_robin = 1U << 5U,     ///< Updates also wait for Graph::round_robin_due().
    temporary = 1U << 6U,
    awaits_parent = 1U << 7U,  ///< Its updates may name a parent that the client lacks.
    /// An update is on the reliable channel, and no other may pass it.
    awaits_reliable_update = 1U << 8U,
    paused = 1U << 9U,                ///< By the game, for this viewer.
    filtered = 1U << 10U,             ///< Paused by the class's filter.
    paused_out_of_range = 1U << 11U,  ///< Paused by OnLeave::freeze.
    rejected = 1U << 12U,             ///< The client rejected the spawn.
    closing = 1U << 13U,              ///< The despawn is not yet acknowledged.
    handed_over = 1U << 14U,          ///< A temporary actor that the client now keeps for itself.
    lingering = 1U << 15U,            ///< It has a RelevantSet::out_of_range_since().
  };
  static constexpr unsigned any_pause = paused | filtered | paused_out_of_range;
  static constexpr unsigned ended = closing | handed_over;
  static constexpr unsigned cannot_send = any_pause | rejected | ended | awaits_reliable_update;
  static constexpr unsigned gates = round_robin | temporary | awaits_parent;
};

/// Sets of one block's channels.
struct ChannelSets {
  /// Those that have values in the columns. The others are at rest, or have ended.
  Lanes timed = 0;
  Lanes awake = 0;          ///< Timed, and the actor may have changes that were not sent.
  Lanes blocked = 0;        ///< Those with any of ChannelState::cannot_send.
  Lanes gated = 0;          ///< Those with any of ChannelState::gates.
  Lanes needs_spawn = 0;    ///< Timed, and `acked` is 0.
  Lanes needs_repair = 0;   ///< An update was lost, and its repair is not yet acknowledged.
  Lanes spawn_sent = 0;     ///< Something was sent, so the client may have the actor.
  Lanes custom_rights = 0;  ///< The client may see more or less of the actor than most.
  Lanes aged = 0;           ///< A tick is too old for its column, and is kept aside.
  Lanes owned = 0;
  Lanes forced = 0;  ///< The next update goes before ordinary ones.
  Lanes capped = 0;  ///< Timed, and its class has a `max_share`.
  Lanes rate_varies = 0;
  Lanes with_filter = 0;  ///< The actor must pass its class's filter.
  Lanes possessed = 0;

  /// Those that no SharedUpdate's pieces can serve.
  [[nodiscard]] Lanes unusual() const { return needs_spawn | custom_rights | aged; }
};

using ChannelSet = Lanes ChannelSets::*;

/// 64 actor channels.
struct alignas(64) ChannelBlock {
  ChannelSets sets{};
  /// Null unless a channel is timed, or was in the last tick.
  ChannelColumns* columns = nullptr;
  /// `no_actor` for a channel that is free or unlinked.
  Column<relevancy::ActorIndex> actors{};
  Column<std::uint16_t> states{};
};

static_assert(sizeof(ChannelBlock) == 512, "allocators round a little more up to 640 bytes");

}  // namespace throng::server
