#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "host/cluster/directory/objections.hpp"

namespace throng::cluster {

/// The latest run of another store. It stays where it is for as long as the Directory lives.
struct Peer {
  Listing listing{};
  Ticks listed_until = 0;
  Ticks met_until = 0;
  bool was_met = false;  ///< What the log last said.
  std::optional<Objection> objection{};
  std::string its_refusal{};
  std::uint64_t taken = 0;  ///< See Greeting.

  [[nodiscard]] const StoreId& store() const { return listing.run.store; }
  [[nodiscard]] const std::string& name() const { return listing.info.name; }
};

/// Lists this server, and knows the others. Two servers have *met* while each hears the other's
/// greetings, and neither objects. Only then does anything else pass between them.
class Directory {
 public:
  /// Stamps the ledger. Before that, it throws Error if a listed server is at odds with this one,
  /// or for a fault in `cluster.border` or `cluster.address`.
  Directory(const Context& context, Bus& bus, Post& post, Ledger& ledger);

  void on_listing(std::string_view text);
  void on_greeting(Peer& peer, const Greeting& greeting);
  /// Call once in each tick, after the news.
  void update();
  void greet(const Peer& peer);
  /// Takes this server out of the directory.
  void leave() { bus_.list(self_.run.store, {}); }

  [[nodiscard]] const Listing& self() const { return self_; }
  [[nodiscard]] bool connected() const { return state_.connected; }
  [[nodiscard]] const std::map<StoreId, Peer>& peers() const { return peers_; }
  /// Null for an unknown store, or another run than its latest.
  [[nodiscard]] Peer* find(const Sender& sender);
  /// Null unless it has been met.
  [[nodiscard]] const Peer* find_met(std::string_view name) const;
  [[nodiscard]] bool is_met(const Peer& peer) const { return context_.now < peer.met_until; }
  /// False from a travel until this server has listed its new level.
  [[nodiscard]] bool shares_level(const Peer& peer) const {
    return travels_ == context_.internals.travels() && peer.listing.level == self_.level;
  }
  /// Why this server may neither create users nor move them. Empty if it may.
  [[nodiscard]] std::string trouble() const;

 private:
  void describe_addresses();
  /// Follows the policy. Returns a line if `cluster.border` is too narrow for it.
  std::optional<std::string> describe_border();
  void list_self();
  void on_listing(Listing listing);
  void watch_bus();
  void judge(Peer& peer);
  void bar(const std::string& reason);
  [[nodiscard]] bool is_barred() const { return context_.now < barred_until_; }
  [[nodiscard]] bool has_met_all() const;

  const Context& context_;
  Bus& bus_;
  Post& post_;
  Ledger& ledger_;
  Listing self_;
  std::map<StoreId, Peer> peers_;
  Bus::State state_{.connected = true};
  bool must_list_ = true;
  bool has_connected_ = false;
  std::optional<std::uint64_t> travels_;  ///< When it last listed itself.
  std::uint64_t policy_changes_ = 0;
  /// Until then it waits for the others, any of whom may know that its store is from a backup.
  Ticks settled_at_ = 0;
  Ticks barred_until_ = 0;
  std::string bar_;
};

}  // namespace throng::cluster
