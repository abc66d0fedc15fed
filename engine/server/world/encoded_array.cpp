#include "engine/server/world/encoded_array.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "engine/protocol/update_format.hpp"
#include "engine/schema/value_codec.hpp"

namespace throng::server {
namespace {

/// How many items, old and new together, are passed over in search of the next that is unchanged.
constexpr std::size_t max_search = 48;
/// A run of new items gets keys at least this far apart. If the gap between its neighbours' keys is
/// too small for that, the items that follow the run get new keys too.
constexpr std::uint64_t min_spacing = 2;

struct Step {
  std::size_t old_items = 0;
  std::size_t new_items = 0;
};

std::string_view bytes_of(const EncodedArray::Contents& contents, std::size_t index) {
  const EncodedArray::Item& item = contents.items[index];
  return wire::as_text(contents.bits.bytes().subspan(item.first_byte, wire::bytes_for(item.bits)));
}

/// Lists the item whose bits were written from `start` on.
void end_item(EncodedArray::Contents& contents, std::size_t start, EncodedArray::Item item) {
  item.first_byte = start / 8;
  item.bits = contents.bits.size() - start;
  contents.items.push_back(item);
  contents.bits.write(0, static_cast<unsigned>((8 - (contents.bits.size() % 8)) % 8));
}

/// Finds where the two arrays meet again after a long run was added or removed. It asks for two
/// equal items in a row, since one alone may be chance.
class LongSearch {
 public:
  LongSearch(const EncodedArray::Contents& old, EncodedArray::Scratch& scratch)
      : old_(old), next_(scratch.next), pairs_(scratch.pairs) {
    pairs_.clear();
  }

  /// The fewest items to skip from the old item `from` and the new item `to`, within `left`.
  std::optional<Step> find(std::size_t from, std::size_t to, Step left) {
    if (exhausted_) {
      return std::nullopt;
    }
    if (pairs_.empty()) {
      for (std::size_t index = to; index + 1 < to + left.new_items; ++index) {
        pairs_.emplace_back(hash_at(next_, index), index);
      }
      std::ranges::sort(pairs_);
    }
    std::optional<Step> best;
    const auto beats_best = [&](std::size_t total) {
      return !best || total < best->old_items + best->new_items;
    };
    for (std::size_t skip = 0; skip + 1 < left.old_items && beats_best(skip); ++skip) {
      const std::size_t hash = hash_at(old_, from + skip);
      const auto found = std::ranges::lower_bound(pairs_, std::pair(hash, to));
      if (found != pairs_.end() && found->first == hash && beats_best(skip + found->second - to) &&
          bytes_of(old_, from + skip) == bytes_of(next_, found->second)) {
        best = Step{.old_items = skip, .new_items = found->second - to};
      }
    }
    exhausted_ = !best;
    return best;
  }

 private:
  static std::size_t hash_at(const EncodedArray::Contents& contents, std::size_t index) {
    const std::hash<std::string_view> hash;
    return (31 * hash(bytes_of(contents, index))) + hash(bytes_of(contents, index + 1));
  }

  const EncodedArray::Contents& old_;
  const EncodedArray::Contents& next_;
  std::vector<std::pair<std::size_t, std::size_t>>& pairs_;
  bool exhausted_ = false;
};

/// The fewest old and new items to skip to reach two equal items. `left` counts the items that are
/// still unmatched, and `equal(a, b)` compares the old item `a` ahead with the new item `b` ahead.
template <class Equal, class SearchFar>
Step next_step(Step left, Equal equal, SearchFar search_far) {
  if (left.old_items == left.new_items && (left.old_items == 1 || equal(1U, 1U))) {
    return {.old_items = 1, .new_items = 1};
  }
  for (std::size_t total = 1; total <= max_search; ++total) {
    for (std::size_t old_items = total + 1; old_items-- > 0;) {
      const Step step{.old_items = old_items, .new_items = total - old_items};
      if (step.old_items < left.old_items && step.new_items < left.new_items &&
          equal(step.old_items, step.new_items)) {
        return step;
      }
    }
  }
  if (const std::optional far = search_far()) {
    return *far;
  }
  // A long run was added or removed, if the difference in length leads to a match.
  const std::size_t common = std::min(left.old_items, left.new_items);
  const Step skew{.old_items = left.old_items - common, .new_items = left.new_items - common};
  if (left.old_items != left.new_items && equal(skew.old_items, skew.new_items)) {
    return skew;
  }
  const std::size_t both = std::min(common, max_search / 2);
  return {.old_items = both, .new_items = both};
}

}  // namespace

void EncodedArray::start(const schema::Value& field, const wire::BitBuffer& baseline) {
  schema::ResolveNone resolver;
  wire::BitReader reader = baseline.reader();
  for (std::size_t count = schema::read_item_count(field, reader); count > 0; --count) {
    const wire::BitReader item = reader;
    schema::decode(field.parts[0], reader, nullptr, resolver);
    const std::size_t start = now_.bits.size();
    wire::copy_bits(item, reader.position() - item.position(), now_.bits);
    end_item(now_, start, {.key = top_key_ += protocol::key_spacing});
  }
}

bool EncodedArray::encode_changes(const schema::Value& field, const void* array, Tick tick,
                                  Scratch& scratch, std::uint64_t& clamps,
                                  std::vector<std::byte>& custom_bytes) {
  const std::size_t size = field.container.size(array);
  const std::size_t count = std::min(size, static_cast<std::size_t>(field.max));
  clamps += count != size ? 1 : 0;
  Contents& next = scratch.next;
  next.items.clear();
  next.bits.clear();
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t start = next.bits.size();
    schema::encode(field.parts[0], schema::item_of(field, array, index), next.bits, clamps,
                   custom_bytes);
    end_item(next, start, {.changed = tick});
  }
  if (count == now_.items.size() && next.bits == now_.bits) {
    return false;
  }
  match(scratch, tick);
  assign_keys(next.items, tick);
  removals_.trim(tick, count);
  now_ = next;
  return true;
}

