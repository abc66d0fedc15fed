#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <throng/policy.hpp>
#include <throng/types.hpp>

#include "relevancy/change_index.hpp"
#include "relevancy/priority/rate_batch.hpp"
#include "relevancy/priority/update_rate.hpp"
#include "relevancy/relevant_actors.hpp"
#include "relevancy/rules/actor_registry.hpp"
#include "relevancy/rules/compiled_policy.hpp"
#include "relevancy/rules/relevancy_query.hpp"
#include "relevancy/spatial/grids.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

/// Decides which actors are relevant to which viewers. One thread changes the graph, except that
/// move() may run in parallel. Any number of threads may read the graph while none changes it.
///
/// In each tick: add, remove, set and move() actors; rebin() each actor whose move changed its
/// cell; call end_tick(). Then each viewer tests what find_changes() gives, and now and then
/// gathers or sweeps.
///
/// The rules, strongest first: spaces, a hide, a show, ownership, the required nodes, then any of
/// the class's nodes. The parent of a relevant actor is relevant too, unless the parent is hidden.
class Graph {
 public:
  /// The caller has already validated `policy`.
  Graph(const Policy& policy, std::vector<ClassDescription> classes, std::uint32_t tick_rate);

  /// Keeps every actor and all that was set on it.
  void set_policy(const Policy& policy);

  /// The id's slot must be free. A class without a position ignores `position`.
  void add(ActorId actor, std::uint32_t class_index, Vec3 position);
  /// Also clears the actor's links to its parent, children, dependency and dependents.
  void remove(ActorIndex actor);
  /// Safe from several threads at once, for different actors. `position` must be finite.
  /// `announced` promises that every viewer will test() the actor in this tick, as viewers must
  /// after a jump, so sweeps need not allow for this move.
  [[nodiscard]] Move move(ActorIndex actor, Vec3 position, bool announced = false) {
    return grids_.move(actor, position, announced);
  }
  /// Puts the actor in the grid cell of its new position, after Move::changes_cell.
  void rebin(ActorIndex actor) { grids_.rebin(actor); }
  /// The actors that a change to another actor has put in a different grid, since the last
  /// end_tick(). They count as changed.
  [[nodiscard]] std::span<const ActorIndex> displaced() const { return displaced_; }
  /// Call once per tick, after the changes and before the queries. `changed` has every actor that
  /// was added or displaced, has jumped, or was given a new setting.
  void end_tick(std::span<const ActorIndex> changed);

  void set_owner(ActorIndex actor, PlayerId owner);
  /// Team 0 means no team.
  void set_team(ActorIndex actor, std::uint32_t team);
  /// Group 0 means no group.
  void set_group(ActorIndex actor, std::uint32_t group);
  /// Only the viewers in the actor's space can see it. Actors start in space 0.
  void set_space(ActorIndex actor, std::uint32_t space);
  /// `no_actor` clears the parent. The caller rules out cycles of parents.
  void set_parent(ActorIndex actor, ActorIndex parent);
  /// `no_actor` clears the dependency. The caller rules out cycles of dependencies.
  void set_dependency(ActorIndex actor, ActorIndex dependency);
  /// std::nullopt restores the class's cull distance.
  void set_cull_distance(ActorIndex actor, std::optional<float> distance);
  /// std::nullopt restores the class's priority.
  void set_priority(ActorIndex actor, std::optional<float> priority);

  /// A full relevancy query. Fills `scratch.relevant_actors` with every actor that is relevant to
  /// the viewer or is in a leave margin.
  void gather(const Viewer& viewer, GatherScratch& scratch) const;
  /// Appends the changed actors that may have become relevant to the viewer, other than by a
  /// dependent node. It may repeat some.
  void find_changes(const Viewer& viewer, std::vector<ActorIndex>& found) const {
    changes_.find(viewer, found);
  }

