#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <throng/client.hpp>
#include <throng/error.hpp>
#include <throng/events.hpp>
#include <throng/schema.hpp>
#include <throng/server_config.hpp>
#include <throng/server_options.hpp>
#include <throng/stats.hpp>
#include <throng/types.hpp>

namespace throng {
namespace detail {
class ServerCore;
}  // namespace detail

/// The authoritative world and its connections. One thread, the game's, makes every call but
/// stop(), edit() and get(). What it does reaches the network in the next end_tick().
///
/// A stale actor or player id throws Error, unless the function says otherwise.
class Server {
 public:
  /// Starts to listen. Throws Error for a fault in the schema or config, or a port in use.
  explicit Server(const Schema& schema, const ServerConfig& config = {});
  Server(Server&&) noexcept;
  Server& operator=(Server&&) noexcept;
  /// Tells the clients that remain, without waiting for an answer.
  ~Server();

  // The tick.

  /// Waits for the next tick and reads the network. False once the server has stopped.
  bool begin_tick();
  /// For an engine that owns its loop: never waits, and is false while no tick is due.
  bool try_begin_tick();
  /// The next event, or null. Events that are not polled wait for a later tick.
  [[nodiscard]] const Event* poll();
  /// Sends what has changed.
  void end_tick();
  [[nodiscard]] Tick tick() const;
  /// Ticks a second.
  [[nodiscard]] std::uint32_t tick_rate() const;
  /// Closes every connection with `server_stopped`. Ticks go on until each player's Left has been
  /// polled and the clients know, or for two seconds. Safe from any thread or a signal handler.
  void stop() noexcept;
  [[nodiscard]] bool stopped() const;

  // Actors.

  template <class T>
  ActorId spawn(const T& state, const SpawnOptions& options = {}) {
    return spawn_erased(detail::type_key<T>(), &state, options, 0);
  }
  /// With the values of `options.archetype`, or else the defaults of `options.class_id`.
  ActorId spawn(const SpawnOptions& options) { return spawn_erased(nullptr, nullptr, options, 0); }
  /// Spawns an actor that clients have from their level, under a key other than 0, with these
  /// values. Only later changes are sent. Throws Error if the level has had that key. With a store,
  /// it gives none if the actor was destroyed in an earlier run, and a lasting one gets its saved
  /// values. In a cluster it gives none outside this server's zone.
  template <class T>
  ActorId place(std::uint64_t key, const T& state, const SpawnOptions& options = {}) {
    return place_erased(detail::type_key<T>(), &state, options, key);
  }
  /// Brings back a placed actor that was destroyed, as a new actor. `state` is what place() was
  /// given. Throws Error unless the key's actor is gone.
  template <class T>
  ActorId place_again(std::uint64_t key, const T& state, const SpawnOptions& options = {}) {
    return place_again_erased(detail::type_key<T>(), &state, options, key);
  }

  /// Marks the actor as changed. Write through the pointer until end_tick(); never null.
  /// Several threads may edit() and get() different actors at once, while no other call is made.
  template <class T>
  T* edit(ActorId actor) {
    return static_cast<T*>(edit_erased(detail::type_key<T>(), actor));
  }
  /// Null if the actor is gone, or neither is nor extends a T.
  template <class T>
  [[nodiscard]] const T* get(ActorId actor) const {
    return get<T>(SubobjectId{.actor = actor});
  }
  /// The same two for one field by name, as for a class described at run time.
  template <class V>
  V* edit_field(ActorId actor, std::string_view field) {
    return static_cast<V*>(edit_field_erased(detail::type_key<V>(), actor, field));
  }
  template <class V>
  [[nodiscard]] const V* get_field(ActorId actor, std::string_view field) const {
    return static_cast<const V*>(get_field_erased(detail::type_key<V>(), actor, field));
  }

