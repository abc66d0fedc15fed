#include "host/cluster/directory/objections.hpp"

#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace throng::cluster {
namespace {

using Bars = Objection::Bars;

bool share_ground(const std::optional<Zone>& one, const std::optional<Zone>& other) {
  return one && other && overlap(*one, *other);
}

/// Of two servers with one name, the store that has met others keeps it, or else the earlier run.
Bars loser_of(const Listing& self, const Listing& other) {
  const auto rank = [](const Listing& one) {
    return std::tuple(!one.has_met, one.run.epoch, one.run.store);
  };
  return rank(self) < rank(other) ? Bars::other : Bars::self;
}

std::optional<Objection> compare_settings(const Listing& self, const Listing& other) {
  const std::string& ours = self.info.name;
  const std::string& theirs = other.info.name;
  if (other.game != self.game) {
    return Objection{
        fmt::format(R"("{}" runs the game "{}", and "{}" runs "{}"; give each game its )"
                    "own cluster.world",
                    theirs, other.game, ours, self.game)};
  }
  if (theirs == ours) {
    return Objection{
        fmt::format(R"(two servers are named "{}", with different stores; give each its )"
                    "own cluster.name",
                    ours),
        loser_of(self, other)};
  }
  if (other.tick_rate != self.tick_rate) {
    return Objection{
        fmt::format(R"("{}" has {} ticks a second, and "{}" has {}; give both the same )"
                    "server.tick_rate",
                    theirs, other.tick_rate, ours, self.tick_rate)};
  }
  if (other.homes != self.homes) {
    return Objection{
        fmt::format(R"("{}" has the homes {}, and "{}" has {}; give both the same cluster.homes)",
                    theirs, other.homes, ours, self.homes),
        loser_of(self, other)};
  }
  if (share_ground(self.info.zone, other.info.zone)) {
    return Objection{
        fmt::format("[zones.{}] overlaps [zones.{}]; let one end where the other begins, "
                    "in the config of both",
                    theirs, ours)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Objection> find_objection(const Listing& self, const Listing& other,
                                        const Ledger& ledger) {
  if (std::optional objection = compare_settings(self, other)) {
    return objection;
  }
  if (ledger.accounts().contains(other.run.store) &&
      ledger[other.run.store].name == other.info.name) {
    return std::nullopt;
  }
  for (const auto& [store, account] : ledger.accounts()) {
    if (account.name == other.info.name || store == other.run.store) {
      return Objection{fmt::format(R"(the name "{}" belongs to the store {} for good; start that )"
                                   "server with that store, or a backup of it",
                                   account.name, store),
                       Bars::other};
    }
    if (share_ground(account.zone, other.info.zone)) {
      return Objection{
          fmt::format(R"([zones.{0}] overlaps the zone that "{1}" last had; first start )"
                      R"("{1}" with a zone that leaves room)",
                      other.info.name, account.name),
          Bars::other};
    }
  }
  return std::nullopt;
}

}  // namespace throng::cluster