// Gives each item of `next` the key of the old item that it continues, and records the removals.
void EncodedArray::match(Scratch& scratch, Tick tick) {
  Contents& next = scratch.next;
  LongSearch long_search(now_, scratch);
  std::size_t old_end = now_.items.size();
  std::size_t new_end = next.items.size();
  const auto keep = [&](std::size_t from, std::size_t to) {
    next.items[to].key = now_.items[from].key;
    next.items[to].changed = now_.items[from].changed;
  };
  std::size_t from = 0;
  std::size_t to = 0;
  const auto equal = [&](std::size_t old_ahead, std::size_t new_ahead) {
    return bytes_of(now_, from + old_ahead) == bytes_of(next, to + new_ahead);
  };
  while (from < old_end && to < new_end && equal(0, 0)) {
    keep(from++, to++);
  }
  while (from < old_end && to < new_end &&
         bytes_of(now_, old_end - 1) == bytes_of(next, new_end - 1)) {
    keep(--old_end, --new_end);
  }

  while (from < old_end) {
    if (to < new_end && equal(0, 0)) {
      keep(from++, to++);
      continue;
    }
    const Step left{.old_items = old_end - from, .new_items = new_end - to};
    const Step step =
        to == new_end ? left
                      : next_step(left, equal, [&] { return long_search.find(from, to, left); });
    for (std::size_t index = 0; index < step.old_items; ++index) {
      if (index >= step.new_items) {
        removals_.add(now_.items[from + index].key, tick);
      } else if (equal(index, index)) {
        keep(from + index, to + index);
      } else {
        next.items[to + index].key = now_.items[from + index].key;
      }
    }
    from += step.old_items;
    to += step.new_items;
  }
}

void EncodedArray::assign_keys(std::vector<Item>& items, Tick tick) {
  for (std::size_t first = 0; first < items.size(); ++first) {
    if (items[first].key != 0) {
      continue;
    }
    std::uint64_t key = first == 0 ? 0 : items[first - 1].key;
    std::size_t end = first;
    for (; end < items.size(); ++end) {
      if (items[end].key == 0) {
        continue;
      }
      if ((items[end].key - key) / (end - first + 1) >= min_spacing) {
        break;
      }
      removals_.add(std::exchange(items[end].key, 0), tick);
      items[end].changed = tick;
    }

    std::uint64_t spacing = protocol::key_spacing;
    if (end == items.size()) {
      key = top_key_;  // Beyond any that was removed, so that a new item never reads as changed.
    } else {
      spacing = std::min(spacing, (items[end].key - key) / (end - first + 1));
      key = first == 0 ? items[end].key - (spacing * (end + 1)) : key;
    }
    for (std::size_t index = first; index < end; ++index) {
      key += spacing;
      items[index].key = key;
    }
    top_key_ = std::max(top_key_, key);
  }
}

void EncodedArray::write_value(const schema::Value& field, wire::BitBuffer& out) const {
  out.write(now_.items.size(), wire::bit_width(static_cast<std::uint64_t>(field.max)));
  for (const Item& item : now_.items) {
    wire::copy_bits(now_.bits.reader(item.first_byte * 8), item.bits, out);
  }
}

void EncodedArray::list_assets(const schema::Value& field, Recipient& recipient,
                               std::vector<AssetId>& assets) const {
  const bool whole = removals_.needs_whole([&](Tick tick) { return recipient.is_unacked(tick); });
  for (const Item& item : now_.items) {
    if (whole || recipient.is_unacked(item.changed)) {
      schema::list_assets(field.parts[0], now_.bits.reader(item.first_byte * 8), assets);
    }
  }
}

void EncodedArray::write(Recipient& recipient, wire::BitBuffer& out) const {
  const auto is_unacked = [&](Tick tick) { return recipient.is_unacked(tick); };
  removals_.write(is_unacked, 0, out);
  const bool whole = removals_.needs_whole(is_unacked);
  const auto must_send = [&](const Item& item) { return whole || is_unacked(item.changed); };
  out.number(static_cast<std::uint64_t>(std::ranges::count_if(now_.items, must_send)));
  std::uint64_t key = 0;
  for (const Item& item : now_.items) {
    if (must_send(item)) {
      const std::uint64_t gap = item.key - std::exchange(key, item.key);
      out.flag(gap == protocol::key_spacing);
      if (gap != protocol::key_spacing) {
        out.number(gap);
      }
    }
  }
  for (const Item& item : now_.items) {
    if (must_send(item)) {
      wire::copy_bits(now_.bits.reader(item.first_byte * 8), item.bits, out);
    }
  }
}

}  // namespace throng::server
