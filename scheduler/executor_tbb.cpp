#include <optional>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include "scheduler/cores.hpp"
#include "scheduler/executor.hpp"

namespace throng::scheduler {
namespace {

/// Gives each of the arena's slots a core. The caller's thread is the game's, and is left alone.
class Pinner final : public tbb::task_scheduler_observer {
 public:
  explicit Pinner(tbb::task_arena& arena) : tbb::task_scheduler_observer(arena) { observe(true); }
  Pinner(const Pinner&) = delete;
  Pinner& operator=(const Pinner&) = delete;
  ~Pinner() override { observe(false); }

  void on_scheduler_entry(bool is_worker) override {
    if (!is_worker) {
      return;
    }
    // A worker enters again after every pause, mostly to the same slot.
    thread_local std::optional<std::size_t> pinned_to;
    const auto slot = static_cast<std::size_t>(tbb::this_task_arena::current_thread_index());
    const std::size_t core = cores_[slot % cores_.size()];
    if (pinned_to != core) {
      pin_to_core(core);
      pinned_to = core;
    }
  }

 private:
  std::vector<std::size_t> cores_ = allowed_cores();
};

}  // namespace

class Executor::Pool {
 public:
  Pool(std::size_t threads, bool pin) : arena_(static_cast<int>(threads)) {
    // oneTBB starts no more threads than there are cores unless told to. The setting is for the
    // whole process and the lowest one wins, so it is made only to raise the limit.
    if (threads > allowed_cores().size()) {
      thread_limit_.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
    arena_.initialize();
    if (pin) {
      pinner_.emplace(arena_);
    }
  }

  void run(std::size_t tasks, FunctionRef<std::size_t> task) {
    // The static partitioner offers task N to the same thread each time, whose cache has its data.
    arena_.execute(
        [&] { tbb::parallel_for(std::size_t{0}, tasks, task, tbb::static_partitioner()); });
  }

 private:
  std::optional<tbb::global_control> thread_limit_;
  tbb::task_arena arena_;
  std::optional<Pinner> pinner_;
};

Executor::Executor(std::size_t threads, bool pin) : pool_(std::make_unique<Pool>(threads, pin)) {}

Executor::~Executor() = default;

void Executor::run(std::size_t tasks, FunctionRef<std::size_t> task) {
  pool_->run(tasks, task);
}

}  // namespace throng::scheduler
