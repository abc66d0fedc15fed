// What travels about actors, in bits. `gamma` and `number` are the codes of engine/wire/bits.hpp.
//
// State frame: | channel gap:gamma | update | ..., by rising actor channel, padded with zeros.
// Update:      | head | fields | subobjects, if the head says so |
// Fields:      for each | present:1 | value |. With more than 8, each 8 have a bit before them that
//              says whether any is present.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <throng/events.hpp>
#include <throng/types.hpp>

#include "engine/schema/layout.hpp"
#include "engine/wire/bits.hpp"

namespace throng::protocol {

inline constexpr std::size_t field_group = 8;

/// A position starts with a tier:2. Tiers 0 to 2 send `tier_bits[tier]` low bits of each
/// coordinate; `whole_tier` sends the whole position.
inline constexpr std::array<unsigned, 3> tier_bits{8, 11, 14};
inline constexpr unsigned whole_tier = 3;

/// Keys of an array's items are this far apart when they can be.
inline constexpr std::uint64_t key_spacing = std::uint64_t{1} << 16U;

/// The items of a baseline have the keys that follow this one. It leaves room to insert in front.
inline constexpr std::uint64_t key_origin = std::uint64_t{1} << 31U;

/// Whether the receiving client owns or possesses an actor, and by which seat.
struct Ownership {
  bool owned = false;
  bool possessed = false;
  Seat seat = 0;

  /// In six bits.
  [[nodiscard]] std::uint8_t pack() const {
    return static_cast<std::uint8_t>(owned ? 1U | (possessed ? 2U : 0U) | (seat * 4U) : 0U);
  }
  [[nodiscard]] static Ownership unpack(std::uint64_t bits) {
    return {.owned = (bits & 1U) != 0,
            .possessed = (bits & 3U) == 3,
            .seat = static_cast<Seat>((bits >> 2U) & 15U)};
  }
  friend bool operator==(Ownership, Ownership) = default;
};

// | class:gamma | id | archetype:gamma | placed key:number | owned:1 | possessed:1 | seat:4 |
// `possessed` and `seat` are sent only if owned.
struct SpawnHead {
  std::uint32_t class_index = 0;
  ActorId id{};
  std::uint32_t archetype = 0;  ///< Counts from 1.
  std::uint64_t placed_key = 0;
  Ownership ownership{};
};

// | 0 | for a plain update, or | 1 | is spawn:1 | spawn | has parent:1 | id | has subobjects:1 |
struct UpdateHead {
  /// A spawn holds the whole state: a field that it leaves out has its baseline's value.
  std::optional<SpawnHead> spawn{};
  std::optional<ActorId> parent{};
  bool has_subobjects = false;
};

void write_head(const UpdateHead& head, wire::BitBuffer& out);
/// Reads a head whose first bit, a 1, has been read. Fails the reader if the head names a class or
/// archetype that the layout lacks.
[[nodiscard]] UpdateHead read_full_head(wire::BitReader& reader, const schema::Layout& layout);

/// A message on an actor's channel, or an unreliable call: | kind:3 | tick:24 | the rest |.
/// A client sends only calls, and leaves out `kind` and `tick`.
enum class ActorMessage : std::uint8_t {
  call,    ///< | call:gamma | id | subobject key:number | arguments |
  update,  ///< A reliable update: too large for a packet, or one that a call must not overtake.
  paused,
  resumed,
  whole,
  despawn,  ///< | reason:2 |, always as the channel's final message.
};

struct MessageHead {
  ActorMessage kind = ActorMessage::call;
  Tick tick = 0;
};

void write_message_head(const MessageHead& head, wire::BitBuffer& out);
/// `latest` is the tick of the packet that completed the message.
[[nodiscard]] MessageHead read_message_head(wire::BitReader& reader, Tick latest);

struct CallHead {
  std::uint32_t call = 0;
  SubobjectId target{};  ///< Key 0 for the actor itself.
};

void write_call_head(const CallHead& head, wire::BitBuffer& out);
/// The seat that makes a call `from_viewers`. It follows the arguments.
void write_caller(Seat seat, wire::BitBuffer& out);
[[nodiscard]] std::uint64_t read_caller(wire::BitReader& reader);
/// Fails the reader unless the layout has the call, in that direction.
[[nodiscard]] CallHead read_call_head(wire::BitReader& reader, const schema::Layout& layout,
                                      bool to_server);

}  // namespace throng::protocol
