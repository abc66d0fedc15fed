#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "base/time.hpp"
#include "engine/client/interpolation/interpolation_buffer.hpp"
#include "engine/protocol/field_reader.hpp"
#include "engine/schema/object.hpp"

namespace throng::client {

struct SubobjectReplica {
  const schema::ClassLayout* layout = nullptr;
  schema::Object object{};  ///< Empty if this side lacks the class.
  protocol::FieldMemory memory{};
};

/// Something that has arrived for an actor and may not be applied yet.
struct DeferredMessage {
  protocol::MessageHead head{};
  wire::BitBuffer bits{};
  Time give_up_at{};  ///< When the message stops waiting for the actors that it refers to.
  bool on_subobjects = false;
  std::vector<SubobjectId>
      lacks{};  ///< Of a call: what it named and was not here at the last look.

  [[nodiscard]] std::size_t weight() const { return sizeof(DeferredMessage) + bits.bytes().size(); }
};

/// The parts of a Replica that most never use, allocated on demand.
struct ReplicaExtras {
  schema::Object object;  ///< The state, if it does not fit in Replica::small_state.
  protocol::FieldMemory memory;
  schema::Baseline placed_baseline;
  ActorId parent{};
  std::unique_ptr<InterpolationBuffer> buffer;  ///< If its class is interpolated.
  std::map<std::uint32_t, SubobjectReplica> subobjects;
  std::vector<std::uint64_t> targets;  ///< The actors that it refers to.
  std::unique_ptr<std::deque<DeferredMessage>> deferred;
  std::size_t deferred_updates = 0;
  std::size_t deferred_on_subobjects = 0;
};

/// A client's copy of one actor. For the cache, a small state is stored inline, so that an update
/// touches one place in memory.
struct Replica {
  enum class Stage : std::uint8_t {
    awaiting_spawn,  ///< The channel is unused, or its spawn is deferred.
    alive,
    ignored,  ///< Rejected. Its updates are passed over until its despawn.
  };

  const schema::ClassLayout* layout = nullptr;  ///< Null while the channel is unused.
  void* state = nullptr;
  ActorId id{};
  std::uint64_t user_value = 0;
  std::unique_ptr<ReplicaExtras> extras{};
  schema::Steps position{};
  std::uint32_t channel = 0;
  Stage stage = Stage::awaiting_spawn;
  protocol::Ownership ownership{};
  bool paused = false;
  bool held_by_game = false;
  std::uint8_t epoch = 0;  ///< Of the actor channel. It outlasts the actor.
  alignas(16) std::array<std::byte, 32> small_state{};

  Replica() = default;
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  ~Replica() { destroy_state(); }

  void create_state() {
    const schema::ObjectType& type = layout->object;
    // A replica that delays events may be parked, and the game may hold a pointer to its state.
    if (type.size <= small_state.size() && type.alignment <= 16 && !layout->delays_events()) {
      state = small_state.data();
      type.construct(state);
    } else {
      ensure_extras().object = schema::Object(type);
      state = extras->object.get();
    }
    if (protocol::FieldMemory::needed_for(*layout)) {
      ensure_extras().memory.fields.resize(layout->fields.size());
    }
  }

  void destroy_state() {
    if (state == small_state.data()) {
      layout->object.destroy(state);
    }
    state = nullptr;
    extras.reset();
  }

  ReplicaExtras& ensure_extras() {
    if (!extras) {
      extras = std::make_unique<ReplicaExtras>();
    }
    return *extras;
  }

  [[nodiscard]] bool has_deferred() const { return extras && extras->deferred; }
  /// Whether nothing can hold up an update without a head, which then need not be scanned first.
  [[nodiscard]] bool applies_at_once() const {
    return stage == Stage::alive && !held_by_game && !has_deferred() && !layout->has_assets;
  }

  /// Null unless it has that subobject, and this client has the subobject's class.
  [[nodiscard]] const SubobjectReplica* find_subobject(std::uint32_t key) const {
    if (!extras) {
      return nullptr;
    }
    const auto found = extras->subobjects.find(key);
    return found != extras->subobjects.end() && found->second.layout->local ? &found->second
                                                                            : nullptr;
  }
};

}  // namespace throng::client
