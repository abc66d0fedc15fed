#include "engine/replication/slot_table.hpp"

#include <algorithm>

#include "engine/link/channels.hpp"

namespace throng::replication {

std::optional<std::uint32_t> SlotTable::open(ActorIndex actor, bool busy) {
  std::size_t& block = search_from_[busy ? 1 : 0];
  const auto suits = [&](std::uint64_t taken) {
    return taken == 0 || (busy_blocks_[block] == busy && taken != ~std::uint64_t{0});
  };
  while (block < busy_blocks_.size() && !suits(taken_.word(block))) {
    ++block;
  }
  if (block == busy_blocks_.size()) {
    if (size() >= link::max_slots) {
      return std::nullopt;
    }
    const std::size_t count = slots_.size() + 64;
    if (count > slots_.capacity()) {
      slots_.reserve(count +
                     (count / 512 * 128));  // Thousands of tables: doubling wastes too much.
    }
    slots_.resize(count);
    actors_.resize(count, no_actor);
    rights_.resize(count);
    busy_blocks_.push_back(busy);
    for (SlotSet* set : {&active_, &unusual_, &riders_, &screened_, &taken_}) {
      set->add_block();
    }
  }
  busy_blocks_[block] = busy;
  const auto slot = static_cast<std::uint32_t>(
      (block * 64) + static_cast<unsigned>(std::countr_one(taken_.word(block))));
  taken_.set(slot);
  ++taken_count_;
  slots_[slot] = {};
  actors_[slot] = actor;
  by_actor_.insert(actor, slot);
  return slot;
}

void SlotTable::unlink(std::uint32_t slot) {
  if (actors_[slot] != no_actor) {
    by_actor_.erase(actors_[slot]);
    actors_[slot] = no_actor;
  }
}

void SlotTable::free(std::uint32_t slot) {
  unlink(slot);
  for (SlotSet* set : {&active_, &unusual_, &riders_, &screened_, &taken_}) {
    set->set(slot, false);
  }
  --taken_count_;
  for (std::size_t& block : search_from_) {
    block = std::min<std::size_t>(block, slot / 64);
  }
}

}  // namespace throng::replication
