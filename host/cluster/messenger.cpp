#include "host/cluster/messenger.hpp"

#include <fmt/format.h>

#include <throng/cluster/cluster.hpp>

#include "engine/schema/value_codec.hpp"
#include "host/config/cluster_check.hpp"
#include "host/config/text_file.hpp"

namespace throng::cluster {
namespace {

std::string checked_topic(std::string_view topic) {
  if (!host::is_plain_name(topic)) {
    throw Error(
        fmt::format("the topic \"{}\" {}", host::on_one_line(topic), host::plain_name_rule));
  }
  return std::string(topic);
}

}  // namespace

std::optional<Packed> Messenger::pack(detail::TypeKey type, const void* message) {
  for (const schema::CallLayout& layout : context_.world.layout().cluster_messages) {
    if (layout.arguments.held_as.key == type) {
      Packed packed = packer_.pack(layout, message);
      return packed.values.size() > max_message_bytes ? std::nullopt
                                                      : std::optional(std::move(packed));
    }
  }
  throw Error("this struct is not a cluster_message() of the schema");
}

Status Messenger::send(std::string_view server, ActorId target, detail::TypeKey type,
                       const void* message) {
  std::optional packed = pack(type, message);
  if (!packed) {
    return Status::too_large;
  }
  GameMessage letter{.actor = target ? context_.saving.lasting.identify(target.slot) : LastingId{},
                     .packed = std::move(*packed)};
  if (server == context_.options.name) {
    on_message(context_.options.name, std::move(letter));
  } else if (const Peer* peer = directory_.find_met(server)) {
    post_.send(peer->store(), std::move(letter));
  } else {
    return Status::gone;
  }
  return Status::ok;
}

Status Messenger::publish(std::string_view topic, detail::TypeKey type, const void* message) {
  GameMessage letter{.topic = checked_topic(topic)};
  std::optional packed = pack(type, message);
  if (!packed) {
    return Status::too_large;
  }
  letter.packed = std::move(*packed);
  post_.send_to_topic(letter.topic, letter);
  on_message(context_.options.name, std::move(letter));
  return directory_.connected() ? Status::ok : Status::gone;
}

void Messenger::set_subscribed(std::string_view topic, bool subscribed) {
  const std::string name = checked_topic(topic);
  if (subscribed ? topics_.insert(name).second : topics_.erase(name) != 0) {
    post_.set_subscribed(name, subscribed);
  }
}

void Messenger::on_message(const std::string& from, GameMessage message) {
  if (message.topic.empty() || topics_.contains(message.topic)) {
    tell({.server = from, .message = std::move(message)});
  }
}

const Event* Messenger::poll() {
  while (!notices_.empty()) {
    notice_ = std::move(notices_.front());
    notices_.pop_front();
    if (open_notice()) {
      detail::EventData& data = event_.data();
      const server::Actor* actor = context_.world.find(notice_.actor);
      const server::Player* player = context_.players.players().find(notice_.player);
      data.tick = context_.internals.tick();
      data.actor = notice_.actor;
      data.actor_value = notice_.kind == Notice::Kind::departed || actor == nullptr
                             ? notice_.actor_value
                             : actor->user_value;
      data.player = notice_.player;
      data.player_value = player == nullptr ? 0 : player->user_value;
      return event_.open();
    }
  }
  return nullptr;
}

bool Messenger::open_notice() {
  using protocol::EventBox;
  switch (notice_.kind) {
    case Notice::Kind::arrived: {
      event_ = EventBox(Arrived{notice_.actor, notice_.server});
      const server::Actor* actor = context_.world.find(notice_.actor);
      return actor != nullptr && !actor->is_copy();
    }
    case Notice::Kind::departed:
      event_ = EventBox(Departed{notice_.actor, notice_.server});
      return true;
    case Notice::Kind::failed:
      event_ =
          EventBox(HandOverFailed{notice_.actor, notice_.player, notice_.server, notice_.text});
      return true;
    case Notice::Kind::message:
      break;
  }
  return open_message();
}

// It is read only now, so that it names nothing that an earlier event's handler has removed.
bool Messenger::open_message() {
  const GameMessage& message = notice_.message;
  const server::World& world = context_.world;
  std::optional unpacked = packer_.unpack(world.layout().cluster_messages, message.packed);
  if (!unpacked || (message.actor && !context_.saving.lasting.holds(message.actor))) {
    return false;
  }
  const schema::CallLayout& layout = world.layout().cluster_messages[unpacked->index];
  arguments_ = std::move(unpacked->arguments);
  notice_.actor = world.actors().id(context_.saving.lasting.find(message.actor));
  if ((notice_.actor ? !layout.is_for(world.actor(notice_.actor.slot).class_index)
                     : !layout.targets.empty()) ||
      (layout.finite && !schema::is_finite(layout.arguments, arguments_.get()))) {
    return false;
  }
  event_ = protocol::EventBox(Received{notice_.server, message.topic});
  event_.data().call_type = layout.arguments.held_as.key;
  event_.data().call_layout = &layout;
  event_.data().arguments = arguments_.get();
  return true;
}

}  // namespace throng::cluster
