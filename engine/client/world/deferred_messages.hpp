#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "engine/client/world/level_actors.hpp"
#include "engine/client/world/replica_store.hpp"

namespace throng::client {

/// The messages that cannot be applied yet: the game holds their actor, they name an asset or an
/// actor that has not arrived, or they wait for the render time. Each replica's messages wait in a
/// queue of its own, in order.
class DeferredMessages {
 public:
  struct Ready {
    Replica& replica;
    DeferredMessage message;
  };

  DeferredMessages(const schema::Layout& layout, const ReplicaStore& replicas,
                   const LevelActors& level)
      : layout_(layout), replicas_(replicas), level_(level) {}

  /// `reader` stands at a message for the replica. Returns true, and leaves the reader there, if
  /// the caller should apply the message now. Otherwise moves the reader past the message, which
  /// has been queued, or dropped because it is malformed or its actor was rejected.
  [[nodiscard]] bool admit(Replica& replica, const protocol::MessageHead& head, bool reliable,
                           wire::BitReader& reader);

  /// Something has come that a message may be waiting for, so next_ready() looks at all again.
  void retry() { retries_left_ = waiting_.size(); }
  void set_time(Time now) {
    now_ = now;
    retry();
  }
  void set_render_time(const RenderTime& time) { render_time_ = time; }
  /// Until then no spawn waits for the render time, since ViewComplete must follow them all.
  void set_view_complete(bool complete) { view_complete_ = complete; }
  /// Whether the replica's class delays events, and it is not yet drawn at `tick`.
  [[nodiscard]] bool is_early(const Replica& replica, Tick tick) const {
    return replica.layout->delays_events() && !replica.ownership.possessed &&
           static_cast<double>(tick) > (replica.extras && replica.extras->buffer
                                            ? replica.extras->buffer->time(render_time_)
                                            : render_time_.tick);
  }
  void on_parked(Replica& from, Replica& to) { std::ranges::replace(waiting_, &from, &to); }
  /// Whether the replica's spawn waits for its forerunner to despawn. It has a message.
  [[nodiscard]] bool waits_for_forerunner(const Replica& replica) const;
  /// Takes a message that need wait no longer.
  [[nodiscard]] std::optional<Ready> next_ready();
  /// Takes the replica's oldest message, ready or not. The replica has one.
  [[nodiscard]] DeferredMessage pop(Replica& replica);
  /// For a replica that despawns.
  void drop_all(const Replica& replica);
  /// The actor will not come back, so no call waits for it.
  void on_gone(ActorId actor) {
    gone_.resize(std::min(gone_count_ + 1, most_gone));
    gone_[gone_count_++ % most_gone] = actor;
    retry();
  }

 private:
  class Missing;
  static constexpr std::size_t most_gone = 256;

  /// Reads past a message, and notes in `missing` what it names that is not here.
  void scan(const Replica& replica, const protocol::MessageHead& message, wire::BitReader& reader,
            Missing& missing) const;
  /// Whether it is a placed actor that has returned, and the one before it is still here.
  [[nodiscard]] bool has_forerunner(const protocol::SpawnHead& spawn) const;
  [[nodiscard]] bool oldest_is_ready(const Replica& replica) const;
  [[nodiscard]] bool may_come(SubobjectId target) const;

  const schema::Layout& layout_;
  const ReplicaStore& replicas_;
  const LevelActors& level_;
  Time now_{};
  RenderTime render_time_;
  bool view_complete_ = false;
  std::vector<Replica*> waiting_;  ///< The replicas that have deferred messages.
  std::size_t retries_left_ = 0;   ///< How many at the end of `waiting_` are yet to be looked at.
  std::size_t bytes_ = 0;
  /// The last to go. The server names no actor that it destroyed in an earlier tick than the call.
  std::vector<ActorId> gone_;
  std::size_t gone_count_ = 0;
};

}  // namespace throng::client