  /// Clients hear nothing of an actor that is destroyed in the tick of its spawn.
  void destroy(ActorId actor);
  /// After so many seconds the game gets LifetimeEnded, and the actor is destroyed. 0: never.
  void set_lifetime(ActorId actor, double seconds);
  /// Sends its last values and a despawn with `torn_off`. It lives on here, seen by nobody.
  /// Throws Error for a lasting actor.
  void tear_off(ActorId actor);
  /// Sends this tick's state ahead of others, whatever the class's rate.
  void force_update(ActorId actor);
  [[nodiscard]] bool exists(ActorId actor) const;
  /// Whether it is a copy of another server's actor, in a cluster. Whatever would change a copy
  /// throws Error. It has no owner, and its fields that are not public hold their defaults.
  [[nodiscard]] bool is_copy(ActorId actor) const;
  void set_user_value(ActorId actor, std::uint64_t value);

  /// The owner may call on an actor. It is relevant to them unless hidden or in another space, and
  /// goes when they leave, unless it outlives them. `PlayerId{}` gives it back to the server.
  void set_owner(ActorId actor, PlayerId player);
  /// Makes it belong to whoever owns `owner`, now and later. Throws Error for a cycle.
  void set_owner_actor(ActorId actor, ActorId owner);
  [[nodiscard]] PlayerId owner(ActorId actor) const;

  /// From now on the actor's position is relative to `parent`, and turns with its rotation. It
  /// moves to the parent's space. Throws Error for a cycle, or unless both have a position.
  void attach(ActorId actor, ActorId parent);
  /// Rewrites its position and rotation as the world's. Destroying the parent does the same.
  void detach(ActorId actor);
  [[nodiscard]] ActorId parent(ActorId actor) const;
  /// Throws Error if its class has no position.
  [[nodiscard]] Vec3 world_position(ActorId actor) const;
  [[nodiscard]] PreciseVec3 precise_world_position(ActorId actor) const;

  /// Says that the actor's move in this tick is a jump, however short. Clients do not interpolate
  /// across it, nor does rewind().
  void teleport(ActorId actor);
  /// Where the actor was on the player's screen when they made the input that was last polled, or
  /// at `shown_at`, which is what their Client::interpolated_time() gave. A time that the player's
  /// latency cannot explain is clamped. Nothing if the actor had not spawned then, or is not now
  /// on their client, or is paused for them.
  /// Throws Error unless its class is rewindable(). Not for filters and custom nodes.
  [[nodiscard]] std::optional<Pose> rewind(ActorId actor, PlayerId player,
                                           std::optional<double> shown_at = {}) const;
  [[nodiscard]] std::optional<PrecisePose> precise_rewind(
      ActorId actor, PlayerId player, std::optional<double> shown_at = {}) const;

  /// For Audience::team and nodes of kind `team`. 0 is no team.
  void set_team(ActorId actor, std::uint32_t team);
  /// For Audience::members. An actor has 8 such sets, by `audience_number`. Does nothing for a
  /// player who has left.
  void set_member(ActorId actor, PlayerId player, bool member, std::uint8_t number = 0);
  /// For Audience::switched. An actor has 8 switches, by `audience_number`; all start off.
  void set_switch(ActorId actor, bool on, std::uint8_t number = 0);

  /// The same name always gives the same id. Throws Error unless it has 1 to 1,024 bytes.
  AssetId asset(std::string_view name);
  /// Empty for no asset.
  [[nodiscard]] std::string_view asset_name(AssetId asset) const;

  /// Runs a To::owner or To::viewers call on clients, after the actor's spawn and before its
  /// despawn. Gives `gone` for To::owner unless there is one who is in the level.
  template <class Call>
  Status call(ActorId actor, const Call& arguments) {
    return call_erased(detail::type_key<Call>(), actor, &arguments);
  }
  /// The same by name, as for a call described at run time. An argument that is left out has its
  /// default. Throws Error for an unknown name, or a value of another type.
  Status call_named(ActorId actor, std::string_view call,
                    const std::vector<NamedValue>& arguments = {}) {
    return call_named(SubobjectId{.actor = actor}, call, arguments);
  }
  Status call_named(SubobjectId subobject, std::string_view call,
                    const std::vector<NamedValue>& arguments = {});

  /// Runs a To::viewers call, on no actor, on every client that is in the level, whatever its
  /// space. It arrives reliably. Clients of the first release do not get it. Throws Error for a
  /// call with an audience.
  template <class Call>
  Status broadcast(const Call& arguments) {
    return broadcast_erased(detail::type_key<Call>(), &arguments);
  }
  Status broadcast_named(std::string_view call, const std::vector<NamedValue>& arguments = {});

