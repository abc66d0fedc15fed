// Runs the real `throng` as a user would.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "tests/host/scratch_folder.hpp"

namespace throng::test {

/// One JSON object. A member of a member is named like "tick_ms.p50".
struct Json {
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> texts;

  /// Throws if there is no such number.
  [[nodiscard]] double operator[](const std::string& key) const;
};

struct Outcome {
  /// The exit status, or the number of the signal that ended it, negated.
  int status = 0;
  std::string out;
  std::string err;

  /// Throws unless `out` is one JSON object.
  [[nodiscard]] Json json() const;
};

/// Every wait throws in the end, and the process never outlives this.
class Program {
 public:
  /// `arguments` are split at spaces. Leading words such as `A=b` set variables. Those that it
  /// would inherit from a fleet, from systemd or as settings are left out.
  explicit Program(const std::string& arguments, std::optional<std::uint64_t> open_files = {});
  /// The same for another program than `throng`.
  Program(const std::string& path, const std::string& arguments,
          std::optional<std::uint64_t> open_files = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Waits for a line of standard error that holds `text`, and returns the rest of it.
  std::string await_message(const std::string& text);
  /// Waits for `serve` to say where it listens.
  [[nodiscard]] std::string address() { return await_message("listening on "); }
  /// Waits until it has this many child processes.
  [[nodiscard]] std::vector<pid_t> children(std::size_t count) const;
  void signal(int number) const;
  [[nodiscard]] Outcome wait();

 private:
  [[nodiscard]] bool has_ended();

  ScratchFolder folder_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

[[nodiscard]] Outcome run(const std::string& arguments);

/// Waits for a process that is no child of ours.
void await_end_of(pid_t process);

}  // namespace throng::test
