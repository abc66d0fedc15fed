#include "tests/host/cluster/audit.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "host/store/store_report.hpp"
#include "tests/host/cluster/realm.hpp"

namespace throng::test {
namespace {

struct Census {
  std::multiset<std::string> traders{};
  std::size_t wagons = 0;
  std::multiset<int> items{};
};

void count_in(Server& server, Census& census) {
  const auto add = [&](ActorId holder, const std::vector<int>& items) {
    census.items.insert(items.begin(), items.end());
    for (const SubobjectId pouch : server.subobjects(holder)) {
      census.items.insert(server.get<Pouch>(pouch)->item);
    }
  };
  for (const ActorId trader : server.actors<Trader>()) {
    census.traders.insert(server.get<Trader>(trader)->name);
    add(trader, server.get<Trader>(trader)->bag);
  }
  for (const ActorId wagon : server.actors<Wagon>()) {
    ++census.wagons;
    add(wagon, server.get<Wagon>(wagon)->load);
  }
}

Census expected_of(const std::vector<std::string>& users) {
  Census census{.traders = {users.begin(), users.end()}};
  census.traders.insert(squire);
  std::vector<std::string> holders(census.traders.begin(), census.traders.end());
  for (const char* server : server_names) {
    for (int number = 0; number < wagons_per_server; ++number, ++census.wagons) {
      holders.push_back(server + std::to_string(number));
    }
  }
  for (const std::string& holder : holders) {
    std::ranges::copy(first_items(holder), std::inserter(census.items, census.items.end()));
  }
  return census;
}

/// Whether all of them play, and nobody has been handed over for half a second.
bool log_in_all(Realm& realm, const std::vector<std::string>& users) {
  std::vector<Visitor*> visitors;
  for (const std::string& user : users) {
    visitors.push_back(&realm.add_visitor());
    realm.connect(*visitors.back(), user, server_names.at(visitors.size() % 3));
  }
  // Asked of the servers, since a player's own trader may be hidden from them.
  const auto plays = [&](const std::string& user) {
    return std::ranges::any_of(server_names,
                               [&](const char* name) { return realm[name].plays(user); });
  };
  Client& first = visitors[0]->client;
  if (!realm.comes_to([&] { return first.state() == ClientState::playing; })) {
    return false;
  }
  first.add_player({.name = squire});
  auto busy_at = realm.network.elapsed();
  return realm.comes_to([&] {
    if (!plays(squire) || !std::ranges::all_of(users, plays) || !realm.is_calm()) {
      busy_at = realm.network.elapsed();
    }
    return realm.network.elapsed() > busy_at + 500ms;
  });
}

}  // namespace

Audit audit(const std::string& folder, const std::vector<std::string>& users, bool tickets) {
  Realm realm({.mode = Caravans::Mode::frozen, .tickets = tickets, .step = 1000ms / 30}, folder);
  Audit result;
  for (const char* name : server_names) {
    for (const auto& neighbour : realm[name].part().status().neighbours) {
      result.hand_overs += neighbour.sent;
    }
  }
  if (!log_in_all(realm, users)) {
    return {"not all can play:\n" + realm["west"].log + realm["mid"].log + realm["east"].log};
  }
  Census census;
  for (const char* name : server_names) {
    count_in(realm[name].server(), census);
  }
  // A twin that is put away would not be in the world.
  std::uint64_t stored = 0;
  for (const char* name : server_names) {
    realm[name].game.reset();
    realm[name].running.reset();
    stored += host::examine_store(realm.folder.path(name + std::string(".db"))).actors;
  }
  const Census expected = expected_of(users);
  if (census.traders != expected.traders || census.wagons != expected.wagons ||
      census.items != expected.items || stored != expected.traders.size() + expected.wagons) {
    result.fault = "there are " + std::to_string(census.traders.size()) + " traders, " +
                   std::to_string(census.wagons) + " wagons, " +
                   std::to_string(census.items.size()) + " items and " + std::to_string(stored) +
                   " records";
  }
  return result;
}

}  // namespace throng::test
