#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/schema/layout.hpp"
#include "engine/server/world/encoded_array.hpp"
#include "engine/server/world/position_track.hpp"
#include "engine/server/world/recipient.hpp"

namespace throng::server {

/// One worker's memory and results while it encodes.
struct EncodeContext {
  Tick tick = 0;
  Tick elapsed = 1;  ///< Ticks since the last tick that ran.
  std::uint64_t clamps = 0;
  wire::BitBuffer bits;
  std::vector<AssetId> assets;  ///< Those that `bits` names.
  EncodedArray::Scratch array;
  std::vector<std::byte> custom_bytes;  ///< For schema::encode().
};

/// The objects of one class, one in each row: the game's structs, and each field's bits and change
/// tick as last encoded. Different rows may be encoded at the same time.
class ObjectStore {
 public:
  struct Change {
    bool any = false;
    bool moved = false;
  };

  /// A plain update, with its head, in two words of `wire::word_bits`.
  struct Packed {
    std::array<std::uint64_t, 2> words{};
    unsigned bits = 0;         ///< 0 if no field is present.
    unsigned position_at = 0;  ///< The bit at which the position starts, or 0 if it is absent.
    Tick valid_from = 0;       ///< The earliest `sent` that gives the same fields.
    bool fits = false;  ///< If not, the other members mean nothing, and only write() will do.
  };

  explicit ObjectStore(const schema::ClassLayout& layout);
  ObjectStore(const ObjectStore&) = delete;
  ObjectStore& operator=(const ObjectStore&) = delete;
  ~ObjectStore();

  /// Returns the row of a new object: a copy of `from`, or the default if `from` is null. Its
  /// encoded fields start as `baseline`.
  [[nodiscard]] std::uint32_t create(const void* from, const schema::Baseline& baseline);
  void release(std::uint32_t row);

  /// The game's struct. Its address is stable until release().
  [[nodiscard]] void* state(std::uint32_t row) const {
    return chunks_[row / chunk_rows] + ((row % chunk_rows) * layout_.object.size);
  }
  [[nodiscard]] const schema::ClassLayout& layout() const { return layout_; }
  /// The position as last encoded.
  [[nodiscard]] Vec3 position(std::uint32_t row) const;
  /// The tick of a field's last change, or 0.
  [[nodiscard]] Tick changed(std::uint32_t row, std::size_t index) const {
    return fields_[first_field(row) + index].changed;
  }
  /// A field's whole value, as schema::encode() writes it.
  void write_value(std::uint32_t row, std::size_t index, wire::BitBuffer& out) const;

  /// For the cache, ahead of encode_changes().
  void prefetch(std::uint32_t row) const;
  /// For the cache, ahead of write() or pack().
  void prefetch_encoded(std::uint32_t row) const;

  Change encode_changes(std::uint32_t row, EncodeContext& encoding);
  /// Makes the position count as changed, and be sent whole instead of as its low bits.
  void teleport_position(std::uint32_t row, Tick tick);
  /// Makes a field count as changed. It is sent only if another field really has changed.
  void mark_changed(std::uint32_t row, std::size_t index, Tick tick) {
    fields_[first_field(row) + index].changed = tick;
  }
  /// Gives a narrow field these bits, as if encode_changes() had found them.
  void set_bits(std::uint32_t row, std::size_t index, std::uint64_t bits, Tick tick) {
    fields_[first_field(row) + index] = {.changed = tick, .bits = bits};
  }
  /// Makes every field travel in a spawn, for an object that has lost its baseline.
  void mark_all_changed(std::uint32_t row, Tick tick);

  /// The tick of the last change to any array, or 0.
  [[nodiscard]] Tick arrays_changed(std::uint32_t row) const {
    Tick last = 0;
    for (std::size_t index = 0; layout_.arrays != 0 && index < field_count_; ++index) {
      last = std::max(last, shapes_[index].is_array ? changed(row, index) : 0);
    }
    return last;
  }
  /// For a class with a position.
  [[nodiscard]] const PositionTrack& track(std::uint32_t row) const { return tracks_[row]; }
  /// See PositionTrack::valid_from(). All are 1 for a class without a position.
  [[nodiscard]] std::array<Tick, 3> tiers_valid_from(std::uint32_t row) const {
    return layout_.position ? tracks_[row].valid_from() : std::array<Tick, 3>{1, 1, 1};
  }

  /// The quick way to what write() gives for a client that has the object and does not predict it:
  /// the fields changed after `sent`, with a position of this `tier`. Packed::valid_from is at
  /// least `valid_from`.
  [[nodiscard]] Packed pack(std::uint32_t row, Tick sent, schema::Rights rights, unsigned tier,
                            Tick valid_from) const;
  /// A spawn leaves out narrow fields equal to `baseline`. `with_position` sends the position and
  /// the built-in motion field even if they are unchanged. Returns whether any field was written,
  /// and appends the assets that those fields name.
  bool write(std::uint32_t row, Recipient& recipient, const schema::Baseline* baseline,
             bool with_position, wire::BitBuffer& out, std::vector<AssetId>& assets) const;

 private:
  static constexpr std::uint32_t chunk_rows = 64;

  struct Field {
    Tick changed = 0;  ///< 0 while the field has its baseline's value.
    std::uint64_t bits = 0;
  };

  /// What pack() needs to know of a field.
  struct Shape {
    schema::Rights right = 0;  ///< None for a field that only a spawn has.
    std::uint8_t bits = 0;
    bool is_position = false;
    bool is_large = false;
    bool is_array = false;
  };

  void add_row();
  bool encode_large(std::uint32_t row, const schema::Value& value, const void* memory,
                    EncodeContext& encoding);
  void write_field(std::uint32_t row, std::size_t index, Recipient& recipient,
                   wire::BitBuffer& out) const;

  [[nodiscard]] std::size_t first_field(std::uint32_t row) const { return row * field_count_; }
  [[nodiscard]] std::size_t wide_index(std::uint32_t row, const schema::Value& value) const {
    return (std::size_t{row} * layout_.wide_fields) + value.store_index;
  }
  [[nodiscard]] std::size_t array_index(std::uint32_t row, const schema::Value& value) const {
    return (std::size_t{row} * layout_.arrays) + value.store_index;
  }

  const schema::ClassLayout& layout_;
  std::size_t field_count_;
  std::vector<Shape> shapes_;
  std::vector<std::byte*> chunks_;
  std::vector<Field> fields_;
  std::vector<PositionTrack> tracks_;
  std::vector<wire::BitBuffer> wide_;
  std::vector<EncodedArray> arrays_;
  std::vector<bool> live_;
  std::vector<std::uint32_t> free_rows_;
};

}  // namespace throng::server
