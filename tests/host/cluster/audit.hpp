#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace throng::test {

struct Audit {
  std::string fault{};  ///< Empty if each trader, wagon and item is there exactly once.
  std::uint64_t hand_overs = 0;
};

/// Starts the servers of a lively world on copies of the stores in `folder`, as a crash has left
/// them, lets each user log in, and counts.
[[nodiscard]] Audit audit(const std::string& folder, const std::vector<std::string>& users,
                          bool tickets);

/// The first user at times brings a second player, of this name.
inline constexpr const char* squire = "squire";

}  // namespace throng::test
