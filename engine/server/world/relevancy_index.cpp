#include "engine/server/world/relevancy_index.hpp"

#include <utility>
#include <vector>

namespace throng::server {
namespace {

std::vector<relevancy::ClassDescription> describe_classes(const schema::Layout& layout) {
  std::vector<relevancy::ClassDescription> classes;
  classes.reserve(layout.classes.size());
  for (const schema::ClassLayout& entry : layout.classes) {
    classes.push_back(
        {.name = entry.name, .base = entry.base, .has_position = entry.position.has_value()});
  }
  return classes;
}

}  // namespace

RelevancyIndex::RelevancyIndex(ActorTable& actors, TickChanges& changes,
                               const schema::Layout& layout, const Policy& policy,
                               std::uint32_t tick_rate)
    : actors_(actors),
      changes_(changes),
      graph_(skipping_destroyed(policy), describe_classes(layout), tick_rate),
      has_custom_nodes_(!policy.custom_kinds.empty()) {}

void RelevancyIndex::set_policy(const Policy& policy) {
  graph_.set_policy(skipping_destroyed(policy));
  has_custom_nodes_ = !policy.custom_kinds.empty();
}

Policy RelevancyIndex::skipping_destroyed(Policy policy) const {
  for (auto& [name, test] : policy.custom_kinds) {
    test = [this, ask = std::move(test)](PlayerId player, std::span<const ActorId> actors,
                                         std::span<std::uint8_t> passes) {
      // The game is asked once for each run of live actors.
      for (std::size_t first = 0, end = 0; first < actors.size(); first = ++end) {
        while (end < actors.size() && (!any_retired_ || actors_.find(actors[end]) != nullptr)) {
          ++end;
        }
        if (end != first) {
          ask(player, actors.subspan(first, end - first), passes.subspan(first, end - first));
        }
        if (end < actors.size()) {
          passes[end] = 0;
        }
      }
    };
  }
  return policy;
}

}  // namespace throng::server
