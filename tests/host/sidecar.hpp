// Stand-ins for the Agones sidecar, on loopback.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/descriptor.hpp"

namespace throng::test {

/// A TCP port that nobody else can take. It refuses connections until it is told otherwise.
class SidecarPort {
 public:
  SidecarPort();

  [[nodiscard]] int number() const { return number_; }
  /// From now on it takes connections, and never answers.
  void stall() const;
  /// The next of those, or an empty one.
  [[nodiscard]] io::Descriptor accept() const;

 private:
  io::Descriptor socket_;
  int number_ = 0;
};

/// Keeps the rules of the real one. A change of state is queued until confirm(), the watch cuts its
/// lines in two, numbers of 64 bits are strings, and the only counter is "players".
class Sidecar {
 public:
  struct Record {
    std::string state = "Scheduled";
    /// What was asked for and is not confirmed yet, or empty.
    std::string queued{};
    /// "POST /ready", in order, without pings and reads.
    std::vector<std::string> changes{};
    /// Requests that were answered with an error.
    std::vector<std::string> refused{};
    std::uint64_t pings = 0;
    /// Three periods of 50 ms have passed since the last ping.
    bool is_starved = false;
    std::int64_t count = 0;
    std::int64_t capacity = 1000;
    std::uint64_t watches = 0;
  };

  explicit Sidecar(const SidecarPort& port, const std::string& state = "Scheduled");
  Sidecar(const Sidecar&) = delete;
  Sidecar& operator=(const Sidecar&) = delete;
  ~Sidecar();

  [[nodiscard]] Record record() const;
  void confirm();
  /// As an allocator would, with the label "map".
  void allocate(const std::string& map);
  /// Sends this line to each watch.
  void send(const std::string& line);
  void end_watches();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace throng::test
