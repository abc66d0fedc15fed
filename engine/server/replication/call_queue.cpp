#include "engine/server/replication/call_queue.hpp"

#include <algorithm>
#include <cstring>

#include "engine/server/replication/call_references.hpp"

namespace throng::server {
namespace {

/// Further unreliable calls are dropped while this many bytes of calls wait for their actors'
/// updates.
constexpr std::size_t max_unreliable_call_bytes = std::size_t{64} * 1024;
constexpr Tick max_unreliable_call_seconds = 2;

/// Sends the actor's state first, unless the client is sure to have it as of `needs`.
void send_reliably(const CallQueue::Parts& parts, std::uint32_t channel, Tick needs,
                   bool has_references, wire::Bytes call) {
  const ReplicationContext& context = parts.context;
  if (has_references) {
    call = drop_absent_references(context, parts.viewers, parts.channels, call);
  }
  if (parts.reliable_updates.guaranteed_tick(parts.channels, channel) < needs) {
    parts.reliable_updates.send(context, parts.channels, parts.assets, channel);
  }
  context.link.channels().send_actor(channel, call);
  if (context.scratch.tally != nullptr) {
    context.scratch.tally->add_call(call);
  }
}

}  // namespace

void CallQueue::add(const Parts& parts, std::uint32_t channel, const QueuedCall& call) {
  const ReplicationContext& context = parts.context;
  const ActorChannels& channels = parts.channels;
  const ActorIndex actor = channels.actor(channel);
  const Actor& record = context.world.actor(actor);
  const schema::CallLayout& layout = context.world.layout().calls[call.call];
  const bool returning = channels.has(channel, ChannelState::closing);
  const schema::Rights rights =
      returning ? parts.viewers.rights_for(record) : channels.access(channel).rights;
  const bool to_owner = call.connection != no_connection;
  // The pause flags of a closing channel are not kept up to date.
  const bool paused = channels.has(channel, ChannelState::any_pause) ||
                      (returning && std::ranges::binary_search(parts.viewers.paused, actor));
  if ((to_owner ? call.connection != context.connection : paused) ||
      (schema::right_of(layout.options.audience, layout.options.audience_number) & rights) == 0 ||
      (call.needs & rights) != call.needs) {
    return;
  }
  const wire::Bytes bytes = context.world.changes().bytes(call);
  if (layout.arguments.has_assets) {
    context.scratch.assets.clear();
    list_assets(context.world.layout(), bytes, context.scratch.assets);
    parts.assets.add(context.scratch.assets);
  }

  const Subobject* subobject = call.subobject != 0 && record.extras
                                   ? record.extras->subobjects.find(call.subobject)
                                   : nullptr;
  const Tick spawned_at = subobject == nullptr ? 1 : subobject->spawned_at;
  if (layout.options.reliable) {
    const bool must_wait =
        channels.has(channel, ChannelState::any_pause) &&
        (returning || parts.reliable_updates.guaranteed_tick(channels, channel) < spawned_at ||
         std::ranges::find(deferred_, actor, &Deferred::actor) != deferred_.end());
    if (returning || must_wait) {
      deferred_.push_back({actor,
                           spawned_at,
                           to_owner,
                           layout.arguments.has_references,
                           {bytes.begin(), bytes.end()}});
      deferred_bytes_ += sizeof(Deferred) + bytes.size();
    } else {
      send_reliably(parts, channel, spawned_at, layout.arguments.has_references, bytes);
    }
  } else if (!returning && unreliable_bytes_.size() < max_unreliable_call_bytes) {
    unreliable_.push_back({.channel = channel,
                           .actor = actor,
                           .needs = to_owner ? spawned_at : context.changed(actor),
                           .queued = context.tick,
                           .bytes = bytes.size()});
    unreliable_bytes_.insert(unreliable_bytes_.end(), bytes.begin(), bytes.end());
  } else {
    ++context.link.traffic().unreliable_dropped;
  }
}

void CallQueue::send_deferred(const Parts& parts, bool last_chance) {
  const ActorChannels& channels = parts.channels;
  std::erase_if(deferred_, [&](const Deferred& call) {
    const std::optional channel = channels.find(call.actor);
    bool waits = false;
    if (channel && channels.has(*channel, ChannelState::ended)) {
      waits = channels.has(*channel, ChannelState::reopen);
    } else if (channel && channels.has(*channel, ChannelState::any_pause)) {
      waits = call.to_owner;
    } else if (channel) {
      send_reliably(parts, *channel, call.needs, call.has_references, call.bytes);
    }
    waits = waits && !last_chance &&
            parts.context.world.actor(call.actor).lifecycle == Lifecycle::replicated;
    deferred_bytes_ -= waits ? 0 : sizeof(Deferred) + call.bytes.size();
    return !waits;
  });
}

void CallQueue::send_unreliable(const ReplicationContext& context, const ActorChannels& channels) {
  std::size_t read = 0;
  std::size_t kept = 0;
  std::erase_if(unreliable_, [&](const Unreliable& call) {
    const std::span bytes = std::span(unreliable_bytes_).subspan(read, call.bytes);
    read += bytes.size();
    if (!channels.is_taken(call.channel)) {
      return true;
    }
    const bool last_chance = channels.has(call.channel, ChannelState::closing) &&
                             channels.has(call.channel, ChannelState::flushing_calls);
    if (!last_chance &&
        (channels.actor(call.channel) != call.actor ||
         channels.has(call.channel, ChannelState::ended | ChannelState::rejected))) {
      return true;
    }
    if (last_chance || channels.sent(call.channel) >= call.needs) {
      if (!context.link.channels().send(0, bytes, context.now)) {
        ++context.link.traffic().unreliable_dropped;
      } else if (context.scratch.tally != nullptr) {
        context.scratch.tally->add_call(bytes);
      }
      return true;
    }
    if (context.tick - call.queued > max_unreliable_call_seconds * context.tick_rate) {
      ++context.link.traffic().unreliable_dropped;
      return true;
    }
    std::memmove(unreliable_bytes_.data() + kept, bytes.data(), bytes.size());
    kept += bytes.size();
    return false;
  });
  unreliable_bytes_.resize(kept);
}

}  // namespace throng::server
