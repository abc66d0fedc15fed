#pragma once

#include <memory>

#include <throng/host/config_file.hpp>

#include "host/cluster/bus/bus.hpp"

namespace throng::cluster {

/// Waits for one try to connect, and then goes on trying by itself. Throws Error for a file of the
/// options that cannot be read.
[[nodiscard]] std::shared_ptr<Bus> open_nats_bus(const host::ClusterOptions& options);

}  // namespace throng::cluster
