#include "engine/server/replication/encoding_cache.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/server/world/update_writer.hpp"

namespace throng::server {

void EncodingCache::begin_tick(Tick tick, std::size_t timed_channels) {
  // Neighbours are written one after the other, so the table need only hold one neighbourhood.
  constexpr std::size_t variants_per_channel = 8;
  grow_variants(std::clamp<std::size_t>(timed_channels * variants_per_channel, 1024, 16'384));
  if (std::exchange(tick_, tick) == tick) {
    return;
  }
  if (++stamp_ == 0) {
    std::ranges::fill(variants_, Variant{});
  }
  if (!entries_.empty()) {
    entries_.clear();
    newest_.clear();
    assets_.clear();
  }
  used_words_ = 0;
}

void EncodingCache::grow_variants(std::size_t size) {
  if (variants_.size() < size) [[unlikely]] {
    variants_.assign(std::bit_ceil(size), {});
    variant_shift_ = 64 - static_cast<unsigned>(std::countr_zero(variants_.size()));
  }
}

std::uint64_t* EncodingCache::take_words(std::size_t count) {
  if (const std::size_t room = chunk_words - (used_words_ % chunk_words); room < count) {
    used_words_ += room;
  }
  if (used_words_ / chunk_words == chunks_.size()) [[unlikely]] {
    chunks_.push_back(std::make_unique<Chunk>());
  }
  const std::size_t first = std::exchange(used_words_, used_words_ + count);
  return &(*chunks_[first / chunk_words])[first % chunk_words];
}

Encoding EncodingCache::make_variant(const World& world, ActorIndex actor, unsigned sent_lag,
                                     unsigned acked_lag, unsigned tier) {
  const Tick changed = world.encoder().shared()[actor].changed;
  if (sent_lag > std::max<unsigned>(1, world.encoder().shared()[actor].sent_lag)) {
    lagged_.push_back({.actor = actor, .lag = static_cast<std::uint8_t>(sent_lag)});
  }
  if (const ObjectStore::Packed packed =
          pack_update(world.actors(), actor, changed - sent_lag, tier);
      packed.fits) {
    ++made_;
    std::uint64_t* words = take_words(packed.words.size());
    std::ranges::copy(packed.words, words);
    return {.words = words, .bits = static_cast<std::uint16_t>(packed.bits)};
  }
  const Entry& entry = find(world, actor, changed - sent_lag, changed - acked_lag,
                            {.rights = public_rights(world.actor(actor))});
  return entry.removes_subobject || entry.asset_count != 0 ? Encoding{} : entry.encoding;
}

const EncodingCache::Entry& EncodingCache::find(const World& world, ActorIndex actor, Tick sent,
                                                Tick acked, Access access) {
  const Actor& record = world.actor(actor);
  const schema::ClassLayout& layout = world.layout().classes[record.class_index];
  // Rights that the actor has no use for, and ownership outside a spawn, change no bit.
  const schema::Rights used = used_rights(layout, record) | schema::right_of(Audience::autonomous);
  access = {.rights = access.rights & used,
            .ownership = acked == 0 ? access.ownership : std::uint8_t{0}};
  const std::uint32_t* newest = newest_.find(actor);
  const std::uint32_t previous = newest == nullptr ? 0 : *newest;
  for (std::uint32_t next = previous; next != 0; next = entries_[next - 1].next) {
    const Entry& entry = entries_[next - 1];
    if (entry.access == access && entry.sent.contains(sent) && entry.acked.contains(acked)) {
      return entry;
    }
  }

  ++made_;
  Recipient recipient(sent, acked, access.rights);
  bits_.clear();
  const auto first_asset = static_cast<std::uint32_t>(assets_.size());
  const WrittenUpdate written =
      write_update(world.actors(), actor, recipient, protocol::Ownership::unpack(access.ownership),
                   bits_, assets_);
  Entry entry{.too_large = written.any && bits_.size() > max_update_bits,
              .removes_subobject = written.removes_subobject,
              .first_asset = first_asset,
              .asset_count = static_cast<std::uint32_t>(assets_.size()) - first_asset,
              .access = access,
              .sent = recipient.same_sent(),
              .acked = recipient.same_acked(),
              .next = previous};
  if (!entry.too_large) {
    const std::size_t size = written.any ? bits_.size() : 0;
    std::uint64_t* words = take_words((size / wire::word_bits) + 1);
    entry.encoding = {.words = words, .bits = static_cast<std::uint16_t>(size)};
    if (written.any) {
      copy_to_words(bits_, words);
    }
  }
  if (acked == 0 && entry.asset_count == 0 && bits_.size() <= SharedUpdate::max_spawn_bits &&
      access == Access{.rights = public_rights(record) & used} &&
      !is_recent(world.encoder().shared()[actor].changed, tick_)) {
    still_spawns_.push_back(actor);
  }
  entries_.push_back(entry);
  newest_.insert(actor, static_cast<std::uint32_t>(entries_.size()));
  return entries_.back();
}

void EncodingCache::reserve_like(const EncodingCache& other) {
  grow_variants(other.variants_.size());
  while (chunks_.size() < other.chunks_.size()) {
    chunks_.push_back(std::make_unique<Chunk>());
  }
  entries_.reserve(other.entries_.capacity());
  newest_.reserve(entries_.capacity());
  assets_.reserve(other.assets_.capacity());
  still_spawns_.reserve(other.still_spawns_.capacity());
  lagged_.reserve(other.lagged_.capacity());
  bits_.reserve_like(other.bits_);
}

}  // namespace throng::server
