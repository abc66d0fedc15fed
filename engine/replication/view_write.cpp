// Picks this tick's updates and writes them. This is the hottest code of the server.
#include <algorithm>

#include "engine/replication/view.hpp"

namespace throng::replication {
namespace {

using relevancy::Candidate;
using relevancy::subticks;

// A candidate's tag is its slot, or with `is_encoded` its place in ViewScratch::encoded.
constexpr std::uint32_t is_encoded = 1U << 31U;
constexpr std::uint32_t needs_encoding = 1U << 30U;
constexpr std::uint32_t tag_mask = needs_encoding - 1;

/// Leaves room for the longest slot number.
constexpr std::size_t max_update_bits = (link::Flight::max_frame_bytes - 6) * 8;
/// About what a spawn adds to an actor's last change.
constexpr std::uint32_t spawn_bits = 32;
/// No further large update is queued while this many bytes of them are on their way.
constexpr std::size_t snapshot_window_bytes = std::size_t{64} * 1024;

std::uint32_t slot_of(const ViewScratch& scratch, const Candidate& candidate) {
  const std::uint32_t index = candidate.tag & tag_mask;
  return (candidate.tag & is_encoded) != 0 ? scratch.encoded[index].slot : index;
}

/// Fills state frames, and opens a new one whenever a packet is full.
class FrameWriter {
 public:
  FrameWriter(link::Flight& flight, UpdateLog& log, Tick tick)
      : flight_(flight), log_(log), tick_(tick) {}

  /// Writes the slot's number, and makes room for `bits` after it. False if the budget is used up.
  [[nodiscard]] bool begin(std::uint32_t slot, std::size_t bits) {
    wire::Code gap = wire::gamma(slot - next_slot_);
    if (slot < next_slot_ || used_ + gap.size + bits > room_) [[unlikely]] {
      finish();
      gap = wire::gamma(slot);
      const std::span frame = flight_.begin_state(wire::bytes_for(gap.size + bits));
      if (frame.empty()) {
        return false;
      }
      writer_ = wire::BitWriter(frame.data());
      room_ = frame.size() * 8;
    }
    writer_.write(gap);
    used_ += gap.size + bits;
    next_slot_ = slot + 1;
    return true;
  }

  [[nodiscard]] wire::BitWriter& bits() { return writer_; }

  void finish() {
    if (used_ != 0) {
      flight_.end_state(wire::bytes_for(used_));
      log_.end_frame(tick_);
    }
    used_ = room_ = 0;
  }

