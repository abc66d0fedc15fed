#pragma once

#include "cli/command.hpp"

namespace throng::cli {

/// Hands each flag its value, and runs the command that the arguments name, or prints the help or
/// the version. Throws Error for bad usage.
[[nodiscard]] ExitStatus run_command_line(const Command& root, int argc, const char* const* argv);

}  // namespace throng::cli
