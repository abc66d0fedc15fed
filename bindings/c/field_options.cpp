#include "bindings/c/field_options.hpp"

#include <memory>
#include <utility>

#include <throng/detail/describe.hpp>

#include "bindings/c/boundary.hpp"

namespace throng::capi {
namespace {

static_assert(static_cast<int>(ValueType::asset) == THRONG_TYPE_ASSET - 1);
static_assert(static_cast<int>(Audience::nobody) == THRONG_AUDIENCE_NOBODY);

Codec exact_codec(ValueType type, const throng_field_options& options) {
  const std::uint32_t max_bytes = given_or(options.max_bytes, Text{}.max_bytes);
  switch (type) {
    case ValueType::string:
      return Text{.max_bytes = max_bytes};
    case ValueType::bytes:
      return Blob{.max_bytes = max_bytes};
    case ValueType::custom:
      return Custom{.name = std::string(text_of(options.custom_name, "custom_name")),
                    .max_bytes = max_bytes};
    default:
      return Exact{};
  }
}

Codec codec_for(ValueType type, const throng_field_options& options) {
  const auto bits = static_cast<int>(up_to(64U, options.bits, "bits"));
  const double precision = given_or(options.precision, Position{}.precision);
  switch (up_to(std::uint32_t{THRONG_CODEC_ROTATION}, options.codec, "codec")) {
    case THRONG_CODEC_RANGE:
      return Range{.min = options.range_min, .max = options.range_max};
    case THRONG_CODEC_QUANTIZED:
      return Quantized{.min = options.min, .max = options.max, .precision = precision};
    case THRONG_CODEC_ANGLE:
      return Angle{.bits = given_or(bits, Angle{}.bits)};
    case THRONG_CODEC_POSITION:
      return Position{.precision = precision};
    case THRONG_CODEC_ROTATION:
      return Rotation{.bits = given_or(bits, Rotation{}.bits)};
    default:
      return exact_codec(type, options);
  }
}

/// The plain C++ type that holds a float value. Without one, the engine's dynamic layout would keep
/// the encoded form beside the value, which only tools need.
TypeInfo holder_for(ValueType type) {
  switch (type) {
    case ValueType::float32:
      return detail::describe_type<float>();
    case ValueType::vector32:
      return detail::describe_type<Vec3>();
    case ValueType::quaternion32:
      return detail::describe_type<Quat>();
    default:
      return {};
  }
}

}  // namespace

Field plain_value(std::uint32_t type, const throng_field_options& options) {
  if (type < THRONG_TYPE_BOOL || type > THRONG_TYPE_CUSTOM) {
    refuse("type " + std::to_string(type) + " is no THRONG_TYPE_*");
  }
  if (options.structure != 0) {
    refuse("options.structure is for THRONG_TYPE_STRUCT");
  }
  const auto held = type == THRONG_TYPE_CUSTOM ? ValueType::custom  //
                                               : static_cast<ValueType>(type - 1);
  return {.info = {.type = held, .codec = codec_for(held, options), .held_as = holder_for(held)},
          .c_layout = {.type = held, .size = size_in_c(held)}};
}

Field make_field(const std::string& name, Field value, const throng_field_options& options) {
  Field field;
  if (up_to(std::uint32_t{THRONG_ARRAY}, options.container, "container") == THRONG_SINGLE) {
    field = std::move(value);
  } else {
    const auto type = options.container == THRONG_ARRAY ? ValueType::array : ValueType::optional;
    field.info = {.type = type, .item = std::make_shared<const FieldInfo>(std::move(value.info))};
    field.c_layout = {.type = type, .size = size_in_c(type), .parts = {std::move(value.c_layout)}};
  }
  const std::uint32_t notify = up_to(std::uint32_t{THRONG_NOTIFY_ALWAYS}, options.notify, "notify");
  field.info.name = name;
  field.info.options = {.audience = up_to(Audience::nobody, options.audience, "audience"),
                        .audience_number = audience_number(options.audience_number),
                        .notify = notify == THRONG_NOTIFY_ON_CHANGE,
                        .notify_always = notify == THRONG_NOTIFY_ALWAYS,
                        .max_items = given_or(options.max_items, FieldOptions{}.max_items)};
  return field;
}

}  // namespace throng::capi
