// A schema as plain data. Games write one through <throng/schema.hpp>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <throng/codecs.hpp>
#include <throng/types.hpp>

namespace throng {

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

/// Who is sent a field, a subobject or a call. For everyone else a field holds its default.
/// The numbers are on the wire.
enum class Audience : std::uint8_t {
  all,
  owner,
  all_but_owner,
  simulated,     ///< All but the player who possesses the actor.
  autonomous,    ///< The player who possesses the actor.
  initial_only,  ///< All, but only with the spawn. For fields alone.
  team,          ///< The players of the actor's team.
  members,       ///< Those named with Server::set_member().
  switched,      ///< All, while Server::set_switch() has it on.
};

struct FieldOptions {
  Audience audience = Audience::all;
  /// Which of the actor's 8 sets of members, or of its 8 switches.
  std::uint8_t audience_number = 0;
  /// The client gets a Changed event when an update gives this field another value.
  bool notify = false;
  /// The same whenever it arrives, even with the value that it had.
  bool notify_always = false;
  /// For an array. Further items are left out, and that is counted as a clamp.
  std::uint32_t max_items = 1024;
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
  detail::TypeKey key = nullptr;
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

/// A value for the field or argument of that name, whose type it must have exactly.
struct NamedValue {
  template <class V>
  NamedValue(std::string field, V given)
      : name(std::move(field)),
        key(detail::type_key<V>()),
        value(std::make_shared<const V>(std::move(given))) {}
  NamedValue(std::string field, const char* text)
      : NamedValue(std::move(field), std::string(text)) {}

  std::string name;
  detail::TypeKey key;
  std::shared_ptr<const void> value;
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
  detail::TypeView base_view{};  ///< The base's struct, inside this one.
  std::vector<ArchetypeInfo> archetypes{};
};

/// Where a call runs. The numbers are on the wire.
enum class To : std::uint8_t {
  server,   ///< Made by the client that owns the actor.
  owner,    ///< Made by the server; runs on the client that owns the actor.
  viewers,  ///< Made by the server; runs on every client to which the actor is relevant.
};

struct CallOptions {
  To to = To::server;
  /// Reliable calls on one actor run once, in order. Unreliable ones run once or not at all.
  bool reliable = true;
  /// Narrows To::viewers.
  Audience audience = Audience::all;
  std::uint8_t audience_number = 0;
};

struct CallInfo {
  StructInfo arguments{};
  CallOptions options{};
};

struct ChannelOptions {
  /// Reliable: once, in order. Unreliable: whole or not at all, and never after a later one.
  bool reliable = true;
  /// The part of the budget that this channel can count on. It also gets what others leave.
  /// The shares of all channels add up to at most 0.75.
  double share = 0.1;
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
};

}  // namespace throng
