// Reports for people.
#pragma once

#include <string>

#include "bench/report.hpp"

namespace throng::cli {

[[nodiscard]] std::string to_text(const bench::ServerReport& report);
[[nodiscard]] std::string to_text(const bench::BotsReport& report);
[[nodiscard]] std::string to_text(const bench::BenchReport& report);

/// All that went wrong, and what may fix it, on one line. Empty for a run that passed.
[[nodiscard]] std::string failures(const bench::BotsReport& report);

}  // namespace throng::cli
