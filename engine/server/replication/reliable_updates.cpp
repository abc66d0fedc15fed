#include "engine/server/replication/reliable_updates.hpp"

#include <algorithm>
#include <utility>

#include "engine/server/world/update_writer.hpp"

namespace throng::server {
namespace {

/// No further large update is queued while this many bytes of them are on their way.
constexpr std::size_t reliable_window_bytes = std::size_t{64} * 1024;

}  // namespace

Tick ReliableUpdates::guaranteed_tick(const ActorChannels& channels, std::uint32_t channel) const {
  if (!channels.has(channel, ChannelState::awaits_reliable_update)) {
    return channels.acked(channel);
  }
  return std::ranges::find(in_flight_, channel, &Update::channel)->tick;
}

std::size_t ReliableUpdates::send(const ReplicationContext& context, ActorChannels& channels,
                                  AssetExports& assets, std::uint32_t channel) {
  const ActorIndex actor = channels.actor(channel);
  const std::uint32_t class_index = context.world.actor(actor).class_index;
  const schema::ClassLayout& layout = context.world.layout().classes[class_index];
  // The reliable channel keeps order, so this update may build on an earlier one still in flight.
  const Tick from = guaranteed_tick(channels, channel);
  const Access access = channels.access(channel);
  Recipient recipient(from, from, access.rights);
  wire::BitBuffer& message = context.begin_message(protocol::ActorMessage::update);
  const std::size_t start = message.size();
  context.scratch.assets.clear();
  write_update(context.world.actors(), actor, recipient,
               protocol::Ownership::unpack(access.ownership), message, context.scratch.assets);
  const std::size_t bytes = message.bytes().size();
  if (bytes > context.max_message_bytes) {
    oversized_ = &layout;
    return bytes;
  }
  assets.add(context.scratch.assets);
  if (context.scratch.tally != nullptr) {
    context.scratch.tally->add_update(class_index, message.reader(start));
  }
  link::Channels& streams = context.link.channels();
  streams.send_actor(channel, message.bytes());
  if (channels.has(channel, ChannelState::awaits_reliable_update)) {
    std::erase_if(in_flight_, [&](const Update& earlier) { return earlier.channel == channel; });
  }
  in_flight_.push_back({.channel = channel,
                        .end_offset = streams.outstanding(channel).end,
                        .tick = context.tick,
                        .bytes = bytes});
  channels.on_reliable_update_sent(channel);
  return bytes;
}

// The longest waiting go first, or a few busy actors would keep the window to themselves.
void ReliableUpdates::send_large(const ReplicationContext& context, ActorChannels& channels,
                                 AssetExports& assets, std::span<std::uint32_t> waiting) {
  std::ranges::sort(waiting, std::greater(), [&](std::uint32_t channel) {
    return std::pair(channels.waited(channel), ~channel);
  });
  std::size_t bytes_in_flight = 0;
  for (const Update& update : in_flight_) {
    bytes_in_flight += update.bytes;
  }
  for (const std::uint32_t channel : waiting) {
    if (bytes_in_flight < reliable_window_bytes) {
      bytes_in_flight += send(context, channels, assets, channel);
    }
  }
}

void ReliableUpdates::on_restarted(std::uint32_t channel) {
  for (Update& update : in_flight_) {
    update.tick = update.channel == channel ? 0 : update.tick;
  }
}

}  // namespace throng::server
