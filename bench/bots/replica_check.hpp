// What a client ought to hold, worked out the slow and obvious way. It shares nothing with the
// engine's relevancy, so the two cannot be wrong in the same way.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <throng/policy.hpp>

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
/// The same just after an update, when a field whose own update was lost may still be as `before`.
/// The position may not: each update of a mover holds it.
[[nodiscard]] bool matches_after_update(const Body& replica, const Body& before, const Body& truth);

[[nodiscard]] inline double squared_distance(Vec3 a, Vec3 b) {
  const double x = a.x - b.x;
  const double y = a.y - b.y;
  const double z = a.z - b.z;
  return x * x + y * y + z * z;
}

/// A world that has come to rest.
class ReplicaCheck {
 public:
  ReplicaCheck(const World& world, Tick tick, const Policy& policy);

  /// Adds the faults of one client, whose player possesses `pawn`.
  void count(ActorId pawn, std::span<const Replica> replicas, WrongReplicas& wrong) const;

 private:
  /// Squared distances. Between the two, present and absent are both right.
  struct Reach {
    double required = 0;
    double allowed = 0;
  };

  /// One class: its policy, and its actors, which have consecutive numbers.
  struct Group {
    ClassPolicy policy{};
    Reach reach{};
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };

  [[nodiscard]] static Reach reach_of(const ClassPolicy& rules, const Policy& policy);
  /// The class's reach, cut short by `nearest` for a player at `viewpoint`.
  [[nodiscard]] Reach reach_from(Vec3 viewpoint, const Group& group) const;

  std::vector<Body> truth_;
  std::vector<Group> groups_;
};

}  // namespace throng::bench
