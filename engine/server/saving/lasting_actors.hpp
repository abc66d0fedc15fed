#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/link/crypto/crypto.hpp"
#include "engine/server/saving/save_format.hpp"
#include "engine/server/world/world.hpp"

namespace throng::server {

/// The ids of the lasting actors, and the references between them. In a cluster, any actor that
/// another server hears of has an id too.
///
/// While its target is absent, an ActorId in a lasting actor holds a *token*: generation 0, so that
/// it reads as null, and a slot that stands for the target's LastingId. The token stays with the
/// value wherever the game moves or copies it, and is turned back when the target returns.
class LastingActors {
 public:
  /// An actor or, with a key, its subobject.
  struct Target {
    LastingId id{};
    std::uint32_t key = 0;
    friend auto operator<=>(const Target&, const Target&) = default;
  };

  enum Link : std::uint8_t { parent_link, owner_link, dependency_link };

  /// What a restored actor has that the world cannot show. It is saved with the actor again.
  struct Leftovers {
    std::vector<Misfit> misfits{};
    std::array<LastingId, 3> links{};  ///< By Link: to actors that are absent.
  };

  LastingActors(World& world, link::Random random);

  [[nodiscard]] LastingId new_id();
  /// No actor that is here may have the id.
  void add(ActorIndex index, LastingId id, Identity identity = Identity::lasting);
  /// The actor's id. If it has none, it gets a passing one.
  LastingId identify(ActorIndex index);
  /// For any actor, before it is destroyed or put away.
  void remove(ActorIndex index);

  /// None unless it has one.
  [[nodiscard]] LastingId id_of(ActorIndex index) const {
    return world_.actor(index).identity == Identity::none ? LastingId{} : ids_[index];
  }
  void prefetch(ActorIndex index) const { prefetch_memory(&ids_[index]); }
  /// `no_actor` unless it is here, if only as a copy.
  [[nodiscard]] ActorIndex find(LastingId id) const;
  /// Whether it is here, and is no copy.
  [[nodiscard]] bool holds(LastingId id) const {
    const ActorIndex index = find(id);
    return index != no_actor && !world_.actor(index).is_copy();
  }
  /// What a reference names, whether that is here, has gone in this tick, or is a token's. None
  /// unless it has an id.
  [[nodiscard]] Target target_of(SubobjectId reference) const;
  /// The target if it is here, and otherwise a token.
  [[nodiscard]] SubobjectId reference_to(Target target);

  /// Null if it has none.
  [[nodiscard]] const Leftovers* leftovers(ActorIndex index) const;
  [[nodiscard]] Leftovers& edit_leftovers(ActorIndex index) { return leftovers_[index]; }
  void forget_leftovers(ActorIndex index) { leftovers_.erase(index); }
  /// False if that would make a cycle, attach what has no position, or tie a copy to what is none.
  bool link(ActorIndex index, Link kind, ActorIndex target);

  /// Call once restored actors are whole: mends their references, and those to them.
  void on_restored(std::span<const ActorId> actors);
  /// Call before the world is saved or encoded: follows the game's edits, and the departures.
  void end_tick();

 private:
  struct Referrer {
    std::vector<SubobjectId> references{};  ///< As they were at the last look.
    std::vector<LastingId> targets{};
  };

  /// Calls `visit(reference)` for each in the actor and its subobjects, and stores what it returns.
  template <class Visit>
  void rewrite_references(ActorIndex index, Visit visit);
  [[nodiscard]] bool may_refer(ActorIndex index) const;
  /// Makes each of the actor's references and links true, and files it under their targets.
  void mend(ActorIndex index);
  void list_referrers_of(LastingId id, std::vector<ActorIndex>& list) const;
  /// Mends each once, however often it is listed.
  void mend_all(std::vector<ActorIndex>& list);
  void unfile(ActorIndex index);

  World& world_;
  link::Random random_;
  std::vector<LastingId> unused_ids_;
  /// By class: the declared fields that hold references.
  std::vector<std::vector<const schema::Value*>> reference_fields_;

  std::vector<LastingId> ids_;  ///< By actor.
  std::unordered_map<LastingId, ActorIndex> by_id_;
  std::map<ActorId, LastingId> departed_;  ///< Since the last end_tick().
  std::vector<Target> tokens_;
  std::map<Target, std::uint32_t> token_numbers_;
  std::unordered_map<ActorIndex, Referrer> referrers_;
  std::set<std::pair<LastingId, ActorIndex>> referrers_by_target_;
  std::unordered_map<ActorIndex, Leftovers> leftovers_;
  std::vector<SubobjectId> scratch_;
};

}  // namespace throng::server
