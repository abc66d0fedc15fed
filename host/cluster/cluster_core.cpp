#include "host/cluster/cluster_core.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/server/cluster_hooks.hpp"
#include "host/cluster/bus/nats_bus.hpp"

namespace throng::detail {

ClusterCore::ClusterCore(Server& server, host::Store& store, const host::Settings& settings,
                         const host::OpenBus& open_bus)
    : context_(server, store, settings),
      ledger_(context_),
      bus_(open_bus ? open_bus(settings.cluster) : cluster::open_nats_bus(settings.cluster)),
      post_(*bus_, settings.cluster.world, ledger_.self()),
      directory_(context_, *bus_, post_, ledger_),
      messenger_(context_, directory_, post_),
      claims_(context_),
      stream_(context_, directory_, post_, claims_),
      copies_(context_, post_, claims_),
      parts_{context_, post_, ledger_, directory_, claims_, stream_, copies_, messenger_},
      arrivals_(parts_),
      departures_(parts_),
      crossings_(context_, directory_, departures_),
      outbox_(context_, directory_, post_, ledger_),
      logins_(parts_, departures_),
      api_(*this) {
  context_.internals.set_cluster_hooks(
      {.poll = [this] { return messenger_.poll(); },
       .admit = [this](PlayerId player) { return logins_.admit(player); },
       .places =
           [this](const cluster::Point& point) {
             return !context_.zone || cluster::contains(*context_.zone, point);
           },
       .on_encoded = [this] { stream_.send(); }});
}

ClusterCore::~ClusterCore() {
  context_.internals.set_cluster_hooks({});
  context_.saver.forget_user_readers();
}

void ClusterCore::begin_tick() {
  ++context_.now;
  // A parcel whose save has ended since the last tick need not wait for the end of this one.
  context_.store.update();
  read_news();
  directory_.update();
  outbox_.update();
  copies_.play();
  arrivals_.update();
  logins_.update();
  if (context_.every(1)) {
    context_.players.end_reservations(context_.now);
    for (std::string& user : claims_.update()) {
      post_.send_to_all(cluster::SessionEnded{std::move(user)});
    }
  }
}

void ClusterCore::before_end_tick() {
  crossings_.update();
  departures_.update();
}

void ClusterCore::after_save() {
  outbox_.update();
  if (context_.server.stopped()) {
    directory_.leave();
  }
}

void ClusterCore::read_news() {
  const cluster::Bus::News news = bus_->take_news();
  std::ranges::for_each(news.listings,
                        [&](const std::string& text) { directory_.on_listing(text); });
  for (const std::string& message : news.messages) {
    std::optional mail = post_.open(message);
    cluster::Peer* const peer = mail ? directory_.find(mail->from) : nullptr;
    if (!mail || peer == nullptr) {
      continue;
    }
    if (const auto* greeting = std::get_if<cluster::Greeting>(&mail->letter)) {
      directory_.on_greeting(*peer, *greeting);
    } else if (directory_.is_met(*peer)) {
      on_letter(*peer, std::move(mail->letter));
    }
  }
}

void ClusterCore::on_letter(const cluster::Peer& peer, cluster::Letter letter) {
  if (auto* frame = std::get_if<cluster::Frame>(&letter)) {
    copies_.on_frame(peer, std::move(*frame));
  } else if (const auto* resync = std::get_if<cluster::Resync>(&letter)) {
    stream_.on_resync(peer, *resync);
  } else if (const auto* ask = std::get_if<cluster::Ask>(&letter)) {
    arrivals_.on_ask(peer, *ask);
  } else if (auto* answer = std::get_if<cluster::Answer>(&letter)) {
    departures_.on_answer(peer, std::move(*answer));
  } else if (const auto* parcel = std::get_if<cluster::Parcel>(&letter)) {
    arrivals_.on_parcel(peer, *parcel);
  } else if (const auto* locate = std::get_if<cluster::Locate>(&letter)) {
    logins_.on_locate(peer, *locate);
  } else if (const auto* here = std::get_if<cluster::Here>(&letter)) {
    logins_.on_here(*here);
  } else if (const auto* ended = std::get_if<cluster::SessionEnded>(&letter)) {
    claims_.end_session(ended->user);
  } else if (auto* message = std::get_if<cluster::GameMessage>(&letter)) {
    messenger_.on_message(peer.name(), std::move(*message));
  }
}

cluster::ServerInfo ClusterCore::info_of(const cluster::Peer& peer) const {
  cluster::ServerInfo info = peer.listing.info;
  info.reachable = directory_.is_met(peer);
  return info;
}

host::ClusterStatus ClusterCore::status() const {
  host::ClusterStatus status{.self = directory_.self().info,
                             .connected = directory_.connected(),
                             .behind = ledger_.witness() != nullptr,
                             .trouble = parts_.trouble(),
                             .awaited_players = claims_.awaited_count(),
                             .bytes_sent = post_.bytes_sent()};
  // One for each name. A server that is down may be known only from the store.
  std::map<std::string, host::ClusterStatus::Neighbour> by_name;
  for (const auto& [store, account] : ledger_.accounts()) {
    by_name[account.name] = {.info = {.name = account.name, .zone = account.zone},
                             .outbox = account.outbox.size(),
                             .sent = account.sent,
                             .received = account.received};
  }
  for (const auto& [store, peer] : directory_.peers()) {
    const bool is_known = ledger_.accounts().contains(store);
    if (!is_known && context_.now >= peer.listed_until) {
      continue;
    }
    const auto [entry, is_new] = by_name.try_emplace(peer.name());
    host::ClusterStatus::Neighbour& neighbour = entry->second;
    for (const std::string& refusal :
         {arrivals_.blockage(peer), peer.its_refusal, peer.objection ? peer.objection->text : ""}) {
      neighbour.refusal = refusal.empty() ? neighbour.refusal : refusal;
    }
    if (is_known || is_new) {
      neighbour.info = info_of(peer);
      neighbour.copies = copies_.count(peer);
      neighbour.streamed = stream_.count(peer);
      neighbour.asked = departures_.count(&peer);
    }
  }
  for (auto& [name, neighbour] : by_name) {
    status.neighbours.push_back(std::move(neighbour));
  }
  return status;
}

bool ClusterCore::accept_store() {
  if (ledger_.witness() == nullptr) {
    return false;
  }
  ledger_.accept();
  return true;
}

}  // namespace throng::detail

std::unique_ptr<throng::host::ClusterPart> throng::host::join_cluster(Server& server, Store& store,
                                                                      const Settings& settings,
                                                                      const OpenBus& open_bus) {
  return std::make_unique<detail::ClusterCore>(server, store, settings, open_bus);
}

// A weak reference alone would not bring this file into a game, so the target tells the linker that
// this is needed.
extern "C" const char anchor_of_throng_cluster = 0;
