#include "engine/client/world/deferred_messages.hpp"

#include <algorithm>
#include <utility>

namespace throng::client {
namespace {

/// How long a reliable call waits for an actor that it names, or an actor for its parent.
constexpr std::chrono::seconds reference_timeout{1};
/// With more than this waiting, messages are applied whatever they lack.
constexpr std::size_t max_deferred_bytes = std::size_t{4} * 1024 * 1024;

}  // namespace

/// What a message names that has not arrived. An asset's name is sure to come; an actor may not.
class DeferredMessages::Missing final : public schema::Resolver {
 public:
  Missing(const DeferredMessages& messages, bool wait_for_references)
      : messages_(messages), wait_for_references_(wait_for_references) {}

  bool resolves(SubobjectId target) override {
    if (wait_for_references_ && messages_.may_come(target)) {
      actor = true;
      targets.push_back(target);
    }
    return false;
  }
  bool resolves(AssetId id) override {
    asset = asset || !messages_.replicas_.has_asset(id);
    return false;
  }

  bool actor = false;
  bool asset = false;
  bool time = false;  ///< The render time has not reached the message, or a forerunner is here.
  std::vector<SubobjectId> targets;
  bool on_subobjects = false;  ///< The message changes subobjects, or is a call on one.

 private:
  const DeferredMessages& messages_;
  bool wait_for_references_;
};

bool DeferredMessages::admit(Replica& replica, const protocol::MessageHead& head, bool reliable,
                             wire::BitReader& reader) {
  wire::BitReader end = reader;
  const bool is_call = head.kind == protocol::ActorMessage::call;
  const bool is_update = head.kind == protocol::ActorMessage::update;
  Missing missing(*this, is_call && reliable);
  scan(replica, head, end, missing);
  if (!end.ok() || replica.stage == Replica::Stage::ignored) {
    reader = end;
    return false;
  }
  // State and unreliable calls may pass reliable calls that wait for a reference, unless the state
  // could remove the subobject that one of those calls is for.
  const bool may_pass = replica.has_deferred() && replica.extras->deferred_updates == 0 &&
                        (is_call ? !reliable
                                 : is_update && (!missing.on_subobjects ||
                                                 replica.extras->deferred_on_subobjects == 0));
  if (!replica.held_by_game && !missing.actor && !missing.asset && !missing.time &&
      (!replica.has_deferred() || may_pass)) {
    return true;
  }

  ReplicaExtras& extras = replica.ensure_extras();
  if (!extras.deferred) {
    extras.deferred = std::make_unique<std::deque<DeferredMessage>>();
    waiting_.push_back(&replica);
  }
  DeferredMessage& message = extras.deferred->emplace_back(
      DeferredMessage{.head = head,
                      .give_up_at = reliable ? now_ + reference_timeout : Time{},
                      .on_subobjects = missing.on_subobjects});
  wire::copy_bits(reader, end.position() - reader.position(), message.bits);
  extras.deferred_updates += is_update ? 1 : 0;
  extras.deferred_on_subobjects += message.on_subobjects ? 1 : 0;
  bytes_ += message.weight();
  if (bytes_ > max_deferred_bytes) {
    retry();
  }
  reader = end;
  return false;
}

bool DeferredMessages::has_forerunner(const protocol::SpawnHead& spawn) const {
  const LevelActors::Entry* placed =
      spawn.placed_key == 0 ? nullptr : level_.find(spawn.placed_key);
  return placed != nullptr && placed->actor != spawn.id && replicas_.find(placed->actor) != nullptr;
}

bool DeferredMessages::waits_for_forerunner(const Replica& replica) const {
  wire::BitReader reader = replica.extras->deferred->front().bits.reader();
  if (replica.stage != Replica::Stage::awaiting_spawn || !reader.flag()) {
    return false;
  }
  const protocol::UpdateHead head = protocol::read_full_head(reader, layout_);
  return head.spawn && has_forerunner(*head.spawn);
}

void DeferredMessages::scan(const Replica& replica, const protocol::MessageHead& message,
                            wire::BitReader& reader, Missing& missing) const {
  if (message.kind == protocol::ActorMessage::call) {
    const protocol::CallHead head = protocol::read_call_head(reader, layout_, false);
    if (reader.ok()) {
      schema::decode(layout_.calls[head.call].arguments, reader, nullptr, missing);
    }
    missing.on_subobjects = head.target.key != 0;
    missing.time = is_early(replica, message.tick);
  } else if (message.kind == protocol::ActorMessage::update) {
    const protocol::UpdateHead head =
        reader.flag() ? protocol::read_full_head(reader, layout_) : protocol::UpdateHead{};
    protocol::skip_update(layout_, *replica.layout, head, reader, missing);
    const bool same_parent = replica.extras && head.parent == replica.extras->parent;
    missing.actor =
        head.parent && *head.parent && !same_parent && replicas_.find(*head.parent) == nullptr;
    missing.on_subobjects = head.has_subobjects;
    missing.time =
        replica.stage == Replica::Stage::awaiting_spawn && head.spawn &&
        (has_forerunner(*head.spawn) ||
         (view_complete_ && !head.spawn->ownership.possessed && is_early(replica, message.tick)));
  }
}

bool DeferredMessages::may_come(SubobjectId target) const {
  return !replicas_.contains(target) && std::ranges::find(gone_, target.actor) == gone_.end();
}

bool DeferredMessages::oldest_is_ready(const Replica& replica) const {
  DeferredMessage& oldest = replica.extras->deferred->front();
  // A call that names many actors is not read again for each of them that comes.
  while (!oldest.lacks.empty() && !may_come(oldest.lacks.back())) {
    oldest.lacks.pop_back();
  }
  if (!oldest.lacks.empty() && now_ < oldest.give_up_at) {
    return false;
  }
  Missing missing(*this, oldest.head.kind == protocol::ActorMessage::call);
  wire::BitReader reader = oldest.bits.reader();
  scan(replica, oldest.head, reader, missing);
  oldest.lacks = std::move(missing.targets);
  return !replica.held_by_game && !missing.asset && !missing.time &&
         (!missing.actor || now_ >= oldest.give_up_at);
}

std::optional<DeferredMessages::Ready> DeferredMessages::next_ready() {
  for (retries_left_ = std::min(retries_left_, waiting_.size()); retries_left_ != 0;
       --retries_left_) {
    Replica& replica = *waiting_[waiting_.size() - retries_left_];
    const bool overflowing = bytes_ > max_deferred_bytes;
    replica.held_by_game = replica.held_by_game && !overflowing;
    if (overflowing || oldest_is_ready(replica)) {
      return Ready{.replica = replica, .message = pop(replica)};
    }
  }
  return std::nullopt;
}

DeferredMessage DeferredMessages::pop(Replica& replica) {
  ReplicaExtras& extras = *replica.extras;
  DeferredMessage message = std::move(extras.deferred->front());
  extras.deferred->pop_front();
  extras.deferred_updates -= message.head.kind == protocol::ActorMessage::update ? 1 : 0;
  extras.deferred_on_subobjects -= message.on_subobjects ? 1 : 0;
  bytes_ -= message.weight();
  if (extras.deferred->empty()) {
    extras.deferred.reset();
    std::erase(waiting_, &replica);
  }
  return message;
}

void DeferredMessages::drop_all(const Replica& replica) {
  if (replica.has_deferred()) {
    for (const DeferredMessage& message : *replica.extras->deferred) {
      bytes_ -= message.weight();
    }
    std::erase(waiting_, &replica);
  }
}

}  // namespace throng::client
