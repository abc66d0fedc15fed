#include "engine/server/saving/value_writer.hpp"

#include "engine/schema/dynamic_layout.hpp"
#include "engine/schema/numbers.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::server {

LastingActors::Target ValueWriter::target_of(SubobjectId reference) const {
  if (naming_ == Naming::any && saving_.world.find(reference.actor) != nullptr) {
    return {saving_.lasting.identify(reference.actor.slot), reference.key};
  }
  const auto passing = passing_ids_.find(reference.actor);
  return passing == passing_ids_.end() ? saving_.lasting.target_of(reference)
                                       : LastingActors::Target{passing->second, reference.key};
}

// NOLINTNEXTLINE(misc-no-recursion): values nest as deep as their schema, which has a limit.
void ValueWriter::write(const schema::Value& value, const void* memory, wire::Encoder& out) {
  if (value.type <= ValueType::quaternion64) [[likely]] {
    const std::size_t size = schema::number_bytes(value.type);
    const wire::Bytes bytes(static_cast<const std::byte*>(memory),
                            size * schema::number_count(value.type));
    // A quaternion is saved with w last, however the game holds it.
    out.append(bytes.subspan(value.w_first ? size : 0));
    if (value.w_first) {
      out.append(bytes.first(size));
    }
  } else if (value.type == ValueType::string) {
    out.view(wire::as_bytes(*static_cast<const std::string*>(memory)));
  } else if (value.type == ValueType::bytes) {
    out.view(*static_cast<const std::vector<std::byte>*>(memory));
  } else if (value.type == ValueType::asset) {
    out.view(wire::as_bytes(saving_.assets.name(schema::load<AssetId>(memory))));
  } else if (value.type == ValueType::actor || value.type == ValueType::subobject) {
    const auto [id, key] =
        target_of(value.type == ValueType::actor ? SubobjectId{schema::load<ActorId>(memory)}
                                                 : schema::load<SubobjectId>(memory));
    out.fixed(static_cast<bool>(id));
    if (id) {
      out.fixed(id);
      out.varint(key);
    }
  } else if (value.type == ValueType::structure) {
    for (const schema::Value& part : value.parts) {
      write(part, schema::at(memory, part.offset), out);
    }
  } else if (value.type == ValueType::custom) {
    write_custom(value, memory, out);
  } else {
    const std::size_t count = value.container.size(memory);
    out.varint(count);
    for (std::size_t index = 0; index < count; ++index) {
      write(value.parts[0], schema::item_of(value, memory, index), out);
    }
  }
}

void ValueWriter::write_custom(const schema::Value& value, const void* memory, wire::Encoder& out) {
  bool present = true;
  custom_bytes_.clear();
  if (value.is_dynamic) {
    const auto& kept = *static_cast<const schema::CustomBytes*>(memory);
    present = kept.has_value();
    custom_bytes_ = kept.value_or(custom_bytes_);
  } else {
    try {
      value.custom->encode(memory, custom_bytes_);
    } catch (...) {
      present = false;
      failed_field_ = value.name.empty() ? value.codec_name : value.name;
    }
  }
  out.fixed(present);
  if (present) {
    out.view(custom_bytes_);
  }
}

}  // namespace throng::server
