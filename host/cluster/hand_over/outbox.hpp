#pragma once

#include <cstdint>
#include <map>

#include "host/cluster/directory/directory.hpp"

namespace throng::cluster {

/// Sends each parcel once it is on the disk, and again until the other server has taken it.
class Outbox {
 public:
  Outbox(const Context& context, Directory& directory, Post& post, Ledger& ledger)
      : context_(context), directory_(directory), post_(post), ledger_(ledger) {}

  /// Call after the store has been updated. It also answers the parcels that are now saved here.
  void update();

 private:
  struct Progress {
    std::uint64_t epoch = 0;
    std::uint64_t sent = 0;
    std::uint64_t taken = 0;
    Ticks resend_at = 0;
    double patience_seconds = 0;  ///< It doubles with each try that moves nothing.
  };

  void send(const Peer& peer, const Account& account, Progress& progress);

  const Context& context_;
  Directory& directory_;
  Post& post_;
  Ledger& ledger_;
  std::map<StoreId, Progress> progress_;
};

}  // namespace throng::cluster
