#pragma once

#include <cstdint>
#include <vector>

#include "base/flat_map.hpp"
#include "engine/server/replication/replication_context.hpp"

namespace throng::server {

/// Knows where one connection's players look from, and finds which actors have entered and left
/// their view. In each tick, call begin_tick(), test the tick's changed actors, and then, if
/// is_due(), call query() and act on all that it finds.
///
/// A query is a sweep where it can be, which looks only at the boundary of the range, at what the
/// rules other than distance bring, and at the watched channels. A rule query, which a change to
/// one actor may ask for, leaves out the boundary.
class RelevantSet {
 public:
  enum class Query : std::uint8_t { rules, sweep, gather };

  /// Returns whether the rights to any actor may have changed. Pauses are the caller's concern.
  [[nodiscard]] bool set_viewers(const Viewers& viewers);
  [[nodiscard]] const Viewers& viewers() const { return viewers_; }
  [[nodiscard]] const relevancy::Viewer& viewer() const { return viewers_.viewer; }

  void begin_tick(const ReplicationContext& context);
  /// Makes this tick have a query, or the next if this one's is over.
  void ask_for_rules() { rules_now_ = true; }
  void ask_for_gather() { gather_now_ = true; }
  /// Makes the next sweep a gather, whenever it comes.
  void rule_out_sweep();
  [[nodiscard]] bool must_gather() const { return gather_now_; }
  [[nodiscard]] bool is_due() const { return gather_now_ || sweep_now_ || rules_now_; }
  [[nodiscard]] bool is_due_in(std::uint64_t ticks_run) const {
    return is_due() || ticks_run >= next_query_;
  }

  /// Returns which kind it was. Only after a gather has `changes.stayed` every awake channel.
  Query query(const ReplicationContext& context, const ActorChannels& channels,
              ViewChanges& changes);

  /// Whether the first viewpoint is further than `distance` from where it was when this last gave
  /// true. Always true for a viewer who cannot sweep.
  [[nodiscard]] bool take_long_move(float distance);

  /// The tick in which the channel's actor was first found out of range: this one, if never before.
  [[nodiscard]] Tick out_of_range_since(std::uint32_t channel, Tick tick);
  void forget_out_of_range(std::uint32_t channel) { out_of_range_since_.erase(channel); }
  void trim() { out_of_range_since_.trim(); }

  void prefetch(const World& world, PrefetchStage step, bool queries) const;

 private:
  void place_viewpoints(const World& world);
  void gather(const ReplicationContext& context, const ActorChannels& channels,
              ViewChanges& changes) const;
  /// Takes the actors that may have crossed the boundary from the scratch's GatherScratch::edge.
  void sweep(const ReplicationContext& context, const ActorChannels& channels,
             ViewChanges& changes) const;

  bool gather_now_ = false;
  bool sweep_now_ = false;
  bool rules_now_ = false;
  // Below, a rule query does not count as a query.
  /// How far the viewpoint has travelled since the last query. Infinite if the next must gather.
  float displacement_ = 0;
  Vec3 last_position_{};
  Vec3 long_move_from_{};
  std::uint64_t queried_in_ = 0;  ///< `ticks_run` at the last query.
  std::uint64_t next_query_ = 0;
  std::vector<Vec3> queried_from_;  ///< The viewpoints' positions at the last query.
  Viewers viewers_;
  FlatMap<std::uint32_t, Tick> out_of_range_since_;  ///< By channel.
};

}  // namespace throng::server
