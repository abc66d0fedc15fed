#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <throng/types.hpp>

namespace throng::relevancy {

/// ActorId::slot.
using ActorIndex = std::uint32_t;
inline constexpr ActorIndex no_actor = ~ActorIndex{0};

/// The key of a class, team or group within one space.
[[nodiscard]] constexpr std::uint64_t key_in(std::uint32_t space, std::uint32_t number) {
  return (std::uint64_t{space} << 32U) | number;
}

struct WorldViewpoint {
  Vec3 position{};
  Vec3 direction{};  ///< Of length 1, or 0 for none.
  /// Distances are multiplied by `cone_scale` where the cosine of the angle to `direction` is at
  /// least `cone_cosine`.
  float cone_cosine = 1;
  float cone_scale = 1;
};

/// One connection, as the graph sees it: all its players together.
struct Viewer {
  std::vector<WorldViewpoint> viewpoints{};
  std::vector<PlayerId> players{};
  std::vector<std::uint32_t> teams{};   ///< Without 0.
  std::vector<std::uint32_t> groups{};  ///< Without 0.
  std::vector<ActorIndex> shown{};      ///< Sorted.
  std::vector<ActorIndex> hidden{};     ///< Sorted.
  /// Sorted. For the cache, it may be empty in place of space 0 alone.
  std::vector<std::uint32_t> listed_spaces{};

  /// Those that its players are in.
  [[nodiscard]] std::span<const std::uint32_t> spaces() const {
    static constexpr std::array<std::uint32_t, 1> first{};
    return listed_spaces.empty() ? first : std::span(listed_spaces);
  }
  [[nodiscard]] bool is_in(std::uint32_t space) const {
    return listed_spaces.empty() ? space == 0 : std::ranges::binary_search(listed_spaces, space);
  }
};

}  // namespace throng::relevancy
