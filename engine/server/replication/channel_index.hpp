#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "base/prefetch.hpp"
#include "relevancy/viewer.hpp"

namespace throng::server {

/// Finds an actor's channel. A server has millions of channels, so this keeps no keys: a bucket is
/// one cache line of channel numbers, each with a byte of its actor's hash, and the caller confirms
/// a match.
class ChannelIndex {
 public:
  /// `is_of_actor(channel)` says whether that is the actor's channel.
  template <class IsOfActor>
  [[nodiscard]] std::optional<std::uint32_t> find(relevancy::ActorIndex actor,
                                                  IsOfActor is_of_actor) const {
    const std::optional place = locate(actor, is_of_actor);
    return place ? std::optional(buckets_[place->bucket].channel(place->entry)) : std::nullopt;
  }

  /// The actor must not be in the index, and has_room() must be true.
  void insert(relevancy::ActorIndex actor, std::uint32_t channel) {
    ++size_;
    for (std::size_t index = home(actor);; index = next(index)) {
      Bucket& bucket = buckets_[index];
      if (const unsigned free = bucket.matches(0); free != 0) {
        const auto entry = static_cast<unsigned>(std::countr_zero(free));
        bucket.tags[entry] = tag_of(actor);
        bucket.low[entry] = static_cast<std::uint16_t>(channel);
        bucket.high[entry] = static_cast<std::uint8_t>(channel >> 16U);
        return;
      }
      bucket.count_passing(1);
    }
  }

  void erase(relevancy::ActorIndex actor, std::uint32_t channel) {
    if (const std::optional place = locate(actor, [&](auto found) { return found == channel; })) {
      --size_;
      buckets_[place->bucket].tags[place->entry] = 0;
      for (std::size_t index = home(actor); index != place->bucket; index = next(index)) {
        buckets_[index].count_passing(-1);
      }
    }
  }

  /// Empties the index, and makes room for somewhat more than `count` actors.
  void reset(std::size_t count) {
    buckets_ = std::vector<Bucket>((count / fresh_load) + 1);
    size_ = 0;
  }
  [[nodiscard]] bool has_room() const { return size_ < buckets_.size() * most_load; }
  [[nodiscard]] bool is_sparse() const { return buckets_.size() > 16 + (4 * size_ / fresh_load); }
  [[nodiscard]] std::size_t size() const { return size_; }

  void prefetch(relevancy::ActorIndex actor) const {
    prefetch_memory(buckets_.data() + home(actor));
  }
  /// For the cache: fetches every bucket, if so many `lookups` would touch a good part of them.
  void prefetch_for(std::size_t lookups) const {
    if (buckets_.size() <= 8 * lookups) {
      prefetch_items(buckets_, 96 * sizeof(Bucket));
    }
  }

 private:
  static constexpr unsigned entries = 15;
  // Mean entries in a bucket.
  static constexpr std::size_t fresh_load = 10;
  static constexpr std::size_t most_load = 13;

  struct alignas(64) Bucket {
    /// 0 for a free entry. The last is no tag: see count_passing().
    std::array<std::uint8_t, entries + 1> tags{};
    std::array<std::uint16_t, entries> low{};
    std::array<std::uint8_t, entries> high{};

    [[nodiscard]] std::uint32_t channel(unsigned entry) const {
      return low[entry] | (std::uint32_t{high[entry]} << 16U);
    }
    /// A bit for each entry with this tag. It compares eight at a time.
    [[nodiscard]] unsigned matches(std::uint8_t tag) const {
      constexpr std::uint64_t ones = 0x0101'0101'0101'0101U;
      const auto in_half = [&](std::size_t first) {
        std::uint64_t word = 0;
        std::memcpy(&word, &tags[first], sizeof word);
        word ^= ones * tag;
        const std::uint64_t zeros = ~(((word & (ones * 0x7F)) + (ones * 0x7F)) | word) >> 7U;
        return static_cast<unsigned>(((zeros & ones) * 0x0102'0408'1020'4080U) >> 56U);
      };
      return (in_half(0) | (in_half(8) << 8U)) & ((1U << entries) - 1);
    }
    /// Counts the actors that found this bucket full and went on. At its most, the count sticks.
    void count_passing(int change) {
      tags.back() = static_cast<std::uint8_t>(tags.back() + (tags.back() == 0xFF ? 0 : change));
    }
  };

  struct Place {
    std::size_t bucket = 0;
    unsigned entry = 0;
  };

  static std::uint64_t hash(relevancy::ActorIndex actor) { return actor * 0x9e37'79b9'7f4a'7c15U; }
  static std::uint8_t tag_of(relevancy::ActorIndex actor) {
    const auto tag = static_cast<std::uint8_t>(hash(actor) >> 24U);
    return tag == 0 ? 1 : tag;
  }
  [[nodiscard]] std::size_t home(relevancy::ActorIndex actor) const {
    return ((hash(actor) >> 32U) * buckets_.size()) >> 32U;
  }
  [[nodiscard]] std::size_t next(std::size_t index) const {
    return index + 1 == buckets_.size() ? 0 : index + 1;
  }

  template <class Accept>
  [[nodiscard]] std::optional<Place> locate(relevancy::ActorIndex actor, Accept accept) const {
    std::size_t index = home(actor);
    for (std::size_t left = buckets_.size(); left != 0; --left, index = next(index)) {
      const Bucket& bucket = buckets_[index];
      for (unsigned rest = bucket.matches(tag_of(actor)); rest != 0; rest &= rest - 1) {
        const auto entry = static_cast<unsigned>(std::countr_zero(rest));
        if (accept(bucket.channel(entry))) {
          return Place{.bucket = index, .entry = entry};
        }
      }
      if (bucket.tags.back() == 0) {
        break;
      }
    }
    return std::nullopt;
  }

  std::vector<Bucket> buckets_;
  std::size_t size_ = 0;
};

}  // namespace throng::server
