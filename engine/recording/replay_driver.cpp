// The order in which a recorded world is written to the server.
#include "engine/recording/replay_driver.hpp"

#include <algorithm>
#include <utility>

#include "engine/recording/playable.hpp"
#include "engine/schema/object.hpp"

namespace throng::recording {

ReplayDriver::ReplayDriver(Server& server, Playback& playback, const ReplayDriverOptions& options)
    : server_(server),
      internals_(server),
      world_(internals_.edit_world()),
      playback_(playback),
      recorded_(playback.recorded()),
      options_(options),
      spectators_(internals_),
      travels_(recorded_.level.travels),
      policy_revision_(recorded_.policy.revision) {}

void ReplayDriver::play_to(Tick time) {
  const bool owners_changed = spectators_.choose_owners();
  if (!built_) {
    rebuild();
  } else if (owners_changed) {
    for (const auto& [slot, actor] : recorded_.actors) {
      if ((actor.settings.owner != 0 || !actor.settings.members.empty()) && ids_(actor.id())) {
        write_rights(actor);
      }
    }
  }
  spectators_.update_viewer_settings(recorded_, ids_, recorded_.stamp);
  while (playback_.step_toward(time)) {
    play_tick();
  }
}

void ReplayDriver::seek(Tick time) {
  playback_.seek(time);
  static_cast<void>(spectators_.choose_owners());
  rebuild();
}

void ReplayDriver::rebuild() {
  steps_.clear();
  const auto stays = [&](const LiveIds::Entry& entry) {
    const auto found = recorded_.actors.find(entry.recorded.slot);
    return found != recorded_.actors.end() && found->second.id() == entry.recorded &&
           found->second.lifecycle == RecordedLifecycle::alive &&
           found->second.class_index == world_.actor(entry.live.slot).class_index;
  };
  std::erase_if(ids_.by_slot, [&](const auto& item) {
    const bool goes = !stays(item.second);
    if (goes) {
      server_.destroy(item.second.live);
    }
    return goes;
  });
  // Only loading the level again gives a client back a placed actor that it was told is gone.
  const bool revives = !std::ranges::all_of(world_.placed().gone(), [&](std::uint64_t key) {
    return recorded_.placed_gone.contains(key);
  });
  if (std::exchange(travels_, recorded_.level.travels) != recorded_.level.travels || revives) {
    server_.travel(recorded_.level.name);
    ids_.by_slot.clear();
  }

  std::vector<const RecordedActor*> actors;
  for (const auto& [slot, actor] : recorded_.actors) {
    if (actor.lifecycle == RecordedLifecycle::alive) {
      actors.push_back(&actor);
    }
  }
  std::ranges::sort(actors, {}, &RecordedActor::slot);
  update(actors, 0);
  if (options_.clients_have_level) {
    std::ranges::for_each(recorded_.placed_gone,
                          [&](std::uint64_t key) { world_.placed().add_destroyed(key, {}); });
  }
  spectators_.update_viewer_settings(recorded_, ids_, 0);
  built_ = true;
}

void ReplayDriver::play_tick() {
  std::vector<bool> made(recorded_.calls.size());
  if (std::exchange(travels_, recorded_.level.travels) != recorded_.level.travels) {
    // The old level goes before the new one places its actors, perhaps under the same keys.
    make_calls(made);
    travel();
  }
  note_steps();
  update(recorded_.changed, recorded_.stamp - 1);
  make_calls(made);
  for (const RecordedActor* actor : recorded_.changed) {
    if (const ActorId live = ids_(actor->id()); actor->lifecycle != RecordedLifecycle::alive) {
      end(*actor);
    } else if (actor->forced == recorded_.stamp) {
      server_.force_update(live);
    }
  }
  spectators_.update_viewer_settings(recorded_, ids_, recorded_.stamp - 1);
}

void ReplayDriver::travel() {
  for (const RecordedActor* actor : recorded_.changed) {
    if (actor->lifecycle != RecordedLifecycle::alive) {
      end(*actor);
    }
  }
  std::vector<ActorId> kept;
  kept.reserve(ids_.by_slot.size());
  for (const auto& [slot, entry] : ids_.by_slot) {
    kept.push_back(entry.live);
  }
  server_.travel(recorded_.level.name, kept);
}

void ReplayDriver::update(Actors actors, Stamp since) try {
  if (std::exchange(policy_revision_, recorded_.policy.revision) != recorded_.policy.revision &&
      options_.follow_policy) {
    server_.set_policy(playable(recorded_.policy.policy));
  }
  // In separate passes, because a field may refer to an actor later in the list, and because
  // changing parents or dependencies one at a time could form a temporary cycle.
  for (const RecordedActor* actor : actors) {
    if (!ids_(actor->id()) && (since == 0 || actor->spawned_at > since)) {
      spawn(*actor);
    }
  }
  const auto each = [&](Stamp RecordedActor::* changed, auto action) {
    for (const RecordedActor* actor : actors) {
      if (actor->*changed > since && ids_(actor->id())) {
        action(*actor);
      }
    }
  };
  each(&RecordedActor::subobjects_changed,
       [&](const RecordedActor& actor) { update_parts(actor); });
  each(&RecordedActor::changed, [&](const RecordedActor& actor) { write_state(actor, since); });
  each(&RecordedActor::settings_changed,
       [&](const RecordedActor& actor) { clear_stale_links(actor); });
  each(&RecordedActor::settings_changed,
       [&](const RecordedActor& actor) { write_settings(actor); });
} catch (const Error& refusal) {
  // The server checks what the file's reader cannot, such as cycles and policies.
  throw Error(playback_.file().name() + " is damaged: " + refusal.what());
}

void ReplayDriver::spawn(const RecordedActor& actor) {
  const Identity& identity = actor.identity;
  server::SpawnRequest request{.class_index = actor.class_index,
                               .archetype = identity.archetype,
                               .temporary = identity.temporary,
                               .space = actor.settings.space};
  schema::Object defaults;
  if (identity.placed_key != 0 && options_.clients_have_level &&
      (!world_.placed().contains(identity.placed_key) ||
       world_.placed().gone().contains(identity.placed_key))) {
    defaults = schema::Object(world_.layout().classes[actor.class_index].object);
    request.state = defaults.get();
    request.placed_key = identity.placed_key;
  }
  const ActorId live = world_.spawn(request);
  if (request.placed_key != 0) {
    // The state that the level gives the actor is not known here, so every field is sent.
    world_.actors().stores()[actor.class_index]->mark_all_changed(world_.actor(live.slot).row, 1);
    // Nor is its place in the level, so every client hears when it goes.
    world_.placed().add(request.placed_key, {.space = request.space});
  }
  ids_.by_slot[actor.slot] = {.recorded = actor.id(), .live = live};
}

void ReplayDriver::end(const RecordedActor& actor) {
  if (const ActorId live = ids_(actor.id())) {
    if (actor.lifecycle == RecordedLifecycle::torn_off) {
      server_.tear_off(live);
    }
    server_.destroy(live);
    ids_.by_slot.erase(actor.slot);
  }
}

}  // namespace throng::recording
