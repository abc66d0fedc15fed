#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <vector>

namespace throng::scheduler {

/// One T for each worker, far enough apart that writing one never slows the owner of another.
/// T need not be movable.
template <class T>
class PerWorker {
  // Two cache lines, since processors fetch them in pairs.
  struct alignas(128) Slot {
    T value{};
  };

  template <class Value>
  class Iterator {
    using SlotPointer = std::conditional_t<std::is_const_v<Value>, const Slot*, Slot*>;

   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using reference = Value&;
    using pointer = Value*;
    using iterator_category = std::forward_iterator_tag;

    Iterator() = default;
    explicit Iterator(SlotPointer slot) : slot_(slot) {}

    Value& operator*() const { return slot_->value; }
    Value* operator->() const { return &slot_->value; }
    Iterator& operator++() {
      ++slot_;
      return *this;
    }
    Iterator operator++(int) { return Iterator(slot_++); }
    friend bool operator==(Iterator, Iterator) = default;

   private:
    SlotPointer slot_ = nullptr;
  };

 public:
  explicit PerWorker(std::size_t count) : slots_(count) {}

  [[nodiscard]] T& operator[](std::size_t worker) { return slots_[worker].value; }
  [[nodiscard]] const T& operator[](std::size_t worker) const { return slots_[worker].value; }
  [[nodiscard]] std::size_t size() const { return slots_.size(); }

  [[nodiscard]] auto begin() { return Iterator<T>(slots_.data()); }
  [[nodiscard]] auto end() { return Iterator<T>(slots_.data() + size()); }
  [[nodiscard]] auto begin() const { return Iterator<const T>(slots_.data()); }
  [[nodiscard]] auto end() const { return Iterator<const T>(slots_.data() + size()); }

 private:
  std::vector<Slot> slots_;
};

}  // namespace throng::scheduler