  // Asking the world. Each list is a copy, in no particular order unless it says so.

  /// The actors that are or extend T and `class_id`, where given, but no copy. Throws Error if none
  /// could.
  template <class T = void>
  [[nodiscard]] std::vector<ActorId> actors(ClassId class_id = {}) const {
    return actors_erased(detail::type_key_or_any<T>(), class_id);
  }
  /// Those whose Joined has been polled, and who have not left.
  [[nodiscard]] std::vector<PlayerId> players() const;
  /// The actors whose position is now within `radius` of `centre`, the nearest first. This and the
  /// next find copies too, and are not for filters and custom nodes.
  template <class T = void>
  [[nodiscard]] std::vector<SearchResult> in_sphere(Vec3 centre, double radius,
                                                    const SearchOptions& options = {}) const {
    return search_erased(detail::type_key_or_any<T>(), centre, nullptr, radius, options);
  }
  /// The same for the line from `from` to `to`, in the order in which it passes them.
  template <class T = void>
  [[nodiscard]] std::vector<SearchResult> along_ray(Vec3 from, Vec3 to, double radius,
                                                    const SearchOptions& options = {}) const {
    return search_erased(detail::type_key_or_any<T>(), from, &to, radius, options);
  }
  /// Also those that the player owns through other actors.
  [[nodiscard]] std::vector<ActorId> owned_by(PlayerId player) const;
  /// These two say what set_owner_actor() was given.
  [[nodiscard]] std::vector<ActorId> owned_by(ActorId actor) const;
  [[nodiscard]] ActorId owner_actor(ActorId actor) const;
  /// What is attached directly to it.
  [[nodiscard]] std::vector<ActorId> children(ActorId actor) const;
  /// In the order in which they were added.
  [[nodiscard]] std::vector<SubobjectId> subobjects(ActorId actor) const;
  [[nodiscard]] ClassId class_of(ActorId actor) const;
  [[nodiscard]] ClassId class_of(SubobjectId subobject) const;
  [[nodiscard]] std::uint32_t team(ActorId actor) const;
  [[nodiscard]] std::uint32_t team(PlayerId player) const;
  [[nodiscard]] std::uint32_t group(ActorId actor) const;
  [[nodiscard]] std::uint32_t space(ActorId actor) const;
  [[nodiscard]] std::uint32_t space(PlayerId player) const;
  [[nodiscard]] std::uint64_t user_value(ActorId actor) const;
  [[nodiscard]] std::uint64_t user_value(PlayerId player) const;

  // Saving. See docs/saving.md.

  /// The actors as they are now, with all that they own or is attached to them, but for what is
  /// another player's. Throws Error for one that is torn off, or if a custom codec throws.
  [[nodiscard]] std::vector<std::byte> save(std::span<const ActorId> actors) const;
  [[nodiscard]] std::vector<std::byte> save(std::initializer_list<ActorId> actors) const {
    return save(std::span(actors));
  }
  /// The same, and then destroys all that it has saved.
  [[nodiscard]] std::vector<std::byte> save_and_destroy(std::span<const ActorId> actors);
  [[nodiscard]] std::vector<std::byte> save_and_destroy(std::initializer_list<ActorId> actors) {
    return save_and_destroy(std::span(actors));
  }
  /// Spawns what save() was given, by this or an earlier build. `owner` gets what a player owned.
  /// Throws Error, and spawns nothing, for bytes that are damaged or of a newer format, or if one
  /// of their lasting actors is here.
  RestoreResult restore(std::span<const std::byte> bytes, PlayerId owner = {});
  /// None unless the actor is lasting.
  [[nodiscard]] LastingId lasting_id(ActorId actor) const;
  /// None unless it is here, or a copy of it is.
  [[nodiscard]] ActorId find(LastingId id) const;
  /// Under which a store keeps the player's actors: their ticket's, or else "guest:" and their
  /// name.
  [[nodiscard]] std::string user_id(PlayerId player) const;
  /// For a game that identifies players itself. Throws Error once the player is approved, or unless
  /// the id has 1 to 256 bytes.
  void set_user_id(PlayerId player, std::string_view id);

