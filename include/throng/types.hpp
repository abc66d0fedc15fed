// Ids and small values that the whole API shares.
#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>  // Also for std::hash.

#include <throng/detail/texts.hpp>

namespace throng {

/// A step of the server's clock. The first is 1. Numbers follow time, so an overrun skips some.
using Tick = std::uint64_t;

struct Vec3 {
  float x = 0;
  float y = 0;
  float z = 0;
  friend bool operator==(Vec3, Vec3) = default;
};

struct Quat {
  float x = 0;
  float y = 0;
  float z = 0;
  float w = 1;
  friend bool operator==(Quat, Quat) = default;
};

/// Where an actor is in the world, and how it is turned. An Angle gives a turn about z.
struct Pose {
  Vec3 position{};
  Quat rotation{};
};

/// For a world so large that a float is too coarse: 10 km out, it has steps of a millimetre.
struct PreciseVec3 {
  double x = 0;
  double y = 0;
  double z = 0;
  friend bool operator==(PreciseVec3, PreciseVec3) = default;
};

struct PrecisePose {
  PreciseVec3 position{};
  Quat rotation{};
};

/// Names one actor, on the server and on every client. A stale id is detected.
struct ActorId {
  std::uint32_t slot = 0;        ///< Handed out from 0 upward and reused, so it can index an array.
  std::uint32_t generation = 0;  ///< 0 means no actor.
  explicit operator bool() const { return generation != 0; }
  friend std::strong_ordering operator<=>(ActorId, ActorId) = default;
};

/// Names one lasting actor for good, across saves and restarts. It is random. As a field it needs
/// no codec.
struct LastingId {
  std::uint64_t high = 0;
  std::uint64_t low = 0;  ///< Both 0 mean no actor.
  explicit operator bool() const { return (high | low) != 0; }
  friend std::strong_ordering operator<=>(LastingId, LastingId) = default;
};

/// Names one subobject of an actor, on the server and on every client.
struct SubobjectId {
  ActorId actor{};
  std::uint32_t key = 0;  ///< Never reused within its actor; 0 means no subobject.
  explicit operator bool() const { return key != 0; }
  friend std::strong_ordering operator<=>(SubobjectId, SubobjectId) = default;
};

/// Stands for a name that Server::asset() was given. A client is sent the name once.
struct AssetId {
  std::uint32_t number = 0;  ///< 0 means no asset.
  explicit operator bool() const { return number != 0; }
  friend bool operator==(AssetId, AssetId) = default;
};

/// Names one player. A connection carries one, or several for split screen.
struct PlayerId {
  std::uint32_t slot = 0;
  std::uint32_t generation = 0;  ///< 0 means no player.
  explicit operator bool() const { return generation != 0; }
  friend std::strong_ordering operator<=>(PlayerId, PlayerId) = default;
};

/// Names a class of one Schema.
struct ClassId {
  std::uint32_t number = 0;  ///< Counts from 1 in order of declaration; 0 means no class.
  explicit operator bool() const { return number != 0; }
  friend bool operator==(ClassId, ClassId) = default;
};

/// Names a preset of one class of one Schema.
struct ArchetypeId {
  ClassId class_id{};
  std::uint32_t number = 0;  ///< Counts from 1 within the class; 0 means no archetype.
  explicit operator bool() const { return number != 0; }
  friend bool operator==(ArchetypeId, ArchetypeId) = default;
};

/// Names a message channel of one Schema.
struct ChannelId {
  std::uint32_t number = 0;  ///< Counts from 1 in order of declaration; 0 means no channel.
  explicit operator bool() const { return number != 0; }
  friend bool operator==(ChannelId, ChannelId) = default;
};

/// A player's place on their connection. Seat 0 is the player who connected.
using Seat = std::uint8_t;

/// Who drives an actor, as a client sees it. On the server it is always `authority`.
enum class Role : std::uint8_t {
  simulated,   ///< It follows the server.
  autonomous,  ///< A player of this client possesses it.
  authority,   ///< It was torn off, and what happens to it now is up to this side.
};

/// Whether a call or message was queued. With anything but `ok`, nothing of it is sent.
/// More may be added.
enum class Status : std::uint8_t {
  ok,
  too_large,    ///< Past the size limit for one message.
  queue_full,   ///< Too much is waiting to be sent. Try again later.
  gone,         ///< The connection, player or actor is not there (any more).
  not_owner,    ///< A client may call only on actors that it owns.
  unsupported,  ///< The server's schema has no such call or channel, or the call is for another
                ///< class.
};

[[nodiscard]] std::string_view to_string(Status status);

}  // namespace throng

template <>
struct std::hash<throng::ActorId> {
  std::size_t operator()(throng::ActorId id) const noexcept {
    return id.slot + (std::size_t{id.generation} * 0x9E3779B1U);
  }
};

template <>
struct std::hash<throng::PlayerId> {
  std::size_t operator()(throng::PlayerId id) const noexcept {
    return id.slot + (std::size_t{id.generation} * 0x9E3779B1U);
  }
};

template <>
struct std::hash<throng::LastingId> {
  std::size_t operator()(throng::LastingId id) const noexcept {
    return std::hash<std::uint64_t>()(id.high ^ id.low);
  }
};

// These are partial, so that a game's own specialization for one of these ids takes their place.
// NOLINTBEGIN(bugprone-std-namespace-modification): each is only for types of ours.
template <std::same_as<throng::SubobjectId> Id>
struct std::hash<Id> {
  std::size_t operator()(Id id) const noexcept {
    return std::hash<throng::ActorId>()(id.actor) + (std::size_t{id.key} * 0x85EBCA6BU);
  }
};

template <std::same_as<throng::ArchetypeId> Id>
struct std::hash<Id> {
  std::size_t operator()(Id id) const noexcept {
    return id.number + (std::size_t{id.class_id.number} * 0x9E3779B1U);
  }
};

template <class Id>
  requires std::same_as<Id, throng::AssetId> || std::same_as<Id, throng::ClassId> ||
           std::same_as<Id, throng::ChannelId>
struct std::hash<Id> {
  std::size_t operator()(Id id) const noexcept { return id.number; }
};
// NOLINTEND(bugprone-std-namespace-modification)