  // A sweep gives what a gather would, less the actors that are surely still
  // RelevantActor::by_range or still in the leave margin. It is for a viewer that has tested every
  // change since its last gather or sweep, and has kept its settings.

  [[nodiscard]] static bool can_sweep(const Viewer& viewer) {
    return viewer.viewpoints.size() == 1 && !has_cone(viewer.viewpoints.front());
  }
  /// The first half of a sweep. Fills `scratch.edge` with the actors that may have crossed the
  /// boundary of the range. Returns false if the caller must gather instead.
  [[nodiscard]] bool find_crossings(const Viewer& viewer, ViewerMovement movement,
                                    GatherScratch& scratch) const;
  /// The second half. Fills `scratch.relevant_actors`. `suspects` are the actors in view that were
  /// not `by_range` when last seen. Of those, and of SweepResult::outside, the ones that the result
  /// lacks are not relevant. With an empty `scratch.edge`, it asks the rules alone, for any viewer.
  void sweep(const Viewer& viewer, std::span<const ActorIndex> suspects,
             GatherScratch& scratch) const;

  /// The result that gather() would give for one actor, but without ranking: where the policy's
  /// `nearest` limit alone would decide, RelevantActor::enters is false.
  [[nodiscard]] std::optional<RelevantActor> test(const Viewer& viewer, ActorIndex actor,
                                                  GatherScratch& scratch) const;
  /// Whether a decisive layer alone decides the actor's relevance to this viewer.
  [[nodiscard]] bool is_plain(const Viewer& viewer, ActorIndex actor) const;
  /// For an actor that is not relevant: true if distance alone keeps it out, so that it may linger.
  [[nodiscard]] bool only_out_of_range(const Viewer& viewer, ActorIndex actor,
                                       GatherScratch& scratch) const;
  /// Why the actor is or is not relevant. Costs a gather. Verdict::node is valid until the policy
  /// changes.
  [[nodiscard]] Verdict explain(const Viewer& viewer, ActorIndex actor,
                                GatherScratch& scratch) const;

  /// `distance_squared` is the actor's RelevantActor::distance_squared for this viewer.
  [[nodiscard]] UpdateRate update_rate(const Viewer& viewer, ActorIndex actor,
                                       float distance_squared) const {
    const ClassPlan& own = plan(actor);
    const bool behind = own.rate_curve.depends_on_direction() && is_behind(viewer, position(actor));
    UpdateRate rate = own.rate_curve.at(distance_squared, profiles_[actor].importance, behind);
    rate.round_robin = own.rotates && round_robin(viewer, actor, distance_squared);
    rate.varies = own.rate_varies;
    rate.cap = own.cap;
    return rate;
  }
  /// The quick way to the weights, periods and waits that update_rate() gives. For each of `places`
  /// it fills in `batch` for the actor at that place in `actors`. False unless the viewer can sweep
  /// and the rates depend on distance alone.
  [[nodiscard]] bool update_rates(const Viewer& viewer, const RateBatch::Column<ActorIndex>& actors,
                                  std::uint64_t places, RateBatch& batch) const;
  /// The part of a budget that the classes with this UpdateRate::cap may take.
  [[nodiscard]] double max_share(std::uint8_t cap) const {
    return cap == 0 || cap > compiled_.capped.size() ? 1 : compiled_.capped[cap - 1U]->max_share;
  }
  /// The value of RelevantActor::distance_squared, for an actor that does not take its
  /// dependency's.
  [[nodiscard]] float distance_squared(const Viewer& viewer, ActorIndex actor) const {
    return profiles_[actor].has_position && !viewer.viewpoints.empty()
               ? squared_distance(viewer, position(actor))
               : 0;
  }
  /// Whether the round robin of a rotation node reaches the actor in this tick. Always true for an
  /// actor in no rotation. `ticks_run` counts the ticks that have run.
  [[nodiscard]] bool round_robin_due(ActorIndex actor, std::uint64_t ticks_run) const;

