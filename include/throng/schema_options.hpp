// The options that <throng/schema.hpp> takes.
#pragma once

#include <cstdint>

#include <throng/detail/texts.hpp>

namespace throng {

/// Who is sent a field, a subobject or a call. For everyone else a field holds its default.
/// The numbers are on the wire.
enum class Audience : std::uint8_t {
  all,
  owner,
  all_but_owner,
  simulated,     ///< All but the player who possesses the actor.
  autonomous,    ///< The player who possesses the actor.
  initial_only,  ///< All, but only with the spawn. For fields alone.
  team,          ///< The players of the actor's team.
  members,       ///< Those named with Server::set_member().
  switched,      ///< All, while Server::set_switch() has it on.
  /// Stays on the server, and is saved. Clients do not hear that there is such a field. For
  /// subobjects, and the fields of a class.
  nobody,
};

struct FieldOptions {
  Audience audience = Audience::all;
  /// Which of the actor's 8 sets of members, or of its 8 switches.
  std::uint8_t audience_number = 0;
  /// The client gets a Changed event when an update gives this field another value.
  bool notify = false;
  /// The same whenever it arrives, even with the value that it had. One change may arrive again.
  bool notify_always = false;
  /// For an array. Further items are left out, and that is counted as a clamp.
  std::uint32_t max_items = 1024;
};

/// The client's own: the server's build may have other values.
struct InterpolationOptions {
  /// When updates are late, an actor goes on at its speed for this long, from 0 to 2. Then it
  /// returns to where it was last known to be.
  double extrapolation_seconds = 0.25;
  /// Keeps its spawn, its calls and its destruction back until the tick that is drawn reaches them,
  /// so that an arrow leaves the bow and hits the target where those are shown.
  bool delay_events = false;
};

struct RewindOptions {
  /// How far Server::rewind() goes back, above 0 and up to 10. A player who saw something older
  /// gets the oldest pose.
  double max_seconds = 0.5;
};

/// Where a call runs. The numbers are on the wire.
enum class To : std::uint8_t {
  server,   ///< Made by the client that owns the actor, unless it is `from_viewers()`.
  owner,    ///< Made by the server; runs on the client that owns the actor.
  viewers,  ///< Made by the server; runs on every client to which the actor is relevant.
};

struct CallOptions {
  To to = To::server;
  /// Reliable calls on one actor run once, in order. Unreliable ones run once or not at all.
  bool reliable = true;
  /// Narrows To::viewers.
  Audience audience = Audience::all;
  std::uint8_t audience_number = 0;
};

struct ChannelOptions {
  /// Reliable: once, in order. Unreliable: whole or not at all, and never after a later one.
  bool reliable = true;
  /// The part of the budget that this channel can count on. It also gets what others leave.
  /// The shares of all channels add up to at most 0.75.
  double share = 0.1;
};

}  // namespace throng
