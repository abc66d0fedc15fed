#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "engine/protocol/removals.hpp"
#include "engine/protocol/update_format.hpp"
#include "engine/schema/layout.hpp"
#include "engine/server/world/recipient.hpp"
#include "engine/wire/bits.hpp"

namespace throng::server {

/// An array field as last encoded. It compares each tick's items with the last to find which were
/// added, changed or removed, and gives each item a key. Keys rise along the array, so they also
/// tell the order.
class EncodedArray {
 public:
  struct Item {
    std::uint64_t key = 0;  ///< 0 until a new item is given its key.
    Tick changed = 0;
    std::size_t first_byte = 0;
    std::size_t bits = 0;
  };

  /// The items of one tick, each padded to whole bytes.
  struct Contents {
    std::vector<Item> items;
    wire::BitBuffer bits;
  };

  struct Scratch {
    Contents next;
    /// For a long search: the hash of each two neighbouring new items, and the first one's index.
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
  };

  /// Gives a new array the items of its baseline, which clients have without being sent them.
  void start(const schema::Value& field, const wire::BitBuffer& baseline);
  /// Returns whether anything changed. `scratch` and `custom_bytes` are working memory.
  bool encode_changes(const schema::Value& field, const void* array, Tick tick, Scratch& scratch,
                      std::uint64_t& clamps, std::vector<std::byte>& custom_bytes);

  // | removals | count:number | for each: | usual gap:1 | or gap:number | | then the items |
  /// Writes every change that is not acknowledged, so that a client with any of the states since
  /// then ends up with exactly the current array.
  void write(Recipient& recipient, wire::BitBuffer& out) const;
  /// Appends the assets that write() names.
  void list_assets(const schema::Value& field, Recipient& recipient,
                   std::vector<AssetId>& assets) const;
  /// Writes the whole array without keys, as schema::encode() does.
  void write_value(const schema::Value& field, wire::BitBuffer& out) const;

 private:
  void match(Scratch& scratch, Tick tick);
  void assign_keys(std::vector<Item>& items, Tick tick);

  Contents now_;
  protocol::Removals removals_;
  std::uint64_t top_key_ = protocol::key_origin;
};

}  // namespace throng::server
