#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/client/interpolation/interpolator.hpp"
#include "engine/client/prediction/predicted_spawns.hpp"
#include "engine/client/world/deferred_messages.hpp"
#include "engine/client/world/event_queue.hpp"
#include "engine/client/world/level_actors.hpp"
#include "engine/client/world/reference_tracker.hpp"
#include "engine/client/world/replica_store.hpp"

namespace throng::client {

/// A spawn that the client has turned down, and the server is yet to hear of.
struct Rejection {
  ActorId actor{};
  std::string text{};
  std::uint32_t channel = 0;
  std::uint8_t epoch = 0;
};

/// Applies the server's messages to replicas, and queues the events that tell the game. Every
/// function that takes a reader fails it at bits that are malformed.
class UpdateDecoder {
 public:
  /// The other parts of the ClientWorld. They outlive the decoder.
  struct Parts {
    ReplicaStore& replicas;
    LevelActors& level;
    EventQueue& events;
    ReferenceTracker& references;
    DeferredMessages& deferred;
    Interpolator& interpolator;
    PredictedSpawns& predicted_spawns;
  };

  /// With `report_updates`, each update makes an Updated event.
  UpdateDecoder(const schema::Layout& layout, const Parts& parts, bool report_updates);

  /// Any message but a despawn. `reader` stands after the message's head.
  void apply(Replica& replica, protocol::ActorMessage kind, wire::BitReader& reader);
  /// The quick way, for an update without a head, of a living replica of a class that is_plain().
  /// It queues no event.
  void apply_plain_update(Replica& replica, wire::BitReader& reader) {
    ++updates_applied_;
    protocol::read_plain_fields(*replica.layout, reader, replica.state, replica.position);
    parts_.interpolator.on_update(replica, parts_.events.tick());
  }
  /// `reader` stands after the update's head.
  void apply_update(Replica& replica, const protocol::UpdateHead& head, wire::BitReader& reader);
  /// With a null `replica`, a call to everyone.
  void apply_call(Replica* replica, wire::BitReader& reader);
  /// The replica keeps its state, which the Despawned event points to. The caller destroys it.
  void despawn(Replica& replica, DespawnReason reason);
  void add_rejection(const Replica& replica, std::string text);

  [[nodiscard]] bool reports_updates() const { return report_updates_; }
  [[nodiscard]] std::uint64_t updates_applied() const { return updates_applied_; }
  /// The caller clears it.
  [[nodiscard]] std::vector<Rejection>& rejections() { return rejections_; }

 private:
  /// False, with the spawn rejected, if this client lacks its class or its placed actor.
  [[nodiscard]] bool create_replica(Replica& replica, const protocol::SpawnHead& spawn);
  /// The number of the prediction that the spawn confirms, or 0.
  [[nodiscard]] std::uint32_t confirm_prediction(const Replica& replica,
                                                 const protocol::SpawnHead& spawn);
  void set_ownership(Replica& replica, protocol::Ownership ownership);
  void apply_subobjects(Replica& replica, wire::BitReader& reader);
  void apply_subobject(Replica& replica, const protocol::SubobjectHead& head,
                       wire::BitReader& reader);

  const schema::Layout& layout_;
  Parts parts_;
  bool report_updates_;
  std::uint64_t updates_applied_ = 0;
  std::vector<schema::Object> arguments_;  ///< By call. Empty for one that this client lacks.
  std::vector<Rejection> rejections_;
};

}  // namespace throng::client
