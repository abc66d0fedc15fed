#include "engine/server/replication/update_passes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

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

/// What a batch of an UpdateList's items are given.
struct alignas(64) Pieces {
  static constexpr std::size_t batch = 128;

  std::array<std::uint64_t, batch> fronts;
  std::array<const std::uint64_t*, batch> backs;
  std::array<std::uint64_t, batch> bits;  ///< 0 where the pieces do not serve.
};

/// The codes of the gaps within a block: the value, and above it the size.
constexpr std::array<std::uint32_t, block_lanes> make_short_gaps() {
  std::array<std::uint32_t, block_lanes> codes{};
  for (std::uint32_t gap = 0; gap < codes.size(); ++gap) {
    codes[gap] = (static_cast<std::uint32_t>(wire::gamma(gap).value) << 8U) | wire::gamma(gap).size;
  }
  return codes;
}

constexpr std::array short_gaps = make_short_gaps();

void list_wanted(std::span<const DueBlock> blocks, UpdateList& list) {
  const hn::CappedTag<std::uint32_t, 16> words;
  const hn::Rebind<std::uint16_t, decltype(words)> halves;
  const std::size_t width = hn::Lanes(words);
  std::uint32_t* const places = list.places.data();
  std::uint32_t* const actors = list.actors.data();
  std::uint32_t* const ticks = list.ticks.data();
  const auto counting = hn::Iota(words, 0);
  std::size_t size = 0;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const ChannelBlock& block = *blocks[index].block;
    const ChannelColumns& columns = *block.columns;
    const Lanes wanted = blocks[index].wanted & ~block.sets.unusual();
    // For the cache, it skips what has no due lane. That is easier to predict than `wanted`.
    const Lanes read = wanted == 0 ? 0 : blocks[index].due;
    for (std::size_t first = 0; first < block_lanes; first += width) {
      if ((read & lane_range(first, width)) == 0) {
        continue;
      }
      const Lanes lanes = (wanted >> first) & lane_range(0, width);
      const auto mask = hn::LoadMaskBits(words, reinterpret_cast<const std::uint8_t*>(&lanes));
      const auto sent = hn::PromoteTo(words, hn::Load(halves, &columns.sent[first]));
      const auto acked = hn::PromoteTo(words, hn::Load(halves, &columns.acked[first]));
      const auto place = static_cast<std::uint32_t>((index * block_lanes) + first);
      // Not CompressStore(), which is very slow on some processors.
      hn::StoreU(hn::Compress(hn::Add(counting, hn::Set(words, place)), mask), words,
                 places + size);
      hn::StoreU(hn::Compress(hn::LoadU(words, &block.actors[first]), mask), words, actors + size);
      hn::StoreU(hn::Compress(hn::Or(sent, hn::ShiftLeft<16>(acked)), mask), words, ticks + size);
      size += hwy::PopCount(lanes);
    }
  }
  list.size = size;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

using Words = hn::ScalableTag<std::uint64_t>;
using Lags = hn::RebindToSigned<Words>;

/// Each block of 128 bits is a pair of words, from `offset` on, of every second actor's update.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_pairs(Tag tag, const SharedUpdate* const* updates, std::size_t word) {
  if constexpr (hn::MaxLanes(Tag()) == 2) {
    return hn::Load(tag, reinterpret_cast<const std::uint64_t*>(*updates) + word);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_pairs(half, updates + hn::MaxLanes(half), word),
                       load_pairs(half, updates, word));
  }
}

/// Gives the words `word` and `word + 1` of the updates, a lane for each update.
HWY_INLINE void load_words(const SharedUpdate* const* updates, std::size_t word,
                           hn::Vec<Words>& first, hn::Vec<Words>& second) {
  const auto even = load_pairs(Words(), updates, word);
  const auto odd = load_pairs(Words(), updates + 1, word);
  first = hn::InterleaveLower(Words(), even, odd);
  second = hn::InterleaveUpper(Words(), even, odd);
}

