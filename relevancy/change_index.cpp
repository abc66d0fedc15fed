#include "relevancy/change_index.hpp"

#include <algorithm>
#include <array>

#include "base/reuse.hpp"
#include "relevancy/spatial/geometry.hpp"

namespace throng::relevancy {
namespace {

constexpr std::size_t points_per_leaf = 8;

}  // namespace

void ChangeIndex::build(const GraphParts& parts, std::span<const ActorIndex> actors) {
  clear_for_reuse(trees_, actors.size());
  clear_for_reuse(by_key_, actors.size());
  clear_for_reuse(points_, actors.size());
  clear_for_reuse(boxes_, actors.size());
  for (const ActorIndex index : actors) {
    if (!parts.registry.exists(index)) {
      continue;
    }
    const Actor& actor = parts.registry[index];
    const ClassPlan& plan = parts.compiled.classes[actor.class_index];
    const auto key_of = [&](NodeKind kind, std::uint32_t number) {
      return Key{actor.space, kind, number};
    };
    if (actor.owner) {
      by_key_.emplace_back(key_of(NodeKind::owner, actor.owner.slot), index);
    }
    if (plan.needs_group && (plan.unindexed || plan.by_group)) {
      by_key_.emplace_back(key_of(NodeKind::group, actor.group), index);
      continue;
    }
    if (plan.unindexed) {
      by_key_.emplace_back(key_of(NodeKind::always, 0), index);
      continue;
    }
    if (plan.by_team) {
      by_key_.emplace_back(key_of(NodeKind::team, actor.team), index);
    }
    if (plan.by_group) {
      by_key_.emplace_back(key_of(NodeKind::group, actor.group), index);
    }
    if (plan.grid != nullptr) {
      points_.push_back({.position = parts.grids.position(index),
                         .reach = plan.range(actor.cull_distance).reach,
                         .actor = index,
                         .group = plan.needs_group ? actor.group : 0,
                         .space = actor.space});
    }
  }
  std::ranges::sort(by_key_);
  if (!std::ranges::is_sorted(points_, {}, &Point::space)) {
    std::ranges::sort(points_, {}, &Point::space);
  }
  for (auto first = points_.begin(); first != points_.end();) {
    const auto end =
        std::ranges::upper_bound(first, points_.end(), first->space, {}, &Point::space);
    trees_.push_back({.space = first->space, .root = static_cast<std::uint32_t>(boxes_.size())});
    add_box(static_cast<std::size_t>(first - points_.begin()),
            static_cast<std::size_t>(end - first));
    first = end;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the points.
void ChangeIndex::add_box(std::size_t first, std::size_t count) {
  constexpr std::array axes{&Vec3::x, &Vec3::y, &Vec3::z};
  const std::span points = std::span(points_).subspan(first, count);
  Box box{.low = points.front().position, .high = points.front().position};
  for (const Point& point : points) {
    for (const auto axis : axes) {
      box.low.*axis = std::min(box.low.*axis, point.position.*axis);
      box.high.*axis = std::max(box.high.*axis, point.position.*axis);
    }
    box.reach = std::max(box.reach, point.reach);
  }
  const std::size_t index = boxes_.size();
  boxes_.push_back(box);
  if (count <= points_per_leaf) {
    boxes_[index].first_point = static_cast<std::uint32_t>(first);
    boxes_[index].points = static_cast<std::uint32_t>(count);
  } else {
    const auto widest =
        std::ranges::max(axes, {}, [&](auto axis) { return box.high.*axis - box.low.*axis; });
    const std::size_t half = count / 2;
    std::ranges::nth_element(points, points.subspan(half).begin(), {},
                             [&](const Point& point) { return point.position.*widest; });
    add_box(first, half);
    add_box(first + half, count - half);
  }
  boxes_[index].end = static_cast<std::uint32_t>(boxes_.size());
}

void ChangeIndex::find(const Viewer& viewer, std::vector<ActorIndex>& found) const {
  for (const std::uint32_t space : viewer.spaces()) {
    if (const auto tree = std::ranges::lower_bound(trees_, space, {}, &Tree::space);
        tree != trees_.end() && tree->space == space) {
      for (const WorldViewpoint& viewpoint : viewer.viewpoints) {
        find_near(tree->root, viewpoint, viewer, found);
      }
    }
    if (by_key_.empty()) {
      continue;
    }
    const auto find_key = [&](NodeKind kind, std::uint32_t number) {
      const Key key{space, kind, number};
      auto entry = std::ranges::lower_bound(by_key_, std::pair(key, ActorIndex{0}));
      for (; entry != by_key_.end() && entry->first == key; ++entry) {
        found.push_back(entry->second);
      }
    };
    find_key(NodeKind::always, 0);
    for (const PlayerId player : viewer.players) {
      find_key(NodeKind::owner, player.slot);
    }
    for (const std::uint32_t team : viewer.teams) {
      find_key(NodeKind::team, team);
    }
    for (const std::uint32_t group : viewer.groups) {
      find_key(NodeKind::group, group);
    }
  }
}

void ChangeIndex::find_near(std::uint32_t root, const WorldViewpoint& viewpoint,
                            const Viewer& viewer, std::vector<ActorIndex>& found) const {
  // As if all were in the cone, and a little short, to allow for rounding.
  const float scale = 0.999F * (has_cone(viewpoint) ? viewpoint.cone_scale : 1);
  const Vec3 from = viewpoint.position;
  const auto reaches = [&](Vec3 to, float reach) {
    return squared_distance(from, to) * scale * scale <= reach * reach;
  };
  for (std::uint32_t index = root; index < boxes_[root].end;) {
    const Box& box = boxes_[index];
    const Vec3 nearest{std::min(std::max(from.x, box.low.x), box.high.x),
                       std::min(std::max(from.y, box.low.y), box.high.y),
                       std::min(std::max(from.z, box.low.z), box.high.z)};
    if (!reaches(nearest, box.reach)) {
      index = box.end;
      continue;
    }
    for (const Point& point : std::span(points_).subspan(box.first_point, box.points)) {
      if (reaches(point.position, point.reach) &&
          (point.group == 0 ||
           std::ranges::find(viewer.groups, point.group) != viewer.groups.end())) {
        found.push_back(point.actor);
      }
    }
    ++index;
  }
}

}  // namespace throng::relevancy
