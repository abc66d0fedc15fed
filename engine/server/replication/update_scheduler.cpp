#include "engine/server/replication/update_scheduler.hpp"

#include <algorithm>
#include <utility>

#include "engine/wire/bits.hpp"

namespace throng::server {
namespace {

using relevancy::Candidate;

/// About how many bits each channel number takes, if `chosen` updates are spread over the blocks.
std::uint32_t gap_bits_for(std::span<const DueBlock> blocks, std::size_t due, std::size_t chosen) {
  const std::size_t spread = std::min(blocks.size() * block_lanes, 2 * due);
  return wire::gamma(static_cast<std::uint32_t>(spread / std::clamp<std::size_t>(chosen, 1, due)))
      .size;
}

}  // namespace

void SchedulerScratch::make_room(std::size_t blocks) {
  if (by_weight.size() < blocks) {
    by_weight.resize(blocks);
    by_age.resize(blocks);
    for (std::vector<Lanes>* sets : {&overdue, &pool, &shortlist, &capped, &competing}) {
      sets->resize(blocks);
    }
    // For the longest shortlist that there can be, since a long one may come at any time.
    candidates.resize(blocks * block_lanes);
    selector.make_room(candidates.size());
  }
}

void SchedulerScratch::reserve_like(const SchedulerScratch& other) {
  make_room(other.by_weight.size());
}

/// One call of choose_by_rank(). Sizes are known only once updates are encoded, so it takes a
/// shortlist of the highest keys by a typical size, encodes that, and selects from it by real
/// sizes.
class UpdateScheduler::Ranking {
 public:
  struct Taken {
    std::size_t bits = 0;
    bool blocked = false;  ///< An update that must not be passed over is left.
  };

  Ranking(const Request& request, std::uint32_t typical_bits)
      : request_(request),
        blocks_(request.blocks),
        scratch_(request.scratch),
        typical_bits_(typical_bits) {
    scratch_.make_room(blocks_.size());
    pool_ = std::span(scratch_.pool).first(blocks_.size());
    shortlist_ = std::span(scratch_.shortlist).first(blocks_.size());
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      DueBlock& block = blocks_[index];
      scratch_.overdue[index] =
          rank_lanes(*block.block->columns, block.due, block.due & block.block->sets.needs_spawn,
                     request.now, scratch_.by_weight[index], scratch_.by_age[index]);
      pool_[index] = block.due;
    }
    gap_bits_ = gap_bits_for(blocks_, count_all(pool_) + 1, request.budget_bits / typical_bits);
  }

