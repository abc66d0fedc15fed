#pragma once

#include <memory>
#include <string>
#include <utility>

#include <throng/detail/type_key.hpp>

namespace throng {
namespace detail {

struct ErasedValue {
  std::string name{};
  TypeKey key = nullptr;
  std::shared_ptr<const void> value{};
};

}  // namespace detail

/// A value for the field or argument of that name, whose type it must have exactly.
class NamedValue {
 public:
  template <class V>
  NamedValue(std::string field, V given) {
    erased_.name = std::move(field);
    erased_.key = detail::type_key<V>();
    erased_.value = std::make_shared<const V>(std::move(given));
  }
  NamedValue(std::string field, const char* text)
      : NamedValue(std::move(field), std::string(text)) {}

 private:
  friend detail::Access;
  explicit NamedValue(detail::ErasedValue erased) : erased_(std::move(erased)) {}

  detail::ErasedValue erased_;
};

}  // namespace throng
