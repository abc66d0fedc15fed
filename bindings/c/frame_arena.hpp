#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <vector>

#include <throng/throng.h>

namespace throng::capi {

/// The memory behind the pointers that one client or server gives out in one frame or tick. After a
/// few frames of similar size, it allocates nothing from the heap.
class FrameArena {
 public:
  /// All zeros, aligned for any struct, and never null.
  [[nodiscard]] std::byte* allocate(std::size_t size) {
    size = (size / alignment + 1) * alignment;
    if (blocks_.empty() || size > blocks_.back().size() - used_) {
      const std::size_t last = blocks_.empty() ? first_block_bytes / 2 : blocks_.back().size();
      blocks_.emplace_back(std::max(size, 2 * last));
      used_ = 0;
    }
    std::byte* const memory = blocks_.back().data() + used_;
    used_ += size;
    std::memset(memory, 0, size);
    return memory;
  }

  [[nodiscard]] throng_bytes allocate(std::string_view text) {
    if (text.empty()) {
      return {.data = "", .size = 0};
    }
    char* const copy = reinterpret_cast<char*>(allocate(text.size() + 1));
    return {.data = copy, .size = text.copy(copy, text.size())};
  }

  /// An array of `convert(item)` for each of `items`.
  template <class Item, class Convert>
  [[nodiscard]] throng_array allocate(const std::vector<Item>& items, Convert convert) {
    constexpr std::size_t size = sizeof(std::invoke_result_t<Convert, const Item&>);
    std::byte* const memory = allocate(items.size() * size);
    for (std::size_t index = 0; index < items.size(); ++index) {
      const auto converted = convert(items[index]);
      std::memcpy(memory + (index * size), &converted, size);
    }
    return {.items = memory, .count = items.size()};
  }

  /// Invalidates everything allocated, and keeps the largest block.
  void reset() {
    if (blocks_.size() > 1) {
      blocks_.erase(blocks_.begin(), blocks_.end() - 1);
    }
    used_ = 0;
  }

 private:
  static constexpr std::size_t alignment = 16;
  static constexpr std::size_t first_block_bytes = 1024;

  std::vector<std::vector<std::byte>> blocks_;
  std::size_t used_ = 0;  ///< Bytes of the last block.
};

}  // namespace throng::capi
