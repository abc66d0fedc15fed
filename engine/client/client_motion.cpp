// Interpolation and inputs: the parts of ClientCore, and of the public Client.
#include <algorithm>
#include <bitset>
#include <utility>

#include <throng/client.hpp>

#include "engine/client/client_core.hpp"
#include "engine/protocol/blend.hpp"
#include "engine/schema/builtin_fields.hpp"

namespace throng {
namespace detail {
namespace {

/// Whether the player who possesses an actor is sent the changes of this field.
bool is_predictable(const schema::ClassLayout& layout, std::size_t index) {
  const schema::Value& field = layout.fields[index];
  return field.bound && layout.motion != index && layout.last_input != index &&
         layout.prediction != index && field.audience != Audience::all_but_owner &&
         field.audience != Audience::simulated && field.audience != Audience::initial_only;
}

/// Calls `use(field, offset)` for each predictable field that lies in the struct `type` or, if
/// `type` is null, in an object of the replica's class. Does nothing if `replica` is null, or its
/// class has no such struct.
template <class Use>
void for_each_predicted(const schema::Layout& own_layout, const client::Replica* replica,
                        TypeKey type, Use use) {
  if (replica == nullptr) {
    return;
  }
  const schema::ClassLayout& layout = *replica->layout;
  const schema::ClassLayout* const own = &own_layout.classes[layout.local.number - 1];
  const schema::ClassLayout* backed = own;
  std::size_t start = 0;
  if (type != nullptr) {
    const auto type_view = std::ranges::find(layout.object.views, type, &TypeView::key);
    if (type_view == layout.object.views.end()) {
      return;
    }
    start = type_view->offset;
    while (backed->object.views[0].key != type) {
      backed = &own_layout.classes[*backed->base];
    }
  }
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const schema::Value& field = layout.fields[index];
    if (is_predictable(layout, index) &&
        (backed == own || backed->find(field.name, field.held_as.key) != nullptr)) {
      use(field, field.offset - start);
    }
  }
}

/// The bytes per tick that input messages may fill with repeated inputs. More would delay the
/// messages, which would leave still more inputs to repeat.
std::size_t input_room(double bytes_per_second, std::uint32_t tick_rate) {
  constexpr std::size_t packet_bytes = 80;  // All headers, the tag and an acknowledgement.
  const auto share = static_cast<std::size_t>(0.79 * bytes_per_second / tick_rate);
  return share - std::min(share, packet_bytes);
}

}  // namespace

void ClientCore::advance_clocks() {
  if (std::exchange(timed_connection_, connection_.connections()) != connection_.connections()) {
    clocks_ = {};
    inputs_end_ = 0;
  }
  if (connection_.tick_rate() != 0) {
    clocks_.advance(updated_at_, connection_.server_time(updated_at_), connection_.last_tick(),
                    connection_.tick_rate());
  }
  if (world_ && connections_ == timed_connection_) {
    world_->set_render_time(clocks_.render_time());
  }
}

const void* ClientCore::interpolated(ActorId actor) const {
  const client::Replica* replica = find(actor);
  return replica == nullptr ? nullptr : world_->interpolator().state(*replica).state;
}

InputProgress ClientCore::input_progress(Seat seat) {
  if (seat >= protocol::max_seats) {
    throw Error("there is no seat " + std::to_string(seat) + ": they go from 0 to 15");
  }
  senders_.resize(std::max<std::size_t>(senders_.size(), seat + 1U));
  const client::Replica* replica = world_ && connections_ == timed_connection_
                                       ? find(world_->replicas().possessed(seat))
                                       : nullptr;
  const schema::ClassLayout* layout = replica == nullptr ? nullptr : replica->layout;
  if (layout == nullptr || !layout->last_input || !layout->fields[*layout->last_input].bound) {
    return senders_[seat].follow({}, 0, clocks_);
  }
  return senders_[seat].follow(
      replica->id, schema::load_builtin(*layout, layout->last_input, replica->state), clocks_);
}

Status ClientCore::queue_input(std::uint32_t own, const void* input, Seat seat) {
  if (!layout_->calls[own].is_input) {
    throw Error("send_input: \"" + layout_->calls[own].name + "\" is a call, not an input");
  }
  const InputProgress progress = input_progress(seat);
  if (!progress.due) {
    return progress.actor ? Status::queue_full : Status::gone;
  }
  // Use up the due input even if sending fails, or a game that loops while one is due would hang.
  senders_[seat].consume_due_input(clocks_);
  const std::optional index = servers_call(own);
  if (!index) {
    return Status::unsupported;
  }
  call_bits_.clear();
  schema::encode(world_->layout().calls[*index].arguments, input, call_bits_, call_clamps_);
  if (call_bits_.bytes().size() > protocol::max_input_bytes) {
    return Status::too_large;
  }
  senders_[seat].add(*index, call_bits_, clocks_);
  return Status::ok;
}

Status ClientCore::send_input_at(std::uint32_t own, void* input, Seat seat) {
  const Status status = queue_input(own, input, seat);
  if (status == Status::ok) {
    schema::KeepAll resolver;
    wire::BitReader reader = call_bits_.reader();
    schema::decode(world_->layout().calls[*servers_call(own)].arguments, reader, input, resolver);
  }
  return status;
}

void ClientCore::write_inputs() {
  const client::ClientSession* session = current_session();
  // Wait until the last input message has left the queue. Each message repeats earlier inputs, so a
  // backlog of them would keep itself full.
  const bool clear = session != nullptr && connection_.channels().calls().left() >= inputs_end_;
  std::bitset<protocol::max_seats> sending;
  for (std::size_t index = 0; index < senders_.size(); ++index) {
    sending[index] = input_progress(static_cast<Seat>(index)).actor && clear;
  }
  for (std::size_t index = 0; index < senders_.size(); ++index) {
    while (sending[index] &&
           senders_[index].write(
               static_cast<Seat>(index), clocks_,
               input_room(connection_.send_rate(), connection_.tick_rate()) / sending.count(),
               call_bits_)) {
      // If the queue is full, the next message repeats these inputs.
      connection_.channels().send(0, call_bits_.bytes(), clock_->now());
      inputs_end_ = connection_.channels().calls().pushed();
    }
  }
}

bool ClientCore::reconcile(ActorId actor, void* predicted, TypeKey type) {
  const client::Replica* replica = find(actor);
  bool changed = false;
  for_each_predicted(*layout_, replica, type, [&](const schema::Value& field, std::size_t offset) {
    changed = reconciler_.reconcile(field, schema::at(replica->state, field.offset),
                                    schema::at(predicted, offset)) ||
              changed;
  });
  return changed;
}

void ClientCore::blend(ActorId actor, const void* from, void* to, double part, TypeKey type) const {
  const auto blend_one = [&](const schema::Value& field, std::size_t offset) {
    if (schema::can_blend(field)) {
      protocol::blend_field(field, schema::at(from, offset), schema::at(to, offset), part);
    }
  };
  if (actor) {
    for_each_predicted(*layout_, find(actor), type, blend_one);
    return;
  }
  const auto backed = std::ranges::find_if(layout_->classes, [&](const schema::ClassLayout& entry) {
    return !entry.object.views.empty() && entry.object.views[0].key == type;
  });
  if (backed == layout_->classes.end()) {
    throw Error("this struct backs no class of actor");
  }
  for (const schema::Value& field : backed->fields) {
    blend_one(field, field.offset);
  }
}

void ClientCore::show_prediction(ActorId actor, const void* previous, const void* current,
                                 double ease_seconds, TypeKey type) {
  const client::Replica* replica = find(actor);
  if (replica == nullptr || !replica->ownership.possessed) {
    return;
  }
  predicted_fields_.clear();
  for_each_predicted(*layout_, replica, type, [&](const schema::Value& field, std::size_t offset) {
    if (schema::can_blend(field)) {
      predicted_fields_.push_back(
          {&field, schema::at(previous, offset), schema::at(current, offset)});
    }
  });
  world_->predicted_poses().show({.replica = *replica,
                                  .fields = predicted_fields_,
                                  .phase = input_progress(replica->ownership.seat).phase,
                                  .ease_seconds = ease_seconds});
}

void ClientCore::ease(ActorId actor, void* predicted, TypeKey type) const {
  const client::Replica* replica = find(actor);
  for_each_predicted(*layout_, replica, type, [&](const schema::Value& field, std::size_t offset) {
    world_->predicted_poses().ease(*replica, field, schema::at(predicted, offset));
  });
}

std::uint32_t ClientCore::predict_spawn() {
  last_prediction_ = std::max(last_prediction_ + 1, 1U);
  if (world_) {
    world_->predicted_spawns().add(last_prediction_, clock_->now());
  }
  return last_prediction_;
}

}  // namespace detail

