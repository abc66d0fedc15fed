// A schema as plain data. Games write one through <throng/schema.hpp>.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <throng/types.hpp>

namespace throng {

/// Every bit of the value, unchanged.
struct Exact {};

/// An integer or enum from `min` to `max`, in as few bits as that takes.
struct Range {
  std::int64_t min = 0;
  std::int64_t max = 0;
};

/// A number, or each part of a vector, from `min` to `max` in steps of `precision`.
struct Quantized {
  double min = 0;
  double max = 1;
  double precision = 0.01;
};

/// Degrees. Any value is taken modulo 360 and arrives in [0, 360).
struct Angle {
  int bits = 16;
};

/// A string of any bytes. A longer one is cut between UTF-8 characters.
struct Text {
  std::uint32_t max_bytes = 255;
};

/// An actor's place in the world, to within `precision`, up to 2^30 steps from the origin.
struct Position {
  double precision = 0.01;
};

/// How a value travels. One that is out of range is clamped and counted, never wrapped.
using Codec = std::variant<Exact, Range, Quantized, Angle, Text, Position>;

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
  vector32,  ///< Three floats in a row.
  vector64,  ///< Three doubles in a row.
  string,    ///< std::string.
};

/// Who is sent a field. For everyone else it holds its default.
enum class Audience : std::uint8_t { all, owner, all_but_owner };

struct FieldOptions {
  Audience audience = Audience::all;
  /// The client gets a Changed event when an update gives this field another value.
  bool notify = false;
};

struct FieldInfo {
  std::string name{};
  ValueType type = ValueType::boolean;
  std::size_t offset = 0;
  Codec codec{};
  FieldOptions options{};
};

/// The struct behind a class or a call. Its default value gives each field's default.
struct StructInfo {
  std::string name{};
  detail::TypeKey key = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 1;
  void (*construct)(void* memory) = nullptr;
  void (*destroy)(void* object) = nullptr;
  void (*assign)(void* to, const void* from) = nullptr;
  std::vector<FieldInfo> fields{};
};

struct ClassInfo {
  StructInfo state{};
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
