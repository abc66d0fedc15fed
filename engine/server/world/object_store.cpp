#include "engine/server/world/object_store.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "base/prefetch.hpp"
#include "engine/schema/field_plan.hpp"
#include "engine/schema/object.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::server {
namespace {

using schema::Storage;
using schema::Value;

/// Writes the bits that say which fields are present, and calls `write(index)` for each that is.
template <class IsDue, class Write>
bool write_present(std::size_t count, IsDue is_due, wire::BitBuffer& out, Write write) {
  bool any = false;
  for (std::size_t first = 0; first < count; first += protocol::field_group) {
    const std::size_t size = std::min(protocol::field_group, count - first);
    unsigned present = 0;
    for (std::size_t index = 0; index < size; ++index) {
      present |= (is_due(first + index) ? 1U : 0U) << index;
    }
    any = any || present != 0;
    if (count > protocol::field_group) {
      out.flag(present != 0);
      if (present == 0) {
        continue;
      }
    }
    // The bits of absent fields are written together with the next field's.
    std::size_t next = 0;
    for (; present != 0; present &= present - 1) {
      const auto index = static_cast<unsigned>(std::countr_zero(present));
      const auto absent = static_cast<unsigned>(index - std::exchange(next, index + 1));
      out.write({.value = std::uint64_t{1} << absent, .size = absent + 1});
      write(first + index);
    }
    out.write({.size = static_cast<unsigned>(size - next)});
  }
  return any;
}

/// Up to 128 bits, in registers. Bits beyond those are garbage, and only `size` counts them.
struct DoubleWord {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  unsigned size = 1;  ///< The head of a plain update is one zero.

  void put(std::uint64_t value, unsigned at) {
    if (at < 64) [[likely]] {
      low |= value << at;
      high |= value >> (64 - at);
    } else {
      high |= value << (at % 64);
    }
  }
  [[nodiscard]] std::array<std::uint64_t, 2> words() const {
    const std::uint64_t rest = (low >> wire::word_bits) | (high << (64 - wire::word_bits));
    return {wire::low_bits(low, wire::word_bits), wire::low_bits(rest, wire::word_bits)};
  }
};

}  // namespace

ObjectStore::ObjectStore(const schema::ClassLayout& layout)
    : layout_(layout), field_count_(layout.fields.size()) {
  for (const Value& value : layout.fields) {
    const bool narrow = value.storage == Storage::narrow;
    shapes_.push_back(
        {.right = value.audience == Audience::initial_only ? 0 : value.right,
         .bits = static_cast<std::uint8_t>(narrow ? value.fixed_bits : wire::word_bits),
         .is_position = value.storage == Storage::position,
         .is_large = !narrow,
         .is_array = value.storage == Storage::array});
  }
}

ObjectStore::~ObjectStore() {
  for (std::uint32_t row = 0; row < live_.size(); ++row) {
    if (live_[row]) {
      layout_.object.destroy(state(row));
    }
  }
  for (std::byte* chunk : chunks_) {
    ::operator delete(chunk, std::align_val_t{layout_.object.alignment});
  }
}

void ObjectStore::add_row() {
  const std::size_t rows = live_.size() + 1;
  if (rows > chunks_.size() * chunk_rows) {
    chunks_.push_back(static_cast<std::byte*>(::operator new(
        chunk_rows * layout_.object.size, std::align_val_t{layout_.object.alignment})));
  }
  fields_.resize(rows * field_count_);
  tracks_.resize(layout_.position ? rows : 0);
  wide_.resize(rows * layout_.wide_fields);
  arrays_.resize(rows * layout_.arrays);
  live_.push_back(false);
  free_rows_.push_back(static_cast<std::uint32_t>(rows - 1));
}

std::uint32_t ObjectStore::create(const void* from, const schema::Baseline& baseline) {
  if (free_rows_.empty()) {
    add_row();
  }
  const std::uint32_t row = free_rows_.back();
  free_rows_.pop_back();
  layout_.object.construct(state(row));
  live_[row] = true;
  if (from != nullptr) {
    layout_.object.assign(state(row), from);
  }
  for (std::size_t index = 0; index < field_count_; ++index) {
    const Value& value = layout_.fields[index];
    wire::BitReader reader = baseline[index].reader();
    fields_[first_field(row) + index] = {.bits = reader.read(value.fixed_bits)};
    if (value.storage == Storage::position) {
      tracks_[row] = PositionTrack(schema::read_position(reader));
    } else if (value.storage == Storage::wide) {
      wide_[wide_index(row, value)] = baseline[index];
    } else if (value.storage == Storage::array) {
      arrays_[array_index(row, value)].start(value, baseline[index]);
    }
  }
  return row;
}

