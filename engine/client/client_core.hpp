#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/client/connection/client_connection.hpp"
#include "engine/client/prediction/input_sender.hpp"
#include "engine/client/prediction/reconcile.hpp"
#include "engine/client/world/client_world.hpp"
#include "io/periodic_thread.hpp"

namespace throng::detail {

/// Joins a client's two halves: the ClientConnection, which is used only under the lock, and the
/// ClientWorld, which only the game's thread touches. update() lets the connection fill its inbox,
/// and poll() takes the messages from there, applies them to the world and gives the events.
class ClientCore {
 public:
  ClientCore(const Schema& schema, const ClientConfig& config,
             const client::ClientEnvironment& environment);

  /// Runs `use(connection)` under the lock.
  template <class Use>
  decltype(auto) with_connection(Use use) {
    const std::scoped_lock lock(mutex_);
    return use(connection_);
  }

  /// For the cache, ahead of a frame, where one thread runs many clients. None may have a
  /// keep-alive thread.
  void prefetch(PrefetchStage step) const;
  void update();
  void flush();
  [[nodiscard]] const Event* poll();
  void join();
  Status call(TypeKey type, SubobjectId target, const void* arguments, Seat caller = 0);
  /// `own` is the call's index in own_layout(), and `arguments` an object of that call.
  Status call_at(std::uint32_t own, SubobjectId target, const void* arguments, Seat caller = 0);
  Status send(ChannelId channel, wire::Bytes bytes);

  // Interpolation and inputs, defined in client_motion.cpp.

  /// The actor's state at the render time, or null if the actor is not on this client.
  [[nodiscard]] const void* interpolated(ActorId actor) const;
  [[nodiscard]] double render_tick() const { return clocks_.render_time().tick; }
  [[nodiscard]] InputProgress input_progress(Seat seat);
  /// `own` is the input's index in own_layout(). On success, `input` is rounded to the values that
  /// the server will decode.
  Status send_input_at(std::uint32_t own, void* input, Seat seat);
  /// `predicted` is a struct of `type` or, if `type` is null, an object of the actor's class.
  bool reconcile(ActorId actor, void* predicted, TypeKey type = nullptr);
  /// Sets the positions, angles and rotations in `to` to the fraction `part` of the way from
  /// `from`. `type` is as for reconcile(). With no actor, it stands for the first class that it
  /// backs.
  void blend(ActorId actor, const void* from, void* to, double part, TypeKey type = nullptr) const;
  /// Says where a predictor has the actor, before and after the last input. See
  /// PredictedPoses::Prediction for `ease_seconds`. `type` is as for reconcile().
  void show_prediction(ActorId actor, const void* previous, const void* current,
                       double ease_seconds, TypeKey type = nullptr);
  /// Adds what is left of the eased corrections to `predicted`.
  void ease(ActorId actor, void* predicted, TypeKey type = nullptr) const;
  [[nodiscard]] std::uint32_t predict_spawn();

  /// Null until the first connection.
  [[nodiscard]] client::ClientWorld* world() const { return world_.get(); }
  [[nodiscard]] client::Replica* find(ActorId actor) const {
    return world_ ? world_->replicas().find(actor) : nullptr;
  }
  [[nodiscard]] const schema::Layout& own_layout() const { return *layout_; }
  [[nodiscard]] std::uint64_t call_clamps() const { return call_clamps_; }
  [[nodiscard]] Time now() const { return clock_->now(); }

 private:
  void keep_alive();
  /// The session, if `world_` still belongs to the current connection. Call under the lock.
  [[nodiscard]] client::ClientSession* current_session();
  void report_to_server();
  /// The index in the server's layout of one of this side's calls, if it has that.
  [[nodiscard]] std::optional<std::uint32_t> servers_call(std::uint32_t own) const;
  /// Leaves the input's encoded arguments in `call_bits_`.
  Status queue_input(std::uint32_t own, const void* input, Seat seat);
  // Call advance_clocks() and write_inputs() under the lock.
  void advance_clocks();
  void write_inputs();
  /// Handles one message from the inbox. Returns the event that it makes at once, if any.
  [[nodiscard]] const Event* open(const link::QueuedMessage& message);
  [[nodiscard]] const Event* open_notice(const link::QueuedMessage& message);
  [[nodiscard]] const Event* open_control(const link::QueuedMessage& queued);
  [[nodiscard]] const Event* next_queued();
  template <class Kind>
  const Event* show(const Kind& body, PlayerId player = {});

  std::shared_ptr<const schema::Layout> layout_;
  std::shared_ptr<io::Clock> clock_;
  bool report_updates_;
  bool lacks_level_;
  std::uint32_t max_updates_;

  std::unique_ptr<client::ClientWorld> world_;
  std::uint64_t connections_ = 0;
  std::uint64_t update_limit_ = ~std::uint64_t{0};
  link::MessageQueue received_;
  std::optional<link::QueuedMessage>
      pending_disconnect_;  ///< Its event waits for every actor to despawn.
  std::optional<protocol::FromServer> control_;
  /// Those of the last message about placed actors that the game is yet to hear of, the next last.
  std::vector<std::uint64_t> placed_keys_;
  bool level_is_pending_ = false;  ///< `control_` is a Welcome, whose LoadLevel is yet to come.
  bool placed_are_gone_ = true;
  protocol::EventBox event_;
  Tick event_tick_ = 0;
  std::uint32_t level_number_ = 0;
  std::array<PlayerId, protocol::max_seats> players_{};
  wire::BitBuffer call_bits_;
  std::uint64_t call_clamps_ = 0;

  bool needs_clocks_;
  client::ClientClocks clocks_;
  std::uint64_t timed_connection_ = 0;
  std::vector<client::InputSender> senders_;  ///< By seat, as far as one has been asked for.
  /// UnreliableQueue::pushed() just after the last input message was queued.
  std::uint64_t inputs_end_ = 0;
  client::Reconciler reconciler_;
  std::vector<client::PredictedPoses::Field> predicted_fields_;  ///< Working memory.
  std::uint32_t last_prediction_ = 0;

  std::mutex mutex_;
  Time updated_at_;
  client::ClientConnection connection_;
  std::optional<io::PeriodicThread> keep_alive_thread_;
};

[[nodiscard]] ClientCore& core_of(Client& client);

}  // namespace throng::detail
