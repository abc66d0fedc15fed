#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "engine/server/players/player_manager.hpp"
#include "host/store/world_file.hpp"

namespace throng::host {

/// The one thread that uses a store's file while the server runs. It sees only copies of actors.
///
/// It does its work in the order given. A save that fails is tried again every second, and holds up
/// the later saves but no read.
class StoreThread {
 public:
  struct Committed {
    std::uint64_t number = 0;
    Tick tick = 0;
    double seconds = 0;  ///< That the file took.
  };
  struct Failed {
    std::string reason{};
  };
  struct Fetched {
    server::PlayerManager::Fetch fetch{};
    std::optional<std::vector<server::StoredActor>> actors{};
    std::string failure{};  ///< Why there are none.
  };
  using Result = std::variant<Committed, Failed, Fetched>;

  /// `file` must outlive this, and is not to be used by another meanwhile. With `is_ready`, for a
  /// simulation, there is no thread: take_results() does the work that waits whenever that gives
  /// true, and the next call has the results.
  explicit StoreThread(WorldFile& file, std::function<bool()> is_ready = {});
  StoreThread(const StoreThread&) = delete;
  StoreThread& operator=(const StoreThread&) = delete;
  ~StoreThread() = default;

  void write(server::WorldSave save);
  void fetch(server::PlayerManager::Fetch fetch);
  /// Runs `work` in its turn, and waits for that. Throws what it throws.
  void use_file(FunctionRef<WorldFile&> work);
  /// Waits until each save that was given has been written, or has failed once more.
  void flush();
  /// In the order in which the work was done.
  [[nodiscard]] std::vector<Result> take_results();

 private:
  using Job = std::function<void()>;

  void post(Job job);
  void run(const std::stop_token& stop);
  void work_through(const std::deque<Job>& jobs);
  void write_saves();
  void report(Result result);

  WorldFile& file_;
  std::function<bool()> is_ready_;
  std::deque<server::WorldSave> unwritten_;  ///< The thread's own.
  std::chrono::steady_clock::time_point retry_at_{};
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Job> jobs_;
  std::vector<Result> results_;
  std::jthread thread_;
};

}  // namespace throng::host
