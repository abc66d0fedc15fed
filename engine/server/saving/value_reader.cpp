#include "engine/server/saving/value_reader.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/protocol/control.hpp"
#include "engine/schema/dynamic_layout.hpp"
#include "engine/schema/numbers.hpp"

// NOLINTBEGIN(misc-no-recursion): values nest as deep as their schema, which has a limit.
namespace throng::server {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "It holds any saved number exactly");

long double load_number(const void* memory, ValueType type, unsigned index) {
  if (!schema::is_integer(type) && type != ValueType::boolean) {
    return schema::load_real(memory, type, index);
  }
  const unsigned unused = 64 - (8 * schema::number_bytes(type));
  const std::uint64_t raw = schema::load_raw(memory, schema::number_bytes(type), index);
  return schema::is_signed(type)
             ? static_cast<long double>(static_cast<std::int64_t>(raw << unused) >> unused)
             : static_cast<long double>(raw);
}

/// Stores the nearest that the type has, unless the number is beyond its range. Returns whether
/// that is the very number.
bool store_number(void* memory, ValueType type, unsigned index, long double number) {
  if (!schema::is_integer(type) && type != ValueType::boolean) {
    const long double most = schema::is_double(type) ? std::numeric_limits<double>::max()
                                                     : std::numeric_limits<float>::max();
    if (std::isfinite(number) && std::abs(number) > most) {
      return false;
    }
    schema::store_real(memory, type, index, static_cast<double>(number));
    return std::isnan(number) || load_number(memory, type, index) == number;
  }
  const int bits =
      type == ValueType::boolean ? 1 : static_cast<int>(8 * schema::number_bytes(type));
  const long double least = schema::is_signed(type) ? -std::ldexp(1.0L, bits - 1) : 0;
  const long double whole = std::round(number);
  if (!(whole >= least && whole < least + std::ldexp(1.0L, bits))) {
    return false;
  }
  schema::store_raw(memory, schema::number_bytes(type), index,
                    whole < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(whole))
                              : static_cast<std::uint64_t>(whole));
  return whole == number;
}

bool read_numbers(ValueType saved, wire::ByteReader& reader, const schema::Value& value,
                  void* memory) {
  const unsigned count = schema::number_count(saved);
  const wire::Bytes bytes = reader.raw(std::size_t{schema::number_bytes(saved)} * count);
  if (saved == value.type && saved != ValueType::boolean && !value.w_first) [[likely]] {
    std::memcpy(memory, bytes.data(), bytes.size());
    return true;
  }
  bool fits = true;
  for (unsigned index = 0; index < count; ++index) {
    fits = store_number(memory, value.type, value.w_first ? (index + 1) % count : index,
                        load_number(bytes.data(), saved, index)) &&
           fits;
  }
  return fits;
}

bool read_custom(wire::ByteReader& reader, const schema::Value& value, void* memory) {
  if (reader.fixed(1) == 0) {
    return true;
  }
  const wire::Bytes bytes = reader.raw(reader.varint());
  if (value.is_dynamic) {
    static_cast<schema::CustomBytes*>(memory)->emplace(bytes.begin(), bytes.end());
    return true;
  }
  const schema::Object decoded(*value.object);
  try {
    if (!value.custom->decode(bytes, decoded.get())) {
      return false;
    }
  } catch (...) {
    return false;
  }
  value.object->assign(memory, decoded.get());
  return true;
}

}  // namespace

const schema::Value* find_named(const std::vector<schema::Value>& values, const std::string& name,
                                std::size_t guess) {
  if (guess < values.size() && values[guess].name == name) [[likely]] {
    return &values[guess];
  }
  const auto found = std::ranges::find(values, name, &schema::Value::name);
  return found == values.end() ? nullptr : &*found;
}

ActorId ValueReader::passing_actor(LastingId id) const {
  const auto found = passing_actors_.find(id);
  return found == passing_actors_.end() ? ActorId{} : found->second;
}

bool ValueReader::is_kin(const Shape& shape, const schema::Value& value) {
  if (shape.type <= ValueType::quaternion64) {
    return value.type <= ValueType::quaternion64 &&
           schema::number_count(shape.type) == schema::number_count(value.type);
  }
  return shape.type == value.type && shape.codec == value.codec_name &&
         (shape.type == ValueType::structure || shape.parts.empty() ||
          is_kin(shape.parts[0], value.parts[0]));
}

bool ValueReader::read(const Shape& shape, wire::ByteReader& reader, const schema::Value& value,
                       void* memory) {
  if (!is_kin(shape, value)) {
    skip_value(shape, reader);
    return false;
  }
  if (shape.type <= ValueType::quaternion64) {
    return read_numbers(shape.type, reader, value, memory);
  }
  if (shape.type == ValueType::custom) {
    return read_custom(reader, value, memory);
  }
  if (shape.type == ValueType::actor || shape.type == ValueType::subobject) {
    read_reference(reader, value, memory);
    return true;
  }
  if (shape.type == ValueType::structure || !shape.parts.empty()) {
    return read_parts(shape, reader, value, memory);
  }
  const wire::Bytes bytes = reader.raw(reader.varint());
  if (shape.type == ValueType::string) {
    *static_cast<std::string*>(memory) = wire::as_text(bytes);
  } else if (shape.type == ValueType::bytes) {
    static_cast<std::vector<std::byte>*>(memory)->assign(bytes.begin(), bytes.end());
  } else if (bytes.size() <= protocol::max_asset_bytes) {
    schema::store(memory, bytes.empty() ? AssetId{} : saving_.assets.add(wire::as_text(bytes)));
  } else {
    return false;
  }
  return true;
}

bool ValueReader::read_parts(const Shape& shape, wire::ByteReader& reader,
                             const schema::Value& value, void* memory) {
  bool fits = true;
  if (shape.type == ValueType::structure) {
    for (std::size_t index = 0; index < shape.parts.size(); ++index) {
      if (const schema::Value* part = find_named(value.parts, shape.parts[index].name, index)) {
        fits = read(shape.parts[index], reader, *part, schema::at(memory, part->offset)) && fits;
      } else {
        skip_value(shape.parts[index], reader);
        fits = false;
      }
    }
    return fits;
  }
  const auto count = static_cast<std::size_t>(reader.varint());
  // Emptied first, so that a part that is new in the items has its own default.
  schema::resize_items(value, memory, 0);
  schema::resize_items(value, memory, count);
  for (std::size_t index = 0; index < count; ++index) {
    fits = read(shape.parts[0], reader, value.parts[0], value.container.at(memory, index)) && fits;
  }
  return fits;
}

void ValueReader::read_reference(wire::ByteReader& reader, const schema::Value& value,
                                 void* memory) {
  SubobjectId reference;
  if (reader.fixed(1) != 0) {
    const LastingId id{.high = reader.fixed(8), .low = reader.fixed(8)};
    const auto key = static_cast<std::uint32_t>(reader.varint());
    if (const ActorId passing = passing_actor(id)) {
      reference = {passing, key};
    } else if (absent_ == Absent::token || saving_.lasting.find(id) != no_actor) {
      reference = saving_.lasting.reference_to({id, key});
    }
  }
  value.type == ValueType::actor ? schema::store(memory, reference.actor)
                                 : schema::store(memory, reference);
}

}  // namespace throng::server
// NOLINTEND(misc-no-recursion)
