#include "engine/server/world/shared_update_writer.hpp"

#include <algorithm>
#include <array>

#include "engine/server/world/update_writer.hpp"

namespace throng::server {
namespace {

/// Where the position cannot go in a front, it goes in the backs, in the one tier that suits a
/// client whose acks lag by this many ticks.
constexpr Tick usual_ack_lag = 6;
/// A front is one word, so only this much can come before the position in it.
constexpr unsigned max_prefix_bits = wire::word_bits - PositionTrack::short_bits(2);

std::uint8_t lag(Tick tick, Tick from) {
  return static_cast<std::uint8_t>(std::min<Tick>(tick - from, 0xFF));
}

/// Sets the lags that depend on `acked` alone.
void set_ack_lags(const Actor& actor, const ObjectStore& store, SharedUpdate& shared) {
  // The last tick with a change that is sent until it is acknowledged.
  Tick restructured = std::max(actor.spawned_at, store.arrays_changed(actor.row));
  if (const Extras* extras = actor.extras.get()) {
    restructured = std::max({restructured, extras->attached_at, extras->subobjects.restructured()});
  }
  shared.plain_lag = lag(shared.changed, restructured);
  const std::array valid_from = store.tiers_valid_from(actor.row);
  for (std::size_t tier = 0; tier < valid_from.size(); ++tier) {
    shared.tier_lags[tier] = lag(shared.changed, valid_from[tier]);
  }
}

/// The back that starts at `word` is the last so far, and `lag_of_sent` the greatest that it
/// serves.
void serve_up_to(SharedUpdate& shared, unsigned word, std::uint8_t lag_of_sent) {
  shared.sent_lag = lag_of_sent;
  shared.back_lags[0] = word == 0 ? lag_of_sent : shared.back_lags[0];
  shared.back_lags[1] = word <= 1 ? lag_of_sent : shared.back_lags[1];
}

/// Adds all but the first `cut` bits of `packed` as a back. Returns the words that it took, or 0 if
/// there was no room.
unsigned add_back(SharedUpdate& shared, unsigned word, const ObjectStore::Packed& packed,
                  unsigned cut) {
  const unsigned size = packed.bits - cut;
  const unsigned count = size > wire::word_bits ? 2 : 1;
  if (word + count > SharedUpdate::back_words) {
    return 0;
  }
  const auto [low, high] = packed.words;
  shared.words[word] =
      Piece::first_word(Piece::value((low >> cut) | (high << (wire::word_bits - cut))), size);
  if (count == 2) {
    shared.words[word + 1] = high >> cut;
  }
  serve_up_to(shared, word, lag(shared.changed, packed.valid_from));
  return count;
}

/// `packed` is for a client that was sent the last tick, with a position of this `tier`. It is
/// overwritten.
void share_packed(const ActorTable& actors, ActorIndex index, ObjectStore::Packed& packed,
                  unsigned tier, SharedUpdate& shared) {
  const Actor& actor = actors[index];
  const unsigned at = packed.position_at <= max_prefix_bits ? packed.position_at : 0;
  const std::uint64_t prefix = wire::low_bits(packed.words[0], at);
  if (at != 0) {
    const PositionTrack& track = actors.stores()[actor.class_index]->track(actor.row);
    for (unsigned other = 0; other < protocol::whole_tier; ++other) {
      const wire::Code code = track.short_code(other);
      shared.words[SharedUpdate::back_words + other] =
          Piece::first_word(prefix | (code.value << at), at + code.size);
    }
    shared.acked_lag = std::min(shared.plain_lag, shared.tier_lags.back());
  }
  const unsigned cut = at == 0 ? 0 : at + PositionTrack::short_bits(tier);
  for (unsigned word = 0; const unsigned taken = add_back(shared, word, packed, cut);) {
    word += taken;
    // A client's `sent` is never further behind than its `acked`.
    if (word == SharedUpdate::back_words ||
        shared.sent_lag >= std::min(shared.acked_lag, actor.wanted_lag)) {
      return;
    }
    packed = pack_update(actors, index, packed.valid_from - 1, tier);
    // The fronts fit only if all before the position is the same.
    if (!packed.fits || wire::low_bits(packed.words[0], at) != prefix) {
      return;
    }
  }
}

/// Leaves what write_update() gives in `scratch.bits`. False unless every such client may copy it.
bool write_to_share(const ActorTable& actors, ActorIndex index, Recipient& recipient,
                    EncodeContext& scratch) {
  scratch.bits.clear();
  scratch.assets.clear();
  return write_update(actors, index, recipient, {}, scratch.bits, scratch.assets).any &&
         scratch.assets.empty();
}

}  // namespace

void share_update(const ActorTable& actors, ActorIndex index, SharedUpdate& shared,
                  EncodeContext& scratch) {
  const Actor& actor = actors[index];
  const Tick tick = shared.changed;
  set_ack_lags(actor, *actors.stores()[actor.class_index], shared);
  if (shared.plain_lag == 0) {
    return;
  }
  // After a jump, no short tier is enough for the usual lag. The tier is then chosen for a shorter
  // lag, and `acked_lag` leaves out the slower clients.
  const Tick usual_lag =
      std::max<Tick>(1, std::min<Tick>({usual_ack_lag, shared.plain_lag, shared.tier_lags.back()}));
  const unsigned tier = shared.tier(usual_lag);
  shared.acked_lag = tier == protocol::whole_tier
                         ? shared.plain_lag
                         : std::min(shared.plain_lag, shared.tier_lags[tier]);
  if (ObjectStore::Packed packed = pack_update(actors, index, tick - 1, tier); packed.fits) {
    if (packed.bits != 0) {
      share_packed(actors, index, packed, tier, shared);
    }
  } else if (Recipient recipient(tick - 1, tick - usual_lag, public_rights(actor));
             write_to_share(actors, index, recipient, scratch) &&
             scratch.bits.size() <= SharedUpdate::max_back_bits) {
    copy_to_words(scratch.bits, shared.words.data());
    shared.words[0] =
        Piece::first_word(shared.words[0], static_cast<unsigned>(scratch.bits.size()));
    serve_up_to(shared, 0, lag(tick, recipient.same_sent().first));
  }
}

void share_spawn(const ActorTable& actors, ActorIndex index, SharedUpdate& shared,
                 EncodeContext& scratch) {
  if (Recipient recipient(0, 0, public_rights(actors[index]));
      write_to_share(actors, index, recipient, scratch) &&
      scratch.bits.size() <= SharedUpdate::max_spawn_bits) {
    shared.forget();
    copy_to_words(scratch.bits, shared.words.data());
    shared.words.back() = scratch.bits.size();
  }
}

}  // namespace throng::server
