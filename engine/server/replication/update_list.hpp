#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/server/replication/channel_columns.hpp"
#include "engine/server/world/shared_update.hpp"
#include "relevancy/viewer.hpp"

namespace throng::server {

/// The updates that one connection has had encoded in this tick, of all its blocks, in one list of
/// items. A loop over each block's few lanes would mostly wait for its first loads, and mispredict
/// its end.
///
/// An item's `front` is a Piece, and mostly the whole update. If it has the bit `continues`, the
/// rest is at its `back`, in words of `wire::word_bits`.
struct UpdateList {
  static constexpr std::uint64_t continues = std::uint64_t{1} << 63U;
  /// A pass may read and write this many items beyond `size`.
  static constexpr std::size_t spare = block_lanes;

  std::size_t size = 0;
  // By item.
  std::vector<std::uint32_t> places;  ///< DueBlock::first_place, plus the lane.
  std::vector<relevancy::ActorIndex> actors;
  std::vector<std::uint32_t> ticks;  ///< | acked:16 | sent:16 |, as in ChannelColumns.
  std::vector<std::uint64_t> fronts;
  std::vector<const std::uint64_t*> backs;
  std::vector<std::uint16_t> bits;  ///< Of the front and the back together.

  std::vector<std::uint32_t> items;     ///< By place.
  std::vector<std::uint32_t> unserved;  ///< Items: see take_shared_updates().

  /// Empties the list, and makes room for the channels of so many blocks.
  void reset(std::size_t blocks) {
    size = 0;
    make_room((blocks * block_lanes) + spare);
  }
  void reserve_like(const UpdateList& other) { make_room(other.places.size()); }

  // An item's ticks, counted from the columns' base.
  [[nodiscard]] Tick sent(std::uint32_t item) const { return ticks[item] & 0xFFFFU; }
  [[nodiscard]] Tick acked(std::uint32_t item) const { return ticks[item] >> 16U; }

  /// Returns the new item, which needs a set().
  std::uint32_t add(std::uint32_t place) {
    return items[place] = static_cast<std::uint32_t>(size++);
  }
  /// Gives the item an update of `count` bits, which may be 0.
  void set(std::uint32_t item, const std::uint64_t* words, std::uint16_t count) {
    const bool whole = count != 0 && count <= wire::word_bits;
    fronts[item] = whole ? Piece::first_word(Piece::value(*words), count) : continues;
    backs[item] = words;
    bits[item] = count;
  }

 private:
  void make_room(std::size_t count) {
    if (places.size() < count) {
      for (std::vector<std::uint32_t>* column : {&places, &actors, &ticks, &items, &unserved}) {
        column->resize(count);
      }
      fronts.resize(count);
      backs.resize(count);
      bits.resize(count);
    }
  }
};

}  // namespace throng::server
