#include "engine/server/world/change_encoder.hpp"

#include <algorithm>
#include <utility>

#include "base/prefetch.hpp"
#include "engine/server/world/shared_update_writer.hpp"

namespace throng::server {
namespace {

/// Fewer actors than this are encoded sooner than another thread could wake.
constexpr std::size_t actors_per_job = 1024;
/// Actor::wanted_lag falls by a quarter at the actor's first change in each span of so many ticks.
constexpr Tick ticks_to_forget_lag = 64;

}  // namespace

void ChangeEncoder::on_spawned(ActorIndex index) {
  shared_.resize(actors_.index_limit());
  shared_[index] = {};
  motion_.on_spawned(actors_[index]);
}

void ChangeEncoder::Worker::reserve_like(const Worker& other) {
  encoding.bits.reserve_like(other.encoding.bits);
  encoding.assets.reserve(other.encoding.assets.capacity());
  encoding.array.next.bits.reserve_like(other.encoding.array.next.bits);
  encoding.array.next.items.reserve(other.encoding.array.next.items.capacity());
  encoding.array.pairs.reserve(other.encoding.array.pairs.capacity());
  encoding.custom_bytes.reserve(other.encoding.custom_bytes.capacity());
  woken.reserve(other.woken.capacity());
  changed_cell.reserve(other.changed_cell.capacity());
  jumped.reserve(other.jumped.capacity());
  attached.reserve(other.attached.capacity());
  unsettled.reserve(other.unsettled.capacity());
}

void ChangeEncoder::encode(Tick tick, scheduler::Workers& workers) {
  for (Worker& worker : workers_) {
    worker.encoding.tick = tick;
    worker.encoding.elapsed = tick_ == 0 ? 1 : tick - tick_;
    for (const ActorIndex index : worker.unsettled) {
      if (actors_[index].lifecycle <= Lifecycle::tearing_off) {
        actors_.edit(index);
      }
    }
    worker.unsettled.clear();
  }
  actors_.finish_removals();
  hierarchy_.find_jumps(workers_[0].encoding.elapsed);
  previous_tick_ = std::exchange(tick_, tick);
  const std::span edited = actors_.take_edited();
  workers.for_each(edited.size(), actors_per_job,
                   [&](std::size_t worker, std::size_t begin, std::size_t end) {
                     for (std::size_t item = begin; item < end; ++item) {
                       prefetch_ahead(edited.subspan(item, end - item));
                       encode_actor(edited[item], workers_[worker]);
                     }
                   });
}

// A trick for the cache, in three stages: an actor's position record leads to its cell, and that to
// its entry in the grid.
void ChangeEncoder::prefetch_ahead(std::span<const ActorIndex> rest) const {
  constexpr std::size_t lead = 6;
  if (3 * lead < rest.size()) {
    graph_.prefetch_position(rest[3 * lead]);
    const ActorIndex later = rest[2 * lead];
    prefetch_object(actors_[later]);
    prefetch_memory(&shared_[later]);
    graph_.prefetch_cell(later);
    graph_.prefetch_entry(rest[lead]);
    const Actor& next = actors_[rest[lead]];
    if (const Extras* extras = next.extras.get()) {
      prefetch_memory(extras);
      prefetch_memory(&extras->subobjects);
    }
    // The processor itself follows actors that come in order.
    if (rest[lead] != rest[lead - 1] + 1) {
      actors_.stores()[next.class_index]->prefetch(next.row);
      holders_.prefetch(rest[lead]);
    }
  }
}

void ChangeEncoder::encode_actor(ActorIndex index, Worker& worker) {
  Actor& actor = actors_[index];
  actor.edited = false;
  if (actor.lifecycle == Lifecycle::torn_off) {
    return;
  }
  const Tick tick = worker.encoding.tick;
  ObjectStore& store = *actors_.stores()[actor.class_index];
  ObjectStore::Change change = store.encode_changes(actor.row, worker.encoding);
  if (actor.spawned_at == 0) {
    actor.spawned_at = tick;
    change = {.any = true, .moved = store.layout().position.has_value()};
  } else if (motion_.tracks(actor) && actor.lifecycle <= Lifecycle::tearing_off) {
    const MotionTracker::Result motion = motion_.update(actor, store, tick);
    change.any = change.any || motion.changed;
    if (motion.unsettled) {
      worker.unsettled.push_back(index);
    }
  }
  bool subobjects_changed = false;
  if (Extras* extras = actor.extras.get()) {
    if (std::exchange(extras->reattached, false)) {
      extras->attached_at = tick;
      store.teleport_position(actor.row, tick);
      change = {.any = true, .moved = true};
    }
    extras->subobjects.encode_changes(actors_.stores(), worker.encoding);
    subobjects_changed = extras->subobjects.changed() == tick;
    const HierarchyNode& node = extras->attachment;
    if (change.any && (node.parent != no_actor || !node.children.empty())) {
      worker.attached.push_back(index);
      // The world position depends on other actors, so update_graph() moves this one.
      change.moved = false;
    }
  }
  if (change.moved) {
    move(index, store.position(actor.row), worker);
  }
  if (change.any || subobjects_changed) {
    SharedUpdate& shared = shared_[index];
    if (shared.changed != 0 && !is_recent(shared.changed, tick)) {
      worker.woken.push_back(index);
    }
    if ((tick + index) / ticks_to_forget_lag != (shared.changed + index) / ticks_to_forget_lag) {
      actor.wanted_lag = static_cast<std::uint8_t>(actor.wanted_lag * 3 / 4);
    }
    shared.changed = tick;
    shared.forget();
    shared.plain_lag = 0;
    if (actor.spawned_at == tick) {
      share_spawn(actors_, index, shared, worker.encoding);
    } else if (holders_.any(index)) {
      share_update(actors_, index, shared, worker.encoding);
    }
  }
}

void ChangeEncoder::keep_spawn(ActorIndex index) {
  if (shared_[index].spawn_bits() == 0) {
    share_spawn(actors_, index, shared_[index], workers_[0].encoding);
  }
}

void ChangeEncoder::move(ActorIndex index, Vec3 position, Worker& worker) {
  const relevancy::Move moved = graph_.move(index, position, actors_[index].spawned_at == tick_);
  if (moved.changes_cell) {
    worker.changed_cell.push_back(index);
  }
  if (moved.jumped) {
    worker.jumped.push_back(index);
  }
}

// Sorts by actor index, so that the result does not depend on which worker did what.
template <class Use>
void ChangeEncoder::merge(std::vector<ActorIndex> Worker::* list, Use use) {
  std::vector<ActorIndex>& all = workers_[0].*list;
  for (std::size_t worker = 1; worker < workers_.size(); ++worker) {
    std::vector<ActorIndex>& part = workers_[worker].*list;
    all.insert(all.end(), part.begin(), part.end());
    part.clear();
  }
  std::ranges::sort(all);
  use(all);
  all.clear();
}

void ChangeEncoder::update_graph() {
  merge(&Worker::attached, [&](std::vector<ActorIndex>& attached) {
    // All that is attached to a changed actor, however deep, has moved with it.
    hierarchy_.add_attached(attached);
    std::ranges::sort(attached);
    attached.erase(std::ranges::unique(attached).begin(), attached.end());
    for (const ActorIndex index : attached) {
      move(index, protocol::to_vec3(hierarchy_.world_position(index)), workers_[0]);
    }
  });
  const auto each = [](auto action) {
    return [action](const std::vector<ActorIndex>& list) { std::ranges::for_each(list, action); };
  };
  merge(&Worker::changed_cell, each([&](ActorIndex index) { graph_.rebin(index); }));
  merge(&Worker::jumped,
        each([&](ActorIndex index) { changes_.add(index, TickChanges::relevancy_change); }));
  merge(&Worker::woken, each([&](ActorIndex index) { changes_.add(index, TickChanges::woken); }));
  for (const ActorIndex index : graph_.displaced()) {
    if (actors_[index].lifecycle == Lifecycle::replicated) {
      changes_.add(index, TickChanges::relevancy_change);
    }
  }
  graph_.end_tick(changes_.relevancy_changes());
  // What changes the public rights, or a placed actor's baseline, asks for a recheck.
  for (const ActorIndex index : changes_.actors()) {
    SharedUpdate& shared = shared_[index];
    if ((changes_.flags(index) & TickChanges::recheck) != 0 && shared.changed != tick_) {
      shared.forget();
    }
  }
  // After the merges, which leave the first worker with room for the lists of all.
  workers_.equalize_capacity();
}

std::uint64_t ChangeEncoder::clamps() const {
  std::uint64_t total = 0;
  for (const Worker& worker : workers_) {
    total += worker.encoding.clamps;
  }
  return total;
}

}  // namespace throng::server
