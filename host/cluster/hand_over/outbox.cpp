#include "host/cluster/hand_over/outbox.hpp"

#include <algorithm>
#include <utility>

namespace throng::cluster {

void Outbox::update() {
  const std::vector saved = ledger_.follow_commits();
  for (const auto& [store, peer] : directory_.peers()) {
    if (!directory_.is_met(peer)) {
      progress_.erase(store);
      continue;
    }
    if (std::ranges::count(saved, store) != 0) {
      directory_.greet(peer);
    }
    if (const Account& account = ledger_[store]; !account.outbox.empty()) {
      send(peer, account, progress_[store]);
    }
  }
}

void Outbox::send(const Peer& peer, const Account& account, Progress& progress) {
  const bool is_stuck = progress.sent > peer.taken && progress.taken == peer.taken;
  if (std::exchange(progress.epoch, peer.listing.run.epoch) != peer.listing.run.epoch ||
      (is_stuck && context_.now >= progress.resend_at)) {
    progress.sent = 0;
  }
  if (!is_stuck || progress.sent == 0) {
    progress.taken = peer.taken;
    progress.patience_seconds =
        is_stuck ? std::clamp(2 * progress.patience_seconds, 0.5, 4.0) : 0.5;
    progress.resend_at = context_.after(progress.patience_seconds);
  }
  for (auto next = account.outbox.upper_bound(std::max(progress.sent, peer.taken));
       next != account.outbox.end() && next->first <= account.saved_sent; ++next) {
    post_.send(peer.store(), Parcel{next->first, next->second});
    progress.sent = next->first;
  }
}

}  // namespace throng::cluster
