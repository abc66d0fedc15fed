#include "host/store/store_thread.hpp"

#include <exception>
#include <future>
#include <memory>
#include <utility>

namespace throng::host {

StoreThread::StoreThread(WorldFile& file)
    : file_(file), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void StoreThread::post(Job job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  posted_.notify_one();
}

template <class Work>
auto StoreThread::wait_for(Work work) {
  const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
  auto answer = task->get_future();
  post([task] { (*task)(); });
  return answer.get();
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

server::StoredLevel StoreThread::read_level(std::string_view level) {
  return wait_for([&] { return file_.read_level(level); });
}

void StoreThread::flush() {
  wait_for([&] { write_saves(); });
}

std::vector<StoreThread::Result> StoreThread::take_results() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(results_, {});
}

void StoreThread::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_job = [&] { return !jobs_.empty(); };
  while (!stop.stop_requested()) {
    unwritten_.empty() ? posted_.wait(lock, stop, has_job)
                       : posted_.wait_until(lock, stop, retry_at_, has_job);
    const std::deque jobs = std::exchange(jobs_, {});
    lock.unlock();
    for (const Job& job : jobs) {
      job();
    }
    if (std::chrono::steady_clock::now() >= retry_at_) {
      write_saves();
    }
    lock.lock();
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
