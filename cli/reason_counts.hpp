#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

#include <throng/close_reason.hpp>
#include <throng/stats.hpp>

#include "bench/report.hpp"

namespace throng::cli {

/// Only the reasons that occurred.
using NamedCounts = std::map<std::string_view, std::uint64_t>;

[[nodiscard]] inline NamedCounts by_name(const bench::ReasonCounts& counts) {
  NamedCounts named;
  for (std::size_t number = 0; number < counts.size(); ++number) {
    if (counts[number] != 0) {
      named[to_string(static_cast<CloseReason>(number))] += counts[number];
    }
  }
  return named;
}

[[nodiscard]] inline NamedCounts by_name(const DropCounts& counts) {
  NamedCounts named;
  for (std::size_t number = 0; number < DropCounts::capacity; ++number) {
    if (const auto reason = static_cast<DropReason>(number); counts[reason] != 0) {
      named[to_string(reason)] += counts[reason];
    }
  }
  return named;
}

}  // namespace throng::cli
