#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include <throng/address.hpp>
#include <throng/client_config.hpp>
#include <throng/error.hpp>
#include <throng/events.hpp>
#include <throng/faults.hpp>
#include <throng/schema.hpp>
#include <throng/stats.hpp>
#include <throng/types.hpp>

namespace throng {
namespace detail {
class ClientCore;
}  // namespace detail

/// More may be added.
enum class ClientState : std::uint8_t {
  disconnected,
  connecting,  ///< Exchanging keys, or waiting for the game's approval.
  loading,     ///< Approved, but not yet in the level.
  playing,
  closing,  ///< Telling the server that it leaves.
};

/// How far one seat's inputs have come. Their numbers rise for as long as the Client lives.
struct InputProgress {
  ActorId actor{};            ///< What they steer: the possessed actor, if its class takes input.
  bool due = false;           ///< It is time for the next.
  std::uint64_t sent = 0;     ///< The number of the last one sent.
  std::uint64_t applied = 0;  ///< The last one that the actor's fields, as they are here, include.
  double phase = 0;           ///< From 0 to 1: the time since the last was due, in ticks.
};

/// One connection and its copy of the world. One thread makes every call.
///
/// Each frame, call update() and then poll() until it gives null. Actors change only inside poll(),
/// so each event sees the world as it was at that event.
class Client {
 public:
  /// Throws Error for a fault in the schema or config.
  explicit Client(const Schema& schema, const ClientConfig& config = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  /// Tells the server, without waiting for an answer.
  ~Client();

  /// Starts to connect; Joined or Disconnected follows. Throws Error unless disconnected, for a
  /// text that is no ticket, or if no socket can be opened.
  void connect(const Address& server, const Login& login = {}, std::string_view ticket = {});
  /// The same for a server with several addresses, as Address::resolve_all() gives. They are tried
  /// in turn until one answers.
  void connect_any(std::span<const Address> addresses, const Login& login = {},
                   std::string_view ticket = {});
  /// Leaves, once queued reliable data has arrived or a second has passed. Disconnected follows.
  void disconnect(std::string_view text = {});
  /// The connection as of the last update(), which may be ahead of the events polled.
  [[nodiscard]] ClientState state() const;

  /// Reads the network, and sends acknowledgements and whatever is queued. Never waits.
  void update();
  /// Applies what has arrived, up to the next event. Null when nothing is left.
  [[nodiscard]] const Event* poll();
  /// Sends what is queued now, instead of in the next update().
  void flush();

  /// Says that the level of the last LoadLevel polled is loaded. See ClientConfig::auto_join.
  void join();
  /// Asks for another player on this connection, once `loading` or `playing`. Joined or Left
  /// follows with the seat returned. Throws Error in another state, or with all 16 seats taken.
  Seat add_player(const Login& login);
  /// Left follows. Seat 0 leaves by disconnect().
  void remove_player(Seat seat);
  /// Changes ClientConfig::bytes_per_second.
  void set_bytes_per_second(std::uint32_t bytes_per_second);
  /// Worsens this client's link in each direction, from now on and in later connections, to try a
  /// game on a bad network. `{}` mends it. Throws Error for a value out of range.
  void set_faults(const Faults& faults);

  /// Null if the actor is not here, or neither is nor extends a T. Valid until it despawns.
  template <class T>
  [[nodiscard]] const T* get(ActorId actor) const {
    return get<T>(SubobjectId{.actor = actor});
  }
  template <class T>
  [[nodiscard]] const T* get(SubobjectId subobject) const {
    return static_cast<const T*>(get_erased(detail::type_key<T>(), subobject));
  }
  /// One field by name, as for a class described at run time. Null unless it is here and is a V.
  template <class V>
  [[nodiscard]] const V* get_field(ActorId actor, std::string_view field) const {
    return static_cast<const V*>(get_field_erased(detail::type_key<V>(), actor, field));
  }
  [[nodiscard]] bool knows(ActorId actor) const;
  [[nodiscard]] bool owns(ActorId actor) const;
  [[nodiscard]] bool paused(ActorId actor) const;
  /// `authority` only while the Despawned event of a torn-off actor is current.
  [[nodiscard]] Role role(ActorId actor) const;
  /// In the order in which they were added.
  [[nodiscard]] std::vector<SubobjectId> subobjects(ActorId actor) const;
  /// What the actor is attached to, or none.
  [[nodiscard]] ActorId parent(ActorId actor) const;
  /// Its position composed with its parents'. Nothing if it has none, or a parent is not here.
  [[nodiscard]] std::optional<Vec3> world_position(ActorId actor) const;
  [[nodiscard]] std::optional<PreciseVec3> precise_world_position(ActorId actor) const;
  /// Empty for no asset. Valid until the next connection begins.
  [[nodiscard]] std::string_view asset_name(AssetId asset) const;
  /// The actor that the player in this seat possesses, or none.
  [[nodiscard]] ActorId possessed(Seat seat = 0) const;
  /// Every actor that is here, in no particular order.
  [[nodiscard]] std::vector<ActorId> actors() const;
  /// Those that are or extend the class, or T. Throws Error if the schema has none such.
  [[nodiscard]] std::vector<ActorId> actors(ClassId class_id) const {
    return actors_erased(nullptr, class_id);
  }
  template <class T>
  [[nodiscard]] std::vector<ActorId> actors() const {
    return actors_erased(detail::type_key<T>(), {});
  }
  /// None unless it is here.
  [[nodiscard]] ClassId class_of(ActorId actor) const;
  /// Lasts until the actor despawns. Throws Error if it is not here.
  void set_user_value(ActorId actor, std::uint64_t value);

  /// Says that the level holds an actor, under the key and with the values that the server gives
  /// Server::place(). Each LoadLevel forgets these. Throws Error for key 0 or a key in use.
  template <class T>
  void place(std::uint64_t key, const T& state) {
    place_erased(detail::type_key<T>(), key, &state);
  }
  /// Keeps back the actor's updates and calls, as while an asset loads, until release(). Its
  /// despawn ends the hold, and so do 4 MiB kept back in all. Throws Error if it is not here.
  void hold(ActorId actor);
  /// Does nothing if the actor is not here or not held.
  void release(ActorId actor);
  /// Tells the server that this client cannot create the actor, which then despawns here.
  /// Throws Error if it is not here.
  void reject(ActorId actor, std::string_view text);

  /// Runs a To::server call, if the actor is still this client's when it arrives or, for a call
  /// `from_viewers()`, still in its view. Only such a call takes a seat: that of the player who
  /// makes it.
  template <class Call>
  Status call(ActorId actor, const Call& arguments, Seat seat = 0) {
    return call(SubobjectId{.actor = actor}, arguments, seat);
  }
  template <class Call>
  Status call(SubobjectId subobject, const Call& arguments, Seat seat = 0) {
    return call_erased(detail::type_key<Call>(), subobject, &arguments, seat);
  }
  /// The same by name, as for a call described at run time. An argument that is left out has its
  /// default. Throws Error for an unknown name, or a value of another type.
  Status call_named(ActorId actor, std::string_view call,
                    const std::vector<NamedValue>& arguments = {}) {
    return call_named(SubobjectId{.actor = actor}, call, arguments);
  }
  Status call_named(SubobjectId subobject, std::string_view call,
                    const std::vector<NamedValue>& arguments = {});
  /// Gives `gone` unless `loading` or `playing`.
  [[nodiscard]] Status send(ChannelId channel, std::span<const std::byte> bytes);

  // Smooth motion, as of the last update(). An actor of a class that is not interpolated() is given
  // as it is.

  /// Like get(), but with its position, Angle fields and quaternions as they were at
  /// interpolated_time(). Valid until the next update() or poll().
  template <class T>
  [[nodiscard]] const T* interpolated(ActorId actor) const {
    return static_cast<const T*>(interpolated_erased(detail::type_key<T>(), actor));
  }
  template <class V>
  [[nodiscard]] const V* interpolated_field(ActorId actor, std::string_view field) const {
    return static_cast<const V*>(interpolated_field_erased(detail::type_key<V>(), actor, field));
  }
  /// The same composed with its parents', of which one that a Predictor runs is where that
  /// draws it. Nothing if it has no position, or a parent is not here.
  [[nodiscard]] std::optional<Pose> interpolated_pose(ActorId actor) const;
  [[nodiscard]] std::optional<PrecisePose> precise_interpolated_pose(ActorId actor) const;
  /// Like interpolated_pose(), but an actor that a Predictor runs is itself where that draws it.
  [[nodiscard]] std::optional<Pose> predicted_pose(ActorId actor) const;
  /// The server's tick at which the actor is shown. It never runs backwards. Nothing unless the
  /// actor is here and interpolated.
  [[nodiscard]] std::optional<double> interpolated_time(ActorId actor) const;
  /// The same for any actor that is sent in every tick, to time effects by. 0 until known, and
  /// unless the schema has a class that is interpolated or takes input.
  [[nodiscard]] double interpolated_time() const;

  // Input. Predictor, in <throng/predictor.hpp>, is built on these three.

  [[nodiscard]] InputProgress input_progress(Seat seat = 0) const;
  /// Queues the seat's next input, and rounds `input`, unless const, to what the server will get.
  /// Gives `gone` while there is no actor to steer, and `queue_full` while no input is due.
  /// `too_large`, past 256 bytes, and `unsupported` use up the turn. Throws Error unless the struct
  /// is an input of the schema.
  template <class Input>
  Status send_input(Input&& input, Seat seat = 0) {
    using Plain = std::remove_cvref_t<Input>;
    if constexpr (std::is_const_v<std::remove_reference_t<Input>>) {
      return send_input(Plain(input), seat);
    } else {
      return send_input_erased(detail::type_key<Plain>(), &input, seat);
    }
  }
  /// Gives `predicted` each field of the actor from which it differs by more than quantizing
  /// explains, and returns whether there was one. False unless get<T>() gives the actor.
  template <class T>
  bool reconcile(ActorId actor, T& predicted) const {
    return reconcile_erased(detail::type_key<T>(), actor, &predicted);
  }

  // Predicted spawns. SpawnPredictor, in <throng/spawn_predictor.hpp>, is built on these two.

  /// A new number, never 0. Send it in the call or input that makes the server spawn an actor, for
  /// the server to give as SpawnOptions::prediction.
  [[nodiscard]] std::uint32_t predict_spawn();
  /// The actor that the server has confirmed it with, or `ActorId{}` while there is no answer.
  /// Nothing once it is refused, has had no answer for two seconds, or its actor has despawned.
  [[nodiscard]] std::optional<ActorId> predicted_spawn(std::uint32_t prediction) const;

  /// The server's tick at this instant, with a fraction. 0 until known; never runs backwards.
  [[nodiscard]] double server_time() const;
  /// The server's ticks a second. 0 until known.
  [[nodiscard]] std::uint32_t tick_rate() const;
  [[nodiscard]] ConnectionStats stats() const;

 private:
  friend detail::Access;
  template <class State, class Input>
  friend class Predictor;
  template <class State>
  friend class SpawnPredictor;
  explicit Client(std::unique_ptr<detail::ClientCore> core);

  // In these, key 0 stands for the actor itself.
  [[nodiscard]] const void* get_erased(detail::TypeKey type, SubobjectId target) const;
  Status call_erased(detail::TypeKey type, SubobjectId target, const void* arguments, Seat seat);
  [[nodiscard]] const void* get_field_erased(detail::TypeKey type, ActorId actor,
                                             std::string_view field) const;
  [[nodiscard]] std::vector<ActorId> actors_erased(detail::TypeKey type, ClassId class_id) const;
  void place_erased(detail::TypeKey type, std::uint64_t key, const void* state);
  [[nodiscard]] const void* interpolated_erased(detail::TypeKey type, ActorId actor) const;
  [[nodiscard]] const void* interpolated_field_erased(detail::TypeKey type, ActorId actor,
                                                      std::string_view field) const;
  Status send_input_erased(detail::TypeKey type, void* input, Seat seat);
  bool reconcile_erased(detail::TypeKey type, ActorId actor, void* predicted) const;
  /// Takes the position, Angle fields and quaternions of `to` back towards those of `from`.
  void blend_erased(detail::TypeKey type, ActorId actor, const void* from, void* to,
                    double part) const;
  void show_prediction_erased(detail::TypeKey type, ActorId actor, const void* previous,
                              const void* current, double ease_seconds) const;
  void ease_erased(detail::TypeKey type, ActorId actor, void* predicted) const;

  std::unique_ptr<detail::ClientCore> core_;
};

}  // namespace throng
