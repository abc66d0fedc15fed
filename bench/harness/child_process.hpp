#pragma once

#include <functional>
#include <optional>

#include <sys/types.h>

namespace throng::bench {

/// A forked copy of this process, which never outlives its object or its parent.
class ChildProcess {
 public:
  /// The child exits with what `main` returns. The parent must have no other thread.
  explicit ChildProcess(const std::function<int()>& main);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Once it has ended: its exit status, or the number of the signal that ended it, negated.
  [[nodiscard]] std::optional<int> status();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace throng::bench
