// Checks a layout and fills in what follows from it. A server's description passes here too, so
// nothing about it is taken on trust.
#include "engine/schema/layout.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <throng/error.hpp>

#include "engine/schema/builtin_fields.hpp"
#include "engine/schema/numbers.hpp"
#include "engine/schema/object.hpp"

namespace throng::schema {
namespace {

using Problem = std::optional<std::string>;

constexpr std::int64_t max_sized_length = std::int64_t{1} << 24U;
constexpr std::size_t max_channels = 64;
constexpr double max_shares = 0.75;

Problem unless(bool holds, const char* problem) {
  return holds ? Problem() : problem;
}

Problem within(const std::string& place, Problem problem) {
  return problem && !place.empty() ? place + ": " + *problem : problem;
}

Problem complete_range(Value& value) {
  if (!is_integer(value.type)) {
    return "Range is for integers and enums";
  }
  const auto [least, most] = integer_limits(value.type);
  value.max_code = static_cast<std::uint64_t>(value.max) - static_cast<std::uint64_t>(value.min);
  value.bits = wire::bit_width(value.max_code | 1U);
  return unless(least <= value.min && value.min <= value.max && value.max <= most,
                "Range needs min <= max, both within the field's type");
}

Problem complete_quantized(Value& value) {
  if (!is_real(value.type) && !is_vector(value.type)) {
    return "Quantized is for floating-point numbers and vectors";
  }
  const double steps = std::ceil(((value.high - value.low) / value.step) - 1e-9);
  const double limit = is_double(value.type) ? 1e300 : 1e38;
  if (!(value.step > 0 && steps >= 1 && steps < 0x1p52 && value.low > -limit &&
        value.high < limit)) {
    return "Quantized needs finite min < max, and a precision that gives under 2^52 steps";
  }
  value.max_code = static_cast<std::uint64_t>(steps);
  value.bits = wire::bit_width(value.max_code);
  if (value.low < 0 && value.high > 0) {
    value.zero_code =
        static_cast<std::uint64_t>(std::min(std::round(-value.low / value.step), steps));
  }
  return std::nullopt;
}

Problem complete_exact(Value& value) {
  if (value.type <= ValueType::quaternion64) {
    value.bits = value.type == ValueType::boolean ? 1 : 8 * number_bytes(value.type);
    value.max_code = wire::low_bits(~std::uint64_t{0}, value.bits);
    return std::nullopt;
  }
  if (value.type == ValueType::optional || value.type == ValueType::array) {
    return unless(
        value.max >= 1 && value.max <= (value.type == ValueType::array ? max_sized_length : 1),
        "max_items must be from 1 to 16777216");
  }
  return unless(value.type >= ValueType::actor && value.type <= ValueType::asset,
                "this type needs a throng::Struct or a custom_codec()");
}

Problem complete_coding(Value& value) {
  const bool sized = value.max >= 1 && value.max <= max_sized_length;
  switch (value.coding) {
    case Coding::exact:
      return complete_exact(value);
    case Coding::range:
      return complete_range(value);
    case Coding::quantized:
      return complete_quantized(value);
    case Coding::angle:
      value.bits = static_cast<unsigned>(std::clamp<std::int64_t>(value.max, 1, 24));
      value.max_code = (std::uint64_t{1} << value.bits) - 1;
      return unless(is_real(value.type) && value.max == value.bits,
                    "Angle is for floating-point numbers, in 1 to 24 bits");
    case Coding::rotation:
      value.bits = static_cast<unsigned>(std::clamp<std::int64_t>(value.max, 4, 18));
      value.max_code = (std::uint64_t{1} << value.bits) - 2;  // Even, so that 0 is exact.
      return unless(is_quaternion(value.type) && value.max == value.bits,
                    "Rotation is for quaternions, in 4 to 18 bits");
    case Coding::text:
      return unless(value.type == ValueType::string && sized,
                    "Text is for a std::string, of 1 to 16777216 bytes");
    case Coding::blob:
      return unless(value.type == ValueType::bytes && sized,
                    "Blob is for a std::vector<std::byte>, of 1 to 16777216 bytes");
    case Coding::position:
      return unless(is_vector(value.type) && value.step >= 1e-9 && value.step <= 1e9,
                    "Position is for vectors, with a precision from 1e-9 to 1e9");
    case Coding::nested:
      return unless(value.type == ValueType::structure, "this Struct describes another type");
    case Coding::custom:
      return unless(value.type == ValueType::custom && sized,
                    "a custom codec needs the field's own type, and 1 to 16777216 bytes");
  }
  return "the codec is unknown";
}

template <class Item>
Problem check_names(const std::vector<Item>& items, const char* kind) {
  std::set<std::string_view> names;
  for (const Item& item : items) {
    if (item.name.empty() || item.name.size() > max_name_bytes) {
      return std::string(kind) + " \"" + item.name + "\": a name has 1 to 64 bytes";
    }
    if (!names.insert(item.name).second) {
      return std::string(kind) + " \"" + item.name + "\" is declared twice";
    }
  }
  return std::nullopt;
}

Problem check_audience(Audience audience, unsigned number) {
  return unless(audience <= Audience::switched && number < audience_numbers,
                "audience_number must be from 0 to 7");
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema, which has a limit.
Problem complete_fields(std::vector<Value>& fields) {
  Problem problem = check_names(fields, "field");
  for (auto field = fields.begin(); !problem && field != fields.end(); ++field) {
    problem = complete(*field);
    // A part of no bits would let a few bytes from a peer stand for any amount of memory.
    problem = problem ? problem : unless(field->least_bits != 0, "its struct has no fields");
    problem = within("field \"" + field->name + '"', problem);
  }
  return problem;
}

void place_field(ClassLayout& layout, std::uint32_t index) {
  Value& field = layout.fields[index];
  field.right = right_of(field.audience, field.audience_number);
  if (field.name == "position" && field.coding == Coding::position && !layout.is_subobject) {
    field.storage = Storage::position;
    layout.position = index;
  } else if (field.type == ValueType::array) {
    field.storage = Storage::array;
    field.store_index = layout.arrays++;
  } else if (field.storage == Storage::wide) {
    field.store_index = layout.wide_fields++;
  }
  if (field.name == "rotation" && (is_quaternion(field.type) || field.coding == Coding::angle)) {
    layout.rotation = index;
  }
  note_builtin(layout, index);
  layout.audiences |= field.right;
  layout.has_references = layout.has_references || field.has_references;
  layout.has_assets = layout.has_assets || field.has_assets;
  layout.notifies = layout.notifies || field.notify || field.notify_always;
}

Problem complete_class(ClassLayout& layout) {
  if (Problem problem = complete_fields(layout.fields)) {
    return problem;
  }
  if (Problem problem = complete_fields(layout.declared)) {
    return problem;
  }
  for (std::uint32_t index = 0; index < layout.fields.size(); ++index) {
    const Value& field = layout.fields[index];
    if (Problem problem = check_audience(field.audience, field.audience_number)) {
      return within("field \"" + field.name + '"', problem);
    }
    place_field(layout, index);
  }
  const Problem problem = check_motion_options(layout);
  return problem ? problem : check_names(layout.archetypes, "archetype");
}

Problem complete_call(CallLayout& call) {
  const CallOptions& options = call.options;
  if (options.to > To::viewers || call.arguments.type != ValueType::structure ||
      options.audience == Audience::initial_only || options.audience == Audience::nobody ||
      (options.to != To::viewers && options.audience != Audience::all)) {
    return "only To::viewers takes an audience, and not initial_only or nobody";
  }
  if (call.from_viewers && (options.to != To::server || call.is_input)) {
    return "from_viewers() is for a call to the server, and not for an input";
  }
  if (call.is_input && (options.to != To::server || options.reliable)) {
    return "an input is an unreliable call to the server";
  }
  const Problem problem = check_audience(options.audience, options.audience_number);
  return problem ? problem : complete(call.arguments);
}

Problem check_channels(const std::vector<ChannelLayout>& channels) {
  double shares = 0;
  for (const ChannelLayout& channel : channels) {
    if (!(channel.options.share > 0)) {
      return "channel \"" + channel.name + "\": its share must be above 0";
    }
    shares += channel.options.share;
  }
  if (channels.size() > max_channels || shares > max_shares + 1e-9) {
    return "there may be 64 channels, whose shares add up to at most 0.75";
  }
  return check_names(channels, "channel");
}

Problem check_bases(const std::vector<ClassLayout>& classes) {
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const ClassLayout& entry = classes[index];
    if (entry.base &&
        (*entry.base >= index || classes[*entry.base].is_subobject != entry.is_subobject ||
         classes[*entry.base].fields.size() > entry.fields.size())) {
      return "class \"" + entry.name + "\" extends no earlier class of its kind";
    }
  }
  return std::nullopt;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion)
std::optional<std::string> complete(Value& value) {
  Problem problem = complete_coding(value);
  const bool is_container = value.type == ValueType::optional || value.type == ValueType::array;
  if (!problem && value.type == ValueType::structure) {
    problem = complete_fields(value.parts);
  } else if (!problem && value.parts.size() != (is_container ? 1 : 0)) {
    problem = "it has the wrong number of parts";
  } else if (!problem && is_container) {
    problem = complete(value.parts[0]);
    // Items of no bits would let a few bytes from a peer stand for any amount of work.
    problem =
        problem ? problem : unless(value.parts[0].least_bits != 0, "its items have no fields");
  }
  if (problem) {
    return problem;
  }

  const unsigned size = value.coding == Coding::rotation ? 2 + (3 * value.bits)
                                                         : value.bits * number_count(value.type);
  value.fixed_bits = size <= wire::word_bits ? size : 0;
  value.storage = value.fixed_bits != 0 ? Storage::narrow : Storage::wide;
  if (value.type == ValueType::structure) {
    value.least_bits = 0;
    for (const Value& part : value.parts) {
      value.least_bits += part.least_bits;
    }
  }
  value.has_references = value.type == ValueType::actor || value.type == ValueType::subobject ||
                         std::ranges::any_of(value.parts, &Value::has_references);
  value.has_assets =
      value.type == ValueType::asset || std::ranges::any_of(value.parts, &Value::has_assets);
  return std::nullopt;
}

std::optional<std::string> complete(Layout& layout) {
  Problem problem = check_names(layout.classes, "class");
  problem = problem ? problem : check_names(layout.calls, "call");
  problem = problem ? problem : check_bases(layout.classes);
  problem = problem ? problem : check_channels(layout.channels);
  for (ClassLayout& entry : layout.classes) {
    problem = problem ? problem : within("class \"" + entry.name + '"', complete_class(entry));
  }
  for (CallLayout& call : layout.calls) {
    problem = problem ? problem : within("call \"" + call.name + '"', complete_call(call));
  }
  problem = problem ? problem : check_names(layout.cluster_messages, "cluster message");
  for (CallLayout& message : layout.cluster_messages) {
    problem = problem ? problem
                      : within("cluster message \"" + message.name + '"', complete_call(message));
  }
  return problem;
}

void ObjectType::construct(void* memory) const {
  for (const Member& member : members) {
    member.type.construct(at(memory, member.offset));
  }
  if (initial) {
    assign(memory, initial.get());
  }
}

void ObjectType::destroy(void* object) const {
  for (const Member& member : members) {
    member.type.destroy(at(object, member.offset));
  }
}

void ObjectType::assign(void* to, const void* from) const {
  for (const Member& member : members) {
    member.type.assign(at(to, member.offset), at(from, member.offset));
  }
}

const Value* find_value(const std::vector<Value>& values, std::string_view name,
                        detail::TypeKey type) {
  const auto found = std::ranges::find(values, name, &Value::name);
  return found != values.end() && found->bound && found->held_as.key == type ? &*found : nullptr;
}

const Value* ClassLayout::find(std::string_view field, detail::TypeKey type) const {
  const Value* sent = find_value(fields, field, type);
  return sent != nullptr ? sent : find_value(declared, field, type);
}

std::optional<std::uint32_t> Layout::find_call(detail::TypeKey type) const {
  for (std::uint32_t index = 0; index < calls.size() && type != nullptr; ++index) {
    if (calls[index].arguments.held_as.key == type) {
      return index;
    }
  }
  return std::nullopt;
}

std::uint32_t Layout::call_named(std::string_view name) const {
  const auto found = std::ranges::find(calls, name, &CallLayout::name);
  if (found == calls.end()) {
    throw Error("the schema has no call \"" + std::string(name) + '"');
  }
  return static_cast<std::uint32_t>(found - calls.begin());
}

std::vector<ChannelOptions> Layout::channel_options() const {
  std::vector<ChannelOptions> options;
  options.reserve(channels.size());
  for (const ChannelLayout& channel : channels) {
    options.push_back(channel.options);
  }
  return options;
}

}  // namespace throng::schema
