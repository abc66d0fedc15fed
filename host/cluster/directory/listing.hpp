#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <throng/cluster/server_info.hpp>

#include "host/cluster/bus/post.hpp"

namespace throng::cluster {

/// A server's entry in the directory. It is JSON, so that a matchmaker can read it too.
struct Listing {
  ServerInfo info{};
  Sender run{};
  bool has_met = false;  ///< Its store has met another, in this run or an earlier one.
  std::string game{};
  std::uint32_t tick_rate = 0;
  std::string level{};
  std::vector<std::string> homes{};
  double border = 0;
};

/// Each byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string write_listing(const Listing& listing);
[[nodiscard]] std::optional<Listing> read_listing(std::string_view text);

}  // namespace throng::cluster
