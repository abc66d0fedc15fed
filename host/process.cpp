#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <thread>

#include <fmt/core.h>
#include <sys/resource.h>

#include <throng/host/process.hpp>
#include <throng/server.hpp>

namespace throng::host {
namespace {

constexpr std::array<int, 2> stop_signals{SIGINT, SIGTERM};

}  // namespace

struct StopSignals::State {
  std::atomic<bool> in_use{false};
  std::atomic<bool> received{false};
  std::atomic<Server*> server{nullptr};
  std::atomic<int> running_handlers{0};
  std::array<struct sigaction, stop_signals.size()> replaced{};

  /// A signal handler takes no argument of ours, so this cannot belong to an object.
  static State& of_process() {
    static constinit State state;
    return state;
  }

  static void on_signal(int number) {
    State& state = of_process();
    if (state.received.exchange(true)) {
      static_cast<void>(std::signal(number, SIG_DFL));
      static_cast<void>(std::raise(number));
      return;
    }
    ++state.running_handlers;
    if (Server* stopping = state.server.load(); stopping != nullptr) {
      stopping->stop();
    }
    --state.running_handlers;
  }
};

StopSignals::StopSignals() : StopSignals(nullptr) {}

StopSignals::StopSignals(Server& server) : StopSignals(&server) {}

StopSignals::StopSignals(Server* server) : state_(&State::of_process()) {
  if (state_->in_use.exchange(true)) {
    throw Error("this process already has a StopSignals");
  }
  state_->received = false;
  state_->server = server;

  struct sigaction action{};
  action.sa_handler = &State::on_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], &action, &state_->replaced[i]);
  }
}

StopSignals::~StopSignals() {
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    sigaction(stop_signals[i], &state_->replaced[i], nullptr);
  }
  state_->server = nullptr;
  // A handler on another thread may still hold the server, which is about to be destroyed.
  while (state_->running_handlers != 0) {
    std::this_thread::yield();
  }
  state_->in_use = false;
}

bool StopSignals::received() const {
  return state_->received;
}

void reserve_open_files(std::uint64_t count) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur >= count) {
    return;
  }
  limit.rlim_cur = count;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    throw Error(fmt::format(
        "this needs {0} open files, but the hard limit is {1}; raise it with `ulimit -n {0}` as "
        "root, `LimitNOFILE={0}` in systemd or `--ulimit nofile={0}` in Docker",
        count, limit.rlim_max));
  }
}

}  // namespace throng::host
