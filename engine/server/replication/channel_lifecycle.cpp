#include "engine/server/replication/channel_lifecycle.hpp"

#include <algorithm>

namespace throng::server {
namespace {

/// A client that leaves more despawns than this unacknowledged gets no new actors, so that it
/// cannot pile up channels.
constexpr std::size_t max_unacknowledged_despawns = 32'768;

ActorChannels::Habit habit_of(const Actor& actor, Tick changed, Tick tick) {
  if (!is_recent(changed, tick)) {
    return ActorChannels::Habit::still;
  }
  return changed == actor.spawned_at ? ActorChannels::Habit::unknown : ActorChannels::Habit::busy;
}

}  // namespace

void ChannelLifecycle::open(const relevancy::RelevantActor& relevant) {
  const Actor& actor = context_.world.actor(relevant.actor);
  // An actor torn off in the tick of its spawn is still sent, or clients would never see it.
  const bool short_lived = actor.torn && actor.spawned_at == context_.tick &&
                           (actor.lifecycle != Lifecycle::pending_destroy ||
                            graph_.rules(relevant.actor).filter == nullptr);
  if (stopping_ || (actor.lifecycle != Lifecycle::replicated && !short_lived)) {
    return;
  }
  const std::optional channel =
      channels_.unlinked() > max_unacknowledged_despawns
          ? std::nullopt
          : channels_.open(relevant.actor,
                           habit_of(actor, context_.changed(relevant.actor), context_.tick));
  if (!channel) {
    relevant_.rule_out_sweep();  // Only a gather would find it again.
    return;
  }
  context_.scratch.holder_changes.push_back(
      {.actor = relevant.actor, .connection = context_.connection, .holds = true});
  context_.link.channels().grow_actor_channels(channels_.size());
  if (actor.temporary) {
    channels_.set(*channel, ChannelState::temporary);
  }
  channels_.set_watched(*channel, !relevant.by_range);
  spawns_.on_opened(context_.world, channels_, *channel);
  set_rate(*channel, relevant.actor, relevant.distance_squared);
  recheck_rights(*channel);
}

void ChannelLifecycle::on_spawn_acked(std::uint32_t channel) {
  channels_.set(channel, ChannelState::spawn_acked);
  spawns_.on_settled(channels_, channel);
  if (channels_.has(channel, ChannelState::temporary) &&
      !channels_.has(channel, ChannelState::ended)) {
    close(channel, DespawnReason::torn_off);
    channels_.set(channel, ChannelState::handed_over, channels_.actor(channel) != no_actor);
  }
}

void ChannelLifecycle::wake(std::uint32_t channel) {
  if (channels_.wake(channel)) {
    const ActorIndex actor = channels_.actor(channel);
    set_rate(channel, actor, graph_.distance_squared(relevant_.viewer(), actor));
  }
}

void ChannelLifecycle::on_relevant(std::uint32_t channel,
                                   const relevancy::RelevantActor& relevant) {
  if (channels_.is_watched(channel) || channels_.in(channel, &ChannelSets::blocked)) {
    if (channels_.has(channel, ChannelState::ended)) {
      channels_.set(channel, ChannelState::reopen,
                    relevant.enters && !channels_.has(channel, ChannelState::handed_over));
      // While it is to reopen, a step back into the leave margin matters too.
      channels_.set_watched(channel,
                            !relevant.by_range || channels_.has(channel, ChannelState::reopen));
      return;
    }
    if (channels_.has(channel, ChannelState::paused_out_of_range) && !relevant.enters) {
      channels_.set_watched(channel, !relevant.by_range);
      return;
    }
    stop_lingering(channel);
    set_pause(channel, ChannelState::paused_out_of_range, false);
  }
  channels_.set_watched(channel, !relevant.by_range);
  set_rate(channel, relevant.actor, relevant.distance_squared);
}

void ChannelLifecycle::on_irrelevant(std::uint32_t channel) {
  const ActorIndex actor = channels_.actor(channel);
  const relevancy::Viewer& viewer = relevant_.viewer();
  const relevancy::ClassRules& rules = graph_.rules(actor);
  const bool may_stay = rules.linger_ticks != 0 || rules.on_leave == OnLeave::freeze;
  if (may_stay && channels_.in(channel, &ChannelSets::spawn_sent) &&
      !channels_.has(channel, ChannelState::ended | ChannelState::rejected) &&
      !lacks_parent(actor) &&
      graph_.only_out_of_range(viewer, actor, context_.scratch.single_actor)) {
    channels_.set_watched(channel, true);
    channels_.set(channel, ChannelState::lingering);
    if (context_.tick < relevant_.out_of_range_since(channel, context_.tick) + rules.linger_ticks) {
      return;
    }
    if (rules.on_leave == OnLeave::freeze) {
      set_pause(channel, ChannelState::paused_out_of_range, true);
      channels_.set_watched(channel, !graph_.is_plain(viewer, actor));
      return;
    }
  }
  // That a hidden actor was destroyed is not for this client to know.
  const bool destroyed = context_.world.actor(actor).lifecycle == Lifecycle::pending_destroy &&
                         !std::ranges::binary_search(viewer.hidden, actor) &&
                         viewer.is_in(graph_.settings(actor).space);
  channels_.set(channel, ChannelState::reopen, false);
  if (destroyed && context_.world.relevancy().has_custom_nodes()) {
    // Custom nodes fail every destroyed actor unasked, so keep the channel for the last calls.
    return;
  }
  channels_.set_watched(channel, false);
  close(channel, destroyed ? DespawnReason::destroyed : DespawnReason::out_of_view);
}

void ChannelLifecycle::close(std::uint32_t channel, DespawnReason reason) {
  const bool for_good = stopping_ || context_.world.actor(channels_.actor(channel)).lifecycle !=
                                         Lifecycle::replicated;
  spawns_.on_settled(channels_, channel);
  stop_lingering(channel);
  const bool handed_over = channels_.has(channel, ChannelState::handed_over) &&
                           !channels_.has(channel, ChannelState::closing);
  if (!channels_.in(channel, &ChannelSets::spawn_sent) || (for_good && handed_over)) {
    unlink(channel);
    channels_.free(channel);
    return;
  }
  if (for_good) {
    channels_.set(channel, ChannelState::handed_over, false);
    unlink(channel);
  }
  if (channels_.has(channel, ChannelState::ended)) {
    return;
  }
  const DespawnReason told =
      channels_.has(channel, ChannelState::temporary) ? DespawnReason::torn_off : reason;
  wire::BitBuffer& message = context_.begin_message(protocol::ActorMessage::despawn);
  message.write(static_cast<std::uint8_t>(stopping_ ? DespawnReason::travel : told), 2);
  context_.link.channels().send_actor(channel, message.bytes(), true);
  sent_final_despawn_ = sent_final_despawn_ || told != DespawnReason::out_of_view;
  channels_.set(channel, reason == DespawnReason::out_of_view
                             ? unsigned{ChannelState::closing}
                             : unsigned{ChannelState::closing} | ChannelState::flushing_calls);
  channels_.end(channel);
}

void ChannelLifecycle::on_despawn_acked(std::uint32_t channel) {
  if (channels_.has(channel, ChannelState::handed_over)) {
    channels_.set(channel, ChannelState::closing, false);
  } else {
    unlink(channel);
    channels_.free(channel);
  }
}

void ChannelLifecycle::stop_lingering(std::uint32_t channel) {
  if (channels_.has(channel, ChannelState::lingering)) {
    channels_.set(channel, ChannelState::lingering, false);
    relevant_.forget_out_of_range(channel);
  }
}

void ChannelLifecycle::unlink(std::uint32_t channel) {
  if (const ActorIndex actor = channels_.actor(channel); actor != no_actor) {
    context_.scratch.holder_changes.push_back({.actor = actor, .connection = context_.connection});
    channels_.unlink(channel);
  }
}

void ChannelLifecycle::set_pause(std::uint32_t channel, unsigned cause, bool on) {
  if (channels_.has(channel, cause) == on) {
    return;
  }
  const bool was_paused = channels_.has(channel, ChannelState::any_pause);
  channels_.set(channel, cause, on);
  if (channels_.has(channel, ChannelState::any_pause) == was_paused) {
    return;
  }
  if (was_paused) {
    channels_.on_resumed(channel,
                         channels_.sent(channel) < context_.changed(channels_.actor(channel)));
  }
  if (channels_.in(channel, &ChannelSets::spawn_sent)) {
    const auto kind = was_paused ? protocol::ActorMessage::resumed : protocol::ActorMessage::paused;
    context_.link.channels().send_actor(channel, context_.begin_message(kind).bytes());
  }
  spawns_.on_settled(channels_, channel);
}

bool ChannelLifecycle::lacks_parent(ActorIndex actor) const {
  const ActorIndex parent = graph_.has_relatives(actor) ? graph_.settings(actor).parent : no_actor;
  const std::optional channel = parent == no_actor ? std::nullopt : channels_.find(parent);
  return parent != no_actor && (!channel || channels_.has(*channel, ChannelState::ended));
}

// A client whose rights change is sent the actor's spawn again. That brings what it may now see,
// and resets what it may not, with no history kept per field.
void ChannelLifecycle::recheck_rights(std::uint32_t channel) {
  const ActorIndex index = channels_.actor(channel);
  const Actor& actor = context_.world.actor(index);
  const Viewers& viewers = relevant_.viewers();
  const schema::Rights used =
      used_rights(context_.world.layout().classes[actor.class_index], actor);
  const Access old = channels_.access(channel);
  const Access access{
      .rights = viewers.rights_for(actor),
      .ownership = protocol::Ownership{.owned = actor.owner.connection == context_.connection,
                                       .possessed = actor.owner.possessed,
                                       .seat = actor.owner.seat}
                       .pack()};
  if (channels_.in(channel, &ChannelSets::spawn_sent) &&
      !channels_.has(channel, ChannelState::temporary) &&
      (((access.rights ^ old.rights) & used) != 0 || access.ownership != old.ownership)) {
    wake(channel);
    channels_.restart(channel);
    reliable_updates_.on_restarted(channel);
    context_.scratch.restarted.push_back(channel);
  }
  channels_.set_access(channel, access, ((access.rights ^ public_rights(actor)) & used) != 0);

  if (actor.extras && actor.extras->attachment.parent != no_actor &&
      actor.extras->attached_at > channels_.acked(channel)) {
    channels_.set(channel, ChannelState::awaits_parent);
  }
  const bool with_filter = graph_.rules(index).filter != nullptr && access.ownership == 0;
  channels_.set_with_filter(channel, with_filter);
  set_pause(
      channel, ChannelState::paused,
      actor.authority == Authority::silent || std::ranges::binary_search(viewers.paused, index));
  if (!with_filter) {
    set_pause(channel, ChannelState::filtered, false);
  }
}

void ChannelLifecycle::recheck_all_rights() {
  constexpr std::uint32_t lead = 8;
  channels_.for_each_linked([&](std::uint32_t channel) {
    if (channels_.is_taken(channel + lead) && channels_.actor(channel + lead) != no_actor) {
      prefetch_object(context_.world.actor(channels_.actor(channel + lead)));
      graph_.prefetch_profile(channels_.actor(channel + lead));
    }
    if (!channels_.has(channel, ChannelState::ended)) {
      recheck_rights(channel);
    }
  });
}

void ChannelLifecycle::run_filters() {
  const auto filter_of = [&](std::uint32_t channel) {
    return graph_.rules(channels_.actor(channel)).filter;
  };
  std::vector<std::uint32_t>& filtered = context_.scratch.filtered;
  filtered.clear();
  channels_.for_each_block([&](std::uint32_t first, const ChannelBlock& block, Lanes, Lanes) {
    for_each_lane(block.sets.with_filter, [&](unsigned lane) {
      // The game is not asked about what it has destroyed: the last verdict stands.
      if (context_.world.actor(block.actors[lane]).lifecycle != Lifecycle::pending_destroy) {
        filtered.push_back(first + lane);
      }
    });
  });
  FilterScratch& batch = context_.scratch.filter;
  for (std::span rest(filtered); !rest.empty();) {
    const ActorTest* filter = filter_of(rest.front());
    const auto others = std::ranges::partition(
        rest, [&](std::uint32_t channel) { return filter_of(channel) == filter; });
    batch.actors.clear();
    for (const std::uint32_t channel : rest.first(rest.size() - others.size())) {
      batch.actors.push_back(context_.world.actors().id(channels_.actor(channel)));
    }
    run_filter(*filter, relevant_.viewers().seat_players, batch);
    for (std::size_t index = 0; index < batch.actors.size(); ++index) {
      set_pause(rest[index], ChannelState::filtered, batch.passes[index] == 0);
    }
    rest = rest.last(others.size());
  }
}

void ChannelLifecycle::refresh_rates(Refresh what) {
  const relevancy::Viewer& viewer = relevant_.viewer();
  const std::size_t blocks = channels_.timed_blocks().size();
  const bool in_turns = blocks > SpawnBacklog::short_blocks && what != Refresh::everything &&
                        !relevant_.take_long_move(graph_.jump_distance());
  const std::uint64_t turns = in_turns ? (blocks / SpawnBacklog::short_blocks) + 1 : 1;
  const std::uint64_t turn =
      in_turns ? context_.ticks_run / relevancy::gather_interval(context_.tick_rate) : 0;
  for (const ActorChannels::TimedBlock& timed : channels_.timed_blocks()) {
    const ChannelBlock& block = *timed.block;
    if (turns > 1 && SpawnBacklog::is_part(block.sets) && (timed.index + turn) % turns != 0) {
      continue;
    }
    const Lanes lanes = block.sets.awake & ~channels_.watched(timed.index) &
                        (what == Refresh::periods ? block.sets.rate_varies : ~Lanes{0});
    if (lanes == 0) {
      continue;
    }
    if (graph_.update_rates(viewer, block.actors, lanes, context_.scratch.rates)) {
      channels_.set_rates(timed.index, lanes, context_.scratch.rates);
      continue;
    }
    for_each_lane(lanes, [&](unsigned lane) {
      const ActorIndex actor = block.actors[lane];
      set_rate((timed.index * block_lanes) + lane, actor, graph_.distance_squared(viewer, actor));
    });
  }
}

}  // namespace throng::server
