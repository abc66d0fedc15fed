// throng_client_*: actors, their motion, and inputs.
#include "bindings/c/client.hpp"
#include "engine/protocol/event_box.hpp"

using namespace throng;
using namespace throng::capi;

namespace {

/// The state of an actor or a subobject, and its class.
struct ObjectState {
  ClassId class_id{};
  const void* object = nullptr;
};

ObjectState find(const throng_client& self, throng_actor actor) {
  const client::Replica* replica = self.core.find(from_c(actor).actor);
  if (replica != nullptr && actor.subobject == 0) {
    return {.class_id = replica->layout->local, .object = replica->state};
  }
  const auto* part = replica == nullptr ? nullptr : replica->find_subobject(actor.subobject);
  if (part == nullptr || !part->layout->local) {
    fail_as_gone(actor);
  }
  return {.class_id = part->layout->local, .object = part->object.get()};
}

ActorId present(const throng_client& self, throng_actor actor) {
  if (!self.client.knows(whole_actor(actor))) {
    fail_as_gone(actor);
  }
  return whole_actor(actor);
}

void read(throng_client& self, ObjectState stored, throng_key key, void* value,
          std::uint64_t size) {
  self.binding.pick(stored.class_id, key, value, size)
      .export_from(stored.object, value, self.binding.arena());
}

ObjectState of_event(const throng_client& self, bool previous) {
  const auto* data = self.event == nullptr ? nullptr : &protocol::data_of(*self.event);
  const void* object = data == nullptr ? nullptr : previous ? data->previous : data->state;
  if (object == nullptr) {
    refuse(previous ? "the last poll told of no change" : "the last poll told of no actor");
  }
  return {.class_id = protocol::class_of(*data)->local, .object = object};
}

/// The replica's state, with the numbers that `fields` picks from the game's struct laid over it.
void* laid_over(throng_client& self, ObjectState stored, const Fields& fields, const void* value,
                bool second = false) {
  const Entry& whole = self.binding.keys()[self.binding.keys().key_of(stored.class_id)];
  void* const object = self.binding.scratch_object(whole, second);
  self.core.own_layout().classes[whole.index].object.assign(object, stored.object);
  fields.import_numbers_to(object, value);
  return object;
}

Status make_call(throng_client& self, Seat seat, throng_actor actor, throng_key call,
                 const void* arguments, std::uint64_t size) {
  const Entry& entry = self.binding.keys().find(call, {Kind::call});
  return self.core.call_at(entry.index, from_c(actor),
                           self.binding.to_object(entry, arguments, size), seat);
}

}  // namespace

throng_status throng_client_get(throng_client* client, throng_actor actor, throng_key key,
                                void* value, uint64_t size) {
  return guard(__func__, client,
               [&](throng_client& self) { read(self, find(self, actor), key, value, size); });
}

throng_status throng_client_get_current(throng_client* client, throng_key key, void* value,
                                        uint64_t size) {
  return guard(__func__, client,
               [&](throng_client& self) { read(self, of_event(self, false), key, value, size); });
}

throng_status throng_client_get_previous(throng_client* client, throng_key key, void* value,
                                         uint64_t size) {
  return guard(__func__, client,
               [&](throng_client& self) { read(self, of_event(self, true), key, value, size); });
}

throng_status throng_client_get_actors(throng_client* client, throng_key class_key,
                                       throng_array* actors) {
  return guard(__func__, client, [&](throng_client& self) {
    throng_array& found = need(actors, "actors");
    const ClassId base = self.binding.class_or_any(class_key);
    found = self.binding.to_array(base ? self.client.actors(base) : self.client.actors());
  });
}

throng_status throng_client_get_actor_info(throng_client* client, throng_actor actor,
                                           throng_actor_info* info) {
  return guard(__func__, client, [&](throng_client& self) {
    const OutStruct answer(info, "info");
    const ClassId class_id = find(self, actor).class_id;
    const ActorId whole = from_c(actor).actor;
    const std::optional position = self.client.world_position(whole);
    answer.give({.class_key = self.binding.keys().key_of(class_id),
                 .user_value = self.core.find(whole)->user_value,
                 .parent = to_c(self.client.parent(whole)),
                 .ownership = ownership(self.client.owns(whole),
                                        self.client.role(whole) == Role::autonomous),
                 .paused = self.client.paused(whole),
                 .has_position = position.has_value(),
                 .world_position = to_c(position.value_or(Vec3{}))});
  });
}

