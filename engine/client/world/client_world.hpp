#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/client/world/update_decoder.hpp"
#include "engine/link/channels/message_queue.hpp"

namespace throng::client {

/// A client's copy of the world, for one connection. It belongs to the game's thread.
///
/// It works in small steps, so that each event sees the world as it was when the event was made.
/// Call poll() until it gives null, and then feed() the next message from the server.
class ClientWorld {
 public:
  /// With `report_updates`, each update makes an Updated event.
  ClientWorld(std::shared_ptr<const schema::Layout> layout, bool report_updates);
  ClientWorld(const ClientWorld&) = delete;
  ClientWorld& operator=(const ClientWorld&) = delete;
  ~ClientWorld() = default;

  /// See ClientCore::prefetch(). It starts at the stage `buffers`.
  void prefetch(PrefetchStage step) const;

  /// The next event, after as many steps as that takes. Null if there is nothing left to apply, or
  /// if updates_applied() has reached `update_limit`.
  [[nodiscard]] const Event* poll(std::uint64_t update_limit = ~std::uint64_t{0});
  /// A state frame, a call, or a message on an actor's channel. Its bytes must last until poll()
  /// has nothing left to apply.
  void feed(const link::QueuedMessage& message);
  /// Like feed(), for a call to everyone.
  void take_broadcast(wire::Bytes message, Tick tick);
  /// The despawns that wait for the render time wait no longer.
  void release_parked();
  /// The steps that follow despawn every actor.
  void clear(Tick tick);
  void set_time(Time now) {
    deferred_.set_time(now);
    predicted_spawns_.forget_old(now);
    interpolator_.set_time(now);
    parked_checked_ = 0;
  }
  void set_render_time(const RenderTime& time) {
    interpolator_.set_render_time(time);
    deferred_.set_render_time(time);
  }
  void set_view_complete(bool complete) { deferred_.set_view_complete(complete); }
  void name_asset(AssetId asset, std::string_view name);

  /// Ends the game's hold on the replica's messages.
  void release(Replica& replica);
  /// Turns down a spawn. A later step despawns the replica.
  void reject(Replica& replica, std::string_view text);

  /// The server has broken the protocol, and nothing more will be applied.
  [[nodiscard]] bool broken() const { return broken_; }
  [[nodiscard]] std::uint64_t updates_applied() const { return decoder_.updates_applied(); }
  /// For the server to hear. The caller clears it.
  [[nodiscard]] std::vector<Rejection>& rejections() { return decoder_.rejections(); }
  /// The actor that the last step has torn off, if any.
  [[nodiscard]] ActorId torn_off() const { return torn_off_; }

  [[nodiscard]] const schema::Layout& layout() const { return *layout_; }
  [[nodiscard]] const ReplicaStore& replicas() const { return replicas_; }
  [[nodiscard]] LevelActors& level() { return level_; }
  [[nodiscard]] PredictedSpawns& predicted_spawns() { return predicted_spawns_; }
  [[nodiscard]] PredictedPoses& predicted_poses() { return interpolator_.predicted(); }
  /// The first call starts the interpolator.
  [[nodiscard]] Interpolator& interpolator() {
    interpolator_.start(events_.tick());
    return interpolator_;
  }

 private:
  struct PendingDespawn {
    Replica* replica = nullptr;
    DespawnReason reason = DespawnReason::destroyed;
    Tick tick = 0;  ///< For a parked replica.
  };

  /// Frees the last step's events, and all that only they still point to.
  void end_step();
  /// Applies one update, deferred message or despawn. False if there is none.
  bool step();
  /// The quick way to the commonest step: the frame's next update has only fields, and makes no
  /// event but Updated, which is left to the caller. Returns its replica, or else does nothing.
  [[nodiscard]] const Replica* step_plain_update();
  /// Around each update of a state frame.
  void begin_update(std::uint32_t channel);
  void end_update();
  void step_despawn();
  /// Despawns a parked replica whose time has come. False if there is none.
  bool step_parked();
  void step_state_frame();
  /// The final message of the replica's channel has come.
  void take_despawn(Replica& replica, DespawnReason reason);
  void despawn(Replica& replica, DespawnReason reason);
  void take_update(std::uint32_t channel, wire::BitReader& reader);
  void take_message(const link::QueuedMessage& message);
  void apply_or_defer(Replica& replica, protocol::ActorMessage kind, bool reliable,
                      wire::BitReader& reader);
  void apply_deferred(Replica& replica, const DeferredMessage& message);

  std::shared_ptr<const schema::Layout> layout_;
  ReplicaStore replicas_;
  LevelActors level_;
  EventQueue events_;
  ReferenceTracker references_;
  DeferredMessages deferred_;
  Interpolator interpolator_;
  PredictedSpawns predicted_spawns_;
  UpdateDecoder decoder_;

  bool broken_ = false;
  wire::BitReader frame_;  ///< What is left of the state frame that was last fed.
  Tick frame_tick_ = 0;
  std::uint32_t next_channel_ = 0;   ///< The frame's next gap counts from here.
  std::uint32_t prefetched_to_ = 0;  ///< The first channel whose replica is not yet prefetched.
  std::vector<PendingDespawn> despawns_;
  /// The despawns that wait for the render time, and how many have been looked at in this frame.
  std::vector<PendingDespawn> parked_;
  std::size_t parked_checked_ = 0;
  Replica* pending_free_ = nullptr;  ///< Despawned in the last step, whose event points to it.
  ActorId torn_off_{};
};

}  // namespace throng::client
