#include "engine/server/replication/update_passes.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/prefetch.hpp"

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/server/replication/update_passes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace throng::server::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The code of a gap within a block, or from one block to the next.
struct ShortGap {
  std::uint32_t value = 0;
  std::uint32_t size = 0;
};

constexpr std::array<ShortGap, 2 * std::size_t{block_lanes}> make_short_gaps() {
  std::array<ShortGap, 2 * std::size_t{block_lanes}> codes{};
  for (std::uint32_t gap = 0; gap < codes.size(); ++gap) {
    codes[gap] = {static_cast<std::uint32_t>(wire::gamma(gap).value), wire::gamma(gap).size};
  }
  return codes;
}

constexpr std::array short_gaps = make_short_gaps();

/// The list's columns from some item on. The compiler must assume that a write through one aliases
/// the vectors, so the loops work on these copies.
struct Items {
  std::uint32_t* places;
  relevancy::ActorIndex* actors;
  std::uint32_t* ticks;
  std::uint64_t* fronts;
  const std::uint64_t** backs;
  std::uint16_t* bits;
};

HWY_INLINE Items items_from(UpdateList& list, std::size_t first) {
  return {&list.places[first], &list.actors[first], &list.ticks[first],
          &list.fronts[first], &list.backs[first],  &list.bits[first]};
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

/// Lists the block's `wanted` from the item `size` on, and returns the new size.
HWY_INLINE std::size_t list_block(const DueBlock& due, Lanes wanted, Items out, std::size_t size) {
  const hn::ScalableTag<std::uint32_t> words;
  const hn::Rebind<std::uint16_t, decltype(words)> halves;
  const ChannelBlock& block = *due.block;
  const ChannelColumns& columns = *block.columns;
  // For the cache, it skips what has no due lane. That is easier to predict than `wanted`.
  const Lanes read = due.due;
  auto places = hn::Add(hn::Iota(words, 0), hn::Set(words, due.first_place));
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(words)) {
    if ((read & lane_range(first, hn::Lanes(words))) != 0) {
      const Lanes lanes = (wanted >> first) & lane_range(0, hn::Lanes(words));
      const auto mask = hn::LoadMaskBits(words, reinterpret_cast<const std::uint8_t*>(&lanes));
      const auto sent = hn::PromoteTo(words, hn::Load(halves, &columns.sent[first]));
      const auto acked = hn::PromoteTo(words, hn::Load(halves, &columns.acked[first]));
      const auto actors = hn::Load(words, &block.actors[first]);
      // Not CompressStore(), which is very slow on some processors.
      hn::StoreU(hn::Compress(places, mask), words, out.places + size);
      hn::StoreU(hn::Compress(actors, mask), words, out.actors + size);
      hn::StoreU(hn::Compress(hn::Or(sent, hn::ShiftLeft<16>(acked)), mask), words,
                 out.ticks + size);
      size += hwy::PopCount(lanes);
    }
    places = hn::Add(places, hn::Set(words, static_cast<std::uint32_t>(hn::Lanes(words))));
  }
  return size;
}

#else

// Without an instruction for it, hn::Compress() is far slower than this.
HWY_INLINE std::size_t list_block(const DueBlock& due, Lanes wanted, Items out, std::size_t size) {
  const ChannelBlock& block = *due.block;
  const ChannelColumns& columns = *block.columns;
  const std::uint32_t first_place = due.first_place;
  for (; wanted != 0; wanted &= wanted - 1, ++size) {
    const auto lane = static_cast<unsigned>(std::countr_zero(wanted));
    out.places[size] = first_place + lane;
    out.actors[size] = block.actors[lane];
    out.ticks[size] = columns.sent[lane] | (std::uint32_t{columns.acked[lane]} << 16U);
  }
  return size;
}

#endif

