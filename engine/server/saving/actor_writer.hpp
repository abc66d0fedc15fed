#pragma once

#include <cstdint>
#include <vector>

#include "engine/schema/object.hpp"
#include "engine/server/saving/value_writer.hpp"

namespace throng::server {

/// Turns actors into records, with the exact values of the game's structs.
class ActorWriter {
 public:
  /// What the caller has decided about one actor.
  struct Choices {
    /// Otherwise it is saved where it is in the world.
    bool keeps_parent = false;
    bool keeps_owner = false;  ///< The actor that owns it.
    bool keeps_placed_key = false;
    bool awaits_player = false;  ///< It has no owner only because that player is on the way.
    std::uint64_t clock_ms = 0;
  };

  explicit ActorWriter(Saving& saving, Naming naming = Naming::known)
      : saving_(saving), writer_(saving, naming) {}

  [[nodiscard]] ValueWriter& values() { return writer_; }
  /// Asks the cache for the arrays and texts of an actor whose struct is there already.
  void prefetch_contents(ActorIndex index) const;
  /// Valid until the next call, as is the next.
  [[nodiscard]] wire::Bytes write(ActorIndex index, const Choices& choices);
  /// Only what any stranger may know. The other fields have their defaults, and the other
  /// subobjects are left out.
  [[nodiscard]] wire::Bytes write_public(ActorIndex index);

 private:
  static constexpr schema::Rights all_rights = ~schema::Rights{0};

  [[nodiscard]] LastingId id_of(ActorIndex index) const;
  void describe_settings(ActorIndex index, const Choices& choices);
  void describe_leftovers(ActorIndex index);
  void write_values(ActorIndex index, bool in_world_frame, schema::Rights rights);
  void write_object(std::uint32_t class_index, const void* object, schema::Rights rights);
  [[nodiscard]] wire::Bytes finish_record();

  Saving& saving_;
  ValueWriter writer_;
  SavedActor saved_;
  wire::Encoder values_;
  std::vector<std::size_t> ends_;  ///< In `values_`: of the actor's, and then of each subobject's.
  std::vector<schema::Object> defaults_;  ///< By class. Filled on first use.
  wire::Encoder record_;
};

}  // namespace throng::server
