#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <throng/host/config_file.hpp>

#include "host/config/config_origin.hpp"

namespace throng::host {

/// What is_plain_name() asks, in the words of an error.
inline constexpr std::string_view plain_name_rule = "must have 1 to 64 letters, digits, - and _";
/// Whether it can name a server, a world or a topic, all of which become parts of NATS subjects.
[[nodiscard]] bool is_plain_name(std::string_view name);
[[nodiscard]] std::vector<std::string> nats_urls(const ClusterOptions& options);
[[nodiscard]] bool is_on_loopback(std::string_view url);

/// Throws Error for a fault in `cluster` or `zones`.
void check_cluster(const Settings& settings, const ConfigOrigin& origin);

}  // namespace throng::host