/// Whether `lag` is above the SharedUpdate's byte at `Offset`.
template <std::size_t Offset>
HWY_INLINE hn::Mask<Words> exceeds(hn::Vec<Words> lag, hn::Vec<Words> limits) {
  const auto limit = hn::And(hn::ShiftRight<8 * (Offset - 8)>(limits), hn::Set(Words(), 0xFF));
  return hn::RebindMask(Words(), hn::Gt(hn::BitCast(Lags(), lag), hn::BitCast(Lags(), limit)));
}

/// What SharedUpdate's functions give, for a vector of the list's items at once.
HWY_INLINE void choose_pieces(const SharedUpdate* const* updates, const std::uint32_t* ticks,
                              Tick base, Pieces& pieces, std::size_t first) {
  static_assert(offsetof(SharedUpdate, words) == 16 && SharedUpdate::back_words == 3);
  const Words words;
  const hn::Rebind<std::uint32_t, Words> narrow;
  hn::Vec<Words> changed;
  hn::Vec<Words> limits;
  std::array<hn::Vec<Words>, 6> piece;
  load_words(updates, 0, changed, limits);
  load_words(updates, 2, piece[0], piece[1]);
  load_words(updates, 4, piece[2], piece[3]);
  load_words(updates, 6, piece[4], piece[5]);
  const auto both = hn::PromoteTo(words, hn::LoadU(narrow, ticks));
  changed = hn::Sub(changed, hn::Set(words, base));
  const auto sent_lag = hn::Sub(changed, hn::And(both, hn::Set(words, 0xFFFF)));
  const auto acked_lag = hn::Sub(changed, hn::ShiftRight<16>(both));

  constexpr std::size_t tiers = offsetof(SharedUpdate, tier_lags);
  constexpr std::size_t backs = offsetof(SharedUpdate, back_lags);
  const auto front =
      hn::IfThenElse(exceeds<tiers + 1>(acked_lag, limits), piece[5],
                     hn::IfThenElse(exceeds<tiers>(acked_lag, limits), piece[4], piece[3]));
  const auto second = exceeds<backs>(sent_lag, limits);
  const auto third = exceeds<backs + 1>(sent_lag, limits);
  const auto back = hn::IfThenElse(third, piece[2], hn::IfThenElse(second, piece[1], piece[0]));
  const auto skipped = hn::Add(hn::IfThenElseZero(second, hn::Set(words, sizeof(std::uint64_t))),
                               hn::IfThenElseZero(third, hn::Set(words, sizeof(std::uint64_t))));
  const auto address = hn::LoadU(words, reinterpret_cast<const std::uint64_t*>(updates));
  const auto behind = hn::Or(exceeds<offsetof(SharedUpdate, sent_lag)>(sent_lag, limits),
                             exceeds<offsetof(SharedUpdate, acked_lag)>(acked_lag, limits));
  const auto is_due =
      hn::RebindMask(words, hn::Gt(hn::BitCast(Lags(), sent_lag), hn::Zero(Lags())));
  const auto bits =
      hn::Add(hn::ShiftRight<wire::word_bits>(front), hn::ShiftRight<wire::word_bits>(back));
  hn::Store(front, words, &pieces.fronts[first]);
  hn::Store(hn::Add(hn::Add(address, hn::Set(words, offsetof(SharedUpdate, words))), skipped),
            words, reinterpret_cast<std::uint64_t*>(&pieces.backs[first]));
  hn::Store(hn::IfThenElseZero(hn::AndNot(behind, is_due), bits), words, &pieces.bits[first]);
}

constexpr std::size_t items_at_once = hn::MaxLanes(Words());

#else

// Whether the pieces serve a channel cannot be predicted, so this has no branch.
HWY_INLINE void choose_pieces(const SharedUpdate* const* updates, const std::uint32_t* ticks,
                              Tick base, Pieces& pieces, std::size_t first) {
  const SharedUpdate& update = **updates;
  const Tick sent_lag = update.changed - base - (*ticks & 0xFFFFU);
  const Tick acked_lag = update.changed - base - (*ticks >> 16U);
  const std::uint64_t front = pieces.fronts[first] = update.front(acked_lag);
  const std::uint64_t* const back = pieces.backs[first] = update.back(sent_lag);
  pieces.bits[first] =
      (Piece::size(front) + Piece::size(*back)) * (update.serves(sent_lag, acked_lag) ? 1U : 0U);
}

