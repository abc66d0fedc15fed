#pragma once

#include <cerrno>
#include <memory>
#include <system_error>

#include <sys/mman.h>

namespace throng::bench {

/// In memory that a forked child shares.
template <class T>
[[nodiscard]] std::shared_ptr<T> make_shared_with_children() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
  }
  return {std::construct_at(static_cast<T*>(memory)), [](T* shared) {
            std::destroy_at(shared);
            munmap(shared, sizeof(T));
          }};
}

}  // namespace throng::bench
