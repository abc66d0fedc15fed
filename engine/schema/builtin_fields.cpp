#include "engine/schema/builtin_fields.hpp"

#include <algorithm>
#include <string_view>

#include <throng/detail/describe.hpp>

#include "engine/schema/dynamic_layout.hpp"

namespace throng::schema {
namespace {

constexpr std::string_view motion_name = "throng.motion";
constexpr std::string_view input_name = "throng.input";
constexpr std::string_view prediction_name = "throng.prediction";

void add_builtin(ClassLayout& layout, std::string_view name, std::uint64_t most,
                 Audience audience) {
  const auto is_it = [&](const Value& field) { return field.is_builtin && field.name == name; };
  if (std::ranges::none_of(layout.fields, is_it)) {
    assign_type(
        layout.fields.emplace_back(Value{.type = ValueType::uint64,
                                         .coding = Coding::range,
                                         .max = static_cast<std::int64_t>(most),
                                         .name = std::string(name),
                                         .audience = audience,
                                         .is_builtin = true,
                                         .held_as = detail::describe_type<std::uint64_t>()}));
  }
}

/// Places a built-in field after the object's other members. Assignment skips the field, because
/// the source of a copy may be the game's bare struct, which lacks it.
void make_room(Value& field, ObjectType& object) {
  TypeInfo type = field.held_as;
  type.assign = [](void*, const void*) {};
  object.alignment = std::max(object.alignment, type.alignment);
  field.offset = (object.size + object.alignment - 1) / object.alignment * object.alignment;
  object.members.push_back({.type = type, .offset = field.offset});
  object.size = field.offset + object.alignment;
}

}  // namespace

void add_builtin_fields(const ClassInfo& info, const ClassLayout* base, ClassLayout& layout) {
  layout.interpolation = info.interpolation || !base ? info.interpolation : base->interpolation;
  layout.rewind = info.rewind || !base ? info.rewind : base->rewind;
  // A class without a struct starts with the whole of its base's object.
  const std::size_t placed = info.state.type.key == nullptr ? layout.fields.size() : 0;
  if (layout.interpolation) {
    add_builtin(layout, motion_name, 0xFFFF, Audience::all);
  }
  if (info.takes_input) {
    add_builtin(layout, input_name, max_input_number, Audience::autonomous);
  }
  if (info.predictable) {
    add_builtin(layout, prediction_name, max_prediction, Audience::owner);
  }
  for (std::size_t index = placed; index < layout.fields.size(); ++index) {
    if (layout.fields[index].is_builtin) {
      make_room(layout.fields[index], layout.object);
    }
  }
}

void note_builtin(ClassLayout& layout, std::uint32_t index) {
  const Value& field = layout.fields[index];
  if (field.type == ValueType::uint64 && field.name == motion_name) {
    layout.motion = index;
  } else if (field.type == ValueType::uint64 && field.name == input_name) {
    layout.last_input = index;
  } else if (field.type == ValueType::uint64 && field.name == prediction_name) {
    layout.prediction = index;
  }
}

std::optional<std::string> check_motion_options(const ClassLayout& layout) {
  if (layout.is_subobject &&
      (layout.motion || layout.last_input || layout.prediction || layout.rewind)) {
    return "interpolated(), takes_input(), predictable() and rewindable() are for actors, not "
           "subobjects";
  }
  if (const std::optional<InterpolationOptions>& options = layout.interpolation) {
    if (std::ranges::none_of(layout.fields, is_smooth)) {
      return "interpolated() needs a position, an Angle or a quaternion that all viewers see";
    }
    if (!(options->extrapolation_seconds >= 0 && options->extrapolation_seconds <= 2)) {
      return "extrapolation_seconds must be from 0 to 2";
    }
  }
  if (layout.rewind &&
      !(layout.position && layout.rewind->max_seconds > 0 && layout.rewind->max_seconds <= 10)) {
    return "rewindable() needs a position, and max_seconds above 0 and at most 10";
  }
  return std::nullopt;
}

}  // namespace throng::schema
