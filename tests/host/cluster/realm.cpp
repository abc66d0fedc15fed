#include "tests/host/cluster/realm.hpp"

#include <algorithm>
#include <stdexcept>

#include "host/host_environment.hpp"

namespace throng::test {

host::ClusterPart& Node::part() {
  return *host::cluster_part_of(host());
}

ActorId Node::trader(const std::string& name) {
  for (const SearchResult& found : server().in_sphere<Trader>({}, 1e5)) {
    if (server().get<Trader>(found.actor)->name == name) {
      return found.actor;
    }
  }
  return {};
}

Realm::Realm(RealmOptions options, const std::string& stores)
    : network({.seed = options.seed, .faults = options.faults}),
      nats(network, options.between),
      options_(std::move(options)) {
  if (!stores.empty()) {
    std::filesystem::copy(stores, folder.path());
  }
  for (const std::string& name : options_.servers) {
    start(name);
  }
  if (!comes_to([&] { return have_met(false); })) {
    throw std::runtime_error("the servers have not met:\n" + nodes_.begin()->second.log);
  }
}

Node& Realm::start(const std::string& name, const std::vector<std::string>& sets,
                   const Schema& schema) {
  Node& node = nodes_[name];
  host::HostOptions options{.defaults = caravan_settings(name, folder.path())};
  options.defaults.config.log = [&node](const LogRecord& line) {
    node.log.append(line.text) += '\n';
  };
  if (options_.tickets) {
    options.defaults.config.tickets = {.keys = {key_}, .server_id = name};
  }
  for (const auto& list : {options_.sets, sets}) {
    for (const std::string& assignment : list) {
      options.arguments.push_back("--set=" + assignment);
    }
  }
  node.is_paused = false;
  node.game
      .emplace(node.running.emplace(nats.make_host(schema, options)), options_.mode,
               (options_.seed * 1000) + ++starts_)
      .listener = [&node](const Event& event) {
    if (node.listener) {
      node.listener(event);
    }
  };
  return node;
}

void Realm::crash(const std::string& name) {
  Node& node = nodes_.at(name);
  node.game.reset();
  cluster::TestCluster::crash(std::move(node.host()));
  node.running.reset();
}

void Realm::stop(const std::string& name) {
  Node& node = nodes_.at(name);
  node.host().shut_down();
  if (!comes_to([&] { return node.server().stopped(); })) {
    throw std::runtime_error(name + " has not stopped");
  }
  node.game.reset();
  node.running.reset();
}

Visitor& Realm::add_visitor() {
  return visitors_.emplace_back(network.make_client(
      caravan_schema(), {.connect_timeout_seconds = 2, .keeper_thread = false}));
}

void Realm::connect(Visitor& visitor, const std::string& user, const std::string& server, float x) {
  visitor.ending.reset();
  visitor.client.connect(
      nodes_.at(server).server().address(), {.name = user, .options = std::to_string(x)},
      options_.tickets ? mint_ticket(key_, {user, server, network.date() + 1min, "data of " + user})
                       : "");
}

Visitor& Realm::join(const std::string& user, const std::string& server, float x) {
  Visitor& visitor = add_visitor();
  connect(visitor, user, server, x);
  if (!comes_to([&] {
        return nodes_.at(server).plays(user) && visitor.client.possessed() && is_calm();
      })) {
    throw std::runtime_error(user + " has not joined: " + visitor.ending_text + '\n' +
                             nodes_.at(server).log);
  }
  return visitor;
}

void Realm::step() {
  network.advance(options_.step);
  for (auto& [name, node] : nodes_) {
    if (node.running && node.game && !node.is_paused && node.running->try_begin_tick()) {
      node.game->tick();
      node.running->end_tick();
    }
  }
  if (++steps_ % 2 == 0) {
    std::ranges::for_each(visitors_, &Visitor::update);
  }
}

void Realm::run(std::chrono::nanoseconds time) {
  static_cast<void>(comes_to([] { return false; }, time));
}

bool Realm::comes_to(const std::function<bool()>& done, std::chrono::nanoseconds limit) {
  for (const auto end = network.elapsed() + limit; !done(); step()) {
    if (network.elapsed() >= end) {
      return false;
    }
  }
  return true;
}

bool Realm::have_met(bool and_are_calm) {
  const auto running = std::ranges::count_if(
      nodes_, [](const auto& entry) { return entry.second.running.has_value(); });
  return std::ranges::all_of(nodes_, [&](auto& entry) {
    if (!entry.second.running) {
      return true;
    }
    const host::ClusterStatus status = entry.second.part().status();
    return status.trouble.empty() && std::ranges::count_if(status.neighbours, [&](const auto& one) {
                                       return one.info.reachable &&
                                              (!and_are_calm || one.asked + one.outbox == 0);
                                     }) >= running - 1;
  });
}

}  // namespace throng::test
