// What a server asks of the process that it runs in.
#pragma once

#include <cstdint>

#include <throng/error.hpp>

namespace throng {
class Server;
}

namespace throng::host {

/// While it lives, the first SIGINT or SIGTERM asks for a clean stop, and a second one ends the
/// process at once. A process has one at a time: making another throws Error.
class StopSignals {
 public:
  /// For a loop that asks received().
  StopSignals();
  /// Also calls Server::stop(). The server must stay where it is, and outlive this.
  explicit StopSignals(Server& server);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  /// Puts back the handlers that it replaced.
  ~StopSignals();

  [[nodiscard]] bool received() const;

 private:
  struct State;
  explicit StopSignals(Server* server);

  State* state_;
};

/// Raises the limit on open files to `count`, if it is lower.
/// Throws Error, which says how to raise it, where the process may not.
void reserve_open_files(std::uint64_t count);

}  // namespace throng::host
