// A schema made ready for use: the server's wire layout, bound by name to this side's structs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/schema/info.hpp"
#include "engine/wire/bits.hpp"

namespace throng::schema {

/// The alternatives of Codec, in order. The numbers are on the wire.
enum class Coding : std::uint8_t {
  exact,
  range,
  quantized,
  angle,
  text,
  blob,
  position,
  rotation,
  nested,
  custom,
};

/// One bit for each audience; a viewer's rights are the audiences that it belongs to.
using Rights = std::uint32_t;
inline constexpr unsigned audience_numbers = 8;
/// The longest name of a class, field, call, channel or codec.
inline constexpr std::size_t max_name_bytes = 64;

constexpr Rights right_of(Audience audience, unsigned number = 0) {
  if (audience == Audience::members || audience == Audience::switched) {
    return Rights{1} << ((audience == Audience::members ? 8U : 16U) + number);
  }
  // The bit that `members` leaves free is in no viewer's rights.
  return Rights{1} << static_cast<unsigned>(audience == Audience::nobody ? Audience::members
                                                                         : audience);
}

/// Where a field's encoded value is kept, the cheapest first. A `narrow` value has a fixed size of
/// at most wire::word_bits.
enum class Storage : std::uint8_t { narrow, position, wide, array };

/// The common kinds of field, which have code of their own: see field_plan.hpp.
enum class Form : std::uint8_t { general, exact, range, quantized, angle, position };

struct ObjectType;

/// A field, an argument, or a part or item of one.
struct Value {
  // For the cache, the members that the hot paths read come first.
  Storage storage = Storage::wide;
  Form form = Form::general;
  ValueType type = ValueType::boolean;
  Coding coding = Coding::exact;
  bool bound = false;  ///< This side's struct has a member for the value.
  bool notify = false;
  bool notify_always = false;
  bool has_references = false;
  bool has_assets = false;
  /// The codes that were last decoded are stored right after the numbers, 8 bytes each. While a
  /// number is unchanged its stored code is sent, so that decoding and encoding gives the same
  /// bits.
  bool keeps_codes = false;
  unsigned bits = 0;        ///< Of one number: a vector has three.
  unsigned fixed_bits = 0;  ///< Of the whole value, if it is narrow.
  Rights right = 1;
  std::uint32_t store_index = 0;  ///< Counts the fields before it that have the same storage.
  std::size_t offset = 0;
  std::uint64_t max_code = 0;
  /// Quantized: the code that stands for exactly 0, or else above `max_code`.
  std::uint64_t zero_code = ~std::uint64_t{0};

  // The codec's parameters.
  std::int64_t min = 0;
  std::int64_t max = 0;  ///< Also an angle's or rotation's bits, and the most bytes or items.
  double low = 0;
  double high = 0;
  double step = 0;
  std::string codec_name{};

  std::string name{};
  Audience audience = Audience::all;
  std::uint8_t audience_number = 0;
  std::vector<Value> parts{};    ///< A struct's fields, or the one kind of item.
  wire::BitBuffer fallback{};    ///< The server's default, encoded.
  std::uint32_t least_bits = 1;  ///< No encoding of it is shorter.

  bool is_dynamic = false;  ///< Has a dynamic layout: see dynamic_layout.hpp.
  bool is_builtin = false;  ///< Lies outside the game's struct: see builtin_fields.hpp.
  TypeInfo held_as{};
  std::shared_ptr<const ObjectType> object{};  ///< The type of the value as an object of its own.
  bool w_first = false;
  ContainerInfo container{};
  std::shared_ptr<const Custom> custom{};
};

/// Constructs, copies and destroys the objects of a class, call or value, on this side.
struct ObjectType {
  struct Member {
    TypeInfo type{};
    std::size_t offset = 0;
  };

  std::size_t size = 0;
  std::size_t alignment = 1;
  /// The game's struct, or each field of a class described at run time.
  std::vector<Member> members{};
  std::vector<detail::TypeView> views{};  ///< The struct, then its bases.
  std::shared_ptr<const void> initial{};  ///< If set, a new object is a copy of it.

