#include "host/cluster/border/copies.hpp"

#include <algorithm>
#include <utility>

#include "engine/server/saving/actor_writer.hpp"
#include "engine/server/saving/restorer.hpp"

namespace throng::cluster {
namespace {

using server::Authority;
using server::Restorer;
using server::SavedActor;

constexpr double pause_after_seconds = 1;
constexpr double drop_after_seconds = 5;
constexpr double orphan_seconds = 3;
/// A backlog longer than this is from a stall, and is played at once.
constexpr double longest_backlog_seconds = 0.5;

}  // namespace

void Copies::on_frame(const Peer& peer, Frame frame) {
  Source& source = sources_[peer.store()];
  source.peer = &peer;
  const bool follows = source.epoch == peer.listing.run.epoch && frame.number == source.next_frame;
  if (frame.is_whole ? frame.level != link::fingerprint(wire::as_bytes(context_.internals.level()))
                     : !follows) {
    source.next_frame = 0;
    post_.send(peer.store(), Resync{frame.number});
    return;
  }
  source.epoch = peer.listing.run.epoch;
  source.next_frame = frame.number + 1;
  source.frames.push_back(std::move(frame));
}

// A tick that finds no frame leaves the backlog one longer from then on, which is how it grows to
// cover the link's jitter. It shrinks by one in each second in which it was never needed.
std::size_t Copies::frames_due(Source& source) const {
  const std::size_t backlog = source.frames.size();
  source.least_backlog = std::min(source.least_backlog, backlog);
  if (backlog > context_.ticks(longest_backlog_seconds)) {
    return backlog;
  }
  const bool has_spare = (context_.every(1) || (source.least_backlog > 3 && context_.every(0.1))) &&
                         std::exchange(source.least_backlog, backlog) > 2;
  return std::min<std::size_t>(backlog, has_spare ? 2 : 1);
}

void Copies::play() {
  const bool has_travelled = travels_ != context_.internals.travels();
  travels_ = context_.internals.travels();
  for (auto& [store, source] : sources_) {
    if (has_travelled) {
      source = {.peer = source.peer};
    }
    for (std::size_t due = frames_due(source); due != 0; --due, source.frames.pop_front()) {
      play(source, source.frames.front());
    }
    watch_silence(source);
  }
  std::erase_if(orphans_, [&](const auto& entry) {
    const auto& [actor, orphan] = entry;
    if (orphan.until <= context_.now && is_live(actor)) {
      drop(actor.slot);
    }
    return !is_live(actor);
  });
}

void Copies::watch_silence(Source& source) {
  const Ticks silence = context_.now - source.played_at;
  if (const bool pauses = silence >= context_.ticks(pause_after_seconds);
      std::exchange(source.is_paused, pauses) != pauses) {
    for (const ActorId actor : copies_of(&source)) {
      world_.set_authority(actor.slot, pauses ? Authority::silent : Authority::elsewhere);
    }
  }
  if (silence == context_.ticks(drop_after_seconds)) {
    std::ranges::for_each(copies_of(&source), [&](ActorId actor) { drop(actor.slot); });
    source.next_frame = 0;
  }
}

void Copies::play(Source& source, const Frame& frame) {
  source.played_at = context_.now;
  if (frame.is_whole) {
    source.by_handle.clear();
    for (const std::string& shape : frame.shapes) {
      context_.saving.shapes.add(wire::as_bytes(shape));
    }
  }
  play_records(source, frame.records);
  for (const ActorId actor : frame.is_whole ? copies_of(&source) : std::vector<ActorId>()) {
    if (find(source, copies_[actor.slot].handle) != &copies_[actor.slot]) {
      drop(actor.slot);
    }
  }
  play_changes(source, frame.changes);
  for_each_item<CallItem>(frame.calls, [&](const auto& item) { play_call(source, item); });
  for_each_item<LeaveItem>(frame.leaves, [&](const auto& item) { play_leave(source, item); });
  for_each_item<GoneItem>(frame.gone_keys, [&](const auto& item) { play_gone(item); });
}

void Copies::play_records(Source& source, const std::string& records) {
  if (records.empty()) {
    return;
  }
  server::Saving& saving = context_.saving;
  Restorer restorer(saving, {}, 0, Restorer::Source::border);
  std::map<LastingId, std::pair<RecordItem, SavedActor>> items;
  for_each_item<RecordItem>(records, [&](const RecordItem& item) {
    std::optional saved = server::read_record(item.record, saving.shapes);
    // A frame may be older than the hand-over that has brought its actor here.
    if (saved && item.handle != no_actor && !saving.lasting.holds(saved->id) &&
        restorer.class_of(saving.shapes[saved->shape])) {
      saved->ends_at_ms = 0;
      const LastingId id = saved->id;
      items[id] = {item, std::move(*saved)};
    }
  });
  std::vector<const SavedActor*> batch;
  batch.reserve(items.size());
  for (const auto& [id, item] : items) {
    batch.push_back(&item.second);
  }
  const std::vector actors = restorer.restore(batch);
  copies_.resize(world_.actors().index_limit());
  for (auto next = actors.begin(); const auto& [id, entry] : items) {
    const auto& [item, saved] = entry;
    const ActorId actor = *next++;
    const Copy old = copies_[actor.slot].actor == actor ? copies_[actor.slot] : Copy{};
    copies_[actor.slot] = {actor, &source, item.handle, &bind(saved.shape, actor.slot),
                           old.source == &source ? old.rival : old.source};
    source.by_handle.insert(item.handle, actor);
    orphans_.erase(actor);
    claims_.on_copied(actor);
    const ActorIndex parent = world_.hierarchy().parent(actor.slot, &Extras::attachment);
    const server::PlacedActors& placed = world_.placed();
    if (saved.parent && parent == no_actor) {
      drop(actor.slot);  // Its position would mean nothing.
    } else if (world_.actor(actor.slot).spawned_at != 0) {
      if (item.jumped && world_.actors().layout_of(actor.slot).position) {
        world_.hierarchy().attach(actor.slot, parent);
      }
    } else if (saved.placed_key != 0 &&
               (!placed.contains(saved.placed_key) || (placed.gone().contains(saved.placed_key) &&
                                                       !placed.site(saved.placed_key).is_saved))) {
      world_.set_placed_key(actor.slot, saved.placed_key);
    }
  }
}

void Copies::play_changes(Source& source, const std::string& changes) {
  // For the cache, all are looked up before any is played.
  changes_.clear();
  for_each_item<ChangeItem>(changes, [&](const ChangeItem& item) {
    if (const ActorId* actor = source.by_handle.find(item.handle)) {
      prefetch_object(world_.actor(actor->slot));
      prefetch_object(copies_[actor->slot]);
      changes_.push_back(item);
    }
  });
  std::ranges::for_each(changes_, [&](const ChangeItem& item) { play_change(source, item); });
}

void Copies::play_change(Source& source, const ChangeItem& item) {
  const Copy* copy = find(source, item.handle);
  if (copy == nullptr) {
    return;
  }
  void* const state = world_.actors().edit(copy->actor.slot);
  const auto& [shape, fields] = *copy->binding;
  for (wire::ByteReader reader(item.fields); !reader.rest().empty();) {
    const std::uint64_t index = reader.varint();
    if (!reader.check(index < fields.size())) {
      return;
    }
    wire::ByteReader value = reader;
    server::skip_value(shape->parts[index], reader);
    if (const schema::Value* field = fields[index]; field != nullptr && reader.ok()) {
      values_.read(shape->parts[index], value, *field, schema::at(state, field->offset));
    }
  }
}

void Copies::play_call(Source& source, const CallItem& item) {
  const Copy* copy = find(source, item.handle);
  const std::vector<schema::CallLayout>& calls = world_.layout().calls;
  const std::optional call = copy == nullptr ? std::nullopt : packer_.unpack(calls, item.packed);
  if (!call || calls[call->index].options.to != To::viewers) {
    return;
  }
  if (const SubobjectId target{copy->actor, item.subobject};
      (!target || context_.server.exists(target)) &&
      calls[call->index].is_for(world_.actors().class_of(target))) {
    static_cast<void>(context_.internals.call(call->index, target, call->arguments.get()));
  }
}

void Copies::play_leave(Source& source, const LeaveItem& item) {
  using Fate = LeaveItem::Fate;
  const Copy* copy = find(source, item.handle);
  if (const ActorId* actor = source.by_handle.find(item.handle);
      actor != nullptr && copies_[actor->slot].rival == &source) {
    copies_[actor->slot].rival = nullptr;
  }
  source.by_handle.erase(item.handle);
  if (copy == nullptr) {
    return;
  }
  // This source's record was the older of the two, though it came later.
  if (copy->rival != nullptr) {
    copy->rival->next_frame = 0;
  }
  const ActorId actor = copy->actor;
  if (item.fate == Fate::handed_over) {
    orphan(actor, item.heir);
    return;
  }
  if (item.fate == Fate::torn_off) {
    world_.tear_off(actor.slot);
  }
  item.fate == Fate::out_of_sight ? drop(actor.slot) : world_.destroy(actor.slot);
}

void Copies::play_gone(const GoneItem& item) {
  const std::vector<schema::ClassLayout>& classes = world_.layout().classes;
  const auto found = std::ranges::find(classes, item.class_name, &schema::ClassLayout::name);
  world_.placed().add_destroyed(
      item.key, {.position = protocol::to_vec3({item.site.x, item.site.y, item.site.z}),
                 .class_index = found == classes.end() ? server::PlacedActors::any_class
                                                       : found->local.number - 1,
                 .is_saved = false});
}

void Copies::demote(std::span<const ActorIndex> actors, const std::string& heir) {
  server::Saving& saving = context_.saving;
  server::ActorWriter writer(saving, server::Naming::any);
  std::vector<std::string> records;
  for (const ActorIndex index : actors) {
    context_.saver.on_destroy(index);
    context_.players.viewer_updater().end_possession(index);
    world_.hierarchy().set_owner(index, server::Owner{});
    world_.audiences().set_members(index, {});
    world_.actor(index).user_value = 0;
    world_.set_authority(index, Authority::elsewhere);
    orphan(world_.actors().id(index), heir);
    records.emplace_back(wire::as_text(writer.write_public(index)));
  }
  std::deque<SavedActor> saved;
  std::vector<const SavedActor*> batch;
  for (const std::string& record : records) {
    if (std::optional read = server::read_record(wire::as_bytes(record), saving.shapes)) {
      batch.push_back(&saved.emplace_back(std::move(*read)));
    }
  }
  Restorer(saving, {}, 0, Restorer::Source::border).restore(batch);
}

void Copies::orphan(ActorId actor, const std::string& heir) {
  // The other server's level does not have it.
  if (const Extras* extras = world_.actor(actor.slot).extras.get();
      extras != nullptr && extras->placed_key != 0) {
    world_.set_placed_key(actor.slot, 0);
  }
  copies_.resize(world_.actors().index_limit());
  copies_[actor.slot] = {.actor = actor};
  orphans_[actor] = {heir, context_.after(orphan_seconds)};
}

void Copies::drop(ActorIndex index) {
  claims_.on_going(index);
  if (Extras* extras = world_.actor(index).extras.get();
      extras != nullptr && extras->placed_key != 0) {
    world_.placed().forget(std::exchange(extras->placed_key, 0));
  }
  world_.destroy(index);
}

bool Copies::is_live(ActorId actor) const {
  const server::Actor* found = world_.find(actor);
  return found != nullptr && found->is_copy();
}

Copies::Copy* Copies::find(Source& source, std::uint32_t handle) {
  const ActorId* actor = source.by_handle.find(handle);
  Copy* copy = actor != nullptr && is_live(*actor) ? &copies_[actor->slot] : nullptr;
  return copy != nullptr && copy->source == &source && copy->handle == handle ? copy : nullptr;
}

std::vector<ActorId> Copies::copies_of(const Source* source) const {
  std::vector<ActorId> actors;
  for (const Copy& copy : copies_) {
    if (copy.source == source && is_live(copy.actor)) {
      actors.push_back(copy.actor);
    }
  }
  return actors;
}

const Copies::Binding& Copies::bind(std::uint64_t shape, ActorIndex index) {
  Binding& binding = bindings_[shape];
  if (binding.shape == nullptr) {
    binding.shape = &context_.saving.shapes[shape];
    for (const server::Shape& part : binding.shape->parts) {
      binding.fields.push_back(
          server::find_named(world_.actors().layout_of(index).declared, part.name, 0));
    }
  }
  return binding;
}

std::size_t Copies::backlog(const Peer& peer) const {
  const auto source = sources_.find(peer.store());
  return source == sources_.end() ? 0 : source->second.frames.size();
}

std::size_t Copies::count(const Peer& peer) const {
  const auto source = sources_.find(peer.store());
  return source == sources_.end() ? 0 : copies_of(&source->second).size();
}

std::string Copies::authority(ActorIndex index) const {
  const Copy& copy = copies_[index];
  return copy.source != nullptr ? copy.source->peer->name() : orphans_.at(copy.actor).heir;
}

}  // namespace throng::cluster
