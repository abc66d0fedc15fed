// What `throng world` does to a store. A server may be using it meanwhile.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace throng::host {

struct StoreReport {
  /// How many actors there are of each class.
  using Classes = std::map<std::string, std::uint64_t>;

  struct Level {
    Classes actors{};
    std::uint64_t placed_gone = 0;
  };

  std::uint64_t version = 0;
  std::string game{};
  std::uint64_t saves = 0;
  double seconds_run = 0;
  std::uint64_t actors = 0;
  std::map<std::string, Level> levels{};
  std::map<std::string, Classes> users{};
};

/// Reads all of a store, and changes nothing. Throws Error if it is damaged or newer.
[[nodiscard]] StoreReport examine_store(const std::string& path);
/// Copies a store as of one save, and examines the copy. Throws Error if the store is damaged, or
/// `copy` exists or cannot be written.
StoreReport back_up_store(const std::string& path, const std::string& copy);

}  // namespace throng::host
