#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/prefetch.hpp"
#include "engine/server/world/actor_table.hpp"

namespace throng::server {

/// A call that the game made in this tick, encoded once for all who get it.
struct QueuedCall {
  std::uint32_t call = 0;
  std::uint32_t subobject = 0;
  schema::Rights needs = 0;  ///< The rights that a viewer needs to see the subobject.
  std::uint32_t connection = no_connection;  ///< For a call to the owner.
  std::uint32_t next = no_call;              ///< The next call on the same actor.
  std::size_t first_byte = 0;
  std::size_t size = 0;
};

/// The tick's changes that replicators must act on at once, without waiting for their next gather:
/// flagged actors, and the game's calls. World::end_tick() clears them.
class TickChanges {
 public:
  /// Connections that hold the actor must test its relevancy, and work out their rights to it.
  static constexpr std::uint8_t recheck = 1;
  /// A recheck, and connections that do not hold the actor may now find it relevant.
  static constexpr std::uint8_t relevancy_change = 2;
  /// The actor's next update goes at once, and before ordinary ones.
  static constexpr std::uint8_t forced = 4;
  /// The actor has changed after `ticks_awake` or more without a change.
  static constexpr std::uint8_t woken = 8;
  static constexpr std::uint8_t called = 16;

  struct OwnerCall {
    std::uint32_t connection = 0;
    ActorIndex actor = 0;
  };

  void reserve_actors(std::size_t count) { flags_.resize(count); }

  void add(ActorIndex actor, std::uint8_t flags) {
    if (flags_[actor] == 0) {
      actors_.push_back(actor);
    }
    if ((flags & ~flags_[actor] & relevancy_change) != 0) {
      relevancy_changes_.push_back(actor);
    }
    flags_[actor] |= flags | ((flags & relevancy_change) != 0 ? recheck : 0);
  }

  void add_call(ActorIndex index, Actor& actor, QueuedCall call, wire::Bytes bytes) {
    const auto number = static_cast<std::uint32_t>(calls_.size());
    (actor.first_call == no_call ? actor.first_call : calls_[actor.last_call].next) = number;
    actor.last_call = number;
    call.first_byte = call_bytes_.size();
    call.size = bytes.size();
    calls_.push_back(call);
    call_bytes_.insert(call_bytes_.end(), bytes.begin(), bytes.end());
    if (call.connection == no_connection) {
      add(index, called);
    } else {
      owner_calls_.push_back({.connection = call.connection, .actor = index});
    }
  }

  void add_broadcast(std::uint32_t call, wire::Bytes bytes) {
    broadcasts_.push_back({.call = call, .first_byte = call_bytes_.size(), .size = bytes.size()});
    call_bytes_.insert(call_bytes_.end(), bytes.begin(), bytes.end());
  }

  void clear(ActorTable& actors) {
    for (const ActorIndex actor : actors_) {
      flags_[actor] = 0;
      actors[actor].first_call = no_call;
    }
    for (const OwnerCall& call : owner_calls_) {
      actors[call.actor].first_call = no_call;
    }
    actors_.clear();
    relevancy_changes_.clear();
    owner_calls_.clear();
    calls_.clear();
    broadcasts_.clear();
    call_bytes_.clear();
  }

  [[nodiscard]] std::uint8_t flags(ActorIndex actor) const { return flags_[actor]; }
  void prefetch(ActorIndex actor) const { prefetch_memory(&flags_[actor]); }
  [[nodiscard]] std::span<const ActorIndex> actors() const { return actors_; }
  [[nodiscard]] std::span<const ActorIndex> relevancy_changes() const { return relevancy_changes_; }
  /// The calls to owners. Such a call flags no actor, since it concerns one connection alone.
  [[nodiscard]] std::span<const OwnerCall> owner_calls() const { return owner_calls_; }
  [[nodiscard]] std::span<const QueuedCall> calls() const { return calls_; }
  /// The calls to everyone, which are on no actor.
  [[nodiscard]] std::span<const QueuedCall> broadcasts() const { return broadcasts_; }
  [[nodiscard]] const QueuedCall& call(std::uint32_t number) const { return calls_[number]; }
  [[nodiscard]] wire::Bytes bytes(const QueuedCall& call) const {
    return std::span(call_bytes_).subspan(call.first_byte, call.size);
  }

 private:
  std::vector<std::uint8_t> flags_;
  std::vector<ActorIndex> actors_;
  std::vector<ActorIndex> relevancy_changes_;
  std::vector<OwnerCall> owner_calls_;
  std::vector<QueuedCall> calls_;
  std::vector<QueuedCall> broadcasts_;
  std::vector<std::byte> call_bytes_;
};

}  // namespace throng::server
