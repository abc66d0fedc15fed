#include <bit>
#include <cstdint>
#include <limits>

#include "engine/server/replication/channel_columns.hpp"
#include "relevancy/priority/update_rate.hpp"

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/server/replication/column_passes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace throng::server::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Ticks = hn::CappedTag<std::uint16_t, 32>;
using Ints = hn::CappedTag<std::int32_t, 16>;
constexpr auto one_tick = static_cast<std::int32_t>(relevancy::subticks);

static_assert(std::endian::native == std::endian::little, "a word of lanes is read as bytes");

template <class Tag>
hn::Mask<Tag> mask_at(Tag tag, Lanes lanes, std::size_t first) {
  const Lanes shifted = lanes >> first;
  return hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&shifted));
}

/// A trick for the cache: a pass skips each vector that has none of its lanes.
template <class Tag>
bool any_at(Tag tag, Lanes lanes, std::size_t first) {
  return (lanes & lane_range(first, hn::Lanes(tag))) != 0;
}

template <class Tag>
Lanes lanes_at(Tag tag, hn::Mask<Tag> mask, std::size_t first) {
  Lanes lanes = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&lanes));
  return lanes << first;
}

hn::Vec<Ints> load(const Column<std::uint32_t>& column, std::size_t first) {
  return hn::BitCast(Ints(), hn::Load(hn::RebindToUnsigned<Ints>(), &column[first]));
}

hn::Vec<Ints> load(const Column<std::uint16_t>& column, std::size_t first) {
  return hn::PromoteTo(Ints(), hn::Load(hn::Rebind<std::uint16_t, Ints>(), &column[first]));
}

void store(hn::Vec<Ints> values, Column<std::uint32_t>& column, std::size_t first) {
  const hn::RebindToUnsigned<Ints> words;
  hn::Store(hn::BitCast(words, values), words, &column[first]);
}

/// `now` less each of `due`. Subticks wrap around, so this subtracts without a sign.
hn::Vec<Ints> time_since(const Column<std::uint32_t>& due, std::size_t first, std::uint32_t now) {
  const hn::RebindToUnsigned<Ints> words;
  return hn::BitCast(Ints(), hn::Sub(hn::Set(words, now), hn::Load(words, &due[first])));
}

/// Values above 16 bits are stored as the greatest that fits.
void store(hn::Vec<Ints> values, Column<std::uint16_t>& column, std::size_t first) {
  const hn::Rebind<std::uint16_t, Ints> narrow;
  hn::Store(hn::DemoteTo(narrow, values), narrow, &column[first]);
}

void store_rates(ChannelColumns& columns, Lanes lanes, const relevancy::RateBatch& rates,
                 std::uint32_t now) {
  const Ints ints;
  const hn::RebindToFloat<Ints> floats;
  const hn::RebindToUnsigned<Ints> words;
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ints)) {
    if (!any_at(ints, lanes, first)) {
      continue;
    }
    const auto mask = mask_at(ints, lanes, first);
    const auto old_period = load(columns.period, first);
    const auto period =
        hn::IfThenElse(mask, hn::Min(load(rates.period, first), hn::Set(ints, 0xFFFF)), old_period);
    const auto due = hn::Load(words, &columns.due[first]);
    const auto ahead = hn::BitCast(ints, hn::Sub(due, hn::Set(words, now)));
    const auto sooner = hn::Max(hn::Min(ahead, hn::Sub(old_period, period)), hn::Zero(ints));
    hn::Store(hn::Sub(due, hn::BitCast(words, sooner)), words, &columns.due[first]);
    store(period, columns.period, first);
    store(hn::IfThenElse(mask, load(rates.longest_wait, first), load(columns.longest_wait, first)),
          columns.longest_wait, first);
    const auto weight = hn::BitCast(ints, hn::Load(floats, &rates.weight[first]));
    store(hn::IfThenElse(mask, hn::ShiftRight<dropped_weight_bits>(weight),
                         load(columns.weight, first)),
          columns.weight, first);
  }
}

Lanes find_due(const ChannelColumns& columns, Lanes lanes, std::uint32_t now) {
  const Ints ints;
  Lanes early = 0;
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ints)) {
    if (!any_at(ints, lanes, first)) {
      continue;
    }
    early |= lanes_at(ints, hn::Lt(time_since(columns.due, first, now), hn::Zero(ints)), first);
  }
  return lanes & ~early;
}

