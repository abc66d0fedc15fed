#include "io/periodic_thread.hpp"

#include <condition_variable>
#include <mutex>

#include "io/start_thread.hpp"

namespace throng::io {

struct PeriodicThread::State {
  std::mutex mutex;
  std::condition_variable stop_asked;
  bool stopping = false;
  std::thread thread;

  /// False once it is time to stop.
  bool rest(Duration period) {
    std::unique_lock lock(mutex);
    return !stop_asked.wait_for(lock, period, [this] { return stopping; });
  }
};

PeriodicThread::PeriodicThread(Duration period, std::function<void()> round)
    : state_(std::make_unique<State>()) {
  state_->thread = start_thread([state = state_.get(), period, round = std::move(round)] {
    while (state->rest(period)) {
      round();
    }
  });
}

PeriodicThread::~PeriodicThread() {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->stopping = true;
  }
  state_->stop_asked.notify_one();
  state_->thread.join();
}

}  // namespace throng::io
