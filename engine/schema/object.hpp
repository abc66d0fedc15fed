#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "engine/schema/layout.hpp"

namespace throng::schema {

inline void* at(void* object, std::size_t offset) {
  return object == nullptr ? nullptr : static_cast<std::byte*>(object) + offset;
}

inline const void* at(const void* object, std::size_t offset) {
  return static_cast<const std::byte*>(object) + offset;
}

/// Owns one object of a class or call, on the heap. Its type outlives it.
class Object {
 public:
  Object() = default;
  explicit Object(const ObjectType& type)
      : type_(&type), memory_(::operator new(type.size, std::align_val_t{type.alignment})) {
    type.construct(memory_);
  }
  Object(const ObjectType& type, const void* from) : Object(type) { type.assign(memory_, from); }
  Object(Object&& other) noexcept
      : type_(other.type_), memory_(std::exchange(other.memory_, nullptr)) {}
  Object& operator=(Object&& other) noexcept {
    std::swap(type_, other.type_);
    std::swap(memory_, other.memory_);
    return *this;
  }
  ~Object() {
    if (memory_ != nullptr) {
      type_->destroy(memory_);
      ::operator delete(memory_, std::align_val_t{type_->alignment});
    }
  }

  [[nodiscard]] void* get() const { return memory_; }

 private:
  const ObjectType* type_ = nullptr;
  void* memory_ = nullptr;
};

}  // namespace throng::schema
