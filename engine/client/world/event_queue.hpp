#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "engine/client/world/replica.hpp"
#include "engine/protocol/event_box.hpp"

namespace throng::client {

/// The object that an update or an event is about: an actor, or one of its subobjects.
struct ReplicaObject {
  Replica& replica;
  std::uint32_t key;  ///< 0 for the actor itself.
  const schema::ClassLayout& layout;
  protocol::FieldTarget target;

  [[nodiscard]] static ReplicaObject of(Replica& replica) {
    const bool has_memory = protocol::FieldMemory::needed_for(*replica.layout);
    return {.replica = replica,
            .key = 0,
            .layout = *replica.layout,
            .target = {.state = replica.state,
                       .position = &replica.position,
                       .memory = has_memory ? &replica.extras->memory : nullptr}};
  }

  [[nodiscard]] static ReplicaObject of(Replica& replica, std::uint32_t key,
                                        SubobjectReplica& subobject) {
    return {.replica = replica,
            .key = key,
            .layout = *subobject.layout,
            .target = {.state = subobject.object.get(),
                       .memory = subobject.memory.fields.empty() ? nullptr : &subobject.memory}};
  }
};

/// The events of one step of a ClientWorld, and the storage that they point to. Both last until
/// clear().
class EventQueue {
 public:
  /// The server's tick of the message that is being applied. Events are stamped with it.
  [[nodiscard]] Tick tick() const { return tick_; }
  void set_tick(Tick tick) { tick_ = tick; }

  /// The commonest event by far, so it bypasses the queue. Valid until the next call.
  [[nodiscard]] const Event* show_updated(const Replica& replica) {
    updated_.set_body(Updated{replica.id, replica.layout->local});
    detail::EventData& data = updated_.data();
    data.layout = replica.layout;
    data.state = replica.state;
    data.tick = tick_;
    data.actor = replica.id;
    data.actor_value = replica.user_value;
    return updated_.open();
  }

  detail::EventData& add(const ReplicaObject& object, const protocol::EventBox& box) {
    detail::EventData& data = events_.emplace_back(box, &object.replica).box.data();
    data.layout = &object.layout;
    data.state = object.target.state;
    data.subobject_key = object.key;
    data.tick = tick_;
    data.actor = object.replica.id;
    return data;
  }

  detail::EventData& add_without_actor() {
    detail::EventData& data = events_.emplace_back(protocol::EventBox(), nullptr).box.data();
    data.tick = tick_;
    return data;
  }

  /// Runs `write()`, which writes to `object.target`. Adds an event for each change that the game
  /// asked to hear of, with a copy of the object as it was before.
  template <class Write>
  void add_changes(ReplicaObject& object, Write write) {
    object.target.changes = &changes_;
    if (!object.layout.notifies) [[likely]] {
      write();
      return;
    }
    const void* previous = storage_.emplace_back(object.layout.object, object.target.state).get();
    write();
    const ActorId actor = object.replica.id;
    for (const protocol::FieldChange& change : changes_) {
      const std::string_view field = change.field->name;
      const ItemChanged item{actor, field, change.change, change.index, change.previous_index};
      add(object,
          change.of_item ? protocol::EventBox(item) : protocol::EventBox(Changed{actor, field}))
          .previous = previous;
    }
    changes_.clear();
  }

  /// Keeps a removed object alive for the events that point to it.
  void keep(schema::Object object) { storage_.push_back(std::move(object)); }

  /// Null once all have been given.
  [[nodiscard]] const Event* next() {
    if (events_.empty() || next_ == events_.size()) {
      return nullptr;
    }
    // Read only now, since the handler of an earlier event may have set it.
    Entry& entry = events_[next_++];
    entry.box.data().actor_value = entry.replica == nullptr ? 0 : entry.replica->user_value;
    return entry.box.open();
  }

  void clear() {
    if (!events_.empty() || !storage_.empty()) {
      events_.clear();
      next_ = 0;
      storage_.clear();
    }
  }

 private:
  struct Entry {
    Entry(const protocol::EventBox& event, const Replica* about) : box(event), replica(about) {}

    protocol::EventBox box;
    const Replica* replica;
  };

  Tick tick_ = 0;
  protocol::EventBox updated_;
  std::vector<Entry> events_;
  std::size_t next_ = 0;
  std::vector<protocol::FieldChange> changes_;
  std::vector<schema::Object> storage_;
};

}  // namespace throng::client