throng_status throng_client_get_possessed(throng_client* client, uint32_t seat,
                                          throng_actor* actor) {
  return guard(__func__, client, [&](throng_client& self) {
    need(actor, "actor") = to_c(self.client.possessed(to_seat(seat)));
  });
}

throng_status throng_client_call(throng_client* client, throng_actor actor, throng_key call,
                                 const void* arguments, uint64_t size) {
  return guard(__func__, client, [&](throng_client& self) {
    return make_call(self, 0, actor, call, arguments, size);
  });
}

throng_status throng_client_call_as(throng_client* client, uint32_t seat, throng_actor actor,
                                    throng_key call, const void* arguments, uint64_t size) {
  return guard(__func__, client, [&](throng_client& self) {
    return make_call(self, to_seat(seat), actor, call, arguments, size);
  });
}

throng_status throng_client_place(throng_client* client, uint64_t placed_key, throng_key class_key,
                                  const void* value, uint64_t size) {
  return guard(__func__, client, [&](throng_client& self) {
    const Entry& entry = self.binding.keys().find(class_key, {Kind::object_class});
    const schema::ClassLayout& layout = self.core.own_layout().classes[entry.index];
    if (layout.is_subobject) {
      refuse(describe(entry) + " is no class of actor");
    }
    const void* object = self.binding.to_object(entry, value, size);
    if (self.core.world() == nullptr) {
      refuse("a level's actors are placed after its THRONG_EVENT_LOAD_LEVEL");
    }
    if (placed_key == 0 ||
        !self.core.world()->level().place(placed_key, layout.object, object, layout.local)) {
      refuse("placed_key " + std::to_string(placed_key) + " is 0 or in use");
    }
  });
}

throng_status throng_client_set_actor_value(throng_client* client, throng_actor actor,
                                            uint64_t value) {
  return guard(__func__, client, [&](throng_client& self) {
    self.client.set_user_value(present(self, actor), value);
  });
}

throng_status throng_client_set_held(throng_client* client, throng_actor actor, uint32_t held) {
  return guard(__func__, client, [&](throng_client& self) {
    held != 0 ? self.client.hold(present(self, actor)) : self.client.release(present(self, actor));
  });
}

throng_status throng_client_reject(throng_client* client, throng_actor actor, const char* text) {
  return guard(__func__, client, [&](throng_client& self) {
    self.client.reject(present(self, actor), text_or_empty(text));
  });
}

throng_status throng_client_get_interpolated(throng_client* client, throng_actor actor,
                                             throng_key key, void* value, uint64_t size) {
  return guard(__func__, client, [&](throng_client& self) {
    ObjectState stored = find(self, actor);
    if (actor.subobject == 0) {
      stored.object = self.core.interpolated(whole_actor(actor));
    }
    read(self, stored, key, value, size);
  });
}

throng_status throng_client_get_interpolated_pose(throng_client* client, throng_actor actor,
                                                  throng_pose* pose, double* shown_at) {
  return guard(__func__, client, [&](throng_client& self) -> throng_status {
    throng_pose& out = need(pose, "pose");
    const ActorId id = present(self, actor);
    if (shown_at != nullptr) {
      *shown_at = self.client.interpolated_time(id).value_or(0);
    }
    return give(self.client.interpolated_pose(id), out);
  });
}

throng_status throng_client_get_input_progress(throng_client* client, uint32_t seat,
                                               throng_input_progress* progress) {
  return guard(__func__, client, [&](throng_client& self) {
    const InputProgress now = self.client.input_progress(to_seat(seat));
    OutStruct(progress, "progress")
        .give({.actor = to_c(now.actor),
               .sent = now.sent,
               .applied = now.applied,
               .phase = now.phase,
               .due = now.due});
  });
}

