#pragma once

#include <cstdint>
#include <unordered_map>

#include "engine/server/saving/saving.hpp"

namespace throng::server {

/// Reads saved values into the game's structs, whose types may have changed since. The bytes must
/// have passed read_record().
class ValueReader {
 public:
  /// What a reference to an absent actor becomes. See LastingActors.
  enum class Absent : std::uint8_t { token, null };

  explicit ValueReader(Saving& saving, Absent absent = Absent::token)
      : saving_(saving), absent_(absent) {}

  /// Says which actor a saved id that is not lasting has become.
  void name(LastingId id, ActorId actor) { passing_actors_[id] = actor; }
  /// None unless name() was given the id.
  [[nodiscard]] ActorId passing_actor(LastingId id) const;

  /// Whether a saved value is of a kind that this one can take at all.
  [[nodiscard]] static bool is_kin(const Shape& shape, const schema::Value& value);
  /// Reads one value, and gives `memory` what fits of it. Returns whether all did.
  bool read(const Shape& shape, wire::ByteReader& reader, const schema::Value& value, void* memory);

 private:
  bool read_parts(const Shape& shape, wire::ByteReader& reader, const schema::Value& value,
                  void* memory);
  void read_reference(wire::ByteReader& reader, const schema::Value& value, void* memory);

  Saving& saving_;
  Absent absent_;
  std::unordered_map<LastingId, ActorId> passing_actors_;
};

/// The value of that name. `guess` is where it is unless the schema has changed.
[[nodiscard]] const schema::Value* find_named(const std::vector<schema::Value>& values,
                                              const std::string& name, std::size_t guess);

}  // namespace throng::server
