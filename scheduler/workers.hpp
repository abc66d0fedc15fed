#pragma once

#include <cstddef>
#include <memory>

#include "scheduler/function_ref.hpp"

namespace throng::scheduler {

/// Runs the parallel steps of a tick.
class Workers {
 public:
  /// job(worker, begin, end). No two jobs run at once with the same `worker`, which is below
  /// count(), so it can index a PerWorker.
  using Job = FunctionRef<std::size_t, std::size_t, std::size_t>;

  /// `threads` includes the caller's; 0 means one for each core that this process may use.
  /// `pin` keeps each of the others on a core, and leaves the first core to the caller.
  Workers(std::size_t threads, bool pin);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] std::size_t count() const { return count_; }

  /// Covers [0, items) once, in ranges of `grain` items, and returns when all are done. With one
  /// thread, or no more than `grain` items, it is one range on the caller's thread as worker 0.
  /// Any thread may call it, one at a time, but not from a job. What a job throws is rethrown here.
  void for_each(std::size_t items, std::size_t grain, Job job);

 private:
  class Team;

  std::size_t count_;
  std::unique_ptr<Team> team_;  ///< Empty with one thread.
};

}  // namespace throng::scheduler
