#include "engine/schema/value_codec.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "engine/schema/dynamic_layout.hpp"
#include "engine/schema/numbers.hpp"
#include "engine/schema/object.hpp"
#include "engine/schema/quantize.hpp"
#include "engine/wire/text.hpp"

// NOLINTBEGIN(misc-no-recursion): values nest as deep as their schema, which has a limit.
namespace throng::schema {
namespace {

using ByteVector = std::vector<std::byte>;

std::size_t max_size(const Value& value) {
  return static_cast<std::size_t>(value.max);
}

// A count of bytes or items takes as many bits as the largest allowed.
void write_count(const Value& value, std::size_t count, wire::BitBuffer& out) {
  out.write(count, wire::bit_width(max_size(value)));
}

std::size_t read_count(const Value& value, wire::BitReader& reader, std::size_t min_item_bits) {
  const auto count = static_cast<std::size_t>(reader.read(wire::bit_width(max_size(value))));
  return reader.check(count <= max_size(value) && count * min_item_bits <= reader.remaining())
             ? count
             : 0;
}

void write_bytes(const Value& value, wire::Bytes bytes, wire::BitBuffer& out) {
  write_count(value, bytes.size(), out);
  wire::copy_bits(wire::BitReader(bytes), bytes.size() * 8, out);
}

template <class Container>
bool read_bytes(const Value& value, wire::BitReader& reader, Container* container) {
  const std::size_t size = read_count(value, reader, 8);
  if (container == nullptr) {
    reader.skip(size * 8);
    return false;
  }
  bool changed = container->size() != size;
  container->resize(size);
  for (auto& element : *container) {
    const auto byte = static_cast<Container::value_type>(reader.read(8));
    changed = changed || element != byte;
    element = byte;
  }
  return changed;
}

/// False if the game's encoder throws, or writes more than the codec allows.
bool run_encoder(const Value& value, const void* memory, ByteVector& bytes) {
  bytes.clear();
  try {
    value.custom->encode(memory, bytes);
  } catch (...) {
    return false;
  }
  return bytes.size() <= max_size(value);
}

// Custom: | present:1 | bytes |
void encode_custom(const Value& value, const void* memory, wire::BitBuffer& out,
                   std::uint64_t& clamps, ByteVector& bytes) {
  if (value.is_dynamic) {
    const auto& kept = *static_cast<const CustomBytes*>(memory);
    const bool fits = kept && kept->size() <= max_size(value);
    clamps += kept && !fits ? 1U : 0U;
    out.flag(fits);
    if (fits) {
      write_bytes(value, *kept, out);
    }
    return;
  }
  const bool encoded = run_encoder(value, memory, bytes);
  out.flag(encoded);
  if (encoded) {
    write_bytes(value, bytes, out);
  } else {
    ++clamps;
  }
}

bool decode_custom(const Value& value, wire::BitReader& reader, void* memory) {
  const bool present = reader.flag();
  ByteVector bytes;
  if (present) {
    read_bytes(value, reader, memory == nullptr ? nullptr : &bytes);
  }
  if (memory == nullptr || !reader.ok()) {
    return false;
  }
  if (value.is_dynamic) {
    auto& kept = *static_cast<CustomBytes*>(memory);
    const CustomBytes old = std::exchange(kept, present ? CustomBytes(bytes) : std::nullopt);
    return old != kept;
  }
  ByteVector before;
  const bool comparable = run_encoder(value, memory, before);
  // Start from a new object, since the memory may still hold an argument of the previous call.
  value.held_as.destroy(memory);
  value.held_as.construct(memory);
  try {
    reader.check(!present || value.custom->decode(bytes, memory));
  } catch (...) {
    reader.check(false);
  }
  return !comparable || (!present && !run_encoder(value, memory, bytes)) || before != bytes;
}

void encode_items(const Value& value, const void* memory, wire::BitBuffer& out,
                  std::uint64_t& clamps, ByteVector& custom_bytes) {
  const std::size_t size = value.container.size(memory);
  const std::size_t count = std::min(size, max_size(value));
  clamps += count != size ? 1 : 0;
  write_count(value, count, out);
  for (std::size_t index = 0; index < count; ++index) {
    encode(value.parts[0], item_of(value, memory, index), out, clamps, custom_bytes);
  }
}

bool decode_items(const Value& value, wire::BitReader& reader, void* memory, Resolver& resolver) {
  const std::size_t count = read_item_count(value, reader);
  bool changed = memory != nullptr && value.container.size(memory) != count;
  if (changed) {
    resize_items(value, memory, count);
  }
  for (std::size_t index = 0; index < count && reader.ok(); ++index) {
    void* item = memory == nullptr ? nullptr : value.container.at(memory, index);
    changed = decode(value.parts[0], reader, item, resolver) || changed;
  }
  return changed;
}

bool decode_numbers(const Value& value, wire::BitReader& reader, void* memory) {
  bool changed = false;
  for (unsigned index = 0; index < number_count(value.type); ++index) {
    const std::uint64_t code = reader.read(value.bits);
    if (reader.check(code <= value.max_code) && memory != nullptr) {
      changed = decode_number(value, code, memory, index) || changed;
    }
  }
  return changed;
}

bool decode_handle(const Value& value, wire::BitReader& reader, void* memory, Resolver& resolver) {
  if (value.type == ValueType::asset) {
    const AssetId asset{read_number32(reader)};
    const bool known = asset && reader.ok() && resolver.resolves(asset);
    return memory != nullptr && store(memory, known ? asset : AssetId{});
  }
  SubobjectId target{.actor = read_actor_id(reader)};
  if (value.type == ValueType::subobject && target.actor) {
    target.key = read_number32(reader);
    reader.check(target.key != 0);
  }
  if (!target.actor || !reader.ok() || !resolver.resolves(target)) {
    target = {};
  }
  return memory != nullptr &&
         (value.type == ValueType::actor ? store(memory, target.actor) : store(memory, target));
}

}  // namespace

void write_actor_id(ActorId actor, wire::BitBuffer& out) {
  out.number(actor.generation);
  if (actor) {
    out.number(actor.slot);
  }
}

std::uint32_t read_number32(wire::BitReader& reader) {
  const std::uint64_t number = reader.number();
  reader.check(number <= std::numeric_limits<std::uint32_t>::max());
  return static_cast<std::uint32_t>(number);
}

ActorId read_actor_id(wire::BitReader& reader) {
  const std::uint32_t generation = read_number32(reader);
  return {.slot = generation == 0 ? 0 : read_number32(reader), .generation = generation};
}

void encode(const Value& value, const void* memory, wire::BitBuffer& out, std::uint64_t& clamps) {
  thread_local ByteVector custom_bytes;
  encode(value, memory, out, clamps, custom_bytes);
}

void encode(const Value& value, const void* memory, wire::BitBuffer& out, std::uint64_t& clamps,
            ByteVector& custom_bytes) {
  if (!value.bound) {
    out.append(value.fallback);
  } else if (value.fixed_bits != 0) {
    out.write({.value = encode_narrow(value, memory, clamps), .size = value.fixed_bits});
  } else if (value.coding == Coding::position) {
    write_position(quantize_position(value, memory, {}, clamps), out);
  } else if (value.type <= ValueType::quaternion64) {
    for (unsigned index = 0; index < number_count(value.type); ++index) {
      out.write(encode_number(value, memory, index, clamps), value.bits);
    }
  } else if (value.type == ValueType::string) {
    const auto& text = *static_cast<const std::string*>(memory);
    clamps += text.size() > max_size(value) ? 1U : 0U;
    write_bytes(value, wire::as_bytes(wire::cut_text(text, max_size(value))), out);
  } else if (value.type == ValueType::bytes) {
    const wire::Bytes bytes = *static_cast<const ByteVector*>(memory);
    clamps += bytes.size() > max_size(value) ? 1U : 0U;
    write_bytes(value, bytes.first(std::min(bytes.size(), max_size(value))), out);
  } else if (value.type == ValueType::actor) {
    write_actor_id(load<ActorId>(memory), out);
  } else if (value.type == ValueType::subobject) {
    const auto target = load<SubobjectId>(memory);
    write_actor_id(target ? target.actor : ActorId{}, out);
    if (target && target.actor) {
      out.number(target.key);
    }
  } else if (value.type == ValueType::asset) {
    out.number(load<AssetId>(memory).number);
  } else if (value.type == ValueType::structure) {
    for (const Value& part : value.parts) {
      encode(part, at(memory, part.offset), out, clamps, custom_bytes);
    }
  } else if (value.type == ValueType::custom) {
    encode_custom(value, memory, out, clamps, custom_bytes);
  } else {
    encode_items(value, memory, out, clamps, custom_bytes);
  }
}

bool decode(const Value& value, wire::BitReader& reader, void* memory, Resolver& resolver) {
  if (value.coding == Coding::rotation) {
    return decode_rotation(value, reader, memory);
  }
  if (value.coding == Coding::position) {
    const Steps steps = read_position(reader);
    return memory != nullptr && store_position(value, steps, memory);
  }
  switch (value.type) {
    case ValueType::string:
      return read_bytes(value, reader, static_cast<std::string*>(memory));
    case ValueType::bytes:
      return read_bytes(value, reader, static_cast<ByteVector*>(memory));
    case ValueType::actor:
    case ValueType::subobject:
    case ValueType::asset:
      return decode_handle(value, reader, memory, resolver);
    case ValueType::structure: {
      bool changed = false;
      for (const Value& part : value.parts) {
        changed = decode(part, reader, place_in(memory, part), resolver) || changed;
      }
      return changed;
    }
    case ValueType::optional:
    case ValueType::array:
      return decode_items(value, reader, memory, resolver);
    case ValueType::custom:
      return decode_custom(value, reader, memory);
    default:
      return decode_numbers(value, reader, memory);
  }
}

bool is_finite(const Value& value, const void* memory) {
  bool finite = true;
  if (is_real(value.type) || is_vector(value.type) || is_quaternion(value.type)) {
    for (unsigned index = 0; index < number_count(value.type); ++index) {
      finite = finite && std::isfinite(load_real(memory, value.type, index));
    }
  } else if (value.type == ValueType::structure) {
    for (const Value& part : value.parts) {
      finite = finite && is_finite(part, at(memory, part.offset));
    }
  } else if (value.type == ValueType::optional || value.type == ValueType::array) {
    for (std::size_t index = 0; index < value.container.size(memory); ++index) {
      finite = finite && is_finite(value.parts[0], item_of(value, memory, index));
    }
  }
  return finite;
}

std::size_t read_item_count(const Value& array, wire::BitReader& reader) {
  return read_count(array, reader, array.parts[0].least_bits);
}

Baseline encode_baseline(const ClassLayout& layout, const void* object) {
  Baseline baseline(layout.fields.size());
  std::uint64_t clamps = 0;
  for (std::size_t index = 0; index < baseline.size(); ++index) {
    const Value& field = layout.fields[index];
    if ((field.has_references || field.has_assets || field.is_builtin) &&
        !layout.defaults.empty()) {
      baseline[index] = layout.defaults[index];
    } else {
      encode(field, at(object, field.offset), baseline[index], clamps);
    }
  }
  return baseline;
}

void list_assets(const Value& value, wire::BitReader bits, std::vector<AssetId>& assets) {
  struct Lister final : Resolver {
    explicit Lister(std::vector<AssetId>& into) : list(into) {}
    bool resolves(SubobjectId /*target*/) override { return false; }
    bool resolves(AssetId asset) override {
      list.push_back(asset);
      return false;
    }
    std::vector<AssetId>& list;
  } lister(assets);
  decode(value, bits, nullptr, lister);
}

}  // namespace throng::schema
// NOLINTEND(misc-no-recursion)
