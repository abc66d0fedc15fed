#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/cluster/directory/ledger.hpp"

namespace throng::cluster {

/// Why two servers cannot be in one cluster.
struct Objection {
  /// Who uses a name or a zone that is another store's, and so must create no user.
  enum class Bars : std::uint8_t { neither, self, other };

  std::string text{};  ///< One line, with the fix. It reads the same on both servers.
  Bars bars = Bars::neither;
};

[[nodiscard]] std::optional<Objection> find_objection(const Listing& self, const Listing& other,
                                                      const Ledger& ledger);

}  // namespace throng::cluster
