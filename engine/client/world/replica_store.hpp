#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/flat_map.hpp"
#include "base/prefetch.hpp"
#include "engine/client/world/replica.hpp"

namespace throng::client {

/// An ActorId as one number, for use as the key of a map.
[[nodiscard]] inline std::uint64_t key_of(ActorId actor) {
  return (std::uint64_t{actor.generation} << 32U) | actor.slot;
}

/// All that a client has been told exists: its replicas, by actor channel and by id, and the names
/// of assets. A replica never moves in memory.
class ReplicaStore {
 public:
  /// Parked replicas have channel numbers from here on, which the wire cannot name.
  static constexpr std::uint32_t first_parked = 1U << 30U;

  /// The replica of an actor channel, which has no `layout` while the channel is unused.
  Replica& operator[](std::uint32_t channel) {
    if (channel / block_size >= blocks_.size() || !blocks_[channel / block_size]) [[unlikely]] {
      if (channel >= first_parked) {
        return *parked_[channel - first_parked];
      }
      add_block(channel / block_size);
    }
    return (*blocks_[channel / block_size])[channel % block_size];
  }

  /// Like operator[], but null if no channel near it has been used.
  [[nodiscard]] Replica* of_channel(std::uint32_t channel) const {
    Block* block =
        channel / block_size < blocks_.size() ? blocks_[channel / block_size].get() : nullptr;
    return block == nullptr ? nullptr : &(*block)[channel % block_size];
  }

  /// For the cache: fetches the replicas from `first` up to `end`, as far as the block of `first`
  /// goes. Returns where it stopped.
  [[nodiscard]] std::uint32_t prefetch(std::uint32_t first, std::uint32_t end) const {
    const std::uint32_t count = std::min(end - first, block_size - (first % block_size));
    if (const Replica* replicas = of_channel(first)) {
      prefetch_memory(replicas, replicas + count);
    }
    return first + count;
  }

  /// For the cache, in the stages `contents` and `referents`: fetches the list of blocks, and the
  /// possessed replica.
  void prefetch_tables(PrefetchStage step) const {
    if (step == PrefetchStage::contents) {
      prefetch_items(blocks_, 256);
      prefetch_items(possessed_);
    } else if (!possessed_.empty()) {
      prefetch_object(*possessed_.back());
    }
  }

  /// Binds the channel to the actor that a spawn names. False if the channel is bound to another
  /// actor, or the actor to another channel.
  [[nodiscard]] bool open(std::uint32_t channel, ActorId id, const schema::ClassLayout& layout);
  /// Hides the replica from the game. A `rejected` one stays bound to its channel, so that its
  /// updates can be skipped until the server despawns it.
  void close(Replica& replica, bool rejected);
  /// Frees the channel of a replica whose class delays events, and returns the replica that takes
  /// its place until it despawns.
  [[nodiscard]] Replica& park(Replica& replica);
  void set_ownership(Replica& replica, protocol::Ownership ownership);
  void name_asset(AssetId asset, std::string_view name) { assets_.try_emplace(asset.number, name); }

  /// Null unless the game has seen the actor spawn.
  [[nodiscard]] Replica* find(ActorId actor) const;
  /// Also finds a replica whose spawn is deferred or was rejected.
  [[nodiscard]] Replica* find_open(ActorId actor) const;
  /// Whether the game can see the actor or, with a key, that subobject of it.
  [[nodiscard]] bool contains(SubobjectId target) const;
  /// Calls `visit(replica)` for each that find_open() finds, by rising channel.
  template <class Visit>
  void for_each_open(Visit visit) const {
    for (const std::unique_ptr<Block>& block : blocks_) {
      for (std::size_t index = 0; block && index < block_size; ++index) {
        if (Replica& replica = (*block)[index];
            replica.layout != nullptr && find_open(replica.id) == &replica) {
          visit(replica);
        }
      }
    }
    for (const std::unique_ptr<Replica>& replica : parked_) {
      if (replica->layout != nullptr && find_open(replica->id) == replica.get()) {
        visit(*replica);
      }
    }
  }
  [[nodiscard]] std::size_t open_count() const { return by_id_.size(); }
  [[nodiscard]] std::vector<ActorId> actors() const;
  [[nodiscard]] ActorId possessed(Seat seat) const;
  /// Nothing unless the actor and all its parents are here, and have positions.
  [[nodiscard]] std::optional<PreciseVec3> world_position(ActorId actor) const;
  [[nodiscard]] bool has_asset(AssetId asset) const { return assets_.contains(asset.number); }
  /// Empty if the server has not named the asset.
  [[nodiscard]] std::string_view asset_name(AssetId asset) const;

 private:
  static constexpr std::uint32_t block_size = 64;
  using Block = std::array<Replica, block_size>;

  void add_block(std::size_t block);

  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<std::unique_ptr<Replica>> parked_;  ///< A free one has no layout.
  FlatMap<std::uint64_t, Replica*> by_id_;        ///< By key_of().
  /// The possessed replicas, the most recently possessed last. A seat has two while the update that
  /// ends its earlier possession is late.
  std::vector<Replica*> possessed_;
  std::unordered_map<std::uint32_t, std::string> assets_;
};

}  // namespace throng::client
