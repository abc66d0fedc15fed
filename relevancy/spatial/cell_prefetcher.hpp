#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "base/prefetch.hpp"
#include "relevancy/spatial/grid_layer.hpp"

namespace throng::relevancy {

/// A trick for the cache: keeps a little ahead of a loop over cells. A processor would drop most of
/// the requests for all of them at once.
class CellPrefetcher {
 public:
  explicit CellPrefetcher(std::span<const GridLayer::Run> cells) : unfetched_(cells) {}

  /// Call for each of the cells, in order, before reading it.
  void before(GridLayer::Run cell) {
    for (; entries_ahead_ < cell.size() + lead && !unfetched_.empty();
         unfetched_ = unfetched_.subspan(1)) {
      const GridLayer::Run next = unfetched_.front();
      prefetch_memory(next.data(), next.data() + std::min(next.size(), lead));
      entries_ahead_ += next.size();
    }
    entries_ahead_ -= cell.size();
  }

 private:
  static constexpr std::size_t lead = 32 * cache_line_bytes / sizeof(GridLayer::Entry);

  std::span<const GridLayer::Run> unfetched_;
  std::size_t entries_ahead_ = 0;
};

}  // namespace throng::relevancy