const void* Client::interpolated_erased(detail::TypeKey type, ActorId actor) const {
  const client::Replica* replica = core_->find(actor);
  if (replica == nullptr || get_erased(type, {.actor = actor}) == nullptr) {
    return nullptr;
  }
  return detail::view_as(replica->layout->object.views, core_->interpolated(actor), type);
}

const void* Client::interpolated_field_erased(detail::TypeKey type, ActorId actor,
                                              std::string_view field) const {
  const client::Replica* replica = core_->find(actor);
  const schema::Value* value = replica == nullptr ? nullptr : replica->layout->find(field, type);
  return value == nullptr ? nullptr : schema::at(core_->interpolated(actor), value->offset);
}

std::optional<Pose> Client::interpolated_pose(ActorId actor) const {
  const std::optional drawn =
      core_->world() == nullptr ? std::nullopt : core_->world()->interpolator().pose(actor);
  return drawn ? std::optional(protocol::to_pose(*drawn)) : std::nullopt;
}

std::optional<PrecisePose> Client::precise_interpolated_pose(ActorId actor) const {
  const std::optional drawn =
      core_->world() == nullptr ? std::nullopt : core_->world()->interpolator().pose(actor);
  return drawn ? std::optional(protocol::to_precise_pose(*drawn)) : std::nullopt;
}

