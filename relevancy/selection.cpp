#include "relevancy/selection.hpp"

#include <array>
#include <limits>

namespace throng::relevancy {
namespace {

/// Up to this many candidates, sorting is quicker than another histogram.
constexpr std::size_t few = 12;

/// The caller's candidates, with their places for tags.
struct Numbered {
  std::span<const Candidate> candidates;

  [[nodiscard]] std::size_t size() const { return candidates.size(); }
  [[nodiscard]] Candidate operator[](std::size_t place) const {
    return {candidates[place].urgency, candidates[place].cost, static_cast<std::uint32_t>(place)};
  }
};

/// For a candidate tagged with its place. More is sooner, and no two are equal.
std::uint64_t rank(const Candidate& candidate) {
  return std::uint64_t{candidate.urgency} << 32 | ~candidate.tag;
}

void sort_by_rank(std::span<Candidate> candidates) {
  std::sort(candidates.begin(), candidates.end(),
            [](const Candidate& a, const Candidate& b) { return rank(a) > rank(b); });
}

struct Summary {
  std::uint64_t cost = 0;
  std::uint32_t least_cost = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t lowest = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t highest = 0;
  std::int32_t highest_ordinary = -1;  ///< As signed numbers, all other urgencies are negative.
};

Summary summarise(std::span<const Candidate> candidates) {
  Summary all;
  for (const Candidate& candidate : candidates) {
    all.cost += candidate.cost;
    all.least_cost = std::min(all.least_cost, candidate.cost);
    all.lowest = std::min(all.lowest, candidate.urgency);
    all.highest = std::max(all.highest, candidate.urgency);
    all.highest_ordinary =
        std::max(all.highest_ordinary, static_cast<std::int32_t>(candidate.urgency));
  }
  return all;
}

/// Finds the band of urgencies in which the budget runs out, and charges for all above it. Copies
/// that band to `out`, which may be the list itself.
template <class List>
std::span<Candidate> narrow(const List list, const Summary& all, std::size_t& budget,
                            Candidate* out) {
  constexpr int band_bits = 7;
  constexpr std::uint32_t top_band = 1 << band_bits;
  // Overdue and own updates lie far above the rest, and would squeeze them into a few bands.
  const std::uint32_t highest =
      all.highest_ordinary >= 0 ? static_cast<std::uint32_t>(all.highest_ordinary) : all.highest;
  const std::uint32_t lowest = all.lowest;
  const int shift = std::max(static_cast<int>(std::bit_width(highest - lowest)) - band_bits, 0);
  const auto band_of = [=](const Candidate& candidate) {
    return std::min((candidate.urgency - lowest) >> shift, top_band);
  };

  std::array<std::uint64_t, top_band + 1> costs{};
  for (std::size_t i = 0; i < list.size(); ++i) {
    costs[band_of(list[i])] += list[i].cost;
  }
  std::uint32_t band = top_band;
  for (; costs[band] <= budget; --band) {
    budget -= costs[band];
  }
  Candidate* next = out;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const Candidate candidate = list[i];
    *next = candidate;
    next += band_of(candidate) == band;
  }
  return {out, next};
}

/// The most urgent candidate that does not fit, for a list that costs more than the budget.
/// Charges for all that come before it.
template <class List>
Candidate find_blocker(const List list, const Summary& all, std::size_t& budget,
                       std::vector<Candidate>& scratch) {
  std::span<Candidate> boundary = narrow(list, all, budget, scratch.data());
  while (boundary.size() > few) {
    const Summary rest = summarise(boundary);
    if (rest.lowest == rest.highest) {
      break;  // In order of place, which is now the order of rank.
    }
    boundary = narrow(boundary, rest, budget, scratch.data());
  }
  if (boundary.size() <= few) {
    sort_by_rank(boundary);
  }
  auto blocker = boundary.begin();
  for (; blocker->cost <= budget; ++blocker) {
    budget -= blocker->cost;
  }
  return *blocker;
}

/// Copies those after the blocker that could fit the gap to `out`, which may be the list itself.
template <class List>
std::span<Candidate> find_small(const List list, const Candidate& blocker, std::size_t gap,
                                Candidate* out) {
  const std::uint64_t limit = rank(blocker);
  Candidate* next = out;
  for (std::size_t i = 0; i < list.size(); ++i) {
    const Candidate candidate = list[i];
    *next = candidate;
    next += static_cast<int>(candidate.cost <= gap) & static_cast<int>(rank(candidate) < limit);
  }
  return {out, next};
}

}  // namespace

Selection Selector::select(std::span<Candidate> candidates, std::size_t budget) {
  const Summary all = summarise(candidates);
  if (all.cost <= budget) {
    return {.count = candidates.size()};
  }
  if (boundary_.size() < candidates.size()) {
    boundary_.resize(2 * candidates.size());
    small_.resize(boundary_.size());
    fillers_.reserve(boundary_.size());
  }
  const Numbered numbered{candidates};
  const Candidate blocker = find_blocker(numbered, all, budget, boundary_);
  const bool saving = blocker.urgency >= overdue_urgency;
  fillers_.clear();
  if (!saving && budget >= all.least_cost) {
    fill_gap(candidates, blocker, budget);
  }

  const std::uint64_t limit = rank(blocker);
  std::size_t count = 0;
  std::size_t place = 0;
  const auto take_until = [&](std::size_t end) {
    for (; place < end; ++place) {
      const bool chosen = rank(numbered[place]) > limit;
      candidates[count] = candidates[place];
      count += chosen;
    }
  };
  for (const std::uint32_t filler : fillers_) {
    take_until(filler);
    candidates[count++] = candidates[place++];
  }
  take_until(candidates.size());
  return {.count = count, .saving = saving};
}

void Selector::fill_gap(std::span<const Candidate> candidates, const Candidate& blocker,
                        std::size_t gap) {
  // A round nearly always leaves next to nothing. The limit is for costs chosen to defeat it.
  constexpr int most_rounds = 4;
  std::span<Candidate> small = find_small(Numbered{candidates}, blocker, gap, small_.data());
  for (int round = 0; round < most_rounds && small.size() > few; ++round) {
    const Summary all = summarise(small);
    if (all.cost <= gap) {
      for (const Candidate& candidate : small) {
        fillers_.push_back(candidate.tag);
      }
      small = {};
      break;
    }
    const Candidate next_blocker = find_blocker(small, all, gap, boundary_);
    for (const Candidate& candidate : small) {
      if (rank(candidate) > rank(next_blocker)) {
        fillers_.push_back(candidate.tag);
      }
    }
    small = find_small(small, next_blocker, gap, small_.data());
  }
  sort_by_rank(small);
  for (const Candidate& candidate : small) {
    if (candidate.cost <= gap) {
      gap -= candidate.cost;
      fillers_.push_back(candidate.tag);
    }
  }
  std::sort(fillers_.begin(), fillers_.end());
}

}  // namespace throng::relevancy
