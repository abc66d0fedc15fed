#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <throng/types.hpp>

#include "base/flat_map.hpp"
#include "relevancy/viewer.hpp"

namespace throng::server {

/// The last tick of each actor that has a lifetime.
class Lifetimes {
 public:
  using ActorIndex = relevancy::ActorIndex;

  void set(ActorIndex actor, Tick last) {
    ends_.insert(actor, last);
    if (heap_.size() > 64 + (4 * ends_.size())) {
      std::erase_if(heap_, [&](const Entry& entry) { return end_of(entry.second) != entry.first; });
      std::ranges::sort(heap_);  // Which is a heap too.
      heap_.erase(std::ranges::unique(heap_).begin(), heap_.end());
    }
    heap_.emplace_back(last, actor);
    std::ranges::push_heap(heap_, std::greater());
  }
  void clear(ActorIndex actor) { ends_.erase(actor); }

  /// 0 for an actor without a lifetime.
  [[nodiscard]] Tick end_of(ActorIndex actor) const {
    const Tick* end = ends_.find(actor);
    return end == nullptr ? 0 : *end;
  }

  /// Appends the actors whose last tick has come, and were not appended before. Each keeps its
  /// end_of() until that is set or cleared.
  void take_due(Tick now, std::vector<ActorIndex>& due) {
    for (std::optional<Entry> last; !heap_.empty() && heap_.front().first <= now;
         heap_.pop_back()) {
      std::ranges::pop_heap(heap_, std::greater());
      const Entry entry = heap_.back();
      if (end_of(entry.second) == entry.first && std::exchange(last, entry) != entry) {
        due.push_back(entry.second);
      }
    }
  }

 private:
  using Entry = std::pair<Tick, ActorIndex>;

  FlatMap<ActorIndex, Tick> ends_;
  std::vector<Entry> heap_;  ///< The earliest first. Only those that agree with `ends_` count.
};

}  // namespace throng::server
