// Whether one replica of `churn` is what the Script says, for one player.
#pragma once

#include <cstdint>

#include <throng/client.hpp>

#include "bench/workloads/churn/script.hpp"

namespace throng::bench::churn {

/// Whose view a client has. A spectator has another's.
struct Viewer {
  std::uint32_t pawn = 0;
  std::uint32_t team = 0;
};

[[nodiscard]] bool may_see(Audience audience, const Plan& plan, Viewer viewer);

/// Every field but those that refer to something, with the audiences applied.
[[nodiscard]] bool values_match(const Crate& crate, const Plan& plan, Viewer viewer);

/// Its subobjects, and its reference to the first of them.
[[nodiscard]] bool parts_match(const Client& client, ActorId crate, const Plan& plan,
                               Viewer viewer);

[[nodiscard]] bool pawn_parts_match(const Client& client, ActorId pawn, std::uint32_t team,
                                    Viewer viewer);

}  // namespace throng::bench::churn