  // Subobjects: parts of an actor with fields and calls of their own, on its channel.

  template <class T>
  SubobjectId add(ActorId actor, const T& state, const SubobjectOptions& options = {}) {
    return add_erased(detail::type_key<T>(), {.actor = actor}, &state, options);
  }
  template <class T>
  SubobjectId add(SubobjectId parent, const T& state, const SubobjectOptions& options = {}) {
    return add_erased(detail::type_key<T>(), parent, &state, options);
  }
  /// With all that hangs on it.
  void remove(SubobjectId subobject);
  [[nodiscard]] bool exists(SubobjectId subobject) const;
  template <class T>
  T* edit(SubobjectId subobject) {
    return static_cast<T*>(edit_erased(detail::type_key<T>(), subobject));
  }
  template <class T>
  [[nodiscard]] const T* get(SubobjectId subobject) const {
    return static_cast<const T*>(get_erased(detail::type_key<T>(), subobject));
  }
  template <class Call>
  Status call(SubobjectId subobject, const Call& arguments) {
    return call_erased(detail::type_key<Call>(), subobject, &arguments);
  }

  // Relevancy. The players of one connection share one view.

  /// Takes effect in this tick, and drops nobody. Throws Error for a fault, and keeps the old one.
  void set_policy(const Policy& policy);
  /// Teleports the actor, all that is attached to it, and the players who possess any of those, to
  /// another space. Throws Error for an actor that is attached.
  void set_space(ActorId actor, std::uint32_t space);
  /// For a player who possesses nothing. possess() puts a player in the actor's space.
  void set_space(PlayerId player, std::uint32_t space);
  /// For nodes of kind `group`. An actor is in one group or none (0); a player in any number.
  void set_group(ActorId actor, std::uint32_t group);
  void set_groups(PlayerId player, std::span<const std::uint32_t> groups);
  void set_groups(PlayerId player, std::initializer_list<std::uint32_t> groups) {
    set_groups(player, std::span(groups));
  }
  /// For nodes of kind `dependent`. `ActorId{}` is none. Throws Error for a cycle.
  void set_dependency(ActorId actor, ActorId parent);
  /// For these two, std::nullopt restores the class's own.
  void set_cull_distance(ActorId actor, std::optional<double> distance);
  void set_priority(ActorId actor, std::optional<double> priority);
  void set_visibility(ActorId actor, PlayerId player, Visibility visibility);
  /// While paused, the player keeps the actor but is sent nothing new of it.
  void set_paused(ActorId actor, PlayerId player, bool paused);
  /// Where the player looks from while they possess no actor that has a position.
  void set_viewpoint(PlayerId player, Vec3 position);
  /// Up to 16, in place of that point and the possessed actor. None goes back to those.
  void set_viewpoints(PlayerId player, std::span<const Viewpoint> viewpoints);
  void set_viewpoints(PlayerId player, std::initializer_list<Viewpoint> viewpoints) {
    set_viewpoints(player, std::span(viewpoints));
  }
  /// Gives the player what `target` is sent, but not the right to call. `PlayerId{}` ends it.
  void spectate(PlayerId player, PlayerId target);
  /// As of the last end_tick().
  [[nodiscard]] Explanation explain(PlayerId player, ActorId actor) const;

  // Players.

  /// Puts off the answer to a LoginRequested until approve() or refuse(). Throws Error if the
  /// player is approved already.
  void hold(PlayerId player);
  /// These four return false, and do nothing, if the player has left in the meantime.
  /// A text is cut to 200 bytes. Losing the player in seat 0 ends the whole connection.
  /// With `server.max_waiting`, approve() also gives false while no seat is free.
  bool approve(PlayerId player);
  /// Answers a LoginRequested, a Joined or a Rejoined with no.
  bool refuse(PlayerId player, std::string_view text);
  /// Reliable calls and messages that are already queued get a second to arrive first.
  bool kick(PlayerId player, std::string_view text);
  /// Sends the player's whole connection to another server. A client that came with a ticket
  /// follows only if it is given one.
  bool redirect(PlayerId player, const Address& address, std::string_view ticket = {});
  /// The same for a browser, with a ws:// or wss:// URL. Any other client gets it in Disconnected.
  bool redirect_to_url(PlayerId player, std::string_view url, std::string_view ticket = {});

