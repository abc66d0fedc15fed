// Describes a game's structs to Throng. Server and client build the same Schema.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <throng/schema_info.hpp>
#include <throng/types.hpp>

namespace throng {
namespace detail {

/// A game's own vector type: nothing but `x`, `y` and `z`, all of one floating type.
template <class V, class Part>
concept VectorOf = std::is_trivially_copyable_v<V> && sizeof(V) == 3 * sizeof(Part) &&
                   std::same_as<decltype(V::x), Part> && std::same_as<decltype(V::y), Part> &&
                   std::same_as<decltype(V::z), Part>;

template <class V>
constexpr ValueType integer_type() {
  constexpr bool is_signed = std::is_signed_v<V>;
  if constexpr (sizeof(V) == 1) {
    return is_signed ? ValueType::int8 : ValueType::uint8;
  } else if constexpr (sizeof(V) == 2) {
    return is_signed ? ValueType::int16 : ValueType::uint16;
  } else if constexpr (sizeof(V) == 4) {
    return is_signed ? ValueType::int32 : ValueType::uint32;
  } else {
    static_assert(sizeof(V) == 8, "An integer field has at most 64 bits");
    return is_signed ? ValueType::int64 : ValueType::uint64;
  }
}

template <class V>
constexpr ValueType value_type() {
  if constexpr (std::is_enum_v<V>) {
    return value_type<std::underlying_type_t<V>>();
  } else if constexpr (std::same_as<V, bool>) {
    return ValueType::boolean;
  } else if constexpr (std::integral<V>) {
    return integer_type<V>();
  } else if constexpr (std::same_as<V, float>) {
    return ValueType::float32;
  } else if constexpr (std::same_as<V, double>) {
    return ValueType::float64;
  } else if constexpr (VectorOf<V, float>) {
    return ValueType::vector32;
  } else if constexpr (VectorOf<V, double>) {
    return ValueType::vector64;
  } else {
    static_assert(std::same_as<V, std::string>,
                  "A field is a bool, integer, enum, float, double, {x, y, z} or std::string");
    return ValueType::string;
  }
}

template <class T>
StructInfo describe_struct(std::string name) {
  static_assert(std::is_default_constructible_v<T> && std::is_copy_assignable_v<T>,
                "A replicated struct has a default value and can be copied");
  return {
      .name = std::move(name),
      .key = type_key<T>(),
      .size = sizeof(T),
      .alignment = alignof(T),
      .construct = [](void* memory) { std::construct_at(static_cast<T*>(memory)); },
      .destroy = [](void* object) { std::destroy_at(static_cast<T*>(object)); },
      .assign = [](void* to,
                   const void* from) { *static_cast<T*>(to) = *static_cast<const T*>(from); },
  };
}

template <class T, class V, class Holder>
FieldInfo describe_field(std::string name, V Holder::* member, Codec codec, FieldOptions options) {
  static_assert(std::is_base_of_v<Holder, T>, "This member belongs to another struct");
  const T sample{};
  const auto* start = reinterpret_cast<const char*>(std::addressof(sample));
  const auto* place = reinterpret_cast<const char*>(std::addressof(sample.*member));
  if (std::same_as<V, std::string> && std::holds_alternative<Exact>(codec)) {
    codec = Text{};
  }
  return {.name = std::move(name),
          .type = value_type<V>(),
          .offset = static_cast<std::size_t>(place - start),
          .codec = codec,
          .options = options};
}

}  // namespace detail

/// Adds fields to one class. Valid while its Schema stays where it is.
template <class T>
class ClassBuilder {
 public:
  /// The field that places the actor for relevancy. It is named "position".
  template <class V, class Holder>
  ClassBuilder& position(V Holder::* member, Position codec = {}, FieldOptions options = {}) {
    return field("position", member, codec, options);
  }

  template <class V, class Holder>
  ClassBuilder& field(std::string name, V Holder::* member, Codec codec = {},
                      FieldOptions options = {}) {
    schema_->classes[index_].state.fields.push_back(
        detail::describe_field<T>(std::move(name), member, codec, options));
    return *this;
  }

  [[nodiscard]] ClassId id() const { return {static_cast<std::uint32_t>(index_ + 1)}; }

 private:
  friend class Schema;
  ClassBuilder(SchemaInfo& schema, std::size_t index) : schema_(&schema), index_(index) {}

  SchemaInfo* schema_;
  std::size_t index_;
};

/// Adds arguments to one call. Valid while its Schema stays where it is.
template <class T>
class CallBuilder {
 public:
  template <class V, class Holder>
  CallBuilder& field(std::string name, V Holder::* member, Codec codec = {}) {
    schema_->calls[index_].arguments.fields.push_back(
        detail::describe_field<T>(std::move(name), member, codec, {}));
    return *this;
  }

 private:
  friend class Schema;
  CallBuilder(SchemaInfo& schema, std::size_t index) : schema_(&schema), index_(index) {}

  SchemaInfo* schema_;
  std::size_t index_;
};

/// The classes, calls and message channels of one game. Server and Client copy it, and throw Error
/// if it has a fault such as a duplicate name. Two builds whose schemas differ are matched by name.
class Schema {
 public:
  explicit Schema(std::string game) { info_.game = std::move(game); }

  /// Declares a class of actor. One struct may back several classes.
  template <class T>
  ClassBuilder<T> actor(std::string name) {
    info_.classes.push_back({.state = detail::describe_struct<T>(std::move(name))});
    return {info_, info_.classes.size() - 1};
  }

  /// Declares a call, which can be made on an actor of any class. Each needs a struct of its own.
  template <class T>
  CallBuilder<T> call(std::string name, CallOptions options = {}) {
    info_.calls.push_back(
        {.arguments = detail::describe_struct<T>(std::move(name)), .options = options});
    return {info_, info_.calls.size() - 1};
  }

  /// Declares a channel that carries the game's own bytes, both ways.
  ChannelId channel(std::string name, ChannelOptions options = {}) {
    info_.channels.push_back({.name = std::move(name), .options = options});
    return {static_cast<std::uint32_t>(info_.channels.size())};
  }

  [[nodiscard]] const SchemaInfo& info() const { return info_; }

 private:
  SchemaInfo info_;
};

}  // namespace throng