void list_wanted(std::span<const DueBlock> blocks, UpdateList& list) {
  const Items out = items_from(list, 0);
  std::size_t size = list.size;
  for (const DueBlock& block : blocks) {
    if (const Lanes wanted = block.wanted & ~block.block->sets.unusual(); wanted != 0) {
      size = list_block(block, wanted, out, size);
    }
  }
  list.size = size;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

using Words = hn::ScalableTag<std::uint64_t>;
using Lags = hn::RebindToSigned<Words>;

/// Each block of 128 bits is the words `word` and `word + 1` of every second actor's update.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_pairs(Tag tag, const SharedUpdate* const* of_item, std::size_t word) {
  if constexpr (hn::MaxLanes(Tag()) == 2) {
    return hn::Load(tag, reinterpret_cast<const std::uint64_t*>(*of_item) + word);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_pairs(half, of_item + hn::MaxLanes(half), word),
                       load_pairs(half, of_item, word));
  }
}

/// Gives the words `word` and `word + 1` of the updates, a lane for each update.
HWY_INLINE void load_words(const SharedUpdate* const* of_item, std::size_t word,
                           hn::Vec<Words>& first, hn::Vec<Words>& second) {
  const auto even = load_pairs(Words(), of_item, word);
  const auto odd = load_pairs(Words(), of_item + 1, word);
  first = hn::InterleaveLower(Words(), even, odd);
  second = hn::InterleaveUpper(Words(), even, odd);
}

HWY_INLINE hn::Mask<Words> is_above(hn::Vec<Words> left, hn::Vec<Words> right) {
  return hn::RebindMask(Words(), hn::Gt(hn::BitCast(Lags(), left), hn::BitCast(Lags(), right)));
}

/// Whether `lag` is above the SharedUpdate's byte at `Offset`.
template <std::size_t Offset>
HWY_INLINE hn::Mask<Words> exceeds(hn::Vec<Words> lag, hn::Vec<Words> limits) {
  return is_above(lag, hn::And(hn::ShiftRight<8 * (Offset - 8)>(limits), hn::Set(Words(), 0xFF)));
}

constexpr std::size_t items_at_once = hn::MaxLanes(Words());

/// What the scalar choose_pieces() does, for a vector of items.
HWY_INLINE void choose_pieces(const Items& items, std::size_t item, Tick base) {
  static_assert(offsetof(SharedUpdate, words) == 16 && SharedUpdate::back_words == 3);
  const Words words;
  const auto all = [&](std::uint64_t value) HWY_ATTR { return hn::Set(words, value); };
  auto* const addresses = reinterpret_cast<std::uint64_t*>(items.backs + item);
  std::array<const SharedUpdate*, items_at_once> of_item;  // NOLINT(*-member-init)
  for (std::size_t lane = 0; lane < items_at_once; ++lane) {
    of_item[lane] = reinterpret_cast<const SharedUpdate*>(items.backs[item + lane]);
  }
  hn::Vec<Words> changed;
  hn::Vec<Words> limits;
  std::array<hn::Vec<Words>, 6> piece;  // NOLINT(*-member-init)
  load_words(of_item.data(), 0, changed, limits);
  load_words(of_item.data(), 2, piece[0], piece[1]);
  load_words(of_item.data(), 4, piece[2], piece[3]);
  load_words(of_item.data(), 6, piece[4], piece[5]);
  const auto both =
      hn::PromoteTo(words, hn::LoadU(hn::Rebind<std::uint32_t, Words>(), items.ticks + item));
  changed = hn::Sub(changed, all(base));
  const auto sent_lag = hn::Sub(changed, hn::And(both, all(0xFFFF)));
  const auto acked_lag = hn::Sub(changed, hn::ShiftRight<16>(both));

  constexpr std::size_t tiers = offsetof(SharedUpdate, tier_lags);
  constexpr std::size_t backs = offsetof(SharedUpdate, back_lags);
  const auto front =
      hn::IfThenElse(exceeds<tiers + 1>(acked_lag, limits), piece[5],
                     hn::IfThenElse(exceeds<tiers>(acked_lag, limits), piece[4], piece[3]));
  const auto second = exceeds<backs>(sent_lag, limits);
  const auto third = exceeds<backs + 1>(sent_lag, limits);
  const auto back = hn::IfThenElse(third, piece[2], hn::IfThenElse(second, piece[1], piece[0]));
  const auto offset = hn::IfThenElse(third, all(32), hn::IfThenElse(second, all(24), all(16)));
  const auto behind = hn::Or(exceeds<offsetof(SharedUpdate, sent_lag)>(sent_lag, limits),
                             exceeds<offsetof(SharedUpdate, acked_lag)>(acked_lag, limits));
  const auto served = hn::AndNot(behind, is_above(sent_lag, hn::Zero(words)));

  const auto value = all(Piece::value(~std::uint64_t{0}));
  const auto front_bits = hn::And(hn::ShiftRight<wire::word_bits>(front), all(63));
  const auto bits = hn::Add(front_bits, hn::ShiftRight<wire::word_bits>(back));
  const auto whole =
      hn::Or(hn::Add(front, hn::AndNot(value, back)), hn::And(back, value) << front_bits);
  hn::StoreU(hn::IfThenElse(is_above(bits, all(wire::word_bits)),
                            hn::Or(front, all(UpdateList::continues)), whole),
             words, items.fronts + item);
  hn::StoreU(hn::Add(hn::LoadU(words, addresses), offset), words, addresses);
  const hn::Rebind<std::uint16_t, Words> narrow;
  hn::StoreU(hn::TruncateTo(narrow, hn::IfThenElseZero(served, bits)), narrow, items.bits + item);
}

