// From the game's own SchemaInfo to a Layout.
#include <algorithm>
#include <utility>

#include <throng/error.hpp>

#include "engine/schema/description.hpp"
#include "engine/schema/layout.hpp"
#include "engine/schema/object.hpp"
#include "engine/schema/value_codec.hpp"

// NOLINTBEGIN(misc-no-recursion): as deep as the game's own types.
namespace throng::schema {
namespace {

[[noreturn]] void fail(const std::string& problem) {
  throw Error("schema: " + problem);
}

Value to_value(const FieldInfo& field);

/// Copies a codec's parameters into a Value.
struct Parameters {
  Value& value;

  void operator()(Exact /*unused*/) const {
    if (value.type == ValueType::string || value.type == ValueType::bytes) {
      value.coding = value.type == ValueType::string ? Coding::text : Coding::blob;
      value.max = Text{}.max_bytes;
    }
  }
  void operator()(Range codec) const {
    value.min = codec.min;
    value.max = codec.max;
  }
  void operator()(Quantized codec) const {
    value.low = codec.min;
    value.high = codec.max;
    value.step = codec.precision;
  }
  void operator()(Angle codec) const { value.max = codec.bits; }
  void operator()(Rotation codec) const { value.max = codec.bits; }
  void operator()(Text codec) const { value.max = codec.max_bytes; }
  void operator()(Blob codec) const { value.max = codec.max_bytes; }
  void operator()(Position codec) const { value.step = codec.precision; }
  void operator()(const Custom& codec) const {
    value.max = codec.encode && codec.decode && codec.name.size() <= 64 ? codec.max_bytes : 0;
    value.codec_name = codec.name;
    value.custom = std::make_shared<const Custom>(codec);
  }
  void operator()(const Nested& codec) const {
    if (codec.key != value.held_as.key || !codec.fields) {
      value.type = ValueType::custom;  // Any type but a structure is refused by name later.
      return;
    }
    for (const FieldInfo& field : *codec.fields) {
      Value& part = value.parts.emplace_back(to_value(field));
      std::uint64_t clamps = 0;
      if (!complete(part)) {
        encode(part, at(codec.defaults.get(), part.offset), part.fallback, clamps);
      }
    }
  }
};

Value to_value(const FieldInfo& field) {
  Value value{.type = field.type,
              .coding = static_cast<Coding>(field.codec.index()),
              .bound = true,
              .notify = field.options.notify,
              .notify_always = field.options.notify_always,
              .offset = field.offset,
              .name = field.name,
              .audience = field.options.audience,
              .audience_number = field.options.audience_number,
              .held_as = field.held_as,
              .w_first = field.w_first,
              .container = field.container};
  std::visit(Parameters{value}, field.codec);
  if (field.item) {
    value.max = field.type == ValueType::array ? field.options.max_items : 1;
    value.parts.push_back(to_value(*field.item));
  }
  return value;
}

ObjectType type_of_struct(const TypeInfo& type) {
  return {.size = type.size,
          .alignment = type.alignment,
          .members = {{.type = type}},
          .views = {{.key = type.key}}};
}

/// Lays out the fields of a class that has no struct.
ObjectType lay_out(std::vector<Value>& fields) {
  ObjectType object;
  const auto align = [&](std::size_t to) { object.size = (object.size + to - 1) / to * to; };
  for (Value& field : fields) {
    align(field.held_as.alignment);
    field.offset = object.size;
    object.size += field.held_as.size;
    object.alignment = std::max(object.alignment, field.held_as.alignment);
    object.members.push_back({.type = field.held_as, .offset = field.offset});
  }
  object.size = std::max<std::size_t>(object.size, 1);
  align(object.alignment);
  return object;
}

std::uint32_t find_base(const ClassInfo& info, const std::vector<ClassLayout>& earlier) {
  std::vector<std::uint32_t> matches;
  for (std::uint32_t index = 0; index < earlier.size(); ++index) {
    const ClassLayout& other = earlier[index];
    if (!other.object.views.empty() && other.object.views[0].key == info.base_view.key &&
        other.is_subobject == info.is_subobject && (!info.base || info.base == other.local)) {
      matches.push_back(index);
    }
  }
  if (matches.size() != 1) {
    fail("class \"" + info.state.name + "\" extends a struct that backs " +
         (matches.empty() ? "no earlier class of its kind"
                          : "several classes: pass extends() the ClassId"));
  }
  return matches[0];
}

ClassLayout to_class(const ClassInfo& info, const std::vector<ClassLayout>& earlier) {
  ClassLayout layout{.local = {static_cast<std::uint32_t>(earlier.size() + 1)},
                     .is_subobject = info.is_subobject,
                     .name = info.state.name,
                     .object = type_of_struct(info.state.type)};
  if (info.base_view.key != nullptr) {
    layout.base = find_base(info, earlier);
    const ClassLayout& base = earlier[*layout.base];
    for (const Value& field : base.fields) {
      layout.fields.emplace_back(field).offset += info.base_view.offset;
    }
    for (const detail::TypeView& view : base.object.views) {
      layout.object.views.push_back(
          {.key = view.key, .offset = view.offset + info.base_view.offset});
    }
  }
  for (const FieldInfo& field : info.state.fields) {
    layout.fields.push_back(to_value(field));
  }
  if (info.state.type.key == nullptr) {
    layout.object = lay_out(layout.fields);
  }
  for (const ArchetypeInfo& archetype : info.archetypes) {
    const auto number = static_cast<std::uint32_t>(layout.archetypes.size() + 1);
    layout.archetypes.push_back({.name = archetype.name,
                                 .local = {.class_id = layout.local, .number = number},
                                 .state = archetype.state});
  }
  return layout;
}

CallLayout to_call(const CallInfo& info) {
  CallLayout call{.name = info.arguments.name,
                  .options = info.options,
                  .arguments = {.type = ValueType::structure,
                                .coding = Coding::nested,
                                .bound = true,
                                .held_as = info.arguments.type},
                  .object = type_of_struct(info.arguments.type)};
  for (const FieldInfo& field : info.arguments.fields) {
    call.arguments.parts.push_back(to_value(field));
  }
  return call;
}

void encode_defaults(Layout& layout) {
  for (ClassLayout& entry : layout.classes) {
    entry.defaults = encode_baseline(entry, Object(entry.object).get());
    for (std::size_t index = 0; index < entry.fields.size(); ++index) {
      entry.fields[index].fallback = entry.defaults[index];
    }
    for (ArchetypeLayout& archetype : entry.archetypes) {
      archetype.baseline = encode_baseline(entry, archetype.state.get());
    }
  }
  for (CallLayout& call : layout.calls) {
    const Object defaults(call.object);
    std::uint64_t clamps = 0;
    for (Value& part : call.arguments.parts) {
      encode(part, at(defaults.get(), part.offset), part.fallback, clamps);
    }
  }
}

}  // namespace

Layout compile(const SchemaInfo& info) {
  Layout layout{.game = info.game};
  for (const ClassInfo& entry : info.classes) {
    layout.classes.push_back(to_class(entry, layout.classes));
  }
  for (const CallInfo& call : info.calls) {
    if (const auto twin = layout.find_call(call.arguments.type.key)) {
      fail("calls \"" + layout.calls[*twin].name + "\" and \"" + call.arguments.name +
           "\" have the same struct; give each its own");
    }
    layout.calls.push_back(to_call(call));
  }
  for (const ChannelInfo& channel : info.channels) {
    layout.channels.push_back({.name = channel.name,
                               .options = channel.options,
                               .local = {static_cast<std::uint32_t>(layout.channels.size() + 1)}});
  }
  if (const auto problem = complete(layout)) {
    fail(*problem);
  }
  encode_defaults(layout);
  if (const auto description = describe(layout);
      description.size() > max_description_bytes || !read_description(description)) {
    fail("it is too large: its description may take 1 MiB, and values may nest 16 deep");
  }
  return layout;
}

}  // namespace throng::schema
// NOLINTEND(misc-no-recursion)
