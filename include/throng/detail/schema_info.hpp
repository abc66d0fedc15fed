// A schema as plain data. Not supported: games write one through <throng/schema.hpp>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <throng/codecs.hpp>
#include <throng/named_value.hpp>
#include <throng/schema_options.hpp>
#include <throng/types.hpp>

namespace throng::detail {

/// How a value is held in the game's struct. The numbers are on the wire.
enum class ValueType : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  vector32,      ///< Three floats in a row.
  vector64,      ///< Three doubles in a row.
  quaternion32,  ///< Four floats in a row.
  quaternion64,  ///< Four doubles in a row.
  string,        ///< std::string.
  bytes,         ///< std::vector<std::byte>.
  actor,         ///< ActorId.
  subobject,     ///< SubobjectId.
  asset,         ///< AssetId.
  structure,
  optional,  ///< std::optional.
  array,     ///< std::vector.
  custom,
};

/// Reaches into an array, or an optional, which is one of at most one item.
struct ContainerInfo {
  std::size_t (*size)(const void* container) = nullptr;
  void* (*at)(void* container, std::size_t index) = nullptr;
  void (*resize)(void* container, std::size_t size) = nullptr;
  void (*move)(void* to, void* from) = nullptr;  ///< One item.
};

/// Makes, copies and ends objects of one type.
struct TypeInfo {
  TypeKey key = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 1;
  void (*construct)(void* memory) = nullptr;
  void (*destroy)(void* object) = nullptr;
  void (*assign)(void* to, const void* from) = nullptr;
};

struct FieldInfo {
  std::string name{};
  ValueType type = ValueType::boolean;
  std::size_t offset = 0;
  Codec codec{};
  FieldOptions options{};
  /// Left empty, the engine chooses how to hold it. Only where there is no struct around it.
  TypeInfo held_as{};
  bool w_first = false;  ///< A quaternion held as w, x, y, z.
  ContainerInfo container{};
  std::shared_ptr<const FieldInfo> item{};  ///< Of an optional or an array.
};

/// The struct behind a class or a call. Its default value gives each field's default.
struct StructInfo {
  std::string name{};
  /// Without a key, the class is described at run time, and the engine lays its fields out.
  TypeInfo type{};
  std::vector<FieldInfo> fields{};
  std::vector<NamedValue> defaults{};  ///< In place of those of the types or of the base.
};

struct ArchetypeInfo {
  std::string name{};
  std::shared_ptr<const void> state{};  ///< If null, the defaults with `values` laid over them.
  std::vector<NamedValue> values{};
};

struct ClassInfo {
  StructInfo state{};
  bool is_subobject = false;
  ClassId base{};
  TypeView base_view{};  ///< The base's struct, inside this one.
  std::vector<ArchetypeInfo> archetypes{};
  std::optional<InterpolationOptions> interpolation{};
  std::optional<RewindOptions> rewind{};
  bool takes_input = false;
  bool predictable = false;
};

struct CallInfo {
  StructInfo arguments{};
  CallOptions options{};
  bool is_input = false;
  /// It may be made only on these classes and those that extend them. None: on any.
  std::vector<TypeKey> on_structs{};
  std::vector<ClassId> on_classes{};
  bool finite = false;
  bool from_viewers = false;
  bool on_copies = false;
};

struct ChannelInfo {
  std::string name{};
  ChannelOptions options{};
};

struct SchemaInfo {
  std::string game{};
  std::vector<ClassInfo> classes{};
  std::vector<CallInfo> calls{};
  std::vector<ChannelInfo> channels{};
  std::vector<CallInfo> cluster_messages{};
};

}  // namespace throng::detail
