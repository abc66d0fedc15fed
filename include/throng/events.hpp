// What Server::poll() and Client::poll() give. More kinds may be added: skip those you do not know.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <throng/address.hpp>
#include <throng/close_reason.hpp>
#include <throng/detail/type_key.hpp>
#include <throng/ticket.hpp>
#include <throng/types.hpp>

namespace throng {

/// Server: a player asks to come in. They are approved when this tick ends, unless the game calls
/// Server::refuse() or Server::hold(). One Left follows, sooner or later, whatever the answer.
struct LoginRequested {
  PlayerId player{};
  Seat seat = 0;
  PlayerId first_player{};  ///< Who is in seat 0 of the same connection.
  Address address{};
  std::string_view name{};
  std::string_view options{};
  const TicketClaims* ticket = nullptr;  ///< The connection's ticket, if it came with one.
  std::uint32_t game_version = 0;        ///< The client's.
  bool replaces = false;  ///< The same user was in the game until now, and has a fresh ticket.
  /// They come from another server of the cluster, and a seat is kept for them. Do not queue them.
  bool handed_over = false;
};

/// Both sides: a player has loaded the level and is in the game.
struct Joined {
  PlayerId player{};
  Seat seat = 0;
  std::string_view name{};  ///< On the server, these three are those of the LoginRequested.
  std::string_view options{};
  const TicketClaims* ticket = nullptr;
  /// They were playing on another server of the cluster, and have their actors and possession.
  bool handed_over = false;
};

/// Both sides: a player who had joined has loaded the level that Server::travel() named.
struct Rejoined {
  PlayerId player{};
  Seat seat = 0;
};

/// Both sides: nothing has got through for `connection.timeout_seconds`. The player keeps their id
/// and actors. LinkResumed follows, or after `connection.resume_seconds` their Left or
/// Disconnected. A client gets one, for seat 0.
struct LinkLost {
  PlayerId player{};
  Seat seat = 0;
};

/// Both sides: the link is back, and no reliable call or message has been lost.
struct LinkResumed {
  PlayerId player{};
  Seat seat = 0;
};

/// Server: a player is gone. Their id works until the next poll() or end_tick(), when the actors
/// that they still own are destroyed. Client: a player in a seat other than 0 was refused or left.
struct Left {
  PlayerId player{};
  Seat seat = 0;
  CloseReason reason = CloseReason::left;
  std::string_view text{};
};

/// Both sides: bytes on a message channel.
struct Message {
  ChannelId channel{};
  std::span<const std::byte> bytes{};
};

/// Server: a client could not create an actor, and is sent no more of it while it stays in view.
struct SpawnRejected {
  PlayerId player{};
  ActorId actor{};
  std::string_view text{};
};

/// Server: the actor's lifetime is over. It is destroyed when this tick ends, unless it is given
/// another.
struct LifetimeEnded {
  ActorId actor{};
};

/// Client: the server names the level to load, after login and after each travel.
struct LoadLevel {
  std::string_view level{};
};

/// Client: an actor has come into view, with all its fields set.
struct Spawned {
  ActorId actor{};
  ClassId class_id{};
  ArchetypeId archetype{};
  std::uint64_t placed_key = 0;  ///< What Client::place() was given, or 0.
  std::uint32_t prediction = 0;  ///< What Client::predict_spawn() gave for it, or 0.
};

/// Client: an update was applied. Only with ClientConfig::report_updates.
struct Updated {
  ActorId actor{};
  ClassId class_id{};
};

/// Client: a field with FieldOptions::notify has another value, or one with `notify_always` has
/// arrived. All fields of the update are set, and Event::previous() gives them as they were.
/// For a spawn, these come before Spawned, for the fields that differ from their defaults, or for a
/// placed actor from the level's values.
struct Changed {
  ActorId actor{};
  std::string_view field{};
};

enum class ItemChange : std::uint8_t { added, changed, removed };

/// Client: an item of an array with FieldOptions::notify. These come before the array's Changed.
struct ItemChanged {
  ActorId actor{};
  std::string_view field{};
  ItemChange change = ItemChange::added;
  std::size_t index = 0;           ///< In Event::state(). Not for a removal.
  std::size_t previous_index = 0;  ///< In Event::previous(). Not for an addition.
};

/// Client: a subobject is here, with all its fields set. It follows its parent's event.
struct SubobjectAdded {
  SubobjectId subobject{};
  SubobjectId parent{};  ///< None if it hangs on the actor itself.
  ClassId class_id{};
};

/// Client: a subobject is gone while its actor stays. Event::state() still gives its last values.
struct SubobjectRemoved {
  SubobjectId subobject{};
  ClassId class_id{};
};

/// Client: a player of this client has gained or lost an actor, or its role has changed.
struct OwnerChanged {
  ActorId actor{};
  bool owned = false;
  Role role = Role::simulated;
  Seat seat = 0;  ///< Whose it is, when `owned`.
};

/// Client: an actor was attached or detached. Its position is already in the new frame.
struct Attached {
  ActorId actor{};
  ActorId parent{};  ///< None after a detachment.
};

/// Client: updates of an actor have stopped or resumed. It keeps the values that it has.
struct Paused {
  ActorId actor{};
  bool paused = false;
};

/// Client: an actor and all that depend on it have spawned.
struct Whole {
  ActorId actor{};
};

/// Client: a placed actor has been destroyed, perhaps before this client came. A client hears of it
/// by the time that the actor's place in the level is within its class's cull distance.
struct PlacedGone {
  std::uint64_t key = 0;
};

/// Client: a placed actor that it was told is gone has been placed again.
struct PlacedBack {
  std::uint64_t key = 0;
};

/// The numbers are on the wire. More may be added.
enum class DespawnReason : std::uint8_t {
  destroyed,
  out_of_view,
  travel,
  torn_off,  ///< Also a temporary actor. The game may keep a copy, and drive that itself.
  disconnected,
  rejected,  ///< Client::reject().
};

/// Client: an actor is gone. Event::state() still gives its last values.
struct Despawned {
  ActorId actor{};
  ClassId class_id{};
  DespawnReason reason = DespawnReason::destroyed;
};

/// Client: every actor that was relevant on joining has spawned.
struct ViewComplete {};

/// Client: the server has sent this client elsewhere, and it is connecting there.
struct Redirected {
  Address address{};
};

/// Client: the connection failed or ended. Every actor has despawned before this.
struct Disconnected {
  CloseReason reason = CloseReason::left;
  std::string_view text{};
};

namespace detail {

struct EventData {
  TypeKey kind = nullptr;
  const void* body = nullptr;
  TypeKey call_type = nullptr;
  const void* call_layout = nullptr;
  const void* arguments = nullptr;
  const void* layout = nullptr;  ///< Of `state` and `previous`.
  const void* state = nullptr;
  const void* previous = nullptr;
  std::uint32_t subobject_key = 0;
  Tick tick = 0;
  ActorId actor{};
  PlayerId player{};
  std::uint64_t actor_value = 0;
  std::uint64_t player_value = 0;
};

}  // namespace detail

/// One event. It, and all that it points to, is valid until the next poll().
class Event {
 public:
  /// The event as one of the structs above, or as call() gives it. Null if it is of another kind.
  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return data_.kind == detail::type_key<Kind>() ? static_cast<const Kind*>(data_.body)
                                                  : call<Kind>();
  }

