// The game of docs/saving.md, on a Host with a store, in virtual time.
#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "saving.inc"

namespace throng::test {

class Village {
 public:
  /// Each of `assignments` is a `--set`. It logs to `file` with ".log" added.
  explicit Village(const std::string& file, const std::vector<std::string>& assignments = {},
                   const Schema& schema = settlers());
  Village(const Village&) = delete;
  Village& operator=(const Village&) = delete;
  ~Village();

  void tick();
  /// Throws if it has not happened after a minute.
  void run_until(const std::function<bool()>& happened);
  /// Returns their settler, once they have it.
  ActorId join(const std::string& name);
  /// Returns once its player has left.
  void leave(ActorId settler);
  /// Returns once the world is on the disk.
  void save();

  [[nodiscard]] host::Host& host() { return host_.value(); }  // NOLINT(*-optional-access)
  [[nodiscard]] Server& server() { return host().server(); }
  [[nodiscard]] host::StoreStatus status() { return host().store().value_or(host::StoreStatus{}); }

 private:
  int log_file_;
  std::optional<host::Host> host_;
  std::list<Client> clients_;
};

}  // namespace throng::test