throng_status throng_client_send_input(throng_client* client, uint32_t seat, throng_key input,
                                       void* value, uint64_t size) {
  return guard(__func__, client, [&](throng_client& self) {
    const Entry& entry = self.binding.keys().find(input, {Kind::input});
    void* const object = self.binding.to_object(entry, value, size);
    const Status status = self.core.send_input_at(entry.index, object, to_seat(seat));
    if (status == Status::ok) {
      self.binding.fields_of(entry).export_numbers_from(object, value);
    }
    return status;
  });
}

throng_status throng_client_reconcile(throng_client* client, throng_actor actor, throng_key key,
                                      void* predicted, uint64_t size, uint32_t* corrected) {
  return guard(__func__, client, [&](throng_client& self) {
    std::uint32_t& differed = need(corrected, "corrected");
    const ActorId id = present(self, actor);
    const ObjectState stored = find(self, actor);
    const Fields fields = self.binding.pick(stored.class_id, key, predicted, size);
    void* const object = laid_over(self, stored, fields, predicted);
    differed = self.core.reconcile(id, object);
    if (differed != 0) {
      fields.export_numbers_from(object, predicted);
    }
  });
}

throng_status throng_client_show_prediction(throng_client* client, throng_actor actor,
                                            throng_key key, const void* previous,
                                            const void* current, uint64_t size,
                                            double ease_seconds) {
  return guard(__func__, client, [&](throng_client& self) {
    const ActorId id = present(self, actor);
    const ObjectState stored = find(self, actor);
    const auto object_of = [&](const void* value, bool second) {
      return laid_over(self, stored, self.binding.pick(stored.class_id, key, value, size), value,
                       second);
    };
    self.core.show_prediction(id, object_of(previous, true), object_of(current, false),
                              ease_seconds, nullptr);
  });
}

throng_status throng_client_get_predicted_pose(throng_client* client, throng_actor actor,
                                               throng_pose* pose) {
  return guard(__func__, client, [&](throng_client& self) {
    return give(self.client.predicted_pose(present(self, actor)), need(pose, "pose"));
  });
}

throng_status throng_client_predict_spawn(throng_client* client, uint32_t* prediction) {
  return guard(__func__, client, [&](throng_client& self) {
    std::uint32_t& number = need(prediction, "prediction");
    number = self.client.predict_spawn();
  });
}

throng_status throng_client_get_predicted_spawn(throng_client* client, uint32_t prediction,
                                                throng_actor* actor) {
  return guard(__func__, client, [&](throng_client& self) -> throng_status {
    throng_actor& confirmed = need(actor, "actor");
    const std::optional answer = self.client.predicted_spawn(prediction);
    if (!answer) {
      fail(THRONG_GONE, "prediction " + std::to_string(prediction) + " was refused, or is over");
    }
    confirmed = to_c(*answer);
    return *answer ? THRONG_OK : THRONG_NOTHING;
  });
}

throng_status throng_client_get_subobjects(throng_client* client, throng_actor actor,
                                           throng_array* subobjects) {
  return guard(__func__, client, [&](throng_client& self) {
    need(subobjects, "subobjects") =
        self.binding.to_array(self.client.subobjects(present(self, actor)));
  });
}

throng_status throng_client_get_poses(throng_client* client, throng_key class_key,
                                      throng_array* poses) {
  return guard(__func__, client, [&](throng_client& self) {
    throng_array& out = need(poses, "poses");
    const ClassId base = self.binding.class_or_any(class_key);
    std::vector<throng_drawn> drawn;
    for (const ActorId actor : base ? self.client.actors(base) : self.client.actors()) {
      if (const std::optional pose = self.client.predicted_pose(actor)) {
        drawn.push_back(
            {to_c(actor), self.binding.keys().key_of(self.client.class_of(actor)), to_c(*pose)});
      }
    }
    out = self.binding.arena().allocate(drawn, [](const throng_drawn& one) { return one; });
  });
}
