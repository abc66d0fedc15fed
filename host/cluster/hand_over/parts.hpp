#pragma once

#include <string>

#include "host/cluster/border/border_stream.hpp"
#include "host/cluster/border/copies.hpp"
#include "host/cluster/messenger.hpp"

namespace throng::cluster {

/// What both ends of a hand-over work with.
struct HandOverParts {
  const Context& context;
  Post& post;
  Ledger& ledger;
  Directory& directory;
  Claims& claims;
  BorderStream& stream;
  Copies& copies;
  Messenger& messenger;

  /// Why this server can take part in no hand-over now. Empty if it can.
  [[nodiscard]] std::string trouble() const {
    if (!context.store.status().failure.empty() ||
        context.saver.ticks_behind() > context.ticks(2)) {
      return "the store of \"" + context.options.name + "\" has failed, or lags";
    }
    return directory.trouble();
  }
};

}  // namespace throng::cluster
