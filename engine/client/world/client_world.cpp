#include "engine/client/world/client_world.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "engine/link/channels/channels.hpp"

namespace throng::client {
namespace {

bool at_padding(const wire::BitReader& reader) {
  return reader.remaining() < 8 && (!reader.ok() || reader.peek() == 0);
}

}  // namespace

ClientWorld::ClientWorld(std::shared_ptr<const schema::Layout> layout, bool report_updates)
    : layout_(std::move(layout)),
      references_(replicas_, events_),
      deferred_(*layout_, replicas_, level_),
      interpolator_(replicas_),
      predicted_spawns_(replicas_),
      decoder_(
          *layout_,
          {replicas_, level_, events_, references_, deferred_, interpolator_, predicted_spawns_},
          report_updates) {}

void ClientWorld::prefetch(PrefetchStage step) const {
  if (step == PrefetchStage::buffers) {
    prefetch_object(*this);
  } else {
    replicas_.prefetch_tables(step);
  }
}

inline void ClientWorld::end_step() {
  events_.clear();
  if (pending_free_ != nullptr) [[unlikely]] {
    pending_free_->destroy_state();
    pending_free_->layout =
        pending_free_->stage == Replica::Stage::ignored ? pending_free_->layout : nullptr;
    pending_free_ = nullptr;
    torn_off_ = {};
  }
}

const Event* ClientWorld::poll(std::uint64_t update_limit) {
  for (;;) {
    if (const Event* event = events_.next()) {
      return event;
    }
    if (updates_applied() >= update_limit) {
      return nullptr;
    }
    end_step();
    if (const Replica* replica = step_plain_update()) [[likely]] {
      if (decoder_.reports_updates()) {
        return events_.show_updated(*replica);
      }
    } else if (!step()) {
      return nullptr;
    }
  }
}

inline const Replica* ClientWorld::step_plain_update() {
  wire::BitReader reader = frame_;
  const std::uint32_t channel = next_channel_ + reader.gamma();
  Replica* const replica = replicas_.of_channel(channel);
  if (reader.flag() || !reader.ok() || replica == nullptr || !replica->applies_at_once() ||
      !protocol::is_plain(*replica->layout) || !despawns_.empty() || broken_) [[unlikely]] {
    return nullptr;
  }
  frame_.catch_up(reader);
  begin_update(channel);
  decoder_.apply_plain_update(*replica, frame_);
  end_update();
  return replica;
}

bool ClientWorld::step() {
  if (!despawns_.empty()) [[unlikely]] {
    step_despawn();
    return true;
  }
  if (broken_) [[unlikely]] {
    return false;
  }
  if (!at_padding(frame_)) [[likely]] {
    step_state_frame();
    return true;
  }
  const std::optional ready = deferred_.next_ready();
  if (ready) {
    apply_deferred(ready->replica, ready->message);
  }
  return ready.has_value() || step_parked();
}

bool ClientWorld::step_parked() {
  for (; parked_checked_ < parked_.size(); ++parked_checked_) {
    if (const PendingDespawn next = parked_[parked_checked_];
        !deferred_.is_early(*next.replica, next.tick)) {
      parked_.erase(parked_.begin() + static_cast<std::ptrdiff_t>(parked_checked_));
      events_.set_tick(next.tick);
      despawns_.push_back(next);
      return true;
    }
  }
  return false;
}

void ClientWorld::release_parked() {
  despawns_.insert(despawns_.end(), parked_.rbegin(), parked_.rend());
  parked_.clear();
}

void ClientWorld::step_despawn() {
  const auto [replica, reason, tick] = despawns_.back();
  // What was sent before the despawn is applied before it, whatever it still lacks. Only a placed
  // actor that could never be shown goes unseen.
  if (reason != DespawnReason::rejected && replica->has_deferred() && !broken_ &&
      !deferred_.waits_for_forerunner(*replica)) {
    apply_deferred(*replica, deferred_.pop(*replica));
    return;
  }
  despawns_.pop_back();
  despawn(*replica, reason);
}

void ClientWorld::despawn(Replica& replica, DespawnReason reason) {
  pending_free_ = &replica;
  torn_off_ = reason == DespawnReason::torn_off ? replica.id : ActorId{};
  decoder_.despawn(replica, reason);
}

void ClientWorld::take_despawn(Replica& replica, DespawnReason reason) {
  const bool for_good = reason == DespawnReason::destroyed || reason == DespawnReason::torn_off;
  if (!for_good || replica.stage == Replica::Stage::ignored ||
      !deferred_.is_early(replica, events_.tick())) {
    despawns_.push_back({.replica = &replica, .reason = reason});
    return;
  }
  // The server may give the channel to another actor as soon as it has the ack.
  const bool has_references = replica.extras && !replica.extras->targets.empty();
  references_.untrack(replica);
  Replica& parked = replicas_.park(replica);
  deferred_.on_parked(replica, parked);
  if (has_references) {
    references_.track(parked);
  }
  parked_.push_back({.replica = &parked, .reason = reason, .tick = events_.tick()});
}

void ClientWorld::feed(const link::QueuedMessage& message) {
  end_step();
  if (broken_) {
    return;
  }
  if (message.kind == link::Delivery::state) {
    frame_ = wire::BitReader(message.bytes);
    frame_tick_ = message.tick;
    next_channel_ = prefetched_to_ = 0;
  } else {
    frame_ = {};
    take_message(message);
  }
}

void ClientWorld::take_broadcast(wire::Bytes message, Tick tick) {
  end_step();
  if (broken_) {
    return;
  }
  wire::BitReader reader(message);
  events_.set_tick(protocol::read_message_head(reader, tick).tick);
  decoder_.apply_call(nullptr, reader);
  broken_ = !reader.ok();
}

void ClientWorld::clear(Tick tick) {
  events_.set_tick(tick);
  frame_ = {};
  parked_.clear();
  replicas_.for_each_open([&](Replica& replica) {
    despawns_.push_back({.replica = &replica, .reason = DespawnReason::disconnected});
  });
  std::ranges::sort(despawns_, std::greater(),
                    [](const PendingDespawn& next) { return next.replica->channel; });
}

void ClientWorld::name_asset(AssetId asset, std::string_view name) {
  replicas_.name_asset(asset, name);
  deferred_.retry();
}

inline void ClientWorld::begin_update(std::uint32_t channel) {
  next_channel_ = channel + 1;
  events_.set_tick(frame_tick_);
  // For the cache: updates come by rising channel, so the replicas just ahead are needed next.
  constexpr std::uint32_t lead = 16;
  if (channel + lead > prefetched_to_) {
    const std::uint32_t first = std::max(channel, prefetched_to_);
    prefetched_to_ = replicas_.prefetch(first, channel + lead + 8);
  }
}

inline void ClientWorld::end_update() {
  if (at_padding(frame_)) [[unlikely]] {
    broken_ = broken_ || !frame_.ok();
    frame_ = {};  // The message's bytes may go as soon as the next step finds nothing to do.
  }
}

void ClientWorld::step_state_frame() {
  const std::uint32_t channel = next_channel_ + frame_.gamma();
  begin_update(channel);
  if (frame_.check(frame_.ok() && channel < link::max_actor_channels)) {
    take_update(channel, frame_);
  }
  end_update();
}

void ClientWorld::take_update(std::uint32_t channel, wire::BitReader& reader) {
  Replica& replica = replicas_[channel];
  const wire::BitReader start = reader;
  if (!reader.flag()) [[likely]] {
    if (replica.applies_at_once()) [[likely]] {
      decoder_.apply_update(replica, {}, reader);
      return;
    }
  } else if (const protocol::UpdateHead head = protocol::read_full_head(reader, *layout_);
             head.spawn) {
    // A temporary actor that comes into view again has the same id.
    if (const auto twin = std::ranges::find(
            parked_, head.spawn->id, [](const PendingDespawn& one) { return one.replica->id; });
        twin != parked_.end()) [[unlikely]] {
      despawn(*twin->replica, twin->reason);
      parked_.erase(twin);
    }
    reader.check(reader.ok() && replicas_.open(channel, head.spawn->id,
                                               layout_->classes[head.spawn->class_index]));
  }
  if (reader.check(reader.ok() && replica.layout != nullptr)) {
    reader = start;
    apply_or_defer(replica, protocol::ActorMessage::update, true, reader);
  }
}

void ClientWorld::take_message(const link::QueuedMessage& message) {
  wire::BitReader reader(message.bytes);
  const protocol::MessageHead head = protocol::read_message_head(reader, message.tick);
  events_.set_tick(head.tick);
  const bool reliable = message.kind != link::Delivery::call;
  const bool last = message.kind == link::Delivery::actor_last;
  if (!reader.check(reader.ok() && last == (head.kind == protocol::ActorMessage::despawn) &&
                    (reliable || head.kind == protocol::ActorMessage::call))) {
    broken_ = true;
    return;
  }

  if (head.kind == protocol::ActorMessage::update) {
    take_update(message.number, reader);
  } else if (head.kind == protocol::ActorMessage::call) {
    wire::BitReader ahead = reader;
    Replica* target =
        replicas_.find_open(protocol::read_call_head(ahead, *layout_, false).target.actor);
    if (reader.check(ahead.ok()) && target != nullptr) {
      apply_or_defer(*target, head.kind, reliable, reader);
    }
  } else if (Replica& replica = replicas_[message.number]; last) {
    ++replica.epoch;
    const auto reason = static_cast<DespawnReason>(reader.read(2));
    if (replica.layout != nullptr) {
      take_despawn(replica, reason);
    }
  } else if (replica.layout != nullptr) {
    apply_or_defer(replica, head.kind, true, reader);
  }
  broken_ = broken_ || !reader.ok();
}

void ClientWorld::apply_or_defer(Replica& replica, protocol::ActorMessage kind, bool reliable,
                                 wire::BitReader& reader) {
  if (deferred_.admit(replica, {.kind = kind, .tick = events_.tick()}, reliable, reader)) {
    decoder_.apply(replica, kind, reader);
  }
}

void ClientWorld::apply_deferred(Replica& replica, const DeferredMessage& message) {
  if (replica.stage == Replica::Stage::ignored) {
    return;
  }
  const Tick latest = events_.tick();
  events_.set_tick(message.head.tick);
  wire::BitReader reader = message.bits.reader();
  decoder_.apply(replica, message.head.kind, reader);
  events_.set_tick(latest);
  broken_ = broken_ || !reader.ok();
}

void ClientWorld::release(Replica& replica) {
  replica.held_by_game = false;
  deferred_.retry();
}

void ClientWorld::reject(Replica& replica, std::string_view text) {
  if (std::ranges::find(despawns_, &replica, &PendingDespawn::replica) == despawns_.end()) {
    decoder_.add_rejection(replica, std::string(text));
    despawns_.push_back({.replica = &replica, .reason = DespawnReason::rejected});
  }
}

}  // namespace throng::client
