// Writes a game to a file, for `throng replay` and `throng tune`. See docs/recording.md.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <throng/error.hpp>

namespace throng {
class Server;

struct RecordingOptions {
  /// Replace a file that is not empty. Otherwise that is an error.
  bool overwrite = false;
  /// What may wait for the disk. If more would, the recording stops.
  std::uint64_t buffer_bytes = std::uint64_t{256} * 1024 * 1024;
  /// Game time from one checkpoint to the next, at least. A seek starts from a checkpoint.
  double checkpoint_seconds = 30;
};

struct RecordingStatus {
  /// False after finish(), or a failure.
  bool recording = false;
  /// Why it stopped by itself, such as a full disk; else empty. What was written can be read.
  std::string failure{};
  /// What the file holds so far.
  std::uint64_t ticks = 0;
  std::uint64_t bytes = 0;
};

/// Records every tick that ends while it lives. A thread of its own writes the file, and no
/// failure there stops the game. The game's thread makes every call, at any point of a tick.
class Recorder {
 public:
  /// Throws Error if the file cannot be made, an option is out of range, or the server is being
  /// recorded already. It may outlive the server.
  Recorder(Server& server, const std::string& path, const RecordingOptions& options = {});
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  /// Calls finish().
  ~Recorder();

  /// Cheap enough to ask in every tick.
  [[nodiscard]] RecordingStatus status() const;
  /// Stops, and waits for the disk to have all that was recorded. Does nothing the second time.
  void finish();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace throng
