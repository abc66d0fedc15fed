#include "bench/harness/shared_state.hpp"

#include <cerrno>
#include <type_traits>

namespace throng::bench {

static_assert(std::is_trivially_copyable_v<BenchReport>);
static_assert(std::atomic<Progress>::is_always_lock_free && std::atomic<Tick>::is_always_lock_free,
              "A lock would be private to one process");

Semaphore::Semaphore() {
  sem_init(&semaphore_, 1, 0);
}

Semaphore::~Semaphore() {
  sem_destroy(&semaphore_);
}

void Semaphore::post() {
  sem_post(&semaphore_);
}

void Semaphore::wait() {
  while (sem_wait(&semaphore_) != 0 && errno == EINTR) {
  }
}

}  // namespace throng::bench
