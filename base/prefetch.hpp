// Cache hints. The state of thousands of connections does not fit the cache, and one miss costs as
// much as twenty cache lines requested together, so these functions request memory ahead of its
// use. They change no state, and accept any address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace throng {

inline constexpr std::size_t cache_line_bytes = 64;

inline void prefetch_memory([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  // Into the first level. AMD's Zen 5 drops nearly every hint for an outer level.
  __builtin_prefetch(address);
  // GCC drops the call of a function that does nothing but prefetch.
  __asm__ volatile("");
#endif
}

inline void prefetch_memory(const void* first, const void* end) {
  const auto* bytes = static_cast<const std::byte*>(first);
  const auto size = static_cast<std::size_t>(static_cast<const std::byte*>(end) - bytes);
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(first) % cache_line_bytes;
  prefetch_memory(first);
  for (std::size_t offset = cache_line_bytes - skew; offset < size; offset += cache_line_bytes) {
    prefetch_memory(bytes + offset);
  }
}

/// For a size that is the same from call to call, so that the loop is predicted whatever the
/// alignment. It may ask for the last line twice.
inline void prefetch_memory(const void* first, std::size_t size) {
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  // NOLINTBEGIN(performance-no-int-to-ptr): these may be beyond the end of any object.
  for (std::size_t offset = 0; offset < size; offset += cache_line_bytes) {
    prefetch_memory(reinterpret_cast<const void*>(address + offset));
  }
  if (size > alignof(std::uint64_t)) {
    prefetch_memory(reinterpret_cast<const void*>(address + size - 1));
  }
  // NOLINTEND(performance-no-int-to-ptr)
}

template <class T>
void prefetch_object(const T& object) {
  prefetch_memory(&object, sizeof object);
}

/// Prefetches the vector's elements, up to `most_bytes` of them.
template <class T>
void prefetch_items(const std::vector<T>& items, std::size_t most_bytes = 4096) {
  const std::size_t most = most_bytes / sizeof(T);
  if (!items.empty()) {
    const T* const end = items.data() + (items.size() < most ? items.size() : most);
    prefetch_memory(static_cast<const void*>(items.data()), static_cast<const void*>(end));
  }
}

/// The stages of prefetching an object, one pointer deeper each. A stage may read only the memory
/// that earlier stages have fetched.
enum class PrefetchStage : std::uint8_t { members, buffers, contents, referents };

/// Calls `serve(item)` for each item below `count`. Beforehand, calls `fetch(item, stage)` for each
/// PrefetchStage, from four items ahead to one, so that the loads overlap work on other items.
template <class FetchItem, class Serve>
void prefetch_pipeline(std::size_t count, FetchItem fetch, Serve serve) {
  for (std::size_t lead = 0; lead < count + 4; ++lead) {
    // An item before the first wraps around, and so is beyond the last.
    if (lead < count) {
      fetch(lead, PrefetchStage::members);
    }
    if (lead - 1 < count) {
      fetch(lead - 1, PrefetchStage::buffers);
    }
    if (lead - 2 < count) {
      fetch(lead - 2, PrefetchStage::contents);
    }
    if (lead - 3 < count) {
      fetch(lead - 3, PrefetchStage::referents);
    }
    if (lead - 4 < count) {
      serve(lead - 4);
    }
  }
}

}  // namespace throng
