// The scheduling state of actor channels, in columns, and the vector passes over them. Each pass
// runs on the best instructions that the processor has.
//
// A block is 64 channels of consecutive numbers. A channel's lane is its place in its block, and a
// set of lanes is one 64-bit word.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "relevancy/priority/rate_batch.hpp"

namespace throng::server {

inline constexpr unsigned block_lanes = 64;
using Lanes = std::uint64_t;
template <class T>
using Column = std::array<T, block_lanes>;

/// The lanes from `first` on, `count` of them.
constexpr Lanes lane_range(std::size_t first, std::size_t count) {
  return (count >= block_lanes ? ~Lanes{0} : (Lanes{1} << count) - 1) << first;
}

/// The set with only this lane, or only the lane of this channel.
constexpr Lanes lane_bit(std::uint32_t channel) {
  return Lanes{1} << (channel % block_lanes);
}

/// Calls `visit(lane)` in rising order.
template <class Visit>
void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) {
    visit(static_cast<unsigned>(std::countr_zero(lanes)));
  }
}

/// Unlike std::popcount, it makes no call on a processor that the compiler knows nothing of.
constexpr std::size_t count_lanes(Lanes lanes) {
  lanes -= (lanes >> 1U) & 0x5555'5555'5555'5555U;
  lanes = (lanes & 0x3333'3333'3333'3333U) + ((lanes >> 2U) & 0x3333'3333'3333'3333U);
  return (((lanes + (lanes >> 4U)) & 0x0F0F'0F0F'0F0F'0F0FU) * 0x0101'0101'0101'0101U) >> 56U;
}

/// For the cache, the columns that only ranking reads come last.
struct alignas(64) ChannelColumns {
  /// When the next update may go, or since when it has waited: the low 32 bits, in subticks.
  Column<std::uint32_t> due{};
  /// The last tick whose changes were sent, and the last that was acknowledged. Both count from
  /// ActorChannels::base(), and are 0 for none and for an older tick.
  Column<std::uint16_t> sent{};
  Column<std::uint16_t> acked{};
  Column<std::uint16_t> period{};  ///< The update period, in subticks.
  /// An update that has waited this many subticks is overdue.
  Column<std::uint16_t> longest_wait{};
  Column<std::uint16_t> weight{};  ///< From pack_weight().
  Column<std::uint8_t> caps{};     ///< relevancy::UpdateRate::cap, for those that are `capped`.
};

inline constexpr unsigned dropped_weight_bits = 15;

/// The exponent of a positive float and 8 bits of its mantissa.
constexpr std::uint16_t pack_weight(float weight) {
  return static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(weight) >> dropped_weight_bits);
}

inline void store_rate(ChannelColumns& columns, unsigned lane, const relevancy::UpdateRate& rate,
                       std::uint32_t now) {
  const auto period = static_cast<std::uint16_t>(std::min(rate.period, 0xFFFFU));
  // An actor that has come nearer should not sit out the longer period that it had when far.
  const std::int32_t sooner =
      std::min(static_cast<std::int32_t>(columns.due[lane] - now), columns.period[lane] - period);
  columns.due[lane] -= static_cast<std::uint32_t>(std::max(sooner, 0));
  columns.period[lane] = period;
  columns.longest_wait[lane] = static_cast<std::uint16_t>(std::min(rate.longest_wait, 0xFFFFU));
  columns.weight[lane] = pack_weight(rate.weight);
}

/// Does store_rate() for each of `lanes`.
void store_rates(ChannelColumns& columns, Lanes lanes, const relevancy::RateBatch& rates,
                 std::uint32_t now);

/// Sort keys for the updates of one block; higher is sent sooner. The top bit is always 0.
///   by weight: | 0 | kind:2 | weight x wait:29, as the top bits of a float |
///   by age:    | 0 | 1 | ticks overdue:16 | weight:14, from 2^-40 to 2^24 |
/// A wait counts from one tick up to the longest wait. So fresh updates are in order of weight, and
/// a backlog gains nothing more by being old.
struct alignas(64) RankKeys {
  static constexpr std::uint32_t forced = 2U << 29U;
  static constexpr std::uint32_t own = 3U << 29U;
  static constexpr std::uint32_t overdue = 1U << 30U;
  static constexpr std::uint16_t least_weight = pack_weight(0x1p-40F);

  Column<std::uint32_t> keys{};
};

[[nodiscard]] std::size_t count_all(std::span<const Lanes> sets);

/// Those of `lanes` that are due at the subtick `now`.
[[nodiscard]] Lanes find_due(const ChannelColumns& columns, Lanes lanes, std::uint32_t now);

/// Sets `sent` to `tick`, and moves `due` on by a period. Returns the lanes whose `sent` was not
/// ahead of their `acked`.
Lanes mark_sent(ChannelColumns& columns, Lanes lanes, std::uint16_t tick, std::uint32_t now);
/// Raises `acked` and `sent` to `tick`.
void mark_delivered(ChannelColumns& columns, Lanes lanes, std::uint16_t tick);
/// Sets `sent` back to `acked`. Where the update of `tick` was the last, its repair is due by
/// `now`: a rarely sent actor should not go a second period without one.
void mark_lost(ChannelColumns& columns, Lanes lanes, std::uint16_t tick, std::uint32_t now);

/// Fills in the keys of `lanes`, which are due, and returns those that are overdue. Other keys may
/// be anything, as may `by_age` where a lane is not overdue. A lane of `spawns` has had no period
/// to wait out, so it may wait that much longer.
Lanes rank_lanes(const ChannelColumns& columns, Lanes lanes, Lanes spawns, std::uint32_t now,
                 RankKeys& by_weight, RankKeys& by_age);

/// Inclusive.
struct KeyRange {
  std::uint32_t lowest = 0;
  std::uint32_t highest = 0;
};

/// The range of the keys of `lanes`, which is not empty.
[[nodiscard]] KeyRange range_of(const RankKeys& keys, Lanes lanes);

/// For each block, sets `found` to those of `among` whose key is at least `threshold`. Returns
/// their count.
std::size_t find_at_least(std::span<const RankKeys> keys, const Lanes* among,
                          std::uint32_t threshold, Lanes* found);

}  // namespace throng::server
