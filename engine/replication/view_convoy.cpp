// The updates of the convoy, which in most games are most of what is sent.
#include "engine/replication/view.hpp"

namespace throng::replication {

std::size_t View::load_convoy(const Round& round) {
  std::vector<ViewScratch::Load>& room = round.scratch.load_room;
  room.resize(std::max(room.size(), convoy_.blocks() * 64));
  ViewScratch::Load* next = room.data();
  const SharedUpdate* const updates = round.world.shared();
  const ActorIndex* const actors = slots_.actors().data();
  const Tick sent = convoy_.sent();
  const Tick acked = convoy_.acked();
  std::size_t total = 0;
  std::uint32_t after = 0;
  for (std::size_t block = 0; block < convoy_.blocks(); ++block) {
    std::uint64_t leaving = 0;
    for_each_slot(block, convoy_.members(block), [&](std::uint32_t number) {
      const SharedUpdate& update = updates[actors[number]];
      if (update.changed <= sent || update.excludes(sent, acked) != 0) [[unlikely]] {
        leaving |= bit_of(number);
        return;
      }
      const wire::Code gap = wire::gamma(number - after);
      const std::uint32_t bits = gap.size + update.bits;
      *next++ = {.word = gap.value | (update.words[0] << gap.size), .bits = bits, .slot = number};
      total += bits;
      after = number + 1;
    });
    if (leaving != 0) {
      convoy_.leave(slots_, block, leaving);
    }
  }
  round.scratch.loads = {room.data(), next};
  return total;
}

void View::emit_convoy(const Round& round, link::Flight& flight) {
  std::span<const ViewScratch::Load> rest = round.scratch.loads;
  while (!rest.empty()) {
    const std::size_t taken = emit_convoy_frame(round, flight, rest);
    if (taken == 0) {
      break;
    }
    rest = rest.subspan(taken);
  }
  for (const ViewScratch::Load& load : rest) {
    convoy_.leave(slots_, load.slot);
  }
  round.scratch.loads = round.scratch.loads.first(round.scratch.loads.size() - rest.size());
}

std::size_t View::emit_convoy_frame(const Round& round, link::Flight& flight,
                                    std::span<const ViewScratch::Load> rest) {
  const auto update_in = [&](std::uint32_t slot) -> const SharedUpdate& {
    return round.world.shared()[slots_.actors()[slot]];
  };
  // A frame's first gap counts from slot 0, and not from the update before it.
  const std::uint32_t first = rest.front().slot;
  std::size_t used = wire::gamma(first).size + update_in(first).bits;
  const std::span frame = flight.begin_state(wire::bytes_for(used));
  if (frame.empty()) {
    return 0;
  }
  wire::BitWriter writer(frame.data());
  update_in(first).write(wire::gamma(first), writer);
  const std::size_t room = frame.size() * 8;
  std::size_t taken = 1;
  for (; taken < rest.size() && used + rest[taken].bits <= room; ++taken) {
    const ViewScratch::Load load = rest[taken];
    if (load.bits <= wire::word_bits) [[likely]] {
      writer.write({.value = load.word, .size = load.bits});
    } else {
      update_in(load.slot).write(wire::gamma(load.slot - rest[taken - 1].slot - 1), writer);
    }
    used += load.bits;
  }

  const std::uint32_t last = rest[taken - 1].slot;
  for (std::uint32_t block = first / 64; block <= last / 64; ++block) {
    std::uint64_t written = convoy_.members(block);
    written &= block == first / 64 ? ~(bit_of(first) - 1) : written;
    written &= block == last / 64 ? (bit_of(last) * 2) - 1 : written;
    if (written != 0) {
      log_.add(
          {.tick = round.tick, .slots = written, .block = block, .ends_frame = block == last / 64});
    }
  }
  flight.end_state(wire::bytes_for(used));
  return taken;
}

}  // namespace throng::replication
