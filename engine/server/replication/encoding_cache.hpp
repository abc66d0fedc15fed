#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/flat_map.hpp"
#include "engine/link/packet_builder.hpp"
#include "engine/server/replication/actor_channels.hpp"
#include "engine/server/world/world.hpp"

namespace throng::server {

/// The largest update that fits a state frame together with the longest channel number.
inline constexpr std::size_t max_update_bits = (link::PacketBuilder::max_frame_bytes - 6) * 8;

/// The bits of one update, in words of `wire::word_bits`.
struct Encoding {
  const std::uint64_t* words = nullptr;
  std::uint16_t bits = 0;  ///< 0 if there is nothing to send.
};

/// The updates that one worker has encoded in this tick. Each is made on first use, and then serves
/// every client that needs the same bits. They stay valid until the next begin_tick().
class EncodingCache {
 public:
  static constexpr unsigned max_variant_lag = 63;

  /// An encoding, and what a connection must do before it may copy it.
  struct Entry {
    Encoding encoding{};
    bool too_large = false;  ///< It must go reliably, and `encoding` is empty.
    bool removes_subobject = false;
    std::uint32_t first_asset = 0;
    std::uint32_t asset_count = 0;

    // The clients that it serves.
    Access access{};
    TickRange sent{};
    TickRange acked{};
    std::uint32_t next = 0;  ///< One more than the index of the actor's previous entry, or 0.
  };

  struct Lagged {
    ActorIndex actor = no_actor;
    std::uint8_t lag = 0;  ///< Of the client's `sent`.
  };

  /// Does nothing unless `tick` is new. `timed_channels` is how many the connection in hand has.
  void begin_tick(Tick tick, std::size_t timed_channels);

  /// For any client. The reference is valid until the next call.
  [[nodiscard]] const Entry& find(const World& world, ActorIndex actor, Tick sent, Tick acked,
                                  Access access);
  /// The quick way, for a client with public_rights() whose lag of `sent` is from 1 to
  /// `max_variant_lag`, and whose lag of `acked` is at most SharedUpdate::plain_lag. Null words
  /// mean that only find() will do.
  [[nodiscard]] Encoding find_variant(const World& world, ActorIndex actor, unsigned sent_lag,
                                      unsigned acked_lag) {
    const auto variant =
        static_cast<std::uint8_t>((4 * sent_lag) + world.encoder().shared()[actor].tier(acked_lag));
    Variant& known = variants_[place_of(actor, sent_lag) ^ (variant % 4U)];
    if (known.actor != actor || known.variant != variant || known.stamp != stamp_) [[unlikely]] {
      const Encoding made = make_variant(world, actor, sent_lag, acked_lag, variant % 4U);
      known = {made.words, actor, made.bits, variant, stamp_};
    }
    return {.words = known.words, .bits = known.bits};
  }

  void prefetch_variant(ActorIndex actor, unsigned sent_lag) const {
    prefetch_memory(&variants_[place_of(actor, sent_lag)]);
  }
  /// For the cache, ahead of find().
  void prefetch(ActorIndex actor) const { newest_.prefetch(actor); }

  /// The assets that the entry's update names.
  [[nodiscard]] std::span<const AssetId> assets(const Entry& entry) const {
    return std::span(assets_).subspan(entry.first_asset, entry.asset_count);
  }
  /// The still actors whose public spawn has been made here. The caller clears the list.
  [[nodiscard]] std::vector<ActorIndex>& still_spawns() { return still_spawns_; }
  /// The actors whose SharedUpdate lacked a back for some client. The caller clears the list.
  [[nodiscard]] std::vector<Lagged>& lagged() { return lagged_; }
  /// How many encodings have been made, ever.
  [[nodiscard]] std::uint64_t made() const { return made_; }

  void reserve_like(const EncodingCache& other);

 private:
  static constexpr std::size_t chunk_words = 4096;
  using Chunk = std::array<std::uint64_t, chunk_words>;

  struct Variant {
    const std::uint64_t* words = nullptr;
    ActorIndex actor = no_actor;
    std::uint16_t bits = 0;
    std::uint8_t variant = 0;
    std::uint8_t stamp = 0;
  };

  /// For the cache, the four tiers of one update are neighbours of this place in `variants_`.
  [[nodiscard]] std::size_t place_of(ActorIndex actor, unsigned sent_lag) const {
    return (((std::uint64_t{actor} << 8U) | sent_lag) * 0x9e37'79b9'7f4a'7c15U) >> variant_shift_;
  }
  [[nodiscard]] Encoding make_variant(const World& world, ActorIndex actor, unsigned sent_lag,
                                      unsigned acked_lag, unsigned tier);
  [[nodiscard]] std::uint64_t* take_words(std::size_t count);
  void grow_variants(std::size_t size);

  Tick tick_ = 0;
  /// A direct-mapped table. Only the entries with the present `stamp_` count.
  std::vector<Variant> variants_;
  unsigned variant_shift_ = 0;
  std::uint8_t stamp_ = 0;
  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::size_t used_words_ = 0;
  std::vector<Entry> entries_;
  FlatMap<ActorIndex, std::uint32_t>
      newest_;  ///< One more than the index of an actor's last entry.
  std::vector<AssetId> assets_;
  std::vector<ActorIndex> still_spawns_;
  std::vector<Lagged> lagged_;
  wire::BitBuffer bits_;
  std::uint64_t made_ = 0;
};

}  // namespace throng::server
