// Turns C++ types into a schema's plain data. Not supported: games use <throng/schema.hpp>.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <throng/detail/schema_info.hpp>

namespace throng::detail {

template <class V, class Part, std::size_t Count>
concept MadeOf = std::is_trivially_copyable_v<V> && sizeof(V) == Count * sizeof(Part) &&
                 std::same_as<decltype(V::x), Part> && std::same_as<decltype(V::y), Part> &&
                 std::same_as<decltype(V::z), Part>;

/// A game's own vector type: nothing but `x`, `y` and `z`, all of one floating type.
template <class V, class Part>
concept VectorOf = MadeOf<V, Part, 3>;

/// The same with a `w`, first or last.
template <class V, class Part>
concept QuaternionOf = MadeOf<V, Part, 4> && std::same_as<decltype(V::w), Part>;

template <class V>
concept Optional = std::same_as<V, std::optional<typename V::value_type>>;

template <class V>
concept Array = std::same_as<V, std::vector<typename V::value_type>> &&
                !std::same_as<V, std::vector<std::byte>>;

template <class V>
inline constexpr bool is_fixed_array = false;
template <class Item, std::size_t Size>
inline constexpr bool is_fixed_array<std::array<Item, Size>> = true;

/// `{}` could be a codec or options. It converts best to this, which settles the overload.
enum class EmptyBraces : std::uint8_t {};

template <class V>
constexpr ValueType integer_type() {
  static_assert(sizeof(V) <= 8, "An integer field has at most 64 bits");
  constexpr int doublings = sizeof(V) == 8 ? 3 : static_cast<int>(sizeof(V) / 2);
  return static_cast<ValueType>(static_cast<int>(ValueType::int8) + (2 * doublings) +
                                (std::is_signed_v<V> ? 0 : 1));
}

template <class V>
constexpr ValueType value_type() {
  if constexpr (std::is_enum_v<V>) {
    return value_type<std::underlying_type_t<V>>();
  } else if constexpr (std::same_as<V, bool>) {
    return ValueType::boolean;
  } else if constexpr (std::integral<V>) {
    return integer_type<V>();
  } else if constexpr (std::same_as<V, float> || std::same_as<V, double>) {
    return std::same_as<V, float> ? ValueType::float32 : ValueType::float64;
  } else if constexpr (VectorOf<V, float> || VectorOf<V, double>) {
    return VectorOf<V, float> ? ValueType::vector32 : ValueType::vector64;
  } else if constexpr (QuaternionOf<V, float> || QuaternionOf<V, double>) {
    return QuaternionOf<V, float> ? ValueType::quaternion32 : ValueType::quaternion64;
  } else if constexpr (std::same_as<V, std::string> || std::same_as<V, std::vector<std::byte>>) {
    return std::same_as<V, std::string> ? ValueType::string : ValueType::bytes;
  } else if constexpr (std::same_as<V, ActorId> || std::same_as<V, SubobjectId>) {
    return std::same_as<V, ActorId> ? ValueType::actor : ValueType::subobject;
  } else if constexpr (Optional<V> || Array<V>) {
    return Optional<V> ? ValueType::optional : ValueType::array;
  } else {
    return std::same_as<V, AssetId> ? ValueType::asset : ValueType::structure;
  }
}

template <class T>
TypeInfo describe_type() {
  static_assert(std::is_default_constructible_v<T> && std::is_copy_assignable_v<T>,
                "A replicated type has a default value and can be copied");
  return {
      .key = type_key<T>(),
      .size = sizeof(T),
      .alignment = alignof(T),
      .construct = [](void* memory) { std::construct_at(static_cast<T*>(memory)); },
      .destroy = [](void* object) { std::destroy_at(static_cast<T*>(object)); },
      .assign = [](void* to,
                   const void* from) { *static_cast<T*>(to) = *static_cast<const T*>(from); },
  };
}

template <Array V>
ContainerInfo describe_container() {
  using Item = typename V::value_type;  // NOLINT(*-redundant-typename): Clang 14 needs it.
  static_assert(!std::same_as<Item, bool>, "std::vector<bool> holds no bools: use std::uint8_t");
  return {
      .size = [](const void* array) { return static_cast<const V*>(array)->size(); },
      .at = [](void* array, std::size_t index) -> void* {
        return static_cast<V*>(array)->data() + index;
      },
      .resize = [](void* array, std::size_t size) { static_cast<V*>(array)->resize(size); },
      .move = [](void* to,
                 void* from) { *static_cast<Item*>(to) = std::move(*static_cast<Item*>(from)); },
  };
}

template <Optional V>
ContainerInfo describe_container() {
  return {
      .size = [](const void* optional) -> std::size_t {
        return static_cast<const V*>(optional)->has_value() ? 1 : 0;
      },
      .at = [](void* optional, std::size_t) -> void* {
        V& held = *static_cast<V*>(optional);
        return held ? std::addressof(*held) : nullptr;
      },
      .resize =
          [](void* optional, std::size_t size) {
            *static_cast<V*>(optional) = size == 0 ? V() : V(typename V::value_type{});
          },
  };
}

template <class Part, class Whole>
std::size_t offset_in(const Whole& whole, const Part& part) {
  return static_cast<std::size_t>(reinterpret_cast<const char*>(std::addressof(part)) -
                                  reinterpret_cast<const char*>(std::addressof(whole)));
}

template <class V>
FieldInfo describe_value(std::string name, Codec codec, const FieldOptions& options) {
  FieldInfo field{.type = value_type<V>(), .options = options, .held_as = describe_type<V>()};
  field.name = std::move(name);
  const auto* custom = std::get_if<Custom>(&codec);
  const auto* nested = std::get_if<Nested>(&codec);
  if (custom != nullptr && custom->key == type_key<V>()) {
    field.type = ValueType::custom;
  } else if (nested != nullptr && nested->key == type_key<V>()) {
    field.type = ValueType::structure;
  } else if constexpr (std::same_as<V, LastingId>) {
    std::vector halves{describe_value<std::uint64_t>("high", {}, {}),
                       describe_value<std::uint64_t>("low", {}, {})};
    halves[1].offset = offsetof(LastingId, low);
    codec = Nested{.key = type_key<V>(),
                   .fields = std::make_shared<const std::vector<FieldInfo>>(std::move(halves)),
                   .defaults = std::make_shared<const V>()};
  } else if constexpr (is_fixed_array<V>) {
    // It travels whole, as a struct whose fields are named by their index.
    std::vector<FieldInfo> items;
    for (std::size_t index = 0; index < std::tuple_size_v<V>; ++index) {
      using Item = typename V::value_type;  // NOLINT(*-redundant-typename): Clang 14 needs it.
      items.push_back(
          describe_value<Item>(std::to_string(index), codec, {.max_items = options.max_items}));
      items.back().offset = index * sizeof(Item);
    }
    codec = Nested{.key = type_key<V>(),
                   .fields = std::make_shared<const std::vector<FieldInfo>>(std::move(items)),
                   .defaults = std::make_shared<const V>()};
  } else if constexpr (Optional<V> || Array<V>) {
    field.container = describe_container<V>();
    field.item = std::make_shared<const FieldInfo>(describe_value<typename V::value_type>(
        {}, std::exchange(codec, Exact{}), {.max_items = options.max_items}));
  } else if constexpr (QuaternionOf<V, float> || QuaternionOf<V, double>) {
    const V sample{};
    field.w_first = offset_in(sample, sample.w) == 0;
  }
  field.codec = std::move(codec);
  return field;
}

template <class T, class V, class Holder>
FieldInfo describe_member(std::string name, V Holder::* member, Codec codec,
                          const FieldOptions& options) {
  static_assert(std::is_base_of_v<Holder, T>, "This member belongs to another struct");
  const auto sample = std::make_unique<const T>();
  FieldInfo field = describe_value<V>(std::move(name), std::move(codec), options);
  field.offset = offset_in(*sample, (*sample).*member);
  return field;
}

}  // namespace throng::detail