Lanes mark_sent(ChannelColumns& columns, Lanes lanes, std::uint16_t tick, std::uint32_t now) {
  const Ticks ticks;
  Lanes ahead = 0;
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ticks)) {
    if (!any_at(ticks, lanes, first)) {
      continue;
    }
    const auto sent = hn::Load(ticks, &columns.sent[first]);
    ahead |= lanes_at(ticks, hn::Gt(sent, hn::Load(ticks, &columns.acked[first])), first);
    hn::Store(hn::IfThenElse(mask_at(ticks, lanes, first), hn::Set(ticks, tick), sent), ticks,
              &columns.sent[first]);
  }
  const Ints ints;
  const hn::RebindToUnsigned<Ints> words;
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ints)) {
    if (!any_at(ints, lanes, first)) {
      continue;
    }
    // The fraction of a tick carries over, so that a rate need not divide the tick rate.
    const auto late = hn::Min(time_since(columns.due, first, now), hn::Set(ints, one_tick - 1));
    const auto ahead_of_now = hn::BitCast(words, hn::Sub(load(columns.period, first), late));
    const auto next = hn::BitCast(ints, hn::Add(hn::Set(words, now), ahead_of_now));
    store(hn::IfThenElse(mask_at(ints, lanes, first), next, load(columns.due, first)), columns.due,
          first);
  }
  return lanes & ~ahead;
}

void mark_delivered(ChannelColumns& columns, Lanes lanes, std::uint16_t tick) {
  const Ticks ticks;
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ticks)) {
    if (!any_at(ticks, lanes, first)) {
      continue;
    }
    const auto least = hn::IfThenElseZero(mask_at(ticks, lanes, first), hn::Set(ticks, tick));
    hn::Store(hn::Max(hn::Load(ticks, &columns.sent[first]), least), ticks, &columns.sent[first]);
    hn::Store(hn::Max(hn::Load(ticks, &columns.acked[first]), least), ticks, &columns.acked[first]);
  }
}

void mark_lost(ChannelColumns& columns, Lanes lanes, std::uint16_t tick, std::uint32_t now) {
  for_each_lane(lanes & ~HWY_NAMESPACE::find_due(columns, lanes, now), [&](unsigned lane) {
    columns.due[lane] = columns.sent[lane] == tick ? now : columns.due[lane];
  });
  const Ticks ticks;
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ticks)) {
    if (!any_at(ticks, lanes, first)) {
      continue;
    }
    hn::Store(hn::IfThenElse(mask_at(ticks, lanes, first), hn::Load(ticks, &columns.acked[first]),
                             hn::Load(ticks, &columns.sent[first])),
              ticks, &columns.sent[first]);
  }
}

Lanes rank_lanes(const ChannelColumns& columns, Lanes lanes, Lanes spawns, std::uint32_t now,
                 RankKeys& by_weight, RankKeys& by_age) {
  const Ints ints;
  const hn::RebindToFloat<Ints> floats;
  Lanes in_time = 0;
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ints)) {
    if (!any_at(ints, lanes, first)) {
      continue;
    }
    const auto waited = time_since(columns.due, first, now + one_tick);
    auto longest = load(columns.longest_wait, first);
    if (spawns != 0) {
      longest = hn::Add(
          longest, hn::IfThenElseZero(mask_at(ints, spawns, first), load(columns.period, first)));
    }
    in_time |= lanes_at(ints, hn::Lt(waited, longest), first);

    const auto weight = load(columns.weight, first);
    const auto gained = hn::Mul(hn::BitCast(floats, hn::ShiftLeft<dropped_weight_bits>(weight)),
                                hn::ConvertTo(floats, hn::Min(waited, longest)));
    store(hn::ShiftRight<2>(hn::BitCast(ints, gained)), by_weight.keys, first);
    if (!any_at(ints, lanes & ~in_time, first)) {
      continue;
    }
    const auto late = hn::Sub(hn::Max(waited, longest), longest);
    const auto ticks_late = hn::Min(hn::ShiftRight<4>(late), hn::Set(ints, 0xFFFF));
    const auto tie_break = hn::Clamp(hn::Sub(weight, hn::Set(ints, RankKeys::least_weight)),
                                     hn::Zero(ints), hn::Set(ints, 0x3FFF));
    store(
        hn::Or(hn::Or(hn::ShiftLeft<14>(ticks_late), tie_break), hn::Set(ints, RankKeys::overdue)),
        by_age.keys, first);
  }
  return lanes & ~in_time;
}