void ObjectStore::release(std::uint32_t row) {
  layout_.object.destroy(state(row));
  std::fill_n(arrays_.begin() + (std::ptrdiff_t{row} * layout_.arrays), layout_.arrays,
              EncodedArray());
  live_[row] = false;
  free_rows_.push_back(row);
}

Vec3 ObjectStore::position(std::uint32_t row) const {
  if (!layout_.position) {
    return {};
  }
  const double step = layout_.fields[*layout_.position].step;
  const auto [x, y, z] = tracks_[row].steps();
  return {.x = static_cast<float>(x * step),
          .y = static_cast<float>(y * step),
          .z = static_cast<float>(z * step)};
}

void ObjectStore::prefetch(std::uint32_t row) const {
  prefetch_memory(state(row), std::min<std::size_t>(layout_.object.size, 4 * cache_line_bytes));
  prefetch_encoded(row);
}

void ObjectStore::prefetch_encoded(std::uint32_t row) const {
  const Field* fields = fields_.data() + first_field(row);
  prefetch_memory(fields, fields + std::min<std::size_t>(field_count_, 16));
  if (layout_.position) {
    prefetch_object(tracks_[row]);
  }
}

ObjectStore::Change ObjectStore::encode_changes(std::uint32_t row, EncodeContext& encoding) {
  const void* object = state(row);
  Field* field = fields_.data() + first_field(row);
  Change change;
  for (const Value& value : layout_.fields) {
    const void* memory = schema::at(object, value.offset);
    bool changed = false;
    if (value.storage == Storage::narrow) {
      const std::uint64_t bits = schema::encode_field(value, memory, encoding.clamps);
      changed = std::exchange(field->bits, bits) != bits;
    } else if (value.storage == Storage::position) {
      PositionTrack& track = tracks_[row];
      changed = track.move(schema::quantize_field(value, memory, track.steps(), encoding.clamps),
                           encoding.tick, encoding.elapsed);
      change.moved = changed;
    } else {
      changed = encode_large(row, value, memory, encoding);
    }
    field->changed = changed ? encoding.tick : field->changed;
    change.any = change.any || changed;
    ++field;
  }
  return change;
}

bool ObjectStore::encode_large(std::uint32_t row, const Value& value, const void* memory,
                               EncodeContext& encoding) {
  if (value.storage == Storage::array) {
    return arrays_[array_index(row, value)].encode_changes(
        value, memory, encoding.tick, encoding.array, encoding.clamps, encoding.custom_bytes);
  }
  encoding.bits.clear();
  schema::encode(value, memory, encoding.bits, encoding.clamps, encoding.custom_bytes);
  wire::BitBuffer& kept = wide_[wide_index(row, value)];
  if (kept == encoding.bits) {
    return false;
  }
  kept.clear();
  kept.append(encoding.bits);
  return true;
}

void ObjectStore::teleport_position(std::uint32_t row, Tick tick) {
  if (layout_.position) {
    tracks_[row].teleport(tick);
    fields_[first_field(row) + *layout_.position].changed = tick;
  }
}

void ObjectStore::mark_all_changed(std::uint32_t row, Tick tick) {
  for (std::size_t index = 0; index < field_count_; ++index) {
    Tick& changed = fields_[first_field(row) + index].changed;
    changed = changed == 0 ? tick : changed;
  }
}

