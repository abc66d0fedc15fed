#include "host/store/store_thread.hpp"

#include <exception>
#include <future>
#include <memory>
#include <utility>

namespace throng::host {

StoreThread::StoreThread(WorldFile& file, std::function<bool()> is_ready)
    : file_(file), is_ready_(std::move(is_ready)) {
  if (!is_ready_) {
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }
}

void StoreThread::post(Job job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  posted_.notify_one();
}

void StoreThread::use_file(FunctionRef<WorldFile&> work) {
  const auto task = std::make_shared<std::packaged_task<void()>>([&] { work(file_); });
  std::future done = task->get_future();
  post([task] { (*task)(); });
  if (is_ready_) {
    work_through(std::exchange(jobs_, {}));
  }
  done.get();
}

void StoreThread::write(server::WorldSave save) {
  post([this, own = std::move(save)]() mutable {
    unwritten_.push_back(std::move(own));
    write_saves();
  });
}

void StoreThread::fetch(server::PlayerManager::Fetch fetch) {
  post([this, own = std::move(fetch)] {
    Fetched fetched{.fetch = own};
    try {
      fetched.actors = file_.read_user(own.user_id);
    } catch (const std::exception& error) {
      fetched.failure = error.what();
    }
    report(std::move(fetched));
  });
}

void StoreThread::flush() {
  use_file([&](WorldFile& /*file*/) { write_saves(); });
}

std::vector<StoreThread::Result> StoreThread::take_results() {
  std::vector results = [&] {
    const std::scoped_lock lock(mutex_);
    return std::exchange(results_, {});
  }();
  if (is_ready_ && is_ready_()) {
    work_through(std::exchange(jobs_, {}));
  }
  return results;
}

void StoreThread::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_job = [&] { return !jobs_.empty(); };
  while (!stop.stop_requested()) {
    unwritten_.empty() ? posted_.wait(lock, stop, has_job)
                       : posted_.wait_until(lock, stop, retry_at_, has_job);
    const std::deque jobs = std::exchange(jobs_, {});
    lock.unlock();
    work_through(jobs);
    lock.lock();
  }
}

void StoreThread::work_through(const std::deque<Job>& jobs) {
  for (const Job& job : jobs) {
    job();
  }
  if (std::chrono::steady_clock::now() >= retry_at_) {
    write_saves();
  }
}

void StoreThread::write_saves() {
  using Clock = std::chrono::steady_clock;
  for (; !unwritten_.empty(); unwritten_.pop_front()) {
    const server::WorldSave& save = unwritten_.front();
    const Clock::time_point start = Clock::now();
    try {
      file_.write(save);
    } catch (const std::exception& error) {
      retry_at_ = Clock::now() + std::chrono::seconds(1);
      report(Failed{error.what()});
      return;
    }
    report(Committed{save.number, save.tick,
                     std::chrono::duration<double>(Clock::now() - start).count()});
  }
}

void StoreThread::report(Result result) {
  const std::scoped_lock lock(mutex_);
  results_.push_back(std::move(result));
}

}  // namespace throng::host