KeyRange range_of(const RankKeys& keys, Lanes lanes) {
  const Ints ints;
  auto lowest = hn::Set(ints, std::numeric_limits<std::int32_t>::max());
  auto highest = hn::Zero(ints);
  for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ints)) {
    const auto mask = mask_at(ints, lanes, first);
    const auto key = load(keys.keys, first);
    lowest = hn::Min(lowest, hn::IfThenElse(mask, key, lowest));
    highest = hn::Max(highest, hn::IfThenElseZero(mask, key));
  }
  return {.lowest = static_cast<std::uint32_t>(hn::GetLane(hn::MinOfLanes(ints, lowest))),
          .highest = static_cast<std::uint32_t>(hn::GetLane(hn::MaxOfLanes(ints, highest)))};
}

std::size_t count_all(std::span<const Lanes> sets) {
  std::size_t count = 0;
  for (const Lanes lanes : sets) {
    count += hwy::PopCount(lanes);
  }
  return count;
}

std::size_t find_at_least(std::span<const RankKeys> keys, const Lanes* among,
                          std::uint32_t threshold, Lanes* found) {
  const Ints ints;
  const auto least = hn::Set(ints, static_cast<std::int32_t>(threshold));
  std::size_t count = 0;
  for (std::size_t block = 0; block < keys.size(); ++block) {
    Lanes below = 0;
    for (std::size_t first = 0; first < block_lanes; first += hn::Lanes(ints)) {
      below |= lanes_at(ints, hn::Lt(load(keys[block].keys, first), least), first);
    }
    found[block] = among[block] & ~below;
    count += hwy::PopCount(found[block]);
  }
  return count;
}

}  // namespace
}  // namespace throng::server::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace throng::server {

static_assert(relevancy::subticks == 1U << 4U, "rank_lanes() shifts subticks into ticks");

HWY_EXPORT(store_rates);
HWY_EXPORT(find_due);
HWY_EXPORT(mark_sent);
HWY_EXPORT(mark_delivered);
HWY_EXPORT(mark_lost);
HWY_EXPORT(rank_lanes);
HWY_EXPORT(range_of);
HWY_EXPORT(count_all);
HWY_EXPORT(find_at_least);

void store_rates(ChannelColumns& columns, Lanes lanes, const relevancy::RateBatch& rates,
                 std::uint32_t now) {
  HWY_DYNAMIC_DISPATCH(store_rates)(columns, lanes, rates, now);
}

Lanes find_due(const ChannelColumns& columns, Lanes lanes, std::uint32_t now) {
  return HWY_DYNAMIC_DISPATCH(find_due)(columns, lanes, now);
}

Lanes mark_sent(ChannelColumns& columns, Lanes lanes, std::uint16_t tick, std::uint32_t now) {
  return HWY_DYNAMIC_DISPATCH(mark_sent)(columns, lanes, tick, now);
}

void mark_delivered(ChannelColumns& columns, Lanes lanes, std::uint16_t tick) {
  HWY_DYNAMIC_DISPATCH(mark_delivered)(columns, lanes, tick);
}

void mark_lost(ChannelColumns& columns, Lanes lanes, std::uint16_t tick, std::uint32_t now) {
  HWY_DYNAMIC_DISPATCH(mark_lost)(columns, lanes, tick, now);
}

Lanes rank_lanes(const ChannelColumns& columns, Lanes lanes, Lanes spawns, std::uint32_t now,
                 RankKeys& by_weight, RankKeys& by_age) {
  return HWY_DYNAMIC_DISPATCH(rank_lanes)(columns, lanes, spawns, now, by_weight, by_age);
}

std::size_t count_all(std::span<const Lanes> sets) {
  return HWY_DYNAMIC_DISPATCH(count_all)(sets);
}

KeyRange range_of(const RankKeys& keys, Lanes lanes) {
  return HWY_DYNAMIC_DISPATCH(range_of)(keys, lanes);
}

std::size_t find_at_least(std::span<const RankKeys> keys, const Lanes* among,
                          std::uint32_t threshold, Lanes* found) {
  return HWY_DYNAMIC_DISPATCH(find_at_least)(keys, among, threshold, found);
}

}  // namespace throng::server
#endif
