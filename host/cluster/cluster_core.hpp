#pragma once

#include <memory>
#include <string>

#include <throng/cluster/cluster.hpp>

#include "host/cluster/hand_over/arrivals.hpp"
#include "host/cluster/hand_over/crossings.hpp"
#include "host/cluster/hand_over/logins.hpp"
#include "host/cluster/hand_over/outbox.hpp"
#include "host/cluster_part.hpp"

namespace throng::detail {

/// The parts of a server's cluster, and their order in a tick. Before the game runs, the letters
/// are read, the copies played and the parcels taken. After it, groups are given up. Once the world
/// is encoded the borders are sent, and once it is saved the parcels.
class ClusterCore final : public host::ClusterPart {
 public:
  ClusterCore(Server& server, host::Store& store, const host::Settings& settings,
              const host::OpenBus& open_bus);
  ClusterCore(const ClusterCore&) = delete;
  ClusterCore& operator=(const ClusterCore&) = delete;
  ~ClusterCore() override;

  void begin_tick() override;
  void before_end_tick() override;
  void after_save() override;

  [[nodiscard]] cluster::Cluster& api() override { return api_; }
  [[nodiscard]] host::ClusterStatus status() const override;
  bool accept_store() override;
  bool forget_user(const std::string& user) override { return ledger_.forget(user); }

 private:
  friend cluster::Cluster;

  void read_news();
  void on_letter(const cluster::Peer& peer, cluster::Letter letter);
  [[nodiscard]] cluster::ServerInfo info_of(const cluster::Peer& peer) const;

  cluster::Context context_;
  cluster::Ledger ledger_;
  std::shared_ptr<cluster::Bus> bus_;
  cluster::Post post_;
  cluster::Directory directory_;
  cluster::Messenger messenger_;
  cluster::Claims claims_;
  cluster::BorderStream stream_;
  cluster::Copies copies_;
  cluster::HandOverParts parts_;
  cluster::Arrivals arrivals_;
  cluster::Departures departures_;
  cluster::Crossings crossings_;
  cluster::Outbox outbox_;
  cluster::Logins logins_;
  cluster::Cluster api_;
};

}  // namespace throng::detail