  [[nodiscard]] bool exists(PlayerId player) const;
  /// Makes the actor the player's own, and their viewpoint. `ActorId{}` ends a possession.
  void possess(PlayerId player, ActorId actor);
  [[nodiscard]] ActorId possessed(PlayerId player) const;
  void set_team(PlayerId player, std::uint32_t team);
  void set_user_value(PlayerId player, std::uint64_t value);
  /// Tells the player's client that no spawn will come for this SpawnOptions::prediction.
  void refuse_spawn(PlayerId player, std::uint32_t prediction);
  /// Sends bytes to the player's connection. Gives `gone` unless they are approved and still here,
  /// or wait in the queue of `server.max_waiting` with a client later than the first release.
  [[nodiscard]] Status send(PlayerId player, ChannelId channel, std::span<const std::byte> bytes);

  // The whole server.

  /// Changes level, and destroys every actor but those in `keep`. Clients stay connected, lose all
  /// their actors, load the level (up to 1,024 bytes of name) and come back with Rejoined.
  void travel(std::string_view level, std::span<const ActorId> keep = {});
  /// A client in this process, already connecting, that needs no socket and no ticket.
  /// It takes the server's game version, and its packet handlers if `config` has none. It may
  /// outlive the server, and unless that is on a TestNetwork, be used from another thread.
  [[nodiscard]] Client local_client(const ClientConfig& config = {}, const Login& login = {});
  /// Replaces the ticket keys, of which there must be one or more. Nobody is dropped.
  void set_ticket_keys(std::span<const TicketKey> keys);

  /// Where it listens, with the port that it got.
  [[nodiscard]] Address address() const;
  /// Adds up every connection: call it now and then, not for each player.
  [[nodiscard]] ServerStats stats() const;
  [[nodiscard]] ConnectionStats stats(PlayerId player) const;
  /// Of the last whole tick.
  [[nodiscard]] TickTimes tick_times() const;
  /// Starts or stops counting bytes by class, field and call, which slows the tick while it lasts.
  void count_bytes(bool on);
  /// Totals over all the ticks in which counting was on.
  [[nodiscard]] ByteCounts byte_counts() const;

 private:
  friend detail::Access;
  explicit Server(std::unique_ptr<detail::ServerCore> core);

  ActorId spawn_erased(detail::TypeKey type, const void* state, const SpawnOptions& options,
                       std::uint64_t placed_key, bool again = false);
  ActorId place_erased(detail::TypeKey type, const void* state, const SpawnOptions& options,
                       std::uint64_t key);
  ActorId place_again_erased(detail::TypeKey type, const void* state, const SpawnOptions& options,
                             std::uint64_t key);
  Status broadcast_erased(detail::TypeKey type, const void* arguments);
  [[nodiscard]] std::vector<ActorId> actors_erased(detail::TypeKey type, ClassId class_id) const;
  /// With a null `to`, a sphere.
  [[nodiscard]] std::vector<SearchResult> search_erased(detail::TypeKey type, Vec3 from,
                                                        const Vec3* to, double radius,
                                                        const SearchOptions& options) const;
  SubobjectId add_erased(detail::TypeKey type, SubobjectId parent, const void* state,
                         const SubobjectOptions& options);
  void* edit_erased(detail::TypeKey type, ActorId actor);
  void* edit_erased(detail::TypeKey type, SubobjectId subobject);
  void* edit_field_erased(detail::TypeKey type, ActorId actor, std::string_view field);
  /// Key 0 stands for the actor itself.
  [[nodiscard]] const void* get_erased(detail::TypeKey type, SubobjectId target) const;
  [[nodiscard]] const void* get_field_erased(detail::TypeKey type, ActorId actor,
                                             std::string_view field) const;
  Status call_erased(detail::TypeKey type, ActorId actor, const void* arguments);
  Status call_erased(detail::TypeKey type, SubobjectId subobject, const void* arguments);

  std::unique_ptr<detail::ServerCore> core_;
};

}  // namespace throng
