#include "host/cluster/directory/directory.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "host/config/cluster_check.hpp"
#include "host/config/text_file.hpp"

namespace throng::cluster {
namespace {

/// Listings and greetings go once a second, so this allows for two that are lost.
constexpr double silence_seconds = 3;
constexpr double settle_seconds = 2;

/// Where a player on this machine reaches a socket that is bound to `address`.
Address reachable_at(Address address) {
  if (address.ip == Address{}.ip) {
    address = {.family = Address::Family::ipv4, .port = address.port, .ip = {127, 0, 0, 1}};
  }
  return address;
}

}  // namespace

Directory::Directory(const Context& context, Bus& bus, Post& post, Ledger& ledger)
    : context_(context),
      bus_(bus),
      post_(post),
      ledger_(ledger),
      self_{.info = {.name = context.options.name,
                     .zone = context.zone,
                     .max_players = context.settings.config.server.max_players},
            .run = ledger.self(),
            .has_met = !ledger.accounts().empty(),
            .game = context.world.layout().game,
            .tick_rate = context.server.tick_rate(),
            .homes = context.options.homes},
      settled_at_(context.after(settle_seconds)) {
  describe_addresses();
  if (const std::optional problem = describe_border()) {
    throw Error(*problem);
  }
  std::vector<Listing> others;
  for (const std::string& text : bus.take_news().listings) {
    if (std::optional other = read_listing(text); other && other->run.store != self_.run.store) {
      others.push_back(std::move(*other));
    }
  }
  for (const Listing& other : others) {
    // A newcomer's mistake does not keep out a store that has its place.
    if (other.has_met || !self_.has_met) {
      if (const std::optional objection = find_objection(self_, other, ledger);
          objection && (objection->bars != Objection::Bars::other || !self_.has_met)) {
        throw Error(host::on_one_line(objection->text));
      }
    }
  }
  ledger.stamp();
  if (ledger.witness() != nullptr) {
    context.log(LogLevel::error, trouble());
  }
  for (Listing& other : others) {
    on_listing(std::move(other));
  }
}

void Directory::describe_addresses() {
  const host::ClusterOptions& options = context_.options;
  const ServerConfig& config = context_.settings.config;
  const bool is_on_one_machine =
      std::ranges::all_of(host::nats_urls(options), host::is_on_loopback);
  if (!options.address.empty()) {
    try {
      self_.info.address = Address::resolve(options.address).to_string();
    } catch (const Error& error) {
      throw Error(fmt::format("cluster.address must be like 203.0.113.7:7777: {}", error.what()));
    }
  } else if (!config.server.listen.empty()) {
    const Address address = context_.server.address();
    if (reachable_at(address) != address && !is_on_one_machine) {
      throw Error(
          "server.listen does not say where players reach this server; set cluster.address");
    }
    self_.info.address = reachable_at(address).to_string();
  }
  self_.info.websocket_url = options.websocket_url;
  if (options.websocket_url.empty() && !config.websocket.listen.empty() && is_on_one_machine) {
    self_.info.websocket_url =
        fmt::format("{}://{}/", config.websocket.key_file.empty() ? "ws" : "wss",
                    reachable_at(context_.server.stats().websocket.address).to_string());
  }
}

std::optional<std::string> Directory::describe_border() {
  const host::ClusterOptions& options = context_.options;
  policy_changes_ = context_.internals.policy_changes();
  double reach = 0;
  std::string widest;
  for (const schema::ClassLayout& layout : context_.world.layout().classes) {
    if (const double own = context_.world.graph().grid_reach(layout.local.number - 1);
        own > reach && !layout.is_subobject) {
      reach = own;
      widest = layout.name;
    }
  }
  // A player goes on for a moment beyond the slack, until the next server has agreed.
  self_.border = options.border == 0 ? (reach * 1.05) + (2 * options.slack) : options.border;
  if (!context_.zone || options.border == 0 || options.border > reach + options.slack) {
    return std::nullopt;
  }
  return fmt::format(
      "cluster.border is {}, but must be above {}: the cull_distance and leave_margin of \"{}\", "
      "and cluster.slack; raise it, or leave it out",
      options.border, reach + options.slack, widest);
}

void Directory::list_self() {
  self_.info.players = static_cast<std::uint32_t>(context_.players.count());
  self_.has_met = !ledger_.accounts().empty();
  self_.level = context_.internals.level();
  std::string text = write_listing(self_);
  if (travels_ != context_.internals.travels()) {
    travels_ = context_.internals.travels();
    self_ = read_listing(text).value_or(self_);  // As the others will have it.
  }
  bus_.list(self_.run.store, std::move(text));
}

void Directory::on_listing(std::string_view text) {
  if (std::optional listing = read_listing(text)) {
    on_listing(std::move(*listing));
  }
}

void Directory::on_listing(Listing listing) {
  const Sender run = listing.run;
  if (run.store == self_.run.store) {
    if (run.epoch > self_.run.epoch) {
      bar(fmt::format(R"(another "{}" has started with a copy of this store; stop one of the two)",
                      listing.info.name));
    }
    return;
  }
  Peer& peer = peers_[run.store];
  const bool was_listed = context_.now < peer.listed_until;
  if (was_listed && run.epoch < peer.listing.run.epoch) {
    return;
  }
  if (!was_listed || run.epoch != peer.listing.run.epoch) {
    peer = {};
    must_list_ = true;
  }
  peer.listing = std::move(listing);
  peer.listed_until = context_.after(to_seconds(listing_lifetime));
  judge(peer);
}

void Directory::judge(Peer& peer) {
  const std::optional before =
      std::exchange(peer.objection, find_objection(self_, peer.listing, ledger_));
  if (!peer.objection) {
    return;
  }
  peer.met_until = 0;
  if (peer.objection->bars == Objection::Bars::self) {
    bar(peer.objection->text);
  } else if (!before || before->text != peer.objection->text) {
    context_.log(LogLevel::error,
                 fmt::format("refusing \"{}\": {}", peer.name(), peer.objection->text));
  }
}

void Directory::bar(const std::string& reason) {
  if (!is_barred()) {
    context_.log(LogLevel::error, "this server is refused, and plays on alone: " + reason);
  }
  bar_ = reason;
  barred_until_ = context_.after(silence_seconds);
  for (auto& [store, peer] : peers_) {
    peer.met_until = 0;
  }
}

void Directory::greet(const Peer& peer) {
  Greeting greeting{.your_epoch = peer.listing.run.epoch};
  if (peer.objection) {
    greeting.refusal = peer.objection->text;
    greeting.bars = peer.objection->bars == Objection::Bars::other;
  } else if (is_barred()) {
    return;
  } else if (ledger_.accounts().contains(peer.store())) {
    const Account& account = ledger_[peer.store()];
    greeting.taken = account.received;
    greeting.received = account.saved_received;
    greeting.answered = account.answered();
  }
  post_.send(peer.store(), std::move(greeting));
}

void Directory::on_greeting(Peer& peer, const Greeting& greeting) {
  if (greeting.your_epoch != self_.run.epoch) {
    return;
  }
  if (!is_met(peer)) {
    judge(peer);  // Another store may have taken its name since it was listed.
  }
  const bool is_news = std::exchange(peer.its_refusal, greeting.refusal) != greeting.refusal;
  if (greeting.bars) {
    bar(greeting.refusal);
  } else if (is_news && !greeting.refusal.empty() && !peer.objection) {
    context_.log(LogLevel::error,
                 fmt::format("refused by \"{}\": {}", peer.name(), greeting.refusal));
  }
  if (!greeting.refusal.empty() || peer.objection || is_barred()) {
    peer.met_until = 0;
    return;
  }
  const bool was_behind = ledger_.witness() != nullptr;
  const bool was_met = is_met(peer);
  ledger_.meet(peer.listing, greeting);
  peer.met_until = context_.after(silence_seconds);
  peer.taken = greeting.taken;
  if (!was_behind && ledger_.witness() != nullptr) {
    context_.log(LogLevel::error, trouble());
  }
  if (!was_met) {
    greet(peer);
  }
}

void Directory::watch_bus() {
  const Bus::State before = std::exchange(state_, bus_.state());
  has_connected_ = has_connected_ || state_.connected;
  if (before.connected && !state_.connected) {
    context_.log(LogLevel::warning, fmt::format("cannot reach NATS at {}, and plays on alone: {}",
                                                context_.options.nats, state_.trouble));
    for (auto& [store, peer] : peers_) {
      peer.met_until = 0;
    }
  } else if (!before.connected && state_.connected) {
    context_.log(LogLevel::warning, "reaches NATS again");
    settled_at_ = context_.after(settle_seconds);
    must_list_ = true;
  }
  if (state_.connected && !state_.trouble.empty() && state_.trouble != before.trouble) {
    context_.log(
        LogLevel::warning,
        fmt::format("NATS keeps no directory ({}); start it with --jetstream", state_.trouble));
  }
}

void Directory::update() {
  watch_bus();
  if (policy_changes_ != context_.internals.policy_changes()) {
    if (const std::optional problem = describe_border()) {
      context_.log(LogLevel::warning, *problem);
    }
    must_list_ = true;
  }
  const bool is_due = std::exchange(must_list_, false) || context_.every(1) ||
                      travels_ != context_.internals.travels();
  if (is_due) {
    list_self();
  }
  for (auto& [store, peer] : peers_) {
    if (is_due && context_.now < peer.listed_until) {
      greet(peer);
    }
    if (peer.was_met != is_met(peer)) {
      peer.was_met = !peer.was_met;
      context_.log(
          peer.was_met ? LogLevel::info : LogLevel::warning,
          fmt::format("{} \"{}\"", peer.was_met ? "has met" : "has lost touch with", peer.name()));
    }
  }
}

Peer* Directory::find(const Sender& sender) {
  const auto found = peers_.find(sender.store);
  return found != peers_.end() && found->second.listing.run.epoch == sender.epoch ? &found->second
                                                                                  : nullptr;
}

const Peer* Directory::find_met(std::string_view name) const {
  const auto found = std::ranges::find_if(peers_, [&](const auto& entry) {
    return entry.second.name() == name && is_met(entry.second);
  });
  return found == peers_.end() ? nullptr : &found->second;
}

bool Directory::has_met_all() const {
  return std::ranges::all_of(peers_, [&](const auto& entry) { return is_met(entry.second); }) &&
         std::ranges::all_of(ledger_.accounts(),
                             [&](const auto& entry) { return peers_.contains(entry.first); });
}

std::string Directory::trouble() const {
  if (const std::string* witness = ledger_.witness()) {
    return fmt::format(
        R"(the store of "{}" is from a backup: "{}" knows of later hand-overs. Put the newest store )"
        "back, or accept this one with POST /api/v1/cluster/accept_store",
        self_.info.name, *witness);
  }
  if (is_barred()) {
    return bar_;
  }
  // It may be an empty volume, in place of a store whose users live elsewhere.
  if (ledger_.accounts().empty() && !has_connected_) {
    return fmt::format("\"{}\" has met no other server, and has yet to reach NATS",
                       self_.info.name);
  }
  return context_.now < settled_at_ && !has_met_all()
             ? fmt::format("\"{}\" has yet to meet the other servers", self_.info.name)
             : "";
}

}  // namespace throng::cluster
