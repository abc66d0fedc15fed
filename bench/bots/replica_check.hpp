// What a client ought to hold, worked out the slow and obvious way.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <throng/policy.hpp>

#include "bench/bots/reach.hpp"
#include "bench/report.hpp"
#include "bench/workloads/world.hpp"

namespace throng::bench {

/// An actor as a client has it.
struct Replica {
  std::uint32_t actor = 0;
  Body body{};
};

/// Whether every field is the true value, but for quantization.
[[nodiscard]] bool matches(const Body& replica, const Body& truth);
/// Like matches(), but just after an update, when a field whose own update was lost may still be as
/// in `before`. The position may not: each update of a mover contains it.
[[nodiscard]] bool matches_after_update(const Body& replica, const Body& before, const Body& truth);

/// Compares clients' replicas with a World that has stopped changing at `tick`.
class ReplicaCheck {
 public:
  /// `teams` has the team of each pawn, in `churn`, where they change.
  ReplicaCheck(const World& world, Tick tick, const Policy& policy,
               const std::vector<std::uint32_t>& teams = {});

  /// Adds the faults of one client, which has the view from `pawn`.
  void count(ActorId pawn, std::span<const Replica> replicas, WrongReplicas& wrong) const;

 private:
  struct Spot {
    Vec3 position{};
    std::uint32_t actor = 0;
  };

  /// The actors of one class.
  struct ClassActors {
    std::array<ClassReach, 2> reach{};  ///< For a player who is not in the actor's group, and is.
    std::vector<Spot> by_x{};           ///< Sorted by their x.
  };

  struct Truth {
    Body body{};
    std::uint32_t class_index = 0;  ///< In `classes_`.
    std::uint32_t team = 0;
    std::uint32_t group = 0;
  };

  /// `of_strangers` is what reach_from() gives for the actor's class.
  [[nodiscard]] Reach reach_of(std::uint32_t actor, const Truth& viewer,
                               const std::array<Reach, 2>& of_strangers) const;
  /// How far `viewer` sees the class's actors of other teams, with `nearest` applied.
  [[nodiscard]] std::array<Reach, 2> reach_from(const Truth& viewer,
                                                const ClassActors& actors) const;
  /// The actors that are at most `distance` from `viewer` along x.
  [[nodiscard]] static std::span<const Spot> strip(const Truth& viewer, const ClassActors& actors,
                                                   double distance);

  std::vector<Truth> truth_;
  std::vector<ClassActors> classes_;
  std::multimap<std::uint32_t, std::uint32_t> by_team_;
};

}  // namespace throng::bench
