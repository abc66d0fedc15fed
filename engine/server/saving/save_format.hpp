// What a save and a store hold. Released files must open for good, so nothing here changes without
// a new `save_version`, and a reader for each older one. docs/protocol.md gives the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <throng/types.hpp>

#include "engine/schema/layout.hpp"
#include "engine/wire/transfer.hpp"

namespace throng::server {

inline constexpr std::uint32_t save_version = 1;

/// The names and types of a value's parts, as they were when it was saved. A class is a structure.
struct Shape {
  std::string name{};
  ValueType type = ValueType::structure;
  std::string codec{};  ///< The name of a custom codec.
  std::vector<Shape> parts{};
};

[[nodiscard]] Shape shape_of(const schema::ClassLayout& layout);
[[nodiscard]] Shape shape_of(const schema::CallLayout& call);
/// Reads past one value. Fails the reader if it is malformed.
void skip_value(const Shape& shape, wire::ByteReader& reader);
[[nodiscard]] bool holds_one_value(const Shape& shape, wire::Bytes bytes);

/// The shapes of classes, each under the fingerprint of its bytes.
class Shapes {
 public:
  struct Entry {
    Shape shape{};
    std::vector<std::byte> bytes{};
  };

  /// Each gives the shape's key. The second gives nothing for malformed bytes.
  std::uint64_t add(const Shape& shape);
  std::optional<std::uint64_t> add(wire::Bytes bytes);

  [[nodiscard]] const Entry* find(std::uint64_t key) const;
  /// For a key that was added.
  [[nodiscard]] const Shape& operator[](std::uint64_t key) const { return entries_.at(key).shape; }

 private:
  std::map<std::uint64_t, Entry> entries_;
};

struct SavedSubobject {
  std::uint32_t key = 0;
  std::uint32_t parent = 0;
  schema::Rights needs = 0;
  std::uint64_t shape = 0;
  wire::Bytes values{};
};

/// A field, or a whole subobject, for which some schema had no place.
struct Misfit {
  std::uint32_t key = 0;  ///< Of the subobject that it is or belongs to. 0 for the actor's field.
  bool is_subobject = false;
  std::uint32_t parent = 0;  ///< This and `needs` are a subobject's.
  schema::Rights needs = 0;
  Shape shape{};
  std::string values{};
};

/// The record of one actor. Its bytes point into those that it was read from.
struct SavedActor {
  LastingId id{};  ///< For an actor that is not lasting, a random one that holds within its save.
  std::uint64_t shape = 0;
  wire::Bytes values{};
  // Each of these is left out while it is zero or empty.
  bool passing = false;  ///< Not lasting.
  bool temporary = false;
  bool outlives_owner = false;
  bool had_player = false;
  std::uint8_t switches = 0;
  std::uint32_t team = 0;
  std::uint32_t group = 0;
  std::uint32_t space = 0;
  float cull_distance = 0;
  float priority = 0;
  std::uint64_t placed_key = 0;
  std::uint64_t ends_at_ms = 0;  ///< Of its lifetime, by the store's clock. A save's stands at 0.
  LastingId parent{};
  LastingId owner{};
  LastingId dependency{};
  std::string archetype{};
  std::uint32_t last_key = 0;  ///< The highest that a subobject of it has had.
  std::vector<SavedSubobject> subobjects{};
  std::vector<Misfit> misfits{};
};

void write_record(SavedActor& actor, wire::Encoder& out);
/// Nothing unless it is well formed down to its values, and `shapes` has all that it names.
[[nodiscard]] std::optional<SavedActor> read_record(wire::Bytes record, const Shapes& shapes);

/// What Server::save() gives.
[[nodiscard]] std::vector<std::byte> write_save(std::span<const wire::Bytes> records,
                                                const Shapes& shapes);
struct ReadSave {
  std::vector<wire::Bytes> records{};
  std::vector<SavedActor> actors{};  ///< One for each record.
};
/// Adds the save's shapes. Throws Error, which says what is wrong with the bytes.
[[nodiscard]] ReadSave read_save(wire::Bytes bytes, Shapes& shapes);

}  // namespace throng::server
