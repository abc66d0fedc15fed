#include "engine/server/replication/state_frame_writer.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/server/replication/update_passes.hpp"

namespace throng::server {
namespace {

void tally(const ReplicationContext& context, const DueBlock& block, Lanes lanes) {
  wire::BitBuffer& bits = context.scratch.message;
  for_each_lane(lanes, [&](unsigned lane) {
    bits.clear();
    const std::uint64_t front = block.list->fronts[block.item(lane)] & ~UpdateList::continues;
    bits.write(front, Piece::size(front));
    for (const std::uint64_t* word = block.list->backs[block.item(lane)];
         bits.size() < block.bits(lane); ++word) {
      bits.write(*word, wire::word_bits);
    }
    context.scratch.tally->add_update(context.world.actor(block.block->actors[lane]).class_index,
                                      bits.reader());
  });
}

/// Writes the lanes that `pick(block)` gives, and takes them out of `chosen`. The first frame has
/// room for at least `least_bits`. Returns the channel at which the packets ran out, if they did.
template <class Pick>
std::optional<std::uint32_t> write_frames(const StateFrameWriter::Parts& parts,
                                          std::span<DueBlock> blocks, std::size_t least_bits,
                                          Pick pick) {
  std::optional<StateFrame> frame;
  const auto end_frame = [&] {
    if (frame) {
      parts.log.end_frame();
      parts.packets.end_state(wire::bytes_for(frame->writer.size()));
      frame.reset();
    }
  };
  for (DueBlock& block : blocks) {
    for (Lanes lanes = pick(block); lanes != 0;) {
      if (!frame) {
        const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
        const std::uint32_t channel = (block.index * block_lanes) + lane;
        const std::span room = parts.packets.begin_state(wire::bytes_for(std::max<std::size_t>(
            std::exchange(least_bits, 0), wire::gamma(channel).size + block.bits(lane))));
        if (room.empty()) {
          return channel;
        }
        frame = StateFrame{.writer = wire::BitWriter(room.data()), .room = room.size() * 8};
      }
      parts.context.scratch.upcoming.step();
      const Lanes rest = write_updates(*frame, block, lanes);
      if (const Lanes written = std::exchange(lanes, rest) & ~rest; written != 0) {
        parts.log.add(parts.channels.on_sent(block.index, written));
        block.chosen &= ~written;
        if (parts.context.scratch.tally != nullptr) [[unlikely]] {
          tally(parts.context, block, written);
        }
      }
      if (rest != 0) {
        end_frame();
      }
    }
  }
  end_frame();
  return std::nullopt;
}

/// Writes the updates that must share a frame. If the packets have no room for that, none of them
/// goes but the parents that need no other.
void write_together(const StateFrameWriter::Parts& parts, std::span<DueBlock> blocks) {
  std::size_t bits = 0;
  std::uint32_t after = 0;
  for (const DueBlock& block : blocks) {
    for_each_lane(block.together, [&](unsigned lane) {
      const std::uint32_t channel = (block.index * block_lanes) + lane;
      bits += wire::gamma(channel - std::exchange(after, channel + 1)).size + block.bits(lane);
    });
  }
  if (bits != 0 &&
      write_frames(parts, blocks, bits, [](const DueBlock& block) { return block.together; })) {
    for (DueBlock& block : blocks) {
      block.chosen &= ~block.children;
    }
  }
}

}  // namespace

void StateFrameWriter::write(const Parts& parts, std::span<DueBlock> blocks) {
  write_together(parts, blocks);
  std::optional<std::uint32_t> stopped_at;
  if (const std::uint32_t resume = resume_channel_; resume != 0) [[unlikely]] {
    stopped_at = write_frames(parts, blocks, 0, [&](const DueBlock& block) {
      if (block.index == resume / block_lanes) {
        return block.chosen & ~(lane_bit(resume) - 1);
      }
      return block.index > resume / block_lanes ? block.chosen : 0;
    });
  }
  if (!stopped_at) {
    stopped_at = write_frames(parts, blocks, 0, [](const DueBlock& block) { return block.chosen; });
  }
  resume_channel_ = stopped_at.value_or(0);
}

}  // namespace throng::server
