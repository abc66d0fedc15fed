#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <throng/host/host.hpp>

#include "engine/server/server_internals.hpp"
#include "host/telemetry/log.hpp"

namespace throng::host {

class WorldFile;

/// A Host's store: joins the server's WorldSaver to the file and its thread. For the game's thread,
/// which calls update() between ticks.
class Store {
 public:
  /// Locks the file, checks it, and restores the level's actors. Throws Error, which names the
  /// file.
  /// `disk` is for a simulation: see StoreThread.
  Store(Server& server, const StoreOptions& options, Log& log,
        const std::function<bool()>& disk = {});
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  /// Saves, unless a tick is open or an exception is on its way: the world may then be half
  /// changed.
  ~Store();

  /// Passes on the work of the last tick, and takes the answers. It never waits.
  void update();
  void save_soon();
  /// Saves the world as it is, and waits for the disk.
  void save_now();
  /// For a simulated crash: nothing more reaches the file.
  void abandon() { abandoned_ = true; }
  /// Waits until `work` has had the file to itself. Throws what it throws.
  void use_file(FunctionRef<WorldFile&> work);
  [[nodiscard]] server::WorldSaver& saver();

  [[nodiscard]] const StoreStatus& status() const { return status_; }
  [[nodiscard]] std::uint64_t saves() const { return saves_; }
  /// How long the file took over the last save.
  [[nodiscard]] double write_seconds() const { return write_seconds_; }

 private:
  struct Parts;

  server::ServerInternals internals_;
  Log& log_;
  int exceptions_;  ///< That were on their way at the start.
  std::unique_ptr<Parts> parts_;
  StoreStatus status_;
  std::uint64_t saves_ = 0;
  double write_seconds_ = 0;
  Tick first_tick_;
  bool abandoned_ = false;
};

}  // namespace throng::host