  /// Owned actors go first only up to `most_bits`, or owning many would starve the rest.
  void promote(std::size_t most_bits) {
    std::size_t own_bits = 0;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      DueBlock& block = blocks_[index];
      const ChannelSets& sets = block.block->sets;
      Column<std::uint32_t>& keys = scratch_.by_weight[index].keys;
      for_each_lane(block.due & sets.forced,
                    [&](unsigned lane) { keys[lane] |= RankKeys::forced; });
      for_each_lane(block.due & sets.owned, [&](unsigned lane) {
        const bool possessed = (sets.possessed & lane_bit(lane)) != 0;
        if (possessed || own_bits <= most_bits) {
          encode_one(block, lane);
          own_bits += (block.due & lane_bit(lane)) != 0 ? block.bits(lane) : 0U;
          keys[lane] |= possessed || own_bits <= most_bits ? RankKeys::own : 0;
        }
      });
    }
  }

  /// Leaves each capped class only the updates that fit its share, and those that are exempt.
  void apply_caps() {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const ChannelSets& sets = blocks_[index].block->sets;
      scratch_.capped[index] =
          blocks_[index].due & sets.capped & ~(scratch_.overdue[index] | sets.owned | sets.forced);
    }
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      while (const Lanes lanes = scratch_.capped[index]) {
        const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
        apply_cap(blocks_[index].block->columns->caps[lane]);
      }
    }
  }

  Taken take_overdue(std::size_t budget, Thresholds& threshold) {
    Lanes any = 0;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      any |= pool_[index] = scratch_.overdue[index] & blocks_[index].due;
    }
    return any == 0 ? Taken{} : take(scratch_.by_age, budget, threshold);
  }

  Taken take_by_weight(std::size_t budget, Thresholds& threshold) {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      pool_[index] = blocks_[index].due & ~blocks_[index].chosen;
    }
    return take(scratch_.by_weight, budget, threshold);
  }

  [[nodiscard]] std::uint32_t typical_bits() const {
    return listed_ == 0 ? typical_bits_ : static_cast<std::uint32_t>((listed_bits_ / listed_) + 1);
  }

 private:
  void encode_one(DueBlock& block, unsigned lane) const {
    block.wanted = lane_bit(lane) & ~block.encoded;
    if (std::size_t bits = 0; block.wanted != 0) {
      request_.encode({&block, 1}, bits);
    }
  }

  /// Returns the sum of the sizes of those that were not encoded before.
  std::size_t encode_shortlist() {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      blocks_[index].wanted = shortlist_[index] & ~blocks_[index].encoded;
    }
    std::size_t bits = 0;
    request_.encode(blocks_, bits);
    return bits;
  }

  void apply_cap(std::uint8_t cap) {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const Column<std::uint8_t>& caps = blocks_[index].block->columns->caps;
      Lanes lanes = 0;
      for_each_lane(scratch_.capped[index],
                    [&](unsigned lane) { lanes |= caps[lane] == cap ? lane_bit(lane) : 0; });
      pool_[index] = lanes;
      scratch_.capped[index] &= ~lanes;
      scratch_.competing[index] = lanes;
    }
    const double share = request_.graph.max_share(cap) *
                         static_cast<double>(std::min(request_.budget_bits, request_.tick_bits));
    Thresholds threshold;
    take(scratch_.by_weight, static_cast<std::size_t>(share), threshold);
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      blocks_[index].due &= ~(scratch_.competing[index] & ~std::exchange(blocks_[index].chosen, 0));
    }
  }

  /// Chooses from `pool_`, highest key first.
  Taken take(std::span<const RankKeys> keys, std::size_t budget, Thresholds& threshold) {
    constexpr int most_selections = 3;
    keys = keys.first(blocks_.size());
    Taken taken{.bits = take_bulk(keys, budget, threshold.bulk)};
    std::size_t least_wanted = 4;
    std::uint32_t later_threshold = 0;
    for (int round = 0, selections = 0; selections < most_selections; ++round) {
      const std::size_t left = budget - taken.bits;
      const std::size_t wanted =
          (left / typical_bits_) + (left / typical_bits_ / 16) + least_wanted;
      later_threshold = round == 1 ? threshold.rest : later_threshold;
      if (!make_shortlist(keys, wanted, round == 0 ? threshold.rest : later_threshold)) {
        break;
      }
      std::span<Candidate> candidates = list_candidates(keys);
      // If many had nothing to send, so may the next.
      least_wanted = candidates.size() < wanted / 2 ? 2 * wanted : least_wanted;
      const relevancy::Selection selection = scratch_.selector.select(candidates, left);
      for (const Candidate& candidate : candidates.first(selection.count)) {
        blocks_[candidate.tag / block_lanes].chosen |= lane_bit(candidate.tag);
        taken.bits += candidate.cost;
      }
      taken.blocked = selection.saving;
      if (selection.count != candidates.size()) {
        selections += selection.saving || budget - taken.bits < typical_bits_ ? most_selections : 1;
      }
    }
    return taken;
  }

  /// Chooses the highest keys whole, as many as are likely to leave some of the budget. That spares
  /// most of them the selection. Returns their size, or 0 if they do not fit after all.
  std::size_t take_bulk(std::span<const RankKeys> keys, std::size_t budget,
                        std::uint32_t& threshold) {
    constexpr std::size_t least_worthwhile = 16;
    const std::size_t wanted = 3 * budget / (4 * std::size_t{typical_bits_});
    if (wanted < least_worthwhile || !make_shortlist(keys, wanted, threshold)) {
      return 0;
    }
    std::size_t bits = 0;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const DueBlock& block = blocks_[index];
      for_each_lane(shortlist_[index] & block.encoded & block.due,
                    [&](unsigned lane) { bits += block.bits(lane); });
    }
    bits += encode_shortlist();
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      shortlist_[index] &= blocks_[index].due;
    }
    const std::size_t count = count_all(shortlist_);
    bits += count * gap_bits_;
    const bool fits = bits <= budget;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      (fits ? blocks_[index].chosen : pool_[index]) |= shortlist_[index];
    }
    listed_ += count;
    listed_bits_ += bits;
    return fits ? bits : 0;
  }

  /// Moves about `wanted` of the highest keys from `pool_` to `shortlist_`. False if there are
  /// none.
  bool make_shortlist(std::span<const RankKeys> keys, std::size_t wanted,
                      std::uint32_t& threshold) {
    const std::size_t most = wanted + (wanted / 6) + 4;
    const std::size_t count = count_all(pool_);
    if (count <= most) {
      std::ranges::copy(pool_, shortlist_.begin());
    } else {
      threshold = search(keys, wanted, most, threshold);
    }
    for (std::size_t index = 0; index < pool_.size(); ++index) {
      pool_[index] &= ~shortlist_[index];
    }
    return count != 0;
  }

  /// Fills `shortlist_` with from `least` to `most` lanes, and returns their lowest key. The
  /// threshold moves little from tick to tick, so the search gallops outward from `guess`.
  std::uint32_t search(std::span<const RankKeys> keys, std::size_t least, std::size_t most,
                       std::uint32_t guess) {
    std::uint32_t too_low = 0;
    std::uint32_t too_high = 1U << 31U;
    std::uint32_t step = guess == 0 ? 1U << 29U : 1U << 18U;
    for (std::uint32_t probe = guess == 0 ? step : guess; too_high - too_low > 1;) {
      const std::size_t count = find_at_least(keys, pool_.data(), probe, shortlist_.data());
      if (count >= least && count <= most) {
        return probe;
      }
      (count < least ? too_high : too_low) = probe;
      const std::uint32_t move = std::min(step, (too_high - too_low) / 2);
      probe = count < least ? probe - move : probe + move;
      step = std::min(2 * step, 1U << 30U);
    }
    // Too many have the key `too_low`. Those of them with the lowest channel numbers go.
    std::size_t count = find_at_least(keys, pool_.data(), too_low + 1, shortlist_.data());
    for (std::size_t index = 0; count < least && index < pool_.size(); ++index) {
      for_each_lane(pool_[index], [&](unsigned lane) {
        if (count < least && keys[index].keys[lane] == too_low) {
          shortlist_[index] |= lane_bit(lane);
          ++count;
        }
      });
    }
    return too_low;
  }

  std::span<Candidate> list_candidates(std::span<const RankKeys> keys) {
    std::vector<Candidate>& room = scratch_.candidates;
    Candidate* next = room.data();
    std::size_t total = 0;
    encode_shortlist();
    for (std::uint32_t index = 0; index < blocks_.size(); ++index) {
      const DueBlock& block = blocks_[index];
      const std::uint32_t gap_bits = gap_bits_;
      for_each_lane(shortlist_[index] & block.due, [&](unsigned lane) {
        // The shift makes overdue, forced and own updates insistent.
        *next++ = {.urgency = keys[index].keys[lane] << 1U,
                   .cost = block.bits(lane) + gap_bits,
                   .tag = (index * block_lanes) + lane};
        total += block.bits(lane) + gap_bits;
      });
    }
    listed_ += static_cast<std::size_t>(next - room.data());
    listed_bits_ += total;
    return {room.data(), next};
  }

  const Request& request_;
  std::span<DueBlock> blocks_;
  SchedulerScratch& scratch_;
  std::span<Lanes> pool_;
  std::span<Lanes> shortlist_;
  std::uint32_t typical_bits_;
  std::uint32_t gap_bits_ = 0;
  std::size_t listed_ = 0;
  std::size_t listed_bits_ = 0;
};

