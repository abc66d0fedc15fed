#include "engine/record/cast.hpp"

#include <utility>

namespace throng::record {
namespace {

/// A viewpoint on an actor that is gone stays where it was, which one on no actor would not.
Viewpoint live_viewpoint(Viewpoint viewpoint, const LiveIds& ids) {
  if (viewpoint.actor) {
    const ActorId live = ids(viewpoint.actor);
    viewpoint.actor = live ? live : ActorId{.slot = replication::no_actor, .generation = 1};
  }
  return viewpoint;
}

}  // namespace

void Cast::assign(PlayerId player, PlayerNumber number, Likeness likeness,
                  const Viewpoint& viewpoint) {
  Role& role = roles_[player.slot];
  if (role.player != player || role.number != number || role.likeness != likeness ||
      role.viewpoint.actor != viewpoint.actor || role.viewpoint.position != viewpoint.position) {
    role = {.player = player, .number = number, .likeness = likeness, .viewpoint = viewpoint};
    recast_ = recast_ || likeness != Likeness::onlooker || !holders_.empty();
  }
}

void Cast::remove(PlayerId player) {
  for (const replication::ActorIndex actor : core_.world().owned_by(player)) {
    core_.world().set_owner(actor, replication::Owner{});
  }
  roles_.erase(player.slot);
  recast_ = recast_ || !holders_.empty();
}

replication::Owner Cast::holder(PlayerNumber number) const {
  const auto found = holders_.find(number);
  return found == holders_.end() ? replication::Owner{} : found->second;
}

bool Cast::choose_holders() {
  if (!std::exchange(recast_, false)) {
    return false;
  }
  holders_.clear();
  for (const auto& [slot, role] : roles_) {
    if (role.number != 0 && role.likeness != Likeness::onlooker) {
      // An owner without a connection has the rights of one, but its client is not told so.
      holders_.try_emplace(role.number, role.likeness == Likeness::self
                                            ? core_.owner_for(role.player, "replay")
                                            : replication::Owner{.player = role.player});
    }
  }
  return true;
}

void Cast::update_outlooks(const Scene& scene, const LiveIds& ids, Stamp since) {
  engine::Outlooks& outlooks = core_.roster().outlooks();
  for (auto& [slot, role] : roles_) {
    const auto found = scene.players.find(role.number);
    const bool present = found != scene.players.end();
    PlayerId target{};
    if (present && role.likeness != Likeness::onlooker) {
      const bool self = role.likeness == Likeness::self;
      target = holder(self ? found->second.record.spectating : role.number).player;
    }
    const bool changed = role.fresh || present != role.present ||
                         (present ? found->second.changed > since : since == 0) ||
                         core_.roster().players()[role.player].outlook.spectating != target;
    if (!changed) {
      continue;
    }
    role.fresh = false;
    role.present = present;
    engine::Outlook outlook;
    if (present) {
      outlook = outlook_of(found->second.record, role.likeness, ids);
    } else if (role.number == 0) {
      outlook.viewpoints = {live_viewpoint(role.viewpoint, ids)};
    }
    outlooks.edit(role.player) = std::move(outlook);
    outlooks.spectate(role.player, target);
  }
}

engine::Outlook Cast::outlook_of(const PlayerRecord& record, Likeness likeness,
                                 const LiveIds& ids) {
  const auto overridden = [&](const std::vector<ActorId>& actors) {
    std::vector<ActorId> found;
    for (const ActorId actor : actors) {
      if (const ActorId live = ids(actor)) {
        core_.world().actor(live.slot).overridden = true;
        found.push_back(live);
      }
    }
    return found;
  };
  engine::Outlook outlook{.possessed = ids(record.possessed),
                          .point = record.point,
                          .groups = record.groups,
                          .hidden = overridden(record.hidden),
                          .paused = overridden(record.paused)};
  std::erase(outlook.groups, 0U);
  for (const Viewpoint& viewpoint : record.viewpoints) {
    outlook.viewpoints.push_back(live_viewpoint(viewpoint, ids));
  }
  if (likeness != Likeness::onlooker) {
    outlook.team = record.team;
    outlook.shown = overridden(record.shown);
  }
  return outlook;
}

}  // namespace throng::record
