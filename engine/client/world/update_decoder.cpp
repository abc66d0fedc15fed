#include "engine/client/world/update_decoder.hpp"

#include <algorithm>
#include <utility>

#include "engine/protocol/removals.hpp"
#include "engine/schema/builtin_fields.hpp"
#include "engine/schema/dynamic_layout.hpp"

namespace throng::client {
namespace {

using protocol::EventBox;

/// Whether the two are of one class, or one struct backs both.
bool same_type(const schema::ObjectType& left, const schema::ObjectType& right) {
  return &left == &right ||
         (!left.views.empty() && !right.views.empty() && left.views[0].key == right.views[0].key &&
          left.views[0].key != schema::dynamic_layout_key);
}

}  // namespace

UpdateDecoder::UpdateDecoder(const schema::Layout& layout, const Parts& parts, bool report_updates)
    : layout_(layout), parts_(parts), report_updates_(report_updates) {
  for (const schema::CallLayout& call : layout.calls) {
    arguments_.push_back(call.arguments.bound ? schema::Object(call.object) : schema::Object());
  }
}

void UpdateDecoder::apply(Replica& replica, protocol::ActorMessage kind, wire::BitReader& reader) {
  if (kind == protocol::ActorMessage::update) {
    apply_update(replica,
                 reader.flag() ? protocol::read_full_head(reader, layout_) : protocol::UpdateHead{},
                 reader);
  } else if (!reader.check(replica.stage == Replica::Stage::alive)) {
    return;
  } else if (kind == protocol::ActorMessage::call) {
    apply_call(&replica, reader);
  } else if (kind == protocol::ActorMessage::whole) {
    parts_.events.add(ReplicaObject::of(replica), EventBox(Whole{replica.id}));
  } else if (const bool paused = kind == protocol::ActorMessage::paused; paused != replica.paused) {
    replica.paused = paused;
    Interpolator::on_pause(replica, paused, parts_.events.tick());
    parts_.events.add(ReplicaObject::of(replica),
                      EventBox(Paused{.actor = replica.id, .paused = paused}));
  }
}

void UpdateDecoder::apply_update(Replica& replica, const protocol::UpdateHead& head,
                                 wire::BitReader& reader) {
  const schema::ClassLayout& layout = *replica.layout;
  EventQueue& events = parts_.events;
  const bool first = replica.stage == Replica::Stage::awaiting_spawn;
  if (first && !(reader.check(head.spawn.has_value()) && head.spawn &&
                 create_replica(replica, *head.spawn))) {
    protocol::skip_update(layout_, layout, head, reader, parts_.references);
    return;
  }
  ++updates_applied_;
  ReplicaObject actor = ReplicaObject::of(replica);
  ArchetypeId archetype;
  if (head.spawn) [[unlikely]] {
    actor.target.first = first;
    actor.target.baseline = &layout.defaults;
    if (replica.extras && !replica.extras->placed_baseline.empty()) {
      actor.target.baseline = &replica.extras->placed_baseline;
    } else if (head.spawn->archetype != 0) {
      actor.target.baseline = &layout.archetypes[head.spawn->archetype - 1].baseline;
      archetype = layout.archetypes[head.spawn->archetype - 1].local;
    }
  }
  bool wrote_references = false;
  events.add_changes(actor, [&] {
    wrote_references = protocol::read_fields(layout, reader, actor.target, parts_.references);
  });

  if (first) {
    events.add(actor, EventBox(Spawned{replica.id, layout.local, archetype, head.spawn->placed_key,
                                       confirm_prediction(replica, *head.spawn)}));
  } else if (report_updates_) {
    events.add(actor, EventBox(Updated{replica.id, layout.local}));
  }
  const bool new_owner = head.spawn && head.spawn->ownership != replica.ownership;
  if (new_owner) [[unlikely]] {
    set_ownership(replica, head.spawn->ownership);
  }
  if (head.parent && std::exchange(replica.ensure_extras().parent, *head.parent) != *head.parent) {
    events.add(actor, EventBox(Attached{.actor = replica.id, .parent = *head.parent}));
  }
  if (head.spawn) [[unlikely]] {
    parts_.interpolator.on_spawn(replica, events.tick(), new_owner);
  }
  parts_.interpolator.on_update(replica, events.tick());
  if (head.has_subobjects) {
    apply_subobjects(replica, reader);
  }
  if (!reader.ok()) {
    parts_.references.untrack(replica);
  } else if (wrote_references || head.has_subobjects) {
    parts_.references.track(replica);
  }
  if ((first || head.has_subobjects) && reader.ok()) {
    parts_.references.on_target_changed(replica.id);
    parts_.deferred.retry();
  }
}

bool UpdateDecoder::create_replica(Replica& replica, const protocol::SpawnHead& spawn) {
  const schema::ClassLayout& layout = *replica.layout;
  const LevelActors::Entry* placed = parts_.level.find(spawn.placed_key);
  const bool is_placed =
      spawn.placed_key != 0 && (placed != nullptr || !parts_.level.is_optional());
  std::string problem;
  if (!layout.local) {
    problem = "the client has no class \"" + layout.name + '"';
  } else if (is_placed && (placed == nullptr || (placed->class_id != layout.local &&
                                                 !same_type(*placed->type, layout.object)))) {
    problem = "the client's level has no \"" + layout.name + "\" with key " +
              std::to_string(spawn.placed_key);
  }
  if (!problem.empty()) {
    replica.stage = Replica::Stage::ignored;
    add_rejection(replica, std::move(problem));
    return false;
  }
  replica.create_state();
  replica.stage = Replica::Stage::alive;
  if (is_placed) {
    parts_.level.on_spawned(spawn.placed_key, replica.id);
    layout.object.assign(replica.state, placed->object.get());
    replica.ensure_extras().placed_baseline = schema::encode_baseline(layout, placed->object.get());
  }
  return true;
}

std::uint32_t UpdateDecoder::confirm_prediction(const Replica& replica,
                                                const protocol::SpawnHead& spawn) {
  const schema::ClassLayout& layout = *replica.layout;
  const std::uint64_t number = schema::load_builtin(layout, layout.prediction, replica.state);
  return spawn.ownership.owned && parts_.predicted_spawns.confirm(number, replica.id)
             ? static_cast<std::uint32_t>(number)
             : 0;
}

void UpdateDecoder::add_rejection(const Replica& replica, std::string text) {
  rejections_.push_back({.actor = replica.id,
                         .text = std::move(text),
                         .channel = replica.channel,
                         .epoch = replica.epoch});
}

void UpdateDecoder::set_ownership(Replica& replica, protocol::Ownership ownership) {
  parts_.replicas.set_ownership(replica, ownership);
  parts_.events.add(
      ReplicaObject::of(replica),
      EventBox(OwnerChanged{.actor = replica.id,
                            .owned = ownership.owned,
                            .role = ownership.possessed ? Role::autonomous : Role::simulated,
                            .seat = ownership.seat}));
}

void UpdateDecoder::apply_subobjects(Replica& replica, wire::BitReader& reader) {
  const protocol::RemovedKeys removed = protocol::RemovedKeys::read(reader);
  std::vector<std::uint32_t> named;
  for (protocol::SubobjectHead head; protocol::read_subobject_head(reader, layout_, head);) {
    named.push_back(head.key);
    apply_subobject(replica, head, reader);
  }
  // By falling key, so that each subobject is removed before its parent.
  std::map<std::uint32_t, SubobjectReplica>& subobjects = replica.ensure_extras().subobjects;
  for (auto entry = subobjects.end(); entry != subobjects.begin() && reader.ok();) {
    auto& [key, subobject] = *--entry;
    if (removed.covers(key) && !std::ranges::binary_search(named, key)) {
      if (const ClassId class_id = subobject.layout->local) {
        parts_.events.add(
            ReplicaObject::of(replica, key, subobject),
            EventBox(SubobjectRemoved{.subobject = {replica.id, key}, .class_id = class_id}));
      }
      parts_.events.keep(std::move(subobject.object));
      entry = subobjects.erase(entry);
    }
  }
}

void UpdateDecoder::apply_subobject(Replica& replica, const protocol::SubobjectHead& head,
                                    wire::BitReader& reader) {
  const schema::ClassLayout& layout = *head.layout;
  const auto [entry, first] =
      replica.ensure_extras().subobjects.try_emplace(head.key, SubobjectReplica{.layout = &layout});
  SubobjectReplica& subobject = entry->second;
  if (first && layout.local) {
    subobject.object = schema::Object(layout.object);
    subobject.memory.fields.resize(protocol::FieldMemory::needed_for(layout) ? layout.fields.size()
                                                                             : 0);
  }
  if (!reader.check(subobject.layout == &layout && (head.whole || !first))) {
    return;
  }
  ReplicaObject object = ReplicaObject::of(replica, head.key, subobject);
  object.target.first = first;
  object.target.baseline = head.whole ? &layout.defaults : nullptr;
  parts_.events.add_changes(
      object, [&] { protocol::read_fields(layout, reader, object.target, parts_.references); });
  if (first && layout.local) {
    const SubobjectId parent =
        head.parent == 0 ? SubobjectId{} : SubobjectId{replica.id, head.parent};
    parts_.events.add(object,
                      EventBox(SubobjectAdded{{replica.id, head.key}, parent, layout.local}));
  }
}

void UpdateDecoder::apply_call(Replica* replica, wire::BitReader& reader) {
  const protocol::CallHead head = protocol::read_call_head(reader, layout_, false);
  if (!reader.check(reader.ok() && (replica != nullptr || head.target == SubobjectId{}))) {
    return;
  }
  const schema::CallLayout& call = layout_.calls[head.call];
  void* arguments = arguments_[head.call].get();
  schema::decode(call.arguments, reader, arguments, parts_.references);
  const std::uint32_t key = head.target.key;
  if (!reader.ok() || arguments == nullptr ||
      (key != 0 && replica->find_subobject(key) == nullptr)) {
    return;
  }
  detail::EventData& data =
      replica == nullptr
          ? parts_.events.add_without_actor()
          : parts_.events.add(
                key == 0 ? ReplicaObject::of(*replica)
                         : ReplicaObject::of(*replica, key, replica->extras->subobjects.at(key)),
                {});
  data.call_type = call.arguments.held_as.key;
  data.call_layout = &call;
  data.arguments = arguments;
}

void UpdateDecoder::despawn(Replica& replica, DespawnReason reason) {
  const bool was_alive = replica.stage == Replica::Stage::alive;
  if (was_alive) {
    parts_.events.add(ReplicaObject::of(replica),
                      EventBox(Despawned{replica.id, replica.layout->local, reason}));
  }
  parts_.deferred.drop_all(replica);
  if (reason == DespawnReason::destroyed || reason == DespawnReason::torn_off) {
    parts_.deferred.on_gone(replica.id);
  }
  parts_.references.untrack(replica);
  parts_.replicas.close(replica, reason == DespawnReason::rejected);
  if (was_alive) {
    parts_.references.on_target_changed(replica.id);
  }
}

}  // namespace throng::client
