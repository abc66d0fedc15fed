// Encodes and decodes a value of any type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <throng/types.hpp>

#include "engine/schema/layout.hpp"
#include "engine/wire/bits.hpp"

namespace throng::schema {

/// Is called for each reference and asset that is decoded, and decides whether it reads as null.
class Resolver {
 public:
  Resolver() = default;
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  virtual ~Resolver() = default;

  /// Key 0 stands for the actor itself. False makes the reference null.
  virtual bool resolves(SubobjectId target) = 0;
  virtual bool resolves(AssetId asset) = 0;
};

/// Leaves every reference and asset as it was encoded.
class KeepAll final : public Resolver {
 public:
  bool resolves(SubobjectId /*target*/) override { return true; }
  bool resolves(AssetId /*asset*/) override { return true; }
};

/// Makes every reference and asset null, for a reader that only passes over values.
class ResolveNone final : public Resolver {
 public:
  bool resolves(SubobjectId /*target*/) override { return false; }
  bool resolves(AssetId /*asset*/) override { return false; }
};

// Actor id: | generation:number | and unless that is 0 | slot:number |
void write_actor_id(ActorId actor, wire::BitBuffer& out);
[[nodiscard]] ActorId read_actor_id(wire::BitReader& reader);
[[nodiscard]] std::uint32_t read_number32(wire::BitReader& reader);

/// `memory` points to the value itself, not to the struct that contains it. A value that is not
/// `bound` is sent as the server's default.
void encode(const Value& value, const void* memory, wire::BitBuffer& out, std::uint64_t& clamps);
/// For workers, whose threads change: a custom codec writes into `custom_bytes`, and not into a
/// buffer that belongs to the calling thread.
void encode(const Value& value, const void* memory, wire::BitBuffer& out, std::uint64_t& clamps,
            std::vector<std::byte>& custom_bytes);

/// With null `memory`, only skips the value. Fails the reader at bits that are out of range, which
/// may leave the value half written. Returns whether the value changed.
bool decode(const Value& value, wire::BitReader& reader, void* memory, Resolver& resolver);

/// Whether no number in the value is an infinity or a NaN. It cannot see into a custom codec's
/// type.
[[nodiscard]] bool is_finite(const Value& value, const void* memory);

/// The value's place in the struct that holds it, or null if there is none on this side.
inline void* place_in(void* holder, const Value& value) {
  return holder != nullptr && value.bound ? static_cast<std::byte*>(holder) + value.offset
                                          : nullptr;
}

inline const void* item_of(const Value& value, const void* container, std::size_t index) {
  // NOLINTNEXTLINE(*-const-cast): `at` only finds the item, and one function serves both uses.
  return value.container.at(const_cast<void*>(container), index);
}

/// Reads the item count of an encoded array, and leaves the reader at the first item.
[[nodiscard]] std::size_t read_item_count(const Value& array, wire::BitReader& reader);

/// Encodes every field of an object. Ids mean nothing until the server has sent them, so a field
/// that contains a reference or an asset gets the class's default. So does a built-in field.
[[nodiscard]] Baseline encode_baseline(const ClassLayout& layout, const void* object);

/// Appends the assets that an encoded value names.
void list_assets(const Value& value, wire::BitReader bits, std::vector<AssetId>& assets);

}  // namespace throng::schema
