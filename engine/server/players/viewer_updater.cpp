#include "engine/server/players/viewer_updater.hpp"

#include <algorithm>
#include <utility>

namespace throng::server {

void ViewerUpdater::mark_changed(const Player& player) {
  if (!std::exchange(network_.peer(player.connection).viewers_changed, true)) {
    changed_.push_back(player.connection);
  }
}

ViewerSettings& ViewerUpdater::edit(PlayerId id) {
  mark_changed(players_[id]);
  std::erase_if(spectators_, [&](PlayerId spectator) {
    const Player* player = players_.find(spectator);
    if (player != nullptr && player->viewer_settings.spectating == id) {
      mark_changed(*player);
    }
    return player == nullptr;
  });
  ++players_[id].viewer_settings_revision;
  return players_[id].viewer_settings;
}

void ViewerUpdater::spectate(PlayerId id, PlayerId target) {
  edit(id).spectating = target;
  std::erase(spectators_, id);
  if (target) {
    spectators_.push_back(id);
  }
}

void ViewerUpdater::end_possession(ActorIndex index) {
  const Actor& actor = world_.actor(index);
  if (actor.owner.possessed) {
    ViewerSettings& viewer_settings = edit(actor.owner.player);
    viewer_settings.possessed = {};
    if (world_.layout().classes[actor.class_index].position) {
      viewer_settings.last_possessed_position =
          protocol::to_vec3(world_.hierarchy().world_position(index));
    }
  }
}

void ViewerUpdater::drop_stale_settings() {
  for (std::uint32_t slot = 0; slot < players_.all().size(); ++slot) {
    const PlayerId id{.slot = slot, .generation = players_.all()[slot].generation};
    ViewerSettings& viewer_settings = players_[id].viewer_settings;
    std::size_t dropped = 0;
    for (ActorSet* actors :
         {&viewer_settings.shown, &viewer_settings.hidden, &viewer_settings.paused}) {
      dropped += actors->remove_if([&](ActorId named) {
        const Actor* actor = world_.find(named);
        return actor == nullptr || actor->lifecycle == Lifecycle::torn_off;
      });
    }
    if (dropped != 0) {
      static_cast<void>(edit(id));
    }
  }
}

void ViewerUpdater::apply() {
  relevancy::Viewer& viewer = scratch_.viewer;
  for (const std::uint32_t connection : changed_) {
    scratch_.viewpoints.clear();
    scratch_.seat_players.clear();
    viewer.players.clear();
    const std::array lists{&viewer.teams,  &viewer.groups,   &viewer.shown,
                           &viewer.hidden, &scratch_.paused, &viewer.listed_spaces};
    std::ranges::for_each(lists, [](std::vector<std::uint32_t>* list) { list->clear(); });

    Peer& peer = network_.peer(connection);
    peer.viewers_changed = false;
    for (const PlayerId id : peer.seats) {
      if (id && players_[id].stage == Player::Stage::joined) {
        const PlayerId target = players_[id].viewer_settings.spectating;
        const bool spectates = target != id && players_.find_present(target) != nullptr;
        add_player(spectates ? target : id);
        if (spectates) {
          // A spectator still sees their own actors, and still does not see those hidden from them.
          viewer.players.push_back(id);
          for (const ActorId actor : players_[id].viewer_settings.hidden.list()) {
            viewer.hidden.push_back(actor.slot);
          }
        }
      }
    }
    for (std::vector<std::uint32_t>* list : lists) {
      std::ranges::sort(*list);
      list->erase(std::ranges::unique(*list).begin(), list->end());
    }
    if (viewer.listed_spaces.size() == 1 && viewer.is_in(0)) {
      viewer.listed_spaces.clear();
    }
    if (peer.session.ending()) {
      peer.replicator.on_players_left();
    } else {
      peer.replicator.set_viewers(scratch_);
    }
  }
  changed_.clear();
}

void ViewerUpdater::add_player(PlayerId id) {
  const ViewerSettings& viewer_settings = players_[id].viewer_settings;
  relevancy::Viewer& viewer = scratch_.viewer;
  viewer.players.push_back(id);
  scratch_.seat_players.push_back(id);
  viewer.listed_spaces.push_back(viewer_settings.space);
  if (viewer_settings.team != 0) {
    viewer.teams.push_back(viewer_settings.team);
  }
  viewer.groups.insert(viewer.groups.end(), viewer_settings.groups.begin(),
                       viewer_settings.groups.end());
  const auto add = [](const ActorSet& actors, std::vector<ActorIndex>& to) {
    for (const ActorId actor : actors.list()) {
      to.push_back(actor.slot);
    }
  };
  add(viewer_settings.shown, viewer.shown);
  add(viewer_settings.hidden, viewer.hidden);
  add(viewer_settings.paused, scratch_.paused);

  std::vector<Viewpoint>& viewpoints = scratch_.viewpoints;
  const Actor* pawn = world_.find(viewer_settings.possessed);
  if (!viewer_settings.viewpoints.empty()) {
    viewpoints.insert(viewpoints.end(), viewer_settings.viewpoints.begin(),
                      viewer_settings.viewpoints.end());
  } else if (pawn != nullptr && world_.layout().classes[pawn->class_index].position) {
    viewpoints.push_back({.actor = viewer_settings.possessed});
  } else if (const std::optional point = viewer_settings.point
                                             ? viewer_settings.point
                                             : viewer_settings.last_possessed_position) {
    viewpoints.push_back({.position = *point});
  }
}

}  // namespace throng::server
