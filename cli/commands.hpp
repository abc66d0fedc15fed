#pragma once

#include <cstdint>

#include "cli/arguments.hpp"

namespace throng::cli {

enum class ExitStatus : std::uint8_t {
  fine = 0,
  run_failed = 1,  ///< A bot was refused, dropped or wrong, or a process of ours died.
  bad_usage = 2,   ///< A flag, a file or a limit of the machine needs changing.
};

/// Throws Error for what the user must change.
[[nodiscard]] ExitStatus run(const Command& command);

}  // namespace throng::cli
