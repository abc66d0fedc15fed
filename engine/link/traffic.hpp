#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <throng/stats.hpp>

namespace throng::link {

inline void count_sent(Traffic& traffic, std::size_t bytes) {
  ++traffic.datagrams_sent;
  traffic.bytes_sent += bytes;
  traffic.largest_datagram_bytes = std::max<std::uint64_t>(traffic.largest_datagram_bytes, bytes);
}

inline void count_received(Traffic& traffic, std::size_t bytes) {
  ++traffic.datagrams_received;
  traffic.bytes_received += bytes;
}

}  // namespace throng::link