constexpr std::size_t items_at_once = 1;

#endif

std::size_t take_shared_updates(std::span<DueBlock> blocks, UpdateList& list,
                                const SharedUpdate* updates, Tick base) {
  std::uint32_t* const places = list.places.data();
  const relevancy::ActorIndex* const actors = list.actors.data();
  const std::uint32_t* const ticks = list.ticks.data();
  const std::size_t size = list.size;
  std::size_t unserved = 0;
  std::size_t total = 0;
  Pieces pieces;
  std::array<const SharedUpdate*, Pieces::batch + items_at_once> of_item;
  for (std::size_t first = 0; first < size; first += Pieces::batch) {
    const std::size_t count = std::min(size - first, Pieces::batch);
    for (std::size_t item = 0; item < count; ++item) {
      prefetch_memory(of_item[item] = &updates[actors[first + item]]);
    }
    std::fill_n(&of_item[count], items_at_once, of_item[0]);
    for (std::size_t item = 0; item < count; item += items_at_once) {
      choose_pieces(&of_item[item], &ticks[first + item], base, pieces, item);
    }
    for (std::size_t item = 0; item < count; ++item) {
      const std::uint32_t place = places[first + item];
      const std::uint64_t bits = pieces.bits[item];
      DueBlock& block = blocks[place / block_lanes];
      block.fronts[place % block_lanes] = pieces.fronts[item];
      block.backs[place % block_lanes] = pieces.backs[item];
      block.bits[place % block_lanes] = static_cast<std::uint16_t>(bits);
      total += bits;
      places[unserved] = place;
      unserved += bits == 0 ? 1U : 0U;
    }
  }
  list.size = unserved;
  return total;
}

// The compiler must assume that a write of bytes aliases any object, so the loop works on copies.
Lanes write_updates(StateFrame& frame, const DueBlock& block, Lanes lanes) {
  wire::BitWriter writer = frame.writer;
  std::size_t room = frame.room;
  const std::uint32_t first = block.index * block_lanes;
  auto lane = static_cast<unsigned>(std::countr_zero(lanes));
  wire::Code gap = wire::gamma(first + lane - frame.after);
  for (;;) {
    const unsigned size = gap.size + block.bits[lane];
    if (size > room) [[unlikely]] {
      break;
    }
    room -= size;
    const std::uint64_t front = block.fronts[lane];
    const std::uint64_t* back = block.backs[lane];
    wire::Code start{.value = gap.value | (Piece::value(front) << gap.size),
                     .size = gap.size + Piece::size(front)};
    if (size <= wire::word_bits) [[likely]] {
      writer.write({.value = start.value | (Piece::value(*back) << start.size), .size = size});
    } else {
      unsigned left = size - start.size;
      if (start.size > wire::word_bits) [[unlikely]] {
        writer.write(gap);
        start = {.value = Piece::value(front), .size = Piece::size(front)};
      }
      writer.write(start);
      for (; left > wire::word_bits; left -= wire::word_bits) {
        writer.write({.value = Piece::value(*back++), .size = wire::word_bits});
      }
      writer.write({.value = Piece::value(*back), .size = left});
    }
    lanes &= lanes - 1;
    if (lanes == 0) {
      break;
    }
    const unsigned after = std::exchange(lane, static_cast<unsigned>(std::countr_zero(lanes))) + 1;
    const std::uint32_t code = short_gaps[lane - after];
    gap = {.value = code >> 8U, .size = code & 0xFFU};
  }
  frame = {.writer = writer, .room = room, .after = first + lane + 1};
  return lanes;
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

std::size_t take_shared_updates(std::span<DueBlock> blocks, UpdateList& list,
                                const SharedUpdate* updates, Tick base) {
  return HWY_DYNAMIC_DISPATCH(take_shared_updates)(blocks, list, updates, base);
}

Lanes write_updates(StateFrame& frame, const DueBlock& block, Lanes lanes) {
  return HWY_DYNAMIC_DISPATCH(write_updates)(frame, block, lanes);
}

}  // namespace throng::server
#endif
