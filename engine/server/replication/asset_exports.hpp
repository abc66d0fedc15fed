#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <throng/types.hpp>

#include "base/flat_map.hpp"
#include "engine/schema/layout.hpp"
#include "engine/wire/bits.hpp"

namespace throng::server {

/// Appends the assets that a call names. `message` is as it is queued on an actor's channel.
void list_assets(const schema::Layout& layout, wire::Bytes message, std::vector<AssetId>& assets);

/// The assets whose names one client has been sent, or is about to be.
class AssetExports {
 public:
  void add(std::span<const AssetId> assets) {
    for (const AssetId asset : assets) {
      if (!has(asset)) {
        named_.insert(asset.number, true);
        unsent_.push_back(asset);
      }
    }
  }

  [[nodiscard]] bool has(AssetId asset) const { return named_.find(asset.number) != nullptr; }
  [[nodiscard]] bool any() const { return named_.size() != 0; }
  /// Those whose names must now be sent. The caller clears the list.
  [[nodiscard]] std::vector<AssetId>& unsent() { return unsent_; }

 private:
  std::vector<AssetId> unsent_;
  FlatMap<std::uint64_t, bool> named_;
};

}  // namespace throng::server
