#pragma once

#include <optional>

#include "bench/harness/progress.hpp"

namespace throng::cli {

/// One line of standard error that rewrites itself. Silent unless that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void show(bench::Progress progress);
  void erase() noexcept;

 private:
  bool is_terminal_;
  std::optional<bench::Progress> shown_;
};

}  // namespace throng::cli
