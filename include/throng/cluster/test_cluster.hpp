// Runs the servers of a cluster on a TestNetwork. See docs/testing.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>

#include <throng/cluster/cluster.hpp>
#include <throng/test_network.hpp>

namespace throng::cluster {

struct TestClusterOptions {
  /// Decides each loss and delay between the servers, and of their disks.
  std::uint64_t seed = 1;
  /// Each message takes `delay` and an even draw from 0 to `jitter`. They keep their order.
  std::chrono::nanoseconds delay{};
  std::chrono::nanoseconds jitter{};
  double loss_ratio = 0;
  /// A store does its work after pauses that are drawn evenly from 0 to this.
  std::chrono::nanoseconds disk_delay{};
  /// NATS's `max_payload`, from 1,024.
  std::uint32_t max_payload = 1024 * 1024;
};

/// Stands in for NATS, in the network's virtual time. Stores are real files, written on the
/// caller's thread. The same seeds and the same calls give the same run.
class TestCluster {
 public:
  /// `network` must stay where it is while make_host() is used. Throws Error for an option out of
  /// range.
  explicit TestCluster(TestNetwork& network, const TestClusterOptions& options = {});
  TestCluster(TestCluster&&) noexcept;
  TestCluster& operator=(TestCluster&&) noexcept;
  ~TestCluster();

  /// Like Host's constructor, but it reads no variable of the environment and handles no signal.
  /// Call try_begin_tick() on each host as the network advances; one that is left out is paused.
  [[nodiscard]] host::Host make_host(const Schema& schema, const host::HostOptions& options);
  /// Ends a host as a power cut would: its store keeps only what had been written.
  static void crash(host::Host host);

  /// Stopping it loses the directory, and all messages that are on their way.
  void set_nats_running(bool running);
  /// Cuts one server off from NATS, or lets it back.
  void set_cut_off(std::string_view server, bool cut_off);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace throng::cluster
