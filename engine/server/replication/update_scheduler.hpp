#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/function_ref.hpp"
#include "engine/server/replication/due_block.hpp"
#include "relevancy/graph.hpp"
#include "relevancy/priority/selection.hpp"

namespace throng::server {

/// One worker's memory for an UpdateScheduler. The vectors of keys and lanes are by DueBlock.
struct SchedulerScratch {
  std::vector<RankKeys> by_weight;
  std::vector<RankKeys> by_age;
  std::vector<Lanes> overdue;
  std::vector<Lanes> pool;
  std::vector<Lanes> shortlist;
  std::vector<Lanes> capped;
  std::vector<Lanes> competing;  ///< For the share of one capped class.
  std::vector<relevancy::Candidate> candidates;
  relevancy::Selector selector;

  void make_room(std::size_t blocks);
  void reserve_like(const SchedulerScratch& other);
};

/// Chooses which of one connection's due updates are sent within its budget.
///
/// Overdue updates are owed half of the budget, and go oldest first. The other half goes to the
/// player's own actors, then to forced updates, and then by weight times wait, whether overdue or
/// not. Either side may use what the other leaves. A side whose next update does not fit keeps the
/// rest of its half as credit, so that a large update goes in the end.
class UpdateScheduler {
 public:
  /// Gives the blocks' `wanted` lanes their encodings, makes them `encoded` instead, and takes out
  /// of `due` those with nothing to send. Adds the sum of their sizes to its second argument.
  using Encode = FunctionRef<std::span<DueBlock>, std::size_t&>;

  struct Request {
    std::span<DueBlock> blocks;
    std::size_t budget_bits = 0;
    std::size_t tick_bits = 0;  ///< What the link gains in a tick. The budget may hold savings too.
    std::uint32_t now = 0;      ///< In subticks.
    const relevancy::Graph& graph;
    SchedulerScratch& scratch;
    Encode encode;
  };

  /// Chooses every update, if they all fit and no class is capped. If not, call choose_by_rank().
  [[nodiscard]] bool choose_all(const Request& request);
  /// Sets each block's `chosen`. It encodes little more than it chooses. True if the rest of the
  /// budget should be saved for an update that did not fit.
  [[nodiscard]] bool choose_by_rank(const Request& request);

  /// Whether the last choice was by rank.
  [[nodiscard]] bool ranked() const { return ranked_; }

 private:
  class Ranking;

  /// The lowest keys of the last shortlists, where the next searches start.
  struct Thresholds {
    std::uint32_t bulk = 0;
    std::uint32_t rest = 0;
  };

  /// What one half of the budget keeps from tick to tick.
  struct Side {
    std::uint32_t credit_bits = 0;
    Thresholds threshold{};
  };

  Side overdue_;
  Side weighted_;
  std::uint32_t typical_bits_ = 64;  ///< Of the updates that were last encoded, with their gaps.
  bool ranked_ = false;
  bool overdue_had_all_ = false;  ///< Whose turn it last was.
};

}  // namespace throng::server
