#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/server/saving/saving.hpp"

namespace throng::server {

/// Which actors a written reference can name. One to any other is written as null.
enum class Naming : std::uint8_t {
  known,  ///< Those that have an id, or were given one with ValueWriter::name().
  any,    ///< For another server: an actor that has no id gets a passing one.
};

/// Writes the exact values of the game's structs, for a ValueReader.
class ValueWriter {
 public:
  ValueWriter(Saving& saving, Naming naming) : saving_(saving), naming_(naming) {}

  /// Lets references name an actor that is not lasting.
  void name(ActorId actor, LastingId id) { passing_ids_[actor] = id; }
  [[nodiscard]] LastingActors::Target target_of(SubobjectId reference) const;
  void write(const schema::Value& value, const void* memory, wire::Encoder& out);
  /// The name of the last field whose custom codec threw, and which was written as its default. The
  /// caller clears it.
  [[nodiscard]] std::string& failed_field() { return failed_field_; }

 private:
  void write_custom(const schema::Value& value, const void* memory, wire::Encoder& out);

  Saving& saving_;
  Naming naming_;
  std::map<ActorId, LastingId> passing_ids_;
  std::string failed_field_;
  std::vector<std::byte> custom_bytes_;
};

}  // namespace throng::server