std::optional<double> Client::interpolated_time(ActorId actor) const {
  return core_->world() == nullptr ? std::nullopt : core_->world()->interpolator().time(actor);
}

double Client::interpolated_time() const {
  return std::max(0.0, core_->render_tick());
}

InputProgress Client::input_progress(Seat seat) const {
  return core_->input_progress(seat);
}

Status Client::send_input_erased(detail::TypeKey type, void* input, Seat seat) {
  const std::optional own = core_->own_layout().find_call(type);
  if (!own) {
    throw Error("send_input: this struct is not an input of the schema");
  }
  return core_->send_input_at(*own, input, seat);
}

bool Client::reconcile_erased(detail::TypeKey type, ActorId actor, void* predicted) const {
  return core_->reconcile(actor, predicted, type);
}

void Client::blend_erased(detail::TypeKey type, ActorId actor, const void* from, void* to,
                          double part) const {
  core_->blend(actor, from, to, part, type);
}

void Client::show_prediction_erased(detail::TypeKey type, ActorId actor, const void* previous,
                                    const void* current, double ease_seconds) const {
  core_->show_prediction(actor, previous, current, ease_seconds, type);
}

void Client::ease_erased(detail::TypeKey type, ActorId actor, void* predicted) const {
  core_->ease(actor, predicted, type);
}

std::optional<Pose> Client::predicted_pose(ActorId actor) const {
  const std::optional drawn =
      core_->world() == nullptr ? std::nullopt : core_->world()->interpolator().pose(actor, true);
  return drawn ? std::optional(protocol::to_pose(*drawn)) : std::nullopt;
}

std::uint32_t Client::predict_spawn() {
  return core_->predict_spawn();
}

std::optional<ActorId> Client::predicted_spawn(std::uint32_t prediction) const {
  return core_->world() == nullptr ? std::nullopt
                                   : core_->world()->predicted_spawns().find(prediction);
}

}  // namespace throng
