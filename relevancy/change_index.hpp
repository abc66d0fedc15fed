#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "relevancy/rules/rule_evaluator.hpp"
#include "relevancy/viewer.hpp"

namespace throng::relevancy {

/// The actors whose relevance may have changed in one tick, filed by who could come to see them. So
/// a viewer hears of a spawn only if it is near, or of their own team or group.
class ChangeIndex {
 public:
  /// Replaces the contents. Actors that are not in the graph are left out.
  void build(const GraphParts& parts, std::span<const ActorIndex> actors);
  /// Appends at least those that a node of their own class, other than a dependent node, or
  /// ownership makes relevant to the viewer. An actor may be appended more than once.
  void find(const Viewer& viewer, std::vector<ActorIndex>& found) const;

 private:
  /// An actor that a grid makes relevant.
  struct Point {
    Vec3 position{};
    float reach = 0;
    ActorIndex actor = 0;
    std::uint32_t group = 0;  ///< That a viewer must be in, or 0.
    std::uint32_t space = 0;
  };

  /// Names an owner, a team or a group, or with NodeKind::always everyone, in one space.
  struct Key {
    std::uint32_t space = 0;
    NodeKind kind = NodeKind::always;
    std::uint32_t number = 0;
    friend auto operator<=>(const Key&, const Key&) = default;
  };

  struct Tree {
    std::uint32_t space = 0;
    std::uint32_t root = 0;  ///< In `boxes_`.
  };

  /// A node of a space's bounding volume hierarchy over `points_`. Its children, if it has any,
  /// follow it.
  struct Box {
    Vec3 low{};
    Vec3 high{};
    float reach = 0;        ///< The longest of its points.
    std::uint32_t end = 0;  ///< The index in `boxes_` that follows its last descendant.
    std::uint32_t first_point = 0;
    std::uint32_t points = 0;  ///< 0 unless it is a leaf.
  };

  void add_box(std::size_t first, std::size_t count);
  void find_near(std::uint32_t root, const WorldViewpoint& viewpoint, const Viewer& viewer,
                 std::vector<ActorIndex>& found) const;

  std::vector<std::pair<Key, ActorIndex>> by_key_;  ///< Sorted.
  std::vector<Tree> trees_;                         ///< By rising space.
  std::vector<Point> points_;
  std::vector<Box> boxes_;
};

}  // namespace throng::relevancy
