// The public Server: asking the world.
#include <algorithm>
#include <cmath>
#include <tuple>

#include <throng/server.hpp>

#include "engine/schema/class_filter.hpp"
#include "engine/server/rewind/server_rewind.hpp"
#include "engine/server/server_core.hpp"

namespace throng {
namespace {

server::Capsule checked_shape(Vec3 from, Vec3 to, double radius, const char* function) {
  const server::Capsule shape{{from.x, from.y, from.z}, {to.x, to.y, to.z}, radius};
  const auto is_sane = [](double number) { return std::abs(number) <= 1e18; };
  if (!std::ranges::all_of(shape.from, is_sane) || !std::ranges::all_of(shape.to, is_sane) ||
      !is_sane(radius) || radius < 0) {
    throw Error(std::string(function) + ": it needs finite points, and a finite radius from 0 up");
  }
  if (server::TickMark::is_set()) {
    throw Error(std::string(function) + " cannot be called from a filter or a custom node");
  }
  return shape;
}

/// Calls `judge(index, point)` for each of the player's rewindable actors that `is_wanted`, and
/// that they may have seen in the shape.
template <class IsWanted, class Judge>
void rewind_near(detail::ServerCore& core, PlayerId player, const server::ActorChannels& channels,
                 const server::Capsule& shape, IsWanted is_wanted, Judge judge) {
  const server::World& world = core.world();
  channels.for_each_linked([&](std::uint32_t channel) {
    const server::ActorIndex index = channels.actor(channel);
    const ActorId actor = world.actors().id(index);
    const schema::ClassLayout& layout = world.actors().layout_of(index);
    if (!layout.rewind || !core.history().has(actor) || world.find(actor) == nullptr ||
        !is_wanted(index)) {
      return;
    }
    const double ahead = layout.interpolation ? layout.interpolation->extrapolation_seconds : 0;
    const std::optional ball = core.history().bounds(actor, ahead * core.config().server.tick_rate);
    if (ball && shape.nearest_to(ball->centre).aside > shape.radius + ball->radius) {
      return;
    }
    if (const std::optional drawn = server::find_drawn(core, actor, player, {})) {
      judge(index, drawn->position);
    }
  });
}

}  // namespace

std::vector<SearchResult> Server::search_erased(detail::TypeKey type, Vec3 from, const Vec3* to,
                                                double radius, const SearchOptions& options) const {
  const char* function = to == nullptr ? "in_sphere" : "along_ray";
  const server::Capsule shape = checked_shape(from, to == nullptr ? from : *to, radius, function);
  const server::World& world = core_->world();
  const schema::ClassFilter filter(world.layout(), type, options.class_id, function);
  const auto is_wanted = [&](server::ActorIndex index) {
    return filter.passes(world.actor(index).class_index);
  };
  std::vector<SearchResult> results;
  const auto judge = [&](server::ActorIndex index, const protocol::Point& point) {
    if (const auto [along, aside] = shape.nearest_to(point); aside <= radius) {
      results.push_back({.actor = world.actors().id(index),
                         .position = protocol::to_vec3(point),
                         .distance = to == nullptr ? aside : along});
    }
  };

  const PlayerId viewer = options.as_seen_by;
  const server::ConnectionReplicator* screen =
      viewer ? &core_->peer(core_->require(viewer, function)).replicator : nullptr;
  const PlayerId spectated =
      viewer ? core_->require(viewer, function).viewer_settings.spectating : PlayerId{};
  const std::uint32_t searched =
      viewer ? space(exists(spectated) ? spectated : viewer) : options.space;
  for (const server::ActorIndex index : core_->search_index().find(searched, shape)) {
    if (is_wanted(index) &&
        (screen == nullptr || (!world.actors().layout_of(index).rewind && screen->shows(index)))) {
      judge(index, world.hierarchy().world_position(index));
    }
  }
  if (screen != nullptr) {
    const auto is_wanted_here = [&](server::ActorIndex index) {
      return is_wanted(index) && world.graph().settings(index).space == searched;
    };
    rewind_near(*core_, viewer, screen->channels(), shape, is_wanted_here, judge);
  }
  std::ranges::sort(results, {}, [](const SearchResult& result) {
    return std::tie(result.distance, result.actor);
  });
  return results;
}

std::vector<ActorId> Server::actors_erased(detail::TypeKey type, ClassId class_id) const {
  const server::World& world = core_->world();
  const schema::ClassFilter filter(world.layout(), type, class_id, "actors");
  std::vector<ActorId> found;
  for (std::uint32_t index = 0; index < world.layout().classes.size(); ++index) {
    if (!filter.passes(index)) {
      continue;
    }
    for (const server::ActorIndex actor : world.actors().of_class(index)) {
      if (const ActorId id = world.actors().id(actor);
          id && world.find(id) != nullptr && !world.actor(actor).is_copy()) {
        found.push_back(id);
      }
    }
  }
  return found;
}

std::vector<PlayerId> Server::players() const {
  const std::vector<server::Player>& all = core_->player_manager().players().all();
  std::vector<PlayerId> joined;
  for (std::uint32_t slot = 0; slot < all.size(); ++slot) {
    if (all[slot].stage == server::Player::Stage::joined) {
      joined.push_back({.slot = slot, .generation = all[slot].generation});
    }
  }
  return joined;
}

std::vector<ActorId> Server::owned_by(PlayerId player) const {
  core_->require(player, "owned_by");
  return core_->world().actors().ids(core_->world().hierarchy().owned_by(player));
}

std::vector<ActorId> Server::owned_by(ActorId actor) const {
  core_->require(actor, "owned_by");
  const server::World& world = core_->world();
  return world.actors().ids(world.hierarchy().children(actor.slot, &server::Extras::ownership));
}

ActorId Server::owner_actor(ActorId actor) const {
  core_->require(actor, "owner_actor");
  const server::World& world = core_->world();
  return world.actors().id(world.hierarchy().parent(actor.slot, &server::Extras::ownership));
}

std::vector<ActorId> Server::children(ActorId actor) const {
  core_->require(actor, "children");
  const server::World& world = core_->world();
  return world.actors().ids(world.hierarchy().children(actor.slot, &server::Extras::attachment));
}

std::vector<SubobjectId> Server::subobjects(ActorId actor) const {
  std::vector<SubobjectId> found;
  if (const server::Extras* extras = core_->require(actor, "subobjects").extras.get()) {
    for (const server::Subobject& subobject : extras->subobjects.all()) {
      if (!extras->subobjects.is_gone(subobject)) {
        found.push_back({.actor = actor, .key = subobject.key});
      }
    }
  }
  return found;
}

ClassId Server::class_of(ActorId actor) const {
  return {core_->require(actor, "class_of").class_index + 1};
}

ClassId Server::class_of(SubobjectId subobject) const {
  return {core_->require(subobject, "class_of").class_index + 1};
}

std::uint32_t Server::team(ActorId actor) const {
  return core_->require(actor, "team").team;
}

std::uint32_t Server::team(PlayerId player) const {
  return core_->require(player, "team").viewer_settings.team;
}

std::uint32_t Server::group(ActorId actor) const {
  core_->require(actor, "group");
  return core_->world().graph().settings(actor.slot).group;
}

std::uint32_t Server::space(ActorId actor) const {
  core_->require(actor, "space");
  return core_->world().graph().settings(actor.slot).space;
}

std::uint32_t Server::space(PlayerId player) const {
  return core_->require(player, "space").viewer_settings.space;
}

std::uint64_t Server::user_value(ActorId actor) const {
  return core_->require(actor, "user_value").user_value;
}

std::uint64_t Server::user_value(PlayerId player) const {
  return core_->require(player, "user_value").user_value;
}

}  // namespace throng
