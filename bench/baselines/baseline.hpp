#pragma once

#include <cstddef>

#include "bench/report.hpp"

namespace throng::bench {

/// The mean sizes of our own datagrams.
struct DatagramSizes {
  std::size_t sent_bytes = 0;
  std::size_t received_bytes = 0;
};

/// A server to compare ours with, and its peers. Make it before forking: then one process calls
/// peers_round() and the other serve_tick(), in turn.
class Baseline {
 public:
  Baseline() = default;
  Baseline(const Baseline&) = delete;
  Baseline& operator=(const Baseline&) = delete;
  virtual ~Baseline() = default;

  virtual void peers_round(DatagramSizes sizes) = 0;
  /// A tick that is not `measured` only brings the server up to speed after a pause.
  virtual void serve_tick(DatagramSizes sizes, bool measured) = 0;

  /// Each process adds what it knows.
  virtual void report_server(BenchReport& report) const = 0;
  virtual void report_peers(BenchReport& /*report*/) const {}
};

}  // namespace throng::bench
