// From the game's own SchemaInfo to a Layout.
#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include <throng/error.hpp>
#include <throng/schema.hpp>

#include "engine/schema/builtin_fields.hpp"
#include "engine/schema/description.hpp"
#include "engine/schema/dynamic_layout.hpp"
#include "engine/schema/field_plan.hpp"
#include "engine/schema/layout.hpp"
#include "engine/schema/object.hpp"
#include "engine/schema/value_codec.hpp"

const throng::SchemaInfo& throng::detail::info_of(const Schema& schema) {
  return Access::info(schema);
}

// NOLINTBEGIN(misc-no-recursion): as deep as the game's own types.
namespace throng::schema {
namespace {

[[noreturn]] void fail(const std::string& problem) {
  throw Error("schema: " + problem);
}

Value to_value(const FieldInfo& field);

void append_values(const std::vector<FieldInfo>& fields, bool in_struct,
                   std::vector<Value>& values) {
  for (const FieldInfo& field : fields) {
    if (in_struct && field.held_as.key == nullptr) {
      fail("field \"" + field.name + "\" lies in a struct, and must say how it is held");
    }
    values.push_back(to_value(field));
  }
}

/// Encodes each part's default into its `fallback`. Skips an invalid part, which complete() reports
/// later with its place in the schema.
void encode_fallbacks(std::vector<Value>& parts, const void* defaults) {
  std::uint64_t clamps = 0;
  for (Value& part : parts) {
    if (!complete(part)) {
      encode(part, at(defaults, part.offset), part.fallback, clamps);
    }
  }
}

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
    const bool usable = value.held_as.key == nullptr || (codec.encode && codec.decode);
    value.max = usable && codec.name.size() <= 64 ? codec.max_bytes : 0;
    value.codec_name = codec.name;
    value.custom = std::make_shared<const Custom>(codec);
  }
  void operator()(const Nested& codec) const {
    if (codec.key != value.held_as.key || !codec.fields) {
      value.type = ValueType::custom;  // Any type but a structure is refused by name later.
      return;
    }
    append_values(*codec.fields, codec.key != nullptr, value.parts);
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
  assign_type(value);
  if (const auto* nested = std::get_if<Nested>(&field.codec)) {
    encode_fallbacks(value.parts,
                     nested->defaults ? nested->defaults.get() : Object(*value.object).get());
    if (value.is_dynamic) {
      // An item of a container has no constructor to set its defaults, so the type carries them.
      ObjectType type = *value.object;
      type.initial = nested->defaults;
      value.object = std::make_shared<const ObjectType>(std::move(type));
    }
  }
  return value;
}

ObjectType type_of_struct(const TypeInfo& type) {
  return {.size = type.size,
          .alignment = type.alignment,
          .members = {{.type = type}},
          .views = {{.key = type.key}}};
}

/// A new object of `type`, with the named values.
std::shared_ptr<const void> make_preset(const ObjectType& type, const std::vector<Value>& fields,
                                        const std::vector<NamedValue>& values,
                                        const std::string& place) {
  std::shared_ptr<void> object = make_shared_object(type);
  if (const auto problem = set_named(fields, values, object.get())) {
    fail(place + ": " + *problem);
  }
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

void inherit_struct(const ClassInfo& info, const ClassLayout& base, ClassLayout& layout) {
  for (const Value& field : base.fields) {
    layout.fields.emplace_back(field).offset += info.base_view.offset;
  }
  for (const detail::TypeView& view : base.object.views) {
    layout.object.views.push_back({.key = view.key, .offset = view.offset + info.base_view.offset});
  }
}

/// For a class that has no struct. The base's object comes first, and its own fields follow.
void lay_out_class(const ClassInfo& info, const std::vector<ClassLayout>& earlier,
                   ClassLayout& layout) {
  if (!info.base) {
    append_values(info.state.fields, false, layout.fields);
    layout.object = lay_out(layout.fields);
    return;
  }
  if (info.base.number > earlier.size()) {
    fail("class \"" + layout.name + "\" extends no earlier class of its kind");
  }
  layout.base = info.base.number - 1;
  const ClassLayout& base = earlier[*layout.base];
  layout.fields = base.fields;
  append_values(info.state.fields, false, layout.fields);
  layout.object = lay_out(std::span(layout.fields).subspan(base.fields.size()), base.object);
  if (!base.object.views.empty()) {
    // `views[0]` says which struct backs a class, and none backs this one.
    layout.object.views = base.object.views;
    layout.object.views.insert(layout.object.views.begin(), {.key = dynamic_layout_key});
  }
  if (base.object.initial) {
    std::shared_ptr<void> initial = make_shared_object(layout.object);
    base.object.assign(initial.get(), base.object.initial.get());
    layout.object.initial = std::move(initial);
  }
}

ClassLayout to_class(const ClassInfo& info, const std::vector<ClassLayout>& earlier) {
  ClassLayout layout{.local = {static_cast<std::uint32_t>(earlier.size() + 1)},
                     .is_subobject = info.is_subobject,
                     .name = info.state.name};
  if (info.state.type.key == nullptr) {
    lay_out_class(info, earlier, layout);
  } else {
    layout.object = type_of_struct(info.state.type);
    if (info.base_view.key != nullptr) {
      layout.base = find_base(info, earlier);
      inherit_struct(info, earlier[*layout.base], layout);
    }
    append_values(info.state.fields, true, layout.fields);
  }
  add_builtin_fields(info, layout.base ? &earlier[*layout.base] : nullptr, layout);
  const std::string place = "class \"" + layout.name + '"';
  if (!info.state.defaults.empty()) {
    layout.object.initial =
        make_preset(layout.object, layout.fields, info.state.defaults, place + ": defaults");
  }
  for (const ArchetypeInfo& archetype : info.archetypes) {
    const auto number = static_cast<std::uint32_t>(layout.archetypes.size() + 1);
    layout.archetypes.push_back(
        {.name = archetype.name,
         .local = {.class_id = layout.local, .number = number},
         .state = archetype.state ? archetype.state
                                  : make_preset(layout.object, layout.fields, archetype.values,
                                                place + ": archetype \"" + archetype.name + '"')});
  }
  return layout;
}

std::vector<bool> targets_of(const CallInfo& info, const std::vector<ClassLayout>& classes) {
  if (info.on_structs.empty() && info.on_classes.empty()) {
    return {};
  }
  std::vector<bool> targets(classes.size());
  const auto allow = [&](auto is_target) {
    if (std::ranges::none_of(classes, is_target)) {
      fail("call \"" + info.arguments.name + "\": on() names what is no class of this schema");
    }
    for (std::size_t index = 0; index < classes.size(); ++index) {
      const std::optional<std::uint32_t>& base = classes[index].base;
      targets[index] = targets[index] || is_target(classes[index]) || (base && targets[*base]);
    }
  };
  for (const detail::TypeKey type : info.on_structs) {
    allow([&](const ClassLayout& entry) {
      return std::ranges::count(entry.object.views, type, &detail::TypeView::key) != 0;
    });
  }
  for (const ClassId id : info.on_classes) {
    allow([&](const ClassLayout& entry) { return entry.local == id; });
  }
  return targets;
}

CallLayout to_call(const CallInfo& info, std::size_t index) {
  CallLayout call{.name = info.arguments.name,
                  .options = info.options,
                  .is_input = info.is_input,
                  .finite = info.finite,
                  .from_viewers = info.from_viewers,
                  .on_copies = info.on_copies,
                  .arguments = {.type = ValueType::structure,
                                .coding = Coding::nested,
                                .bound = true,
                                .held_as = info.arguments.type},
                  .local = static_cast<std::uint32_t>(index)};
  std::vector<Value>& parts = call.arguments.parts;
  const bool has_struct = info.arguments.type.key != nullptr;
  append_values(info.arguments.fields, has_struct, parts);
  call.object = has_struct ? type_of_struct(info.arguments.type) : lay_out(parts);
  if (!info.arguments.defaults.empty()) {
    call.object.initial =
        make_preset(call.object, parts, info.arguments.defaults, "call \"" + call.name + '"');
  }
  encode_fallbacks(parts, Object(call.object).get());
  return call;
}

/// A struct or a call travels whole, so a part of it that was meant to stay on the server would
/// not.
void refuse_unsent_parts(const Value& value, const std::string& place) {
  for (const Value& part : value.parts) {
    if (part.audience == Audience::nobody) {
      fail(place + ": Audience::nobody is for a field of a class, and \"" + part.name +
           "\" is a part of one or of a call");
    }
    refuse_unsent_parts(part, place);
  }
}

std::vector<CallLayout> to_calls(const std::vector<CallInfo>& infos,
                                 const std::vector<ClassLayout>& classes) {
  std::vector<CallLayout> calls;
  for (const CallInfo& info : infos) {
    const detail::TypeKey type = info.arguments.type.key;
    for (const CallLayout& earlier : calls) {
      if (type != nullptr && earlier.arguments.held_as.key == type) {
        fail("calls \"" + earlier.name + "\" and \"" + info.arguments.name +
             "\" have the same struct; give each its own");
      }
    }
    calls.push_back(to_call(info, calls.size()));
    refuse_unsent_parts(calls.back().arguments, "call \"" + info.arguments.name + '"');
    calls.back().targets = targets_of(info, classes);
  }
  return calls;
}

/// Call once no further class can extend it.
void set_unsent_apart(ClassLayout& layout) {
  const std::string place = "class \"" + layout.name + '"';
  for (const Value& field : layout.fields) {
    if (field.audience != Audience::nobody) {
      refuse_unsent_parts(field, place);
    } else if (field.name == "position" && field.coding == Coding::position &&
               !layout.is_subobject) {
      fail(place + ": its position cannot be for Audience::nobody");
    }
  }
  std::ranges::remove_copy_if(layout.fields, std::back_inserter(layout.declared),
                              &Value::is_builtin);
  std::erase_if(layout.fields,
                [](const Value& field) { return field.audience == Audience::nobody; });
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
}

}  // namespace

Layout compile(const SchemaInfo& info) {
  Layout layout{.game = info.game};
  for (const ClassInfo& entry : info.classes) {
    layout.classes.push_back(to_class(entry, layout.classes));
  }
  std::ranges::for_each(layout.classes, set_unsent_apart);
  layout.calls = to_calls(info.calls, layout.classes);
  layout.cluster_messages = to_calls(info.cluster_messages, layout.classes);
  for (const ChannelInfo& channel : info.channels) {
    layout.channels.push_back({.name = channel.name,
                               .options = channel.options,
                               .local = {static_cast<std::uint32_t>(layout.channels.size() + 1)}});
  }
  if (const auto problem = complete(layout)) {
    fail(*problem);
  }
  std::ranges::for_each(layout.classes, plan_fields);
  encode_defaults(layout);
  if (const auto description = describe(layout);
      description.size() > max_description_bytes || !read_description(description)) {
    fail("it is too large: its description may take 1 MiB, and values may nest 16 deep");
  }
  return layout;
}

}  // namespace throng::schema
// NOLINTEND(misc-no-recursion)
