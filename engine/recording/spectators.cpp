#include "engine/recording/spectators.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace throng::recording {
namespace {

/// Translates the viewpoint's actor to its live id. A missing actor gets an id that never exists,
/// not an empty id, so that the viewpoint stays at its last position.
Viewpoint live_viewpoint(Viewpoint viewpoint, const LiveIds& ids) {
  if (viewpoint.actor) {
    const ActorId live = ids(viewpoint.actor);
    viewpoint.actor = live ? live : ActorId{.slot = server::no_actor, .generation = 1};
  }
  return viewpoint;
}

/// Whether a player with no viewpoint, team or group may be sent actors of this class.
bool needs_no_viewpoint(const schema::Layout& layout, std::uint32_t index, const Policy& policy) {
  const auto finds_anyway = [&](const std::string& node) {
    const NodeKind kind = policy.nodes.at(node).kind;
    return kind == NodeKind::always || kind == NodeKind::rotation || kind == NodeKind::custom;
  };
  if (!layout.classes[index].position) {
    return true;
  }
  for (std::optional at = index; at; at = layout.classes[*at].base) {
    if (const auto rules = policy.classes.find(layout.classes[*at].name);
        rules != policy.classes.end()) {
      return std::ranges::any_of(rules->second.nodes, finds_anyway);
    }
  }
  return false;
}

}  // namespace

void Spectators::assign(PlayerId player, PlayerNumber number, SpectatorAccess access,
                        const Viewpoint& viewpoint, PlayerNumber through) {
  Role& role = roles_[player.slot];
  if (role.player != player || role.number != number || role.access != access ||
      role.through != through || role.viewpoint.actor != viewpoint.actor ||
      role.viewpoint.position != viewpoint.position) {
    role = {.player = player,
            .number = number,
            .access = access,
            .viewpoint = viewpoint,
            .through = through};
    owners_changed_ =
        owners_changed_ || access != SpectatorAccess::public_state || !owners_.empty();
  }
}

void Spectators::remove(PlayerId player) {
  for (const server::ActorIndex actor : internals_.world().hierarchy().owned_by(player)) {
    internals_.edit_world().hierarchy().set_owner(actor, server::Owner{});
  }
  roles_.erase(player.slot);
  owners_changed_ = owners_changed_ || !owners_.empty();
}

server::Owner Spectators::owner_of(PlayerNumber number) const {
  const auto found = owners_.find(number);
  return found == owners_.end() ? server::Owner{} : found->second;
}

bool Spectators::choose_owners() {
  if (!std::exchange(owners_changed_, false)) {
    return false;
  }
  owners_.clear();
  // The other spectators spectate the owner, so prefer an owner with no extra hidden actors.
  for (const bool direct : {true, false}) {
    for (const auto& [slot, role] : roles_) {
      if (role.number != 0 && role.access != SpectatorAccess::public_state &&
          direct == (role.through == 0)) {
        // An owner without a connection has an owner's rights, but its client is not told so.
        owners_.try_emplace(role.number, role.access == SpectatorAccess::self
                                             ? internals_.owner_for(role.player, "replay")
                                             : server::Owner{.player = role.player});
      }
    }
  }
  return true;
}

void Spectators::update_viewer_settings(const RecordedWorld& recorded, const LiveIds& ids,
                                        Stamp since) {
  const bool new_policy =
      std::exchange(policy_changes_, internals_.policy_changes()) != internals_.policy_changes();
  for (auto& [slot, role] : roles_) {
    const auto found = recorded.players.find(role.number);
    const bool present = found != recorded.players.end();
    PlayerId target{};
    if (present && role.access != SpectatorAccess::public_state) {
      const bool self = role.access == SpectatorAccess::self;
      target = owner_of(self ? found->second.record.spectating : role.number).player;
    }
    const auto through = recorded.players.find(role.through);
    const bool changed = role.fresh || present != role.present ||
                         (present ? found->second.changed > since : since == 0 || new_policy) ||
                         (through != recorded.players.end() && through->second.changed > since) ||
                         internals_.players()[role.player].viewer_settings.spectating != target;
    if (changed) {
      role.fresh = false;
      role.present = present;
      server::ViewerSettings viewer_settings;
      if (present) {
        viewer_settings = viewer_settings_of(found->second.record, role.access, ids);
      } else if (role.number == 0) {
        viewer_settings.viewpoints = {live_viewpoint(role.viewpoint, ids)};
      }
      if (through != recorded.players.end()) {
        viewer_settings.space = through->second.record.space;
        viewer_settings.hidden.add_all(overridden(through->second.record.hidden, ids));
      }
      internals_.edit_viewer_settings(role.player) = std::move(viewer_settings);
      internals_.spectate(role.player, target);
    }
    if (!present && role.number != 0) {
      hide_everything(role.player, recorded, ids, changed ? 0 : since);
    }
  }
}

void Spectators::hide_everything(PlayerId player, const RecordedWorld& recorded, const LiveIds& ids,
                                 Stamp since) {
  const schema::Layout& layout = internals_.world().layout();
  std::vector<bool> seen_anyway(layout.classes.size());
  for (std::uint32_t index = 0; index < seen_anyway.size(); ++index) {
    seen_anyway[index] = needs_no_viewpoint(layout, index, internals_.config().policy);
  }
  std::vector<ActorId> actors;
  const auto consider = [&](const RecordedActor& actor) {
    if (actor.spawned_at > since && seen_anyway[actor.class_index]) {
      actors.push_back(actor.id());
    }
  };
  if (since == 0) {
    std::ranges::for_each(recorded.actors, [&](const auto& entry) { consider(entry.second); });
  } else {
    std::ranges::for_each(recorded.changed, [&](const RecordedActor* actor) { consider(*actor); });
  }
  if (const std::vector live = overridden(actors, ids); !live.empty()) {
    internals_.edit_viewer_settings(player).hidden.add_all(live);
  }
}

std::vector<ActorId> Spectators::overridden(const std::vector<ActorId>& actors,
                                            const LiveIds& ids) {
  std::vector<ActorId> found;
  for (const ActorId actor : actors) {
    if (const ActorId live = ids(actor)) {
      internals_.edit_world().actor(live.slot).overridden = true;
      found.push_back(live);
    }
  }
  return found;
}

server::ViewerSettings Spectators::viewer_settings_of(const PlayerRecord& record,
                                                      SpectatorAccess access, const LiveIds& ids) {
  server::ViewerSettings viewer_settings{.possessed = ids(record.possessed),
                                         .point = record.point,
                                         .groups = record.groups,
                                         .space = record.space};
  viewer_settings.hidden.add_all(overridden(record.hidden, ids));
  viewer_settings.paused.add_all(overridden(record.paused, ids));
  std::erase(viewer_settings.groups, 0U);
  for (const Viewpoint& viewpoint : record.viewpoints) {
    viewer_settings.viewpoints.push_back(live_viewpoint(viewpoint, ids));
  }
  if (access != SpectatorAccess::public_state) {
    viewer_settings.team = record.team;
    viewer_settings.shown.add_all(overridden(record.shown, ids));
  }
  return viewer_settings;
}

}  // namespace throng::recording