bool UpdateScheduler::choose_all(const Request& request) {
  std::size_t count = 0;
  Lanes capped = 0;
  for (const DueBlock& block : request.blocks) {
    count += count_lanes(block.due);
    capped |= block.due & block.block->sets.capped;
  }
  // Many that are due may have nothing to send, so if all fitted last time, a guess is no reason
  // to rank.
  const std::size_t hopeless = ranked_ ? request.budget_bits : 4 * request.budget_bits;
  ranked_ = true;
  if (capped != 0 || count * typical_bits_ > hopeless) {
    return false;
  }
  std::size_t bits = 0;
  for (DueBlock& block : request.blocks) {
    block.wanted = block.due;
  }
  request.encode(request.blocks, bits);
  count = 0;
  for (const DueBlock& block : request.blocks) {
    count += count_lanes(block.due);
  }
  if (count != 0) {
    // Gaps are mostly one bit within a block, and longer from one block to the next.
    bits += (2 * count) + (8 * request.blocks.size());
    typical_bits_ = static_cast<std::uint32_t>(bits / count);
  }
  if (bits > request.budget_bits) {
    return false;
  }
  for (DueBlock& block : request.blocks) {
    block.chosen = block.due;
  }
  overdue_.credit_bits = weighted_.credit_bits = 0;
  ranked_ = false;
  return true;
}

bool UpdateScheduler::choose_by_rank(const Request& request) {
  const std::size_t budget = request.budget_bits;
  const std::size_t overdue_credit = std::min<std::size_t>(overdue_.credit_bits, budget);
  const std::size_t weighted_credit =
      std::min<std::size_t>(weighted_.credit_bits, budget - overdue_credit);
  std::size_t owed = overdue_credit + ((budget - overdue_credit - weighted_credit) / 2);
  // Both are saving up, and the link lets them save no more. So they take turns with the whole.
  if (overdue_credit != 0 && weighted_.credit_bits != 0 &&
      overdue_credit + weighted_credit == budget) [[unlikely]] {
    overdue_had_all_ = !overdue_had_all_;
    owed = overdue_had_all_ ? budget : 0;
  }

  Ranking ranking(request, typical_bits_);
  ranking.apply_caps();
  const Ranking::Taken overdue = ranking.take_overdue(owed, overdue_.threshold);
  const std::size_t rest = budget - (overdue.blocked ? owed : overdue.bits);
  ranking.promote(rest / 2);
  const Ranking::Taken weighted = ranking.take_by_weight(rest, weighted_.threshold);

  overdue_.credit_bits = static_cast<std::uint32_t>(overdue.blocked ? owed - overdue.bits : 0);
  weighted_.credit_bits = static_cast<std::uint32_t>(weighted.blocked ? rest - weighted.bits : 0);
  typical_bits_ = ranking.typical_bits();
  return overdue.blocked || weighted.blocked;
}

}  // namespace throng::server
