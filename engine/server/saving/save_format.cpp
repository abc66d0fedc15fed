#include "engine/server/saving/save_format.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <set>
#include <utility>

#include <throng/error.hpp>

#include "engine/link/crypto/crypto.hpp"
#include "engine/schema/numbers.hpp"

// NOLINTBEGIN(misc-no-recursion): `max_shape_depth` bounds it.
namespace throng::server {
namespace {

constexpr std::string_view save_magic = "ThrongSv";
constexpr int max_shape_depth = 32;
constexpr std::size_t no_limit = std::numeric_limits<std::uint32_t>::max();

Shape shape_of_value(const schema::Value& value) {
  Shape shape{.name = value.name, .type = value.type, .codec = value.codec_name};
  std::ranges::transform(value.parts, std::back_inserter(shape.parts), shape_of_value);
  return shape;
}

// | name:text | type:1 | codec:text | parts:list |
template <class Stream>
void transfer_item(Stream& stream, Shape& shape, int depth = 0) {
  stream.text(shape.name, schema::max_name_bytes);
  stream.fixed(shape.type);
  stream.text(shape.codec, schema::max_name_bytes);
  stream.check(depth <= max_shape_depth && shape.type <= ValueType::custom);
  stream.list(shape.parts, no_limit, [&](Shape& part) { transfer_item(stream, part, depth + 1); });
  // Every item takes a byte at least, so that a few bytes cannot stand for any amount of work.
  const bool is_container = shape.type == ValueType::optional || shape.type == ValueType::array;
  stream.check(shape.type == ValueType::structure ? depth == 0 || !shape.parts.empty()
                                                  : shape.parts.size() == (is_container ? 1 : 0));
}

template <class Stream>
void transfer_item(Stream& stream, LastingId& id) {
  stream.fixed(id.high);
  stream.fixed(id.low);
}

template <class Stream>
void transfer_item(Stream& stream, SavedSubobject& subobject) {
  stream.varint(subobject.key);
  stream.varint(subobject.parent);
  stream.varint(subobject.needs);
  stream.fixed(subobject.shape);
  stream.view(subobject.values);
}

template <class Stream>
void transfer_item(Stream& stream, Misfit& misfit) {
  stream.varint(misfit.key);
  stream.fixed(misfit.is_subobject);
  stream.varint(misfit.parent);
  stream.varint(misfit.needs);
  transfer_item(stream, misfit.shape);
  stream.text(misfit.values, no_limit);
}

template <class T>
bool is_set(const T& member) {
  if constexpr (requires { member.empty(); }) {
    return !member.empty();
  } else {
    return member != T{};
  }
}

/// For a member that is set.
template <class Stream, class T>
void transfer_member(Stream& stream, T& member) {
  if constexpr (std::is_same_v<T, bool>) {
    member = true;
  } else if constexpr (std::is_integral_v<T>) {
    stream.varint(member);
  } else if constexpr (std::is_same_v<T, float>) {
    stream.fixed(member);
    stream.check(member > 0 && member <= 1e9F);
  } else if constexpr (std::is_same_v<T, std::string>) {
    stream.text(member, schema::max_name_bytes);
  } else if constexpr (std::is_same_v<T, LastingId>) {
    transfer_item(stream, member);
  } else {
    stream.list(member, no_limit, [&](auto& item) { transfer_item(stream, item); });
  }
}

// | id:16 | shape:8 | values:text | present:n, a bit for each further member | those members |
template <class Stream>
void transfer_item(Stream& stream, SavedActor& actor) {
  transfer_item(stream, actor.id);
  stream.fixed(actor.shape);
  stream.view(actor.values);
  const auto transfer_all = [&](auto&... members) {
    std::uint32_t present = 0;
    unsigned bit = 0;
    ((present |= (is_set(members) ? 1U : 0U) << bit++), ...);
    stream.varint(present);
    stream.check(present >> bit == 0);
    bit = 0;
    (((present >> bit++ & 1U) != 0 ? transfer_member(stream, members) : void()), ...);
  };
  transfer_all(actor.passing, actor.temporary, actor.outlives_owner, actor.had_player,
               actor.switches, actor.team, actor.group, actor.space, actor.cull_distance,
               actor.priority, actor.placed_key, actor.ends_at_ms, actor.parent, actor.owner,
               actor.dependency, actor.archetype, actor.last_key, actor.subobjects, actor.misfits);
}

bool is_sound(const SavedActor& actor, const Shapes& shapes) {
  const auto is_object = [&](std::uint64_t key, wire::Bytes values) {
    const Shapes::Entry* entry = shapes.find(key);
    return entry != nullptr && holds_one_value(entry->shape, values);
  };
  std::set<std::uint32_t> keys;
  const auto is_new = [&](const auto& subobject) {
    return subobject.parent < subobject.key && subobject.key <= actor.last_key &&
           keys.insert(subobject.key).second;
  };
  return actor.id && actor.space != no_limit && actor.last_key != no_limit &&
         is_object(actor.shape, actor.values) &&
         std::ranges::all_of(actor.subobjects,
                             [&](const SavedSubobject& one) {
                               return is_new(one) && is_object(one.shape, one.values);
                             }) &&
         std::ranges::all_of(actor.misfits, [&](const Misfit& one) {
           return (!one.is_subobject || (is_new(one) && one.shape.type == ValueType::structure)) &&
                  holds_one_value(one.shape, wire::as_bytes(one.values));
         });
}

[[noreturn]] void refuse_save(const std::string& problem) {
  throw Error("restore: " + problem);
}

}  // namespace

Shape shape_of(const schema::ClassLayout& layout) {
  Shape shape{.name = layout.name};
  std::ranges::transform(layout.declared, std::back_inserter(shape.parts), shape_of_value);
  return shape;
}

Shape shape_of(const schema::CallLayout& call) {
  Shape shape = shape_of_value(call.arguments);
  shape.name = call.name;
  return shape;
}

void skip_value(const Shape& shape, wire::ByteReader& reader) {
  if (shape.type <= ValueType::quaternion64) {
    reader.raw(std::size_t{schema::number_bytes(shape.type)} * schema::number_count(shape.type));
  } else if (shape.type == ValueType::structure) {
    for (const Shape& part : shape.parts) {
      skip_value(part, reader);
    }
  } else if (!shape.parts.empty()) {
    std::uint64_t count = reader.varint();
    for (reader.check(count <= 1 || shape.type == ValueType::array); count != 0 && reader.ok();
         --count) {
      skip_value(shape.parts[0], reader);
    }
  } else if (shape.type == ValueType::actor || shape.type == ValueType::subobject) {
    if (reader.fixed(1) != 0) {
      reader.raw(sizeof(LastingId));
      reader.check(reader.varint() <= no_limit);
    }
  } else if (shape.type != ValueType::custom || reader.fixed(1) != 0) {
    reader.raw(reader.varint());
  }
}

bool holds_one_value(const Shape& shape, wire::Bytes bytes) {
  wire::ByteReader reader(bytes);
  skip_value(shape, reader);
  return reader.ok() && reader.rest().empty();
}

std::uint64_t Shapes::add(const Shape& shape) {
  Entry entry{.shape = shape};
  wire::Encoder encoder;
  transfer_item(encoder, entry.shape);
  entry.bytes = encoder.take();
  const std::uint64_t key = link::fingerprint(entry.bytes);
  entries_.try_emplace(key, std::move(entry));
  return key;
}

std::optional<std::uint64_t> Shapes::add(wire::Bytes bytes) {
  wire::Decoder decoder(bytes);
  Shape shape;
  transfer_item(decoder, shape);
  return decoder.ok() && !decoder.has_more() && shape.type == ValueType::structure
             ? std::optional(add(shape))
             : std::nullopt;
}

const Shapes::Entry* Shapes::find(std::uint64_t key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

void write_record(SavedActor& actor, wire::Encoder& out) {
  transfer_item(out, actor);
}

std::optional<SavedActor> read_record(wire::Bytes record, const Shapes& shapes) {
  wire::Decoder decoder(record);
  SavedActor actor;
  transfer_item(decoder, actor);
  return decoder.ok() && !decoder.has_more() && is_sound(actor, shapes)
             ? std::optional(std::move(actor))
             : std::nullopt;
}

// | "ThrongSv" | version:4 | shapes:list of text | records:list of text | fingerprint of all that:8
// |
std::vector<std::byte> write_save(std::span<const wire::Bytes> records, const Shapes& shapes) {
  std::set<std::uint64_t> used;
  for (const wire::Bytes record : records) {
    wire::Decoder decoder(record);
    SavedActor actor;
    transfer_item(decoder, actor);
    used.insert(actor.shape);
    for (const SavedSubobject& subobject : actor.subobjects) {
      used.insert(subobject.shape);
    }
  }
  wire::Encoder out;
  out.append(wire::as_bytes(save_magic));
  out.fixed(save_version);
  out.varint(used.size());
  for (const std::uint64_t key : used) {
    out.view(shapes.find(key)->bytes);
  }
  out.varint(records.size());
  for (const wire::Bytes record : records) {
    out.view(record);
  }
  out.fixed(link::fingerprint(out.bytes()));
  return out.take();
}

ReadSave read_save(wire::Bytes bytes, Shapes& shapes) {
  wire::ByteReader reader(bytes);
  if (wire::as_text(reader.raw(save_magic.size())) != save_magic) {
    refuse_save("these bytes are not a save");
  }
  if (const std::uint64_t version = reader.fixed(4); version > save_version) {
    refuse_save("this save has format " + std::to_string(version) +
                ", and this build reads up to " + std::to_string(save_version) +
                "; use a newer Throng");
  }
  constexpr std::size_t sum_bytes = 8;
  reader.check(reader.ok() && reader.rest().size() >= sum_bytes &&
               wire::ByteReader(bytes.last(sum_bytes)).fixed(sum_bytes) ==
                   link::fingerprint(bytes.first(bytes.size() - sum_bytes)));
  for (std::uint64_t count = reader.varint(); count != 0 && reader.ok(); --count) {
    reader.check(shapes.add(reader.raw(reader.varint())).has_value());
  }
  ReadSave save;
  std::set<LastingId> ids;
  for (std::uint64_t count = reader.varint(); count != 0 && reader.ok(); --count) {
    std::optional actor =
        read_record(save.records.emplace_back(reader.raw(reader.varint())), shapes);
    if (reader.check(actor && ids.insert(actor->id).second) && actor) {
      save.actors.push_back(std::move(*actor));
    }
  }
  if (!reader.ok() || reader.rest().size() != sum_bytes) {
    refuse_save("this save is damaged or cut short");
  }
  return save;
}

}  // namespace throng::server
// NOLINTEND(misc-no-recursion)