ObjectStore::Packed ObjectStore::pack(std::uint32_t row, Tick sent, schema::Rights rights,
                                      unsigned tier, Tick valid_from) const {
  const Field* fields = fields_.data() + first_field(row);
  DoubleWord bits;
  bool large = false;
  unsigned position_at = 0;
  // Which fields are present cannot be predicted, so a narrow field is packed without a branch.
  const auto pack_run = [&](std::size_t index, std::size_t end) {
    std::uint64_t any = 0;
    for (; index < end; ++index) {
      const Shape shape = shapes_[index];
      const Tick changed = (shape.right & rights) != 0 ? fields[index].changed : 0;
      const std::uint64_t present = changed > sent ? 1U : 0U;
      valid_from = std::max(valid_from, changed & (present - 1));
      wire::Code code{.value = fields[index].bits, .size = shape.bits};
      if (shape.is_position && tier != protocol::whole_tier) {
        code = tracks_[row].short_code(tier);
        position_at = (bits.size + 1) & static_cast<unsigned>(0 - present);
      } else if (shape.is_large) {
        large = large || present != 0;
      }
      bits.put(((code.value << 1U) | 1U) & (0 - present), bits.size);
      bits.size += 1 + (code.size & static_cast<unsigned>(0 - present));
      any |= present;
    }
    return any != 0;
  };
  bool any = false;
  if (field_count_ <= protocol::field_group) {
    any = pack_run(0, field_count_);
  } else {
    for (std::size_t first = 0; first < field_count_; first += protocol::field_group) {
      const unsigned flag_at = bits.size++;
      if (pack_run(first, std::min(first + protocol::field_group, field_count_))) {
        bits.put(1, flag_at);
        any = true;
      } else {
        bits.size = flag_at + 1;
      }
    }
  }
  return {.words = bits.words(),
          .bits = any ? bits.size : 0,
          .position_at = position_at,
          .valid_from = valid_from,
          .fits = !large && bits.size <= 2 * wire::word_bits};
}

bool ObjectStore::write(std::uint32_t row, Recipient& recipient, const schema::Baseline* baseline,
                        bool with_position, wire::BitBuffer& out,
                        std::vector<AssetId>& assets) const {
  const Field* fields = fields_.data() + first_field(row);
  const schema::Rights rights = recipient.rights();
  const auto write_one = [&](std::size_t index) {
    const std::size_t start = out.size();
    write_field(row, index, recipient, out);
    if (!layout_.has_assets || !layout_.fields[index].has_assets) {
      return;
    }
    if (const Value& value = layout_.fields[index]; value.storage == Storage::array) {
      arrays_[array_index(row, value)].list_assets(value, recipient, assets);
    } else {
      schema::list_assets(value, out.reader(start), assets);
    }
  };
  const auto in_spawn = [&](std::size_t index) {
    const Value& value = layout_.fields[index];
    return (value.right & rights) != 0 && fields[index].changed != 0 &&
           (baseline == nullptr || value.storage != Storage::narrow ||
            (*baseline)[index].reader().read(value.fixed_bits) != fields[index].bits);
  };
  // A client that predicts an actor needs the complete state with each input number, whatever was
  // lost before. So its updates start from the acknowledged tick.
  const bool predicts =
      layout_.last_input && (rights & schema::right_of(Audience::autonomous)) != 0;
  const auto in_update = [&](std::size_t index) {
    const Tick changed = fields[index].changed;
    return (shapes_[index].right & rights) != 0 &&
           ((predicts ? recipient.is_unacked(changed) : recipient.is_unsent(changed)) ||
            (with_position && (shapes_[index].is_position || layout_.motion == index)));
  };
  return recipient.needs_spawn() ? write_present(field_count_, in_spawn, out, write_one)
                                 : write_present(field_count_, in_update, out, write_one);
}

void ObjectStore::write_value(std::uint32_t row, std::size_t index, wire::BitBuffer& out) const {
  const Value& value = layout_.fields[index];
  if (value.storage == Storage::position) {
    schema::write_position(tracks_[row].steps(), out);
  } else if (value.storage == Storage::array) {
    arrays_[array_index(row, value)].write_value(value, out);
  } else {
    Recipient anyone(0, 0, 0);
    write_field(row, index, anyone, out);
  }
}

void ObjectStore::write_field(std::uint32_t row, std::size_t index, Recipient& recipient,
                              wire::BitBuffer& out) const {
  const Shape shape = shapes_[index];
  if (!shape.is_large) {
    out.write({.value = fields_[first_field(row) + index].bits, .size = shape.bits});
  } else if (shape.is_position) {
    const PositionTrack& track = tracks_[row];
    unsigned tier = recipient.needs_spawn() ? protocol::whole_tier : 0;
    if (tier == 0) {
      for (const Tick from : track.valid_from()) {
        tier += recipient.is_unacked(from) ? 1U : 0U;
      }
    }
    if (tier != protocol::whole_tier) {
      out.write(track.short_code(tier));
    } else {
      out.write(protocol::whole_tier, 2);
      schema::write_position(track.steps(), out);
    }
  } else if (shape.is_array) {
    arrays_[array_index(row, layout_.fields[index])].write(recipient, out);
  } else {
    out.append(wide_[wide_index(row, layout_.fields[index])]);
  }
}

}  // namespace throng::server
