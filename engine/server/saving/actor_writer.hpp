#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/server/saving/saving.hpp"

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
    std::uint64_t clock_ms = 0;
  };

  explicit ActorWriter(const Saving& saving) : saving_(saving) {}

  /// Lets records name an actor that is not lasting.
  void name(ActorId actor, LastingId id) { passing_ids_[actor] = id; }
  /// Asks the cache for the arrays and texts of an actor whose struct is there already.
  void prefetch_contents(ActorIndex index) const;
  /// Valid until the next call.
  [[nodiscard]] wire::Bytes write(ActorIndex index, const Choices& choices);
  /// The name of the last field whose custom codec threw, and which was saved as its default. The
  /// caller clears it.
  [[nodiscard]] std::string& failed_field() { return failed_field_; }

 private:
  [[nodiscard]] LastingActors::Target target_of(SubobjectId reference) const;
  [[nodiscard]] LastingId id_of(ActorIndex index) const;
  void describe_settings(ActorIndex index, const Choices& choices);
  void describe_leftovers(ActorIndex index);
  void write_values(ActorIndex index, bool in_world_frame);
  void write_object(const schema::ClassLayout& layout, const void* object);
  void write_value(const schema::Value& value, const void* memory);
  void write_custom(const schema::Value& value, const void* memory);

  const Saving& saving_;
  std::map<ActorId, LastingId> passing_ids_;
  std::string failed_field_;
  SavedActor saved_;
  wire::Encoder values_;
  std::vector<std::size_t> ends_;  ///< In `values_`: of the actor's, and then of each subobject's.
  std::vector<std::byte> custom_bytes_;
  wire::Encoder record_;
};

}  // namespace throng::server
