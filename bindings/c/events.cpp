// From an Event to a throng_event.

#include "bindings/c/binding.hpp"
#include "bindings/c/boundary.hpp"
#include "engine/protocol/event_box.hpp"
#include "engine/wire/bytes.hpp"

namespace throng::capi {
namespace {

static_assert(static_cast<int>(CloseReason::server_restarted) == THRONG_CLOSE_SERVER_RESTARTED);
static_assert(static_cast<int>(DespawnReason::rejected) == THRONG_DESPAWN_REJECTED);

/// Each add() fills in the members of `out` for one kind of event, and returns its THRONG_EVENT_*.
struct Translation {
  const KeyRegistry& keys;
  FrameArena& arena;
  throng_event& out;

  template <class... Kinds>
  void try_kinds(const Event& event) const {
    static_cast<void>((try_kind(event.as<Kinds>()) || ...));
  }
  template <class Body>
  bool try_kind(const Body* body) const {
    if (body != nullptr) {
      out.kind = add(*body);
    }
    return body != nullptr;
  }

  void set_data(std::string_view bytes) const {
    const throng_bytes copy = arena.allocate(bytes);
    out.data = bytes.empty() ? static_cast<const void*>(arena.allocate(0)) : copy.data;
    out.data_size = copy.size;
  }

  void set_ticket(const TicketClaims* ticket) const {
    if (ticket != nullptr) {
      out.user_id = arena.allocate(ticket->user_id);
      out.user_data = arena.allocate(ticket->user_data);
    }
  }