#else

constexpr std::size_t items_at_once = 1;

/// The item's `back` is at first the address of its SharedUpdate. Its `bits` become 0 unless the
/// pieces serve it. That cannot be predicted, so this has no branch.
HWY_INLINE void choose_pieces(const Items& items, std::size_t item, Tick base) {
  const auto& update = *reinterpret_cast<const SharedUpdate*>(items.backs[item]);
  const Tick sent_lag = update.changed - base - (items.ticks[item] & 0xFFFFU);
  const Tick acked_lag = update.changed - base - (items.ticks[item] >> 16U);
  const std::uint64_t front = update.front(acked_lag);
  const std::uint64_t* const back = items.backs[item] = update.back(sent_lag);
  const unsigned front_bits = Piece::size(front) % 64;
  const unsigned bits = front_bits + Piece::size(*back);
  const std::uint64_t whole = Piece::value(front | (*back << front_bits));
  items.fronts[item] =
      bits > wire::word_bits ? front | UpdateList::continues : Piece::first_word(whole, bits);
  items.bits[item] = static_cast<std::uint16_t>(update.serves(sent_lag, acked_lag) ? bits : 0);
}

#endif

TakenUpdates take_shared_updates(UpdateList& list, std::size_t first, const SharedUpdate* updates,
                                 Tick base) {
  constexpr std::size_t batch = 128;
  std::uint32_t* const item_at = list.items.data();
  TakenUpdates taken;
  for (const std::size_t end = list.size; first < end; first += batch) {
    const std::size_t count = std::min(end - first, batch);
    const Items items = items_from(list, first);
#pragma GCC unroll 4
    for (std::size_t item = 0; item < count; ++item) {
      items.backs[item] = &updates[items.actors[item]].changed;
      prefetch_memory(items.backs[item]);
      item_at[items.places[item]] = static_cast<std::uint32_t>(first + item);
    }
    std::fill_n(items.backs + count, items_at_once, items.backs[0]);
    for (std::size_t item = 0; item < count; item += items_at_once) {
      choose_pieces(items, item, base);
    }
    const hn::CappedTag<std::int32_t, 16> ints;
    const hn::Rebind<std::uint16_t, decltype(ints)> halves;
    auto sum = hn::Zero(ints);
    for (std::size_t item = 0; item < count; item += hn::Lanes(ints)) {
      const auto counted = hn::FirstN(ints, count - item);
      const auto bits = hn::PromoteTo(ints, hn::LoadU(halves, items.bits + item));
      sum = hn::Add(sum, hn::IfThenElseZero(counted, bits));
      Lanes lacking = 0;
      hn::StoreMaskBits(ints, hn::And(counted, hn::Eq(bits, hn::Zero(ints))),
                        reinterpret_cast<std::uint8_t*>(&lacking));
      for_each_lane(lacking, [&](unsigned lane) {
        list.unserved[taken.unserved++] = static_cast<std::uint32_t>(first + item + lane);
      });
    }
    taken.bits += static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(ints, sum)));
  }
  return taken;
}

