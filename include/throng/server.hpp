#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <throng/client.hpp>
#include <throng/error.hpp>
#include <throng/events.hpp>
#include <throng/schema.hpp>
#include <throng/server_config.hpp>
#include <throng/stats.hpp>
#include <throng/types.hpp>

namespace throng {
namespace detail {
class ServerCore;
}

struct SpawnOptions {
  /// Needed only when the struct backs several classes.
  ClassId class_id{};
  PlayerId owner{};
  std::uint64_t user_value = 0;
};

/// The authoritative world and its connections. One thread, the game's, makes every call but
/// stop(). What it does reaches the network in the next end_tick().
///
/// A stale actor or player id throws Error, unless the function says otherwise.
class Server {
 public:
  /// Starts to listen. Throws Error for a fault in the schema or config, or a port in use.
  explicit Server(const Schema& schema, const ServerConfig& config = {});
  explicit Server(std::unique_ptr<detail::ServerCore> core);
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
  /// Closes every connection with `server_stopped`. Ticks go on until each player's Left has been
  /// polled and the clients know, or for two seconds. Safe from any thread or a signal handler.
  void stop() noexcept;
  [[nodiscard]] bool stopped() const;

  // Actors.

  template <class T>
  ActorId spawn(const T& state, const SpawnOptions& options = {}) {
    return spawn_erased(detail::type_key<T>(), &state, options);
  }
  /// Marks the actor as changed. Write through the pointer until end_tick(); never null.
  template <class T>
  T* edit(ActorId actor) {
    return static_cast<T*>(edit_erased(detail::type_key<T>(), actor));
  }
  /// Null if the actor is gone or not a T.
  template <class T>
  [[nodiscard]] const T* get(ActorId actor) const {
    return static_cast<const T*>(get_erased(detail::type_key<T>(), actor));
  }
  /// Clients hear nothing of an actor that is destroyed in the tick of its spawn.
  void destroy(ActorId actor);
  [[nodiscard]] bool exists(ActorId actor) const;
  /// Only the owner may call on an actor. It is always relevant to them, and is destroyed when
  /// they leave. `PlayerId{}` gives it back to the server.
  void set_owner(ActorId actor, PlayerId player);
  [[nodiscard]] PlayerId owner(ActorId actor) const;
  /// For nodes of kind `team`. 0 is no team.
  void set_team(ActorId actor, std::uint32_t team);
  void set_user_value(ActorId actor, std::uint64_t value);

  /// Runs a To::owner or To::viewers call on clients, after the actor's spawn and before its
  /// despawn. Gives `gone` for To::owner on an actor without one.
  template <class Call>
  Status call(ActorId actor, const Call& arguments) {
    return call_erased(detail::type_key<Call>(), actor, &arguments);
  }

  // Players.

  /// Puts off the answer to a LoginRequested until approve() or refuse().
  void hold(PlayerId player);
  /// These four return false, and do nothing, if the player has left in the meantime.
  /// A text is cut to 200 bytes. Losing the player in seat 0 ends the whole connection.
  bool approve(PlayerId player);
  /// Answers a LoginRequested, a Joined or a Rejoined with no.
  bool refuse(PlayerId player, std::string_view text);
  /// Reliable calls and messages that are already queued get a second to arrive first.
  bool kick(PlayerId player, std::string_view text);
  /// Sends the player's whole connection to another server. A client that came with a ticket
  /// follows only if it is given one.
  bool redirect(PlayerId player, const Address& address, std::string_view ticket = {});

  [[nodiscard]] bool exists(PlayerId player) const;
  /// Makes the actor the player's own, and their viewpoint. `ActorId{}` ends a possession.
  void possess(PlayerId player, ActorId actor);
  [[nodiscard]] ActorId possessed(PlayerId player) const;
  /// Where the player looks from while they possess no actor that has a position.
  void set_viewpoint(PlayerId player, Vec3 position);
  void set_team(PlayerId player, std::uint32_t team);
  void set_user_value(PlayerId player, std::uint64_t value);
  /// Sends bytes to the player's connection. Gives `gone` unless they are approved and still here.
  [[nodiscard]] Status send(PlayerId player, ChannelId channel, std::span<const std::byte> bytes);

  // The whole server.

  /// Changes level, and destroys every actor but those in `keep`. Clients stay connected, lose all
  /// their actors, load the level (up to 1,024 bytes of name) and come back with Rejoined.
  void travel(std::string_view level, std::span<const ActorId> keep = {});
  /// A client in this process, already connecting, that needs no socket and no ticket.
  /// It may be used from another thread, and may outlive the server.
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

 private:
  ActorId spawn_erased(detail::TypeKey type, const void* state, const SpawnOptions& options);
  void* edit_erased(detail::TypeKey type, ActorId actor);
  [[nodiscard]] const void* get_erased(detail::TypeKey type, ActorId actor) const;
  Status call_erased(detail::TypeKey type, ActorId actor, const void* arguments);

  std::unique_ptr<detail::ServerCore> core_;
};

}  // namespace throng
