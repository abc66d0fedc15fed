// Nothing in this folder, or in the namespace `detail`, is supported: any release may change it.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

namespace throng::detail {

/// The library's way to the private parts of the public classes.
struct Access;

/// Identifies a C++ type without RTTI.
using TypeKey = const void*;

template <class T>
struct TypeTag {
  // Not const, or a linker that folds equal constants could give two types one address.
  static inline char address = 0;
};

template <class T>
constexpr TypeKey type_key() {
  return &TypeTag<std::remove_cv_t<T>>::address;
}

/// Null for `void`, which stands for any type.
template <class T>
constexpr TypeKey type_key_or_any() {
  return std::is_void_v<T> ? nullptr : type_key<T>();
}

/// A struct, or one of its bases, and where that lies in it.
struct TypeView {
  TypeKey key = nullptr;
  std::size_t offset = 0;
};

/// The part of `object` that is of `type`, or null.
inline const void* view_as(std::span<const TypeView> views, const void* object, TypeKey type) {
  for (const TypeView& view : views) {
    if (view.key == type && object != nullptr) {
      return static_cast<const std::byte*>(object) + view.offset;
    }
  }
  return nullptr;
}

}  // namespace throng::detail