  std::uint32_t add(const LoginRequested& body) const {
    out.seat = body.seat;
    out.first_player = to_c(body.first_player);
    out.address = arena.allocate(body.address.to_string());
    out.text = arena.allocate(body.name);
    set_data(body.options);
    set_ticket(body.ticket);
    out.game_version = body.game_version;
    out.code = body.replaces ? 1 : 0;
    return THRONG_EVENT_LOGIN_REQUESTED;
  }
  std::uint32_t add(const Joined& body) const {
    out.seat = body.seat;
    out.text = arena.allocate(body.name);
    set_data(body.options);
    set_ticket(body.ticket);
    return THRONG_EVENT_JOINED;
  }
  std::uint32_t add(const Rejoined& body) const {
    out.seat = body.seat;
    return THRONG_EVENT_REJOINED;
  }
  std::uint32_t add(const LinkLost& body) const {
    out.seat = body.seat;
    return THRONG_EVENT_LINK_LOST;
  }
  std::uint32_t add(const LinkResumed& body) const {
    out.seat = body.seat;
    return THRONG_EVENT_LINK_RESUMED;
  }
  std::uint32_t add(const Left& body) const {
    out.seat = body.seat;
    out.code = static_cast<std::uint32_t>(body.reason);
    out.text = arena.allocate(body.text);
    return THRONG_EVENT_LEFT;
  }
  std::uint32_t add(const Message& body) const {
    out.key = keys.key_of(body.channel);
    set_data(wire::as_text(body.bytes));
    return THRONG_EVENT_MESSAGE;
  }
  std::uint32_t add(const SpawnRejected& body) const {
    out.text = arena.allocate(body.text);
    return THRONG_EVENT_SPAWN_REJECTED;
  }
  std::uint32_t add(const LoadLevel& body) const {
    out.text = arena.allocate(body.level);
    return THRONG_EVENT_LOAD_LEVEL;
  }
  std::uint32_t add(const Spawned& body) const {
    out.key = keys.key_of(body.archetype);
    out.placed_key = body.placed_key;
    out.prediction = body.prediction;
    return THRONG_EVENT_SPAWNED;
  }
  std::uint32_t add(const Changed& body) const {
    out.key = keys.key_of_field(out.class_key, body.field);
    return THRONG_EVENT_CHANGED;
  }
  std::uint32_t add(const ItemChanged& body) const {
    const bool added = body.change == ItemChange::added;
    const bool removed = body.change == ItemChange::removed;
    out.key = keys.key_of_field(out.class_key, body.field);
    out.index = removed ? 0 : static_cast<std::uint32_t>(body.index);
    out.previous_index = added ? 0 : static_cast<std::uint32_t>(body.previous_index);
    return added     ? THRONG_EVENT_ITEM_ADDED
           : removed ? THRONG_EVENT_ITEM_REMOVED
                     : THRONG_EVENT_ITEM_CHANGED;
  }
  std::uint32_t add(const SubobjectAdded& body) const {
    out.parent = to_c(body.subobject.actor, body.parent.key);
    return THRONG_EVENT_SUBOBJECT_ADDED;
  }
  std::uint32_t add(const OwnerChanged& body) const {
    out.code = ownership(body.owned, body.role == Role::autonomous);
    out.seat = body.seat;
    return THRONG_EVENT_OWNER_CHANGED;
  }
  std::uint32_t add(const Attached& body) const {
    out.parent = to_c(body.parent);
    return THRONG_EVENT_ATTACHED;
  }
  std::uint32_t add(const Paused& body) const {
    out.code = body.paused ? 1 : 0;
    return THRONG_EVENT_PAUSED;
  }
  std::uint32_t add(const PlacedGone& body) const {
    out.placed_key = body.key;
    return THRONG_EVENT_PLACED_GONE;
  }
  std::uint32_t add(const PlacedBack& body) const {
    out.placed_key = body.key;
    return THRONG_EVENT_PLACED_BACK;
  }
  std::uint32_t add(const Despawned& body) const {
    out.code = static_cast<std::uint32_t>(body.reason);
    return THRONG_EVENT_DESPAWNED;
  }
  std::uint32_t add(const Redirected& body) const {
    out.address = arena.allocate(body.address.to_string());
    return THRONG_EVENT_REDIRECTED;
  }
  std::uint32_t add(const Disconnected& body) const {
    out.code = static_cast<std::uint32_t>(body.reason);
    out.text = arena.allocate(body.text);
    return THRONG_EVENT_DISCONNECTED;
  }
  static std::uint32_t add(const Updated&) { return THRONG_EVENT_UPDATED; }
  static std::uint32_t add(const SubobjectRemoved&) { return THRONG_EVENT_SUBOBJECT_REMOVED; }
  static std::uint32_t add(const LifetimeEnded&) { return THRONG_EVENT_LIFETIME_ENDED; }
  static std::uint32_t add(const Whole&) { return THRONG_EVENT_WHOLE; }
  static std::uint32_t add(const ViewComplete&) { return THRONG_EVENT_VIEW_COMPLETE; }
};

}  // namespace

throng_event Binding::to_event(const Event& event, ClassId id) {
  const throng_bytes empty = arena_.allocate(std::string_view());
  throng_event out{.tick = event.tick(),
                   .player = to_c(event.player()),
                   .actor = to_c(event.actor(), event.subobject().key),
                   .class_key = keys_.key_of(id),
                   .player_value = event.player_value(),
                   .actor_value = event.actor_value(),
                   .text = empty,
                   .address = empty,
                   .user_id = empty,
                   .user_data = empty};
  const detail::EventData& data = protocol::data_of(event);
  if (const schema::CallLayout* layout = protocol::call_of(data)) {
    out.kind = THRONG_EVENT_CALL;
    out.key = keys_.key_of_call(*layout->local);
    const Entry& call = keys_[out.key];
    std::byte* const arguments = arena_.allocate(call.c_layout.size);
    fields_of(call).export_from(data.arguments, arguments, arena_);
    out.data = arguments;
    out.data_size = call.c_layout.size;
    return out;
  }
  Translation{.keys = keys_, .arena = arena_, .out = out}
      .try_kinds<Updated, Changed, ItemChanged, Message, Spawned, Despawned, SubobjectAdded,
                 SubobjectRemoved, OwnerChanged, Attached, Paused, Whole, PlacedGone,
                 LoginRequested, Joined, Rejoined, Left, SpawnRejected, LoadLevel, ViewComplete,
                 Redirected, Disconnected, PlacedBack, LinkLost, LinkResumed, LifetimeEnded>(event);
  return out;
}

}  // namespace throng::capi
