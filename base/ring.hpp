#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include "base/prefetch.hpp"

namespace throng {

/// A first-in, first-out queue. Unlike std::deque it stops allocating once it has grown.
template <class T>
class Ring {
 public:
  void push(const T& item) { extend() = item; }
  /// Adds an item at the back, which still has the value and the memory of an earlier one.
  [[nodiscard]] T& extend() {
    if (size_ == items_.size()) [[unlikely]] {
      reserve(size_ + 1);
    }
    return (*this)[size_++];
  }

  void pop(std::size_t count = 1) {
    size_ -= count;
    // Restarting at 0 keeps a short queue in one cache line.
    first_ = size_ == 0 ? 0 : (first_ + count) & mask_;
  }

  void reserve(std::size_t count) {
    if (count > items_.size()) {
      reallocate(count);
    }
  }

  /// Gives back the memory, if it is far more than the items need.
  void trim() {
    if (items_.size() > 128 + (8 * size_)) {
      reallocate(2 * size_);
    }
  }

  void clear() { size_ = 0; }

  /// Cache hint: fetches the next `count` items to be popped, and the room for the next `count`
  /// pushes.
  void prefetch_ends(std::size_t count = 1) const {
    prefetch_memory(items_.data() + first_, count * sizeof(T));
    prefetch_memory(items_.data() + ((first_ + size_) & mask_), count * sizeof(T));
  }

  /// Index 0 is the oldest item.
  [[nodiscard]] T& operator[](std::size_t index) { return items_[(first_ + index) & mask_]; }
  [[nodiscard]] const T& operator[](std::size_t index) const {
    return items_[(first_ + index) & mask_];
  }
  [[nodiscard]] T& front() { return (*this)[0]; }
  [[nodiscard]] const T& front() const { return (*this)[0]; }
  [[nodiscard]] T& back() { return (*this)[size_ - 1]; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  void reallocate(std::size_t count) {
    std::vector<T> other(std::bit_ceil(std::max<std::size_t>(count, 8)));
    for (std::size_t index = 0; index < size_; ++index) {
      other[index] = std::move((*this)[index]);
    }
    items_ = std::move(other);
    mask_ = items_.size() - 1;
    first_ = 0;
  }

  std::vector<T> items_;
  std::size_t mask_ = 0;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace throng