 private:
  link::Flight& flight_;
  UpdateLog& log_;
  Tick tick_;
  wire::BitWriter writer_{nullptr};
  std::size_t used_ = 0;
  std::size_t room_ = 0;
  std::uint32_t next_slot_ = 0;
};

}  // namespace

bool View::write(const Round& round, link::Flight& flight, std::size_t allowance_bytes) {
  const std::size_t budget =
      (allowance_bytes - std::min(passenger_bytes_.size(), allowance_bytes / 4)) * 8;
  round.scratch.encoded.clear();
  round.scratch.updates.clear();
  // First by low estimates, so that only about a budget's worth is ever encoded; then exactly.
  bool saving = select(round, collect_candidates(round), budget);
  if (const std::size_t cost = encode_candidates(round); !round.scratch.encoded.empty()) {
    saving = select(round, cost, budget) || saving;
  }
  emit(round, flight);
  if (round.scratch.tally != nullptr) [[unlikely]] {
    tally_updates(round);
  }
  if (!passengers_.empty()) {
    release_passengers(round);
  }
  return saving;
}

std::size_t View::collect_candidates(const Round& round) {
  std::vector<Candidate>& candidates = round.scratch.candidates;
  candidates.clear();
  const SharedUpdate* updates = round.world.shared();
  const ActorIndex* actors = slots_.actors().data();
  const std::uint32_t now = round.subtick();
  std::size_t total = 0;
  slots_.active().for_each([&](std::uint32_t number) {
    Slot& slot = slots_[number];
    const SharedUpdate& update = updates[actors[number]];
    const auto waited = static_cast<std::int32_t>(now - slot.due);
    if (slot.has(Slot::silent | Slot::temporary | Slot::takes_turns)) [[unlikely]] {
      if (slot.has(Slot::silent) || (slot.has(Slot::temporary) && slot.sent != 0)) {
        slots_.active().set(number, false);
        return;
      }
      if (slot.has(Slot::takes_turns) && slot.sent != 0 && slot.sent < update.changed &&
          waited < slot.patience && !round.world.graph().has_turn(actors[number], round.number)) {
        return;
      }
    }
    if (slot.sent >= update.changed) {
      slot.due = waited > -static_cast<std::int32_t>(subticks) ? now + subticks : slot.due;
      slots_.active().set(number, update.changed + ticks_awake > round.tick);
    } else if (waited >= 0) {
      const bool shared = update.serves(slot.sent, slot.acked) && !slot.has(Slot::special);
      if (!shared && has_riders_ && slots_.riders().has(number) && awaits_carrier(round, number)) {
        return;
      }
      const std::uint32_t cost =
          shared ? update.bits
                 : std::min<std::uint32_t>(update.bits, 256) + (slot.acked == 0 ? spawn_bits : 0);
      candidates.push_back({.cost = cost, .tag = shared ? number : number | needs_encoding});
      total += cost;
    }
  });
  return total;
}

bool View::awaits_carrier(const Round& round, std::uint32_t slot) const {
  const Extras& extras = *round.world.actor(slots_.actors()[slot]).extras;
  const std::optional carrier = slots_.find(extras.attachment.parent);
  if (!carrier || extras.attached_at <= slots_[slot].acked) {
    return false;
  }
  const Slot& other = slots_[*carrier];
  return other.has(Slot::wanted_again) ||
         !other.has(Slot::known | Slot::any_pause | Slot::rejected | Slot::ended);
}

bool View::select(const Round& round, std::size_t cost, std::size_t budget) {
  std::vector<Candidate>& candidates = round.scratch.candidates;
  if (candidates.empty()) {
    return false;
  }
  // What the slot numbers will cost, if the chosen are spread evenly.
  const std::size_t span =
      slot_of(round.scratch, candidates.back()) - slot_of(round.scratch, candidates.front());
  const std::size_t chosen =
      std::clamp<std::size_t>(budget * candidates.size() / (cost + 1), 1, candidates.size());
  const std::uint32_t gap_bits = wire::gamma(static_cast<std::uint32_t>(span / chosen)).size;
  if (cost + (candidates.size() * gap_bits) <= budget) {
    return false;
  }

  const std::uint32_t now = round.subtick();
  std::size_t own_cost = 0;
  for (Candidate& candidate : candidates) {
    const Slot& slot = slots_[slot_of(round.scratch, candidate)];
    // A player's own go first, but only up to half, or owning much would starve the rest.
    own_cost += slot.ownership != 0 ? candidate.cost : 0;
    const bool own = slot.ownership != 0 &&
                     (own_cost <= budget / 2 || Ownership::unpack(slot.ownership).possessed);
    // Spawns have no period to wait out, or the far ones would be overdue before the near.
    const std::uint32_t patience = slot.patience + (slot.has(Slot::known) ? 0U : slot.period);
    candidate.urgency = relevancy::urgency(slot.weight, now - slot.due + subticks, patience, own);
    candidate.cost += gap_bits;
  }
  const relevancy::Selection selection = round.scratch.selector.select(candidates, budget);
  candidates.resize(selection.count);
  for (Candidate& candidate : candidates) {
    candidate.cost -= gap_bits;
  }
  return selection.saving;
}

std::size_t View::encode_candidates(const Round& round) {
  std::vector<Candidate>& candidates = round.scratch.candidates;
  std::size_t total = 0;
  std::size_t kept = 0;
  round.scratch.slots.clear();
  for (Candidate& candidate : candidates) {
    if ((candidate.tag & needs_encoding) == 0 || encode(round, candidate)) {
      total += candidate.cost;
      candidates[kept++] = candidate;
    }
  }
  candidates.resize(kept);
  if (!round.scratch.slots.empty()) {
    send_large_updates(round);
  }
  return total;
}

bool View::encode(const Round& round, Candidate& candidate) {
  const std::uint32_t number = candidate.tag & tag_mask;
  Slot& slot = slots_[number];
  wire::BitBuffer& updates = round.scratch.updates;
  const std::size_t start = updates.size();
  const WrittenUpdate written =
      write_update(round.world, slots_.actors()[number],
                   {.sent = slot.sent, .acked = slot.acked, .rights = slots_.rights(number)},
                   Ownership::unpack(slot.ownership), updates);
  const std::size_t bits = updates.size() - start;
  // A removal must not overtake the calls on what it removes.
  const bool behind_calls =
      written.removes_subobject && round.link.channels().outstanding(number).size() != 0;
  if (written.any && bits <= max_update_bits && !behind_calls) {
    if (written.may_name_assets) {
      name_assets(round, number, updates.reader(start));
    }
    candidate.cost = static_cast<std::uint32_t>(bits);
    candidate.tag = static_cast<std::uint32_t>(round.scratch.encoded.size()) | is_encoded;
    round.scratch.encoded.push_back({.slot = number, .first_bit = start, .bits = bits});
    return true;
  }

  updates.truncate(start);
  if (!written.any) {
    slot.sent = round.tick;  // What changed is not for this client.
    return false;
  }
  round.scratch.slots.push_back(number);
  return false;
}

// Those that have waited longest go first, or a few busy ones would keep the window to themselves.
void View::send_large_updates(const Round& round) {
  std::ranges::sort(round.scratch.slots, std::greater(), [&](std::uint32_t slot) {
    return std::pair(round.subtick() - slots_[slot].due, ~slot);
  });
  std::size_t on_their_way = 0;
  for (const Snapshot& snapshot : snapshots_) {
    on_their_way += snapshot.bytes;
  }
  for (const std::uint32_t slot : round.scratch.slots) {
    if (on_their_way < snapshot_window_bytes) {
      send_snapshot(round, slot);
      on_their_way += round.scratch.message.bytes().size();
    }
  }
}

void View::emit(const Round& round, link::Flight& flight) {
  const ViewScratch& scratch = round.scratch;
  std::vector<Candidate>& candidates = round.scratch.candidates;
  if (resume_slot_ != 0) [[unlikely]] {
    // Start where the last flight ran out, or the highest slots could starve.
    std::ranges::rotate(candidates, std::ranges::partition_point(candidates, [&](const auto& next) {
                          return slot_of(scratch, next) < resume_slot_;
                        }));
    resume_slot_ = 0;
  }
  const SharedUpdate* updates = round.world.shared();
  const ActorIndex* actors = slots_.actors().data();
  const Tick tick = round.tick;
  const std::uint32_t earliest = round.subtick() - (subticks - 1);
  FrameWriter frames(flight, log_, tick);
  for (const Candidate& candidate : candidates) {
    const std::uint32_t number = slot_of(scratch, candidate);
    if (!frames.begin(number, candidate.cost)) {
      resume_slot_ = number;
      break;
    }
    if ((candidate.tag & is_encoded) == 0) [[likely]] {
      const SharedUpdate& update = updates[actors[number]];
      frames.bits().write(
          {.value = update.words[0], .size = std::min(candidate.cost, wire::word_bits)});
      if (candidate.cost > wire::word_bits) {
        frames.bits().write({.value = update.words[1], .size = candidate.cost - wire::word_bits});
      }
    } else {
      const ViewScratch::Encoded& encoded = scratch.encoded[candidate.tag & tag_mask];
      wire::copy_bits(scratch.updates.reader(encoded.first_bit), encoded.bits, frames.bits());
    }
    Slot& slot = slots_[number];
    log_.add(number, slot.acked == 0 ? 0 : slot.sent, tick);
    slot.sent = tick;
    // The fraction of a tick carries over, so that a rate need not divide the tick rate.
    slot.due =
        (static_cast<std::int32_t>(slot.due - earliest) > 0 ? slot.due : earliest) + slot.period;
    slot.set(Slot::touched);
  }
  frames.finish();
}

void View::tally_updates(const Round& round) {
  ViewScratch& scratch = round.scratch;
  for (const Candidate& candidate : scratch.candidates) {
    const std::uint32_t number = slot_of(scratch, candidate);
    if (slots_[number].sent != round.tick) {
      break;  // The flight ran out here.
    }
    const ActorIndex actor = slots_.actors()[number];
    const bool shared = (candidate.tag & is_encoded) == 0;
    scratch.message.clear();
    for (const std::uint64_t word : round.world.shared()[actor].words) {
      scratch.message.write(word, wire::word_bits);
    }
    scratch.tally->add_update(
        round.world.actor(actor).class_index,
        shared ? scratch.message.reader()
               : scratch.updates.reader(scratch.encoded[candidate.tag & tag_mask].first_bit));
  }
}

}  // namespace throng::replication
