// What a WorldSaver and the file behind it hand each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <throng/types.hpp>

#include "engine/wire/bytes.hpp"

namespace throng::server {

/// One lasting actor in a store. It is kept under a user or, if that is empty, under a level.
template <class Text>
struct StoredActorOf {
  LastingId id{};
  Text user{};
  Text level{};
  Text record{};  ///< See save_format.hpp. In a change, empty if the actor was destroyed.
};
using StoredActor = StoredActorOf<std::string>;
using StoreChange = StoredActorOf<std::string_view>;

struct StoredLevel {
  std::vector<StoredActor> actors{};
  std::vector<std::uint64_t> gone_keys{};  ///< Of its placed actors.
};

struct PlacedKeyChange {
  std::string level{};
  std::uint64_t key = 0;
  bool gone = false;
};

/// What a cluster keeps in a store beside the actors, by key. A change with no value erases one.
using Notes = std::map<std::string, std::string>;

/// All that has changed from one save to the next. Applied whole, it gives the world at one tick.
struct WorldSave {
  std::uint64_t number = 0;  ///< Counts from 1 in each run.
  Tick tick = 0;
  std::uint64_t clock_ms = 0;                 ///< How long the world has run, in all its runs.
  std::vector<std::vector<std::byte>> log{};  ///< The changes of actors, packed. See changes().
  std::vector<PlacedKeyChange> placed{};      ///< In order.
  Notes notes{};

  /// The last change of each actor, by rising id. They point into `log`.
  [[nodiscard]] std::vector<StoreChange> changes() const;
};

}  // namespace throng::server