  void construct(void* memory) const;
  void destroy(void* object) const;
  void assign(void* to, const void* from) const;
};

/// An encoded value for each field, which a spawn is a difference from.
using Baseline = std::vector<wire::BitBuffer>;

struct ArchetypeLayout {
  std::string name{};
  Baseline baseline{};
  ArchetypeId local{};
  std::shared_ptr<const void> state{};
};

struct ClassLayout {
  std::vector<Value> fields{};
  ClassId local{};  ///< None if this side lacks the class.
  bool notifies = false;
  bool has_references = false;
  bool has_assets = false;
  bool is_subobject = false;
  Rights audiences = 0;  ///< The audiences that the class's fields use.
  std::uint32_t wide_fields = 0;
  std::uint32_t arrays = 0;
  std::optional<std::uint32_t> position{};  ///< Index in `fields`.
  std::optional<std::uint32_t> rotation{};
  std::optional<std::uint32_t> motion{};  ///< Index of "throng.motion": see builtin_fields.hpp.
  /// Index of "throng.input": see builtin_fields.hpp.
  std::optional<std::uint32_t> last_input{};
  /// Index of "throng.prediction": see builtin_fields.hpp.
  std::optional<std::uint32_t> prediction{};
  std::optional<std::uint32_t> base{};
  std::optional<InterpolationOptions> interpolation{};  ///< Not in the description.
  /// Not in the description: each side has its own.
  std::optional<RewindOptions> rewind{};
  std::string name{};
  ObjectType object{};
  Baseline defaults{};
  std::vector<ArchetypeLayout> archetypes{};
  /// The fields as this side's game has declared them: with those for Audience::nobody, which
  /// `fields` lacks, and without the built-in ones. Empty in a layout from a description.
  std::vector<Value> declared{};

  [[nodiscard]] bool delays_events() const { return interpolation && interpolation->delay_events; }
  /// Null unless this side has a field of that name and type.
  [[nodiscard]] const Value* find(std::string_view field, detail::TypeKey type) const;
};

struct CallLayout {
  std::string name{};
  CallOptions options{};
  bool is_input = false;
  // These four are not in the description.
  bool finite = false;
  bool from_viewers = false;
  bool on_copies = false;
  /// By class: whether the call may be made on it. Empty if on any.
  std::vector<bool> targets{};
  Value arguments{};  ///< A structure.
  ObjectType object{};
  std::optional<std::uint32_t> local{};  ///< Its index in this side's own schema.

  [[nodiscard]] bool can_be_broadcast() const {
    return options.to == To::viewers && options.audience == Audience::all;
  }
  [[nodiscard]] bool is_for(std::uint32_t class_index) const {
    return targets.empty() || targets[class_index];
  }
};

struct ChannelLayout {
  std::string name{};
  ChannelOptions options{};
  ChannelId local{};
};

struct Layout {
  std::string game{};
  std::vector<ClassLayout> classes{};
  std::vector<CallLayout> calls{};
  std::vector<ChannelLayout> channels{};
  std::vector<CallLayout> cluster_messages{};  ///< Not in the description.

  /// The call whose arguments are of that type, on this side.
  [[nodiscard]] std::optional<std::uint32_t> find_call(detail::TypeKey type) const;
  /// Throws Error if there is no call of that name.
  [[nodiscard]] std::uint32_t call_named(std::string_view name) const;
  [[nodiscard]] std::vector<ChannelOptions> channel_options() const;
};

/// Null unless this side has a value of that name and type.
[[nodiscard]] const Value* find_value(const std::vector<Value>& values, std::string_view name,
                                      detail::TypeKey type);

/// Throws Error for an invalid schema, naming the class, call or field at fault.
[[nodiscard]] Layout compile(const SchemaInfo& info);

/// Validates a layout, and fills in the members that derive from its description. Returns a message
/// if it is invalid.
[[nodiscard]] std::optional<std::string> complete(Layout& layout);
[[nodiscard]] std::optional<std::string> complete(Value& value);

}  // namespace throng::schema