/// Writes any update, if it fits.
HWY_INLINE bool write_one(StateFrame& frame, const DueBlock& block, unsigned lane) {
  const std::uint32_t channel = (block.index * block_lanes) + lane;
  const wire::Code gap = wire::gamma(channel - frame.after);
  const std::uint32_t item = block.item(lane);
  unsigned left = block.list->bits[item];
  wire::BitWriter writer = frame.writer;
  if (writer.size() + gap.size + left > frame.room) {
    return false;
  }
  const std::uint64_t front = block.list->fronts[item] & ~UpdateList::continues;
  const std::uint64_t* back = block.list->backs[item];
  writer.write(gap);
  writer.write({.value = Piece::value(front), .size = Piece::size(front)});
  for (left -= Piece::size(front); left != 0;) {
    const unsigned size = std::min(left, wire::word_bits);
    writer.write({.value = Piece::value(*back++), .size = size});
    left -= size;
  }
  frame.writer = writer;
  frame.after = channel + 1;
  return true;
}

/// Writes updates for as long as each is one word with its gap, and the frame is far from full.
/// The frame's last update is of this block or the one before. Returns the lanes that are left.
HWY_INLINE Lanes write_short_ones(StateFrame& frame, const DueBlock& block, Lanes lanes) {
  // The compiler must assume that a write of bytes aliases any object, so the loop works on copies.
  wire::BitWriter writer = frame.writer;
  const std::byte* const limit = writer.limit_for_words(frame.room);
  const std::uint32_t* const items = &block.list->items[block.first_place];
  const std::uint64_t* const fronts = block.list->fronts.data();
  const std::size_t first = std::size_t{block.index} * block_lanes;
  std::size_t last = frame.after - first - 1;  // It may wrap around.
  for (; lanes != 0 && writer.is_before(limit); lanes &= lanes - 1) {
    const auto lane = static_cast<std::size_t>(std::countr_zero(lanes));
    const std::uint64_t front = fronts[items[lane]];
    const ShortGap& gap = short_gaps[lane - last - 1];
    const unsigned size = Piece::size(front) + gap.size;
    if (size > wire::word_bits) [[unlikely]] {
      break;
    }
    writer.write({.value = gap.value | (Piece::value(front) << gap.size), .size = size});
    last = lane;
  }
  frame.writer = writer;
  frame.after = static_cast<std::uint32_t>(first + last + 1);
  return lanes;
}

Lanes write_updates(StateFrame& frame, const DueBlock& block, Lanes lanes) {
  for (bool is_near = frame.after + block_lanes >= block.index * block_lanes;; is_near = true) {
    lanes = is_near ? write_short_ones(frame, block, lanes) : lanes;
    if (lanes == 0 || !write_one(frame, block, static_cast<unsigned>(std::countr_zero(lanes)))) {
      return lanes;
    }
    lanes &= lanes - 1;
  }
}

}  // namespace
}  // namespace throng::server::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace throng::server {

HWY_EXPORT(list_wanted);
HWY_EXPORT(take_shared_updates);
HWY_EXPORT(write_updates);

void list_wanted(std::span<const DueBlock> blocks, UpdateList& list) {
  HWY_DYNAMIC_DISPATCH(list_wanted)(blocks, list);
}

TakenUpdates take_shared_updates(UpdateList& list, std::size_t first, const SharedUpdate* updates,
                                 Tick base) {
  return HWY_DYNAMIC_DISPATCH(take_shared_updates)(list, first, updates, base);
}

Lanes write_updates(StateFrame& frame, const DueBlock& block, Lanes lanes) {
  return HWY_DYNAMIC_DISPATCH(write_updates)(frame, block, lanes);
}

}  // namespace throng::server
#endif