  [[nodiscard]] const ClassRules& rules(ActorIndex actor) const { return plan(actor).rules; }
  [[nodiscard]] Vec3 position(ActorIndex actor) const { return grids_.position(actor); }
  void prefetch_position(ActorIndex actor) const { grids_.prefetch(actor); }
  /// Cache hints for what move() reads and writes. Call them in this order, after
  /// prefetch_position().
  void prefetch_cell(ActorIndex actor) const { grids_.prefetch_cell(actor); }
  void prefetch_entry(ActorIndex actor) const { grids_.prefetch_entry(actor); }
  /// Cache hint: fetches what update_rate() and rules() read for the actor.
  void prefetch_profile(ActorIndex actor) const { prefetch_memory(&profiles_[actor]); }
  /// Cache hint for the lists of the viewer's own, team and group actors. Call it with `contents`,
  /// and later with `referents`.
  void prefetch_query(const Viewer& viewer, PrefetchStage step) const {
    registry_.prefetch_lists(viewer, step);
  }
  /// Everything that the game has set on the actor, except its position.
  [[nodiscard]] const Actor& settings(ActorIndex actor) const { return registry_[actor]; }
  [[nodiscard]] std::uint32_t team(ActorIndex actor) const { return registry_[actor].team; }
  [[nodiscard]] ActorIndex dependency(ActorIndex actor) const {
    return registry_[actor].dependency;
  }
  /// Whether `above` is the actor, or is reached from it by dependencies. False for `no_actor`.
  [[nodiscard]] bool depends_on(ActorIndex actor, ActorIndex above) const {
    while (actor != no_actor && actor != above) {
      actor = dependency(actor);
    }
    return actor != no_actor;
  }
  [[nodiscard]] std::span<const ActorIndex> dependents(ActorIndex actor) const {
    return registry_.dependents(actor);
  }
  /// Whether the actor has a parent or dependents, whose relevance its own can decide.
  [[nodiscard]] bool has_relatives(ActorIndex actor) const {
    return registry_.has_relatives(actor);
  }
  /// From how far an actor of the class can be relevant. Infinite unless grids alone decide that.
  [[nodiscard]] float reach_of_class(std::uint32_t class_index) const;
  /// From how far a grid keeps an actor of the class in view. 0 if no grid has it.
  [[nodiscard]] float grid_reach(std::uint32_t class_index) const {
    const ClassPlan& own = compiled_.classes[class_index];
    return own.grid == nullptr ? 0 : own.range({}).reach;
  }
  /// Whether only an actor's owner or team can find the actors of the class relevant.
  [[nodiscard]] bool is_personal(std::uint32_t class_index) const;
  /// Whether the actor can be relevant to a stranger only while its dependency is.
  [[nodiscard]] bool needs_dependency(ActorIndex actor) const;
  /// A viewer whose viewpoint has moved this far since its last gather should sweep or gather at
  /// once.
  [[nodiscard]] float jump_distance() const { return compiled_.jump_distance; }

 private:
  [[nodiscard]] GraphParts parts() const { return {compiled_, registry_, grids_, profiles_}; }
  [[nodiscard]] const ClassPlan& plan(ActorIndex actor) const {
    return compiled_.classes[profiles_[actor].class_index];
  }
  [[nodiscard]] bool round_robin(const Viewer& viewer, ActorIndex actor,
                                 float distance_squared) const;
  /// Gives the actor the grid and the profile that suit its settings and the policy. Returns
  /// whether its grid has changed.
  bool refile(ActorIndex actor);
  /// The same, for an actor whose relatives have changed. Does nothing for `no_actor`.
  void refile_relative(ActorIndex actor);

  std::vector<ClassDescription> classes_;
  std::uint32_t tick_rate_;
  CompiledPolicy compiled_;
  ActorRegistry registry_;
  Grids grids_;
  std::vector<ActorProfile> profiles_;
  std::vector<ActorIndex> displaced_;
  ChangeIndex changes_;
};

}  // namespace throng::relevancy
