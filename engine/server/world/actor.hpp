#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <throng/types.hpp>

#include "engine/server/world/subobjects.hpp"
#include "relevancy/viewer.hpp"

namespace throng::server {

using relevancy::ActorIndex;
using relevancy::no_actor;

inline constexpr std::uint32_t no_connection = ~std::uint32_t{0};
inline constexpr std::uint32_t no_call = ~std::uint32_t{0};

struct Owner {
  PlayerId player{};
  std::uint32_t connection = no_connection;
  Seat seat = 0;
  bool possessed = false;

  friend bool operator==(const Owner&, const Owner&) = default;
};

/// An actor's links in the ownership or the attachment hierarchy.
struct HierarchyNode {
  ActorIndex parent = no_actor;
  std::vector<ActorIndex> children{};
};

/// The data that few actors use. It is allocated on first use, so the others do not pay for it.
struct Extras {
  struct Member {
    PlayerId player{};
    std::uint8_t sets = 0;  ///< One bit for each audience number that the player is a member of.
  };

  // For the cache, what each encode reads comes first.
  bool reattached = false;  ///< Attached, detached or teleported since the last encode.
  /// With `reattached`: the actor is not about where it was in the world, or was teleported.
  bool jumped = false;
  std::uint8_t switches = 0;
  Tick attached_at = 0;  ///< The last tick that encoded a change of parent or a teleport.
  HierarchyNode attachment;
  Subobjects subobjects;
  HierarchyNode ownership;
  std::vector<Member> members;
  std::uint64_t placed_key = 0;
};

/// The order matters: in every state after `replicated`, the actor is in no view once the current
/// tick has been written.
enum class Lifecycle : std::uint8_t { replicated, tearing_off, pending_destroy, torn_off, free };

/// The kind of id that LastingActors has for an actor. Only a cluster gives out passing ones.
enum class Identity : std::uint8_t { none, passing, lasting };

/// Who decides an actor's state. Unless that is `here`, it is a copy of another server's actor.
enum class Authority : std::uint8_t { here, elsewhere, silent };

struct Actor {
  std::uint32_t generation = 0;
  std::uint32_t class_index = 0;
  std::uint32_t row = 0;  ///< In the ObjectStore of its class.
  Lifecycle lifecycle = Lifecycle::free;
  bool edited = false;
  bool temporary = false;
  /// Torn off. Clients are told so even if the actor is destroyed in the same tick.
  bool torn = false;
  bool overridden = false;  ///< Some player's ViewerSettings name, or once named, the actor.
  /// The greatest lag of `sent` that the actor's SharedUpdate should serve. It falls over time.
  std::uint8_t wanted_lag = 0;
  bool outlives_owner = false;
  Identity identity = Identity::none;
  Authority authority = Authority::here;  ///< While it is `silent`, the actor is paused for all.
  /// A WorldSaver has its present fields and settings. Each change clears this.
  bool saved = false;
  /// The SearchIndex has the slot as it now is. Each edit clears this, and so does a new actor.
  bool indexed = false;
  Tick spawned_at = 0;  ///< 0 until the actor is first encoded.
  std::unique_ptr<Extras> extras{};
  Owner owner{};
  std::uint32_t team = 0;
  std::uint32_t archetype = 0;
  std::uint64_t user_value = 0;
  /// Head of the list of this tick's calls on the actor: an index into TickChanges::calls().
  std::uint32_t first_call = no_call;
  std::uint32_t last_call = no_call;

  [[nodiscard]] bool is_copy() const { return authority != Authority::here; }
  /// Whether it belongs in this server's store.
  [[nodiscard]] bool lasting() const { return identity == Identity::lasting && !is_copy(); }
};

/// The rights of a viewer who has nothing to do with the actor: not its owner, in its team, or one
/// of its members.
[[nodiscard]] inline schema::Rights public_rights(const Actor& actor) {
  return usual_rights |
         (actor.extras ? actor.extras->switches * schema::right_of(Audience::switched) : 0);
}

/// The rights that decide what of the actor's state a viewer is sent.
[[nodiscard]] inline schema::Rights used_rights(const schema::ClassLayout& layout,
                                                const Actor& actor) {
  return layout.audiences | (actor.extras ? actor.extras->subobjects.audiences() : 0);
}

}  // namespace throng::server