  /// The arguments, if this is that call or input.
  template <class Call>
  [[nodiscard]] const Call* call() const {
    const bool matches = data_.call_type == detail::type_key<Call>();
    return matches ? static_cast<const Call*>(data_.arguments) : nullptr;
  }

  /// Client: the fields of subobject(), or else of actor(), if that is a T or extends one.
  template <class T>
  [[nodiscard]] const T* state() const {
    return static_cast<const T*>(view_erased(detail::type_key<T>(), data_.state));
  }

  /// Client, for Changed and ItemChanged: the same before the update.
  template <class T>
  [[nodiscard]] const T* previous() const {
    return static_cast<const T*>(view_erased(detail::type_key<T>(), data_.previous));
  }

  /// The name of the call, or empty if this is none.
  [[nodiscard]] std::string_view call_name() const;
  /// These three give one value of call(), state() and previous() by its name, as for a call or
  /// class described at run time. Null unless there is one, and it is a V.
  template <class V>
  [[nodiscard]] const V* argument(std::string_view name) const {
    return static_cast<const V*>(argument_erased(detail::type_key<V>(), name));
  }
  template <class V>
  [[nodiscard]] const V* field(std::string_view name) const {
    return static_cast<const V*>(field_erased(detail::type_key<V>(), name, data_.state));
  }
  template <class V>
  [[nodiscard]] const V* previous_field(std::string_view name) const {
    return static_cast<const V*>(field_erased(detail::type_key<V>(), name, data_.previous));
  }

  /// The server tick in which it happened.
  [[nodiscard]] Tick tick() const { return data_.tick; }
  /// The actor and the player that it is about, or none.
  [[nodiscard]] ActorId actor() const { return data_.actor; }
  [[nodiscard]] PlayerId player() const { return data_.player; }
  /// The part of actor() that it is about, or none.
  [[nodiscard]] SubobjectId subobject() const {
    return data_.subobject_key == 0 ? SubobjectId{} : SubobjectId{data_.actor, data_.subobject_key};
  }
  /// What set_user_value() gave them, on this side.
  [[nodiscard]] std::uint64_t actor_value() const { return data_.actor_value; }
  [[nodiscard]] std::uint64_t player_value() const { return data_.player_value; }

 protected:
  // A game's copy would outlive what it points to.
  Event() = default;
  Event(const Event&) = default;
  Event& operator=(const Event&) = default;
  ~Event() = default;

  [[nodiscard]] detail::EventData& data() { return data_; }
  [[nodiscard]] const detail::EventData& data() const { return data_; }

 private:
  [[nodiscard]] const void* view_erased(detail::TypeKey type, const void* object) const;
  [[nodiscard]] const void* argument_erased(detail::TypeKey type, std::string_view name) const;
  [[nodiscard]] const void* field_erased(detail::TypeKey type, std::string_view name,
                                         const void* object) const;

  detail::EventData data_;
};

}  // namespace throng
