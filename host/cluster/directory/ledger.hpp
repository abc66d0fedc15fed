#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/cluster/context.hpp"
#include "host/cluster/directory/listing.hpp"

namespace throng::cluster {

/// What a store knows of another. Its numbers are those of parcels.
struct Account {
  std::string name{};
  std::optional<Zone> zone{};
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  /// What the other store has said that those two are, if that is more.
  std::uint64_t true_sent = 0;
  std::uint64_t true_received = 0;

  // The rest is no part of its note.
  std::uint64_t saved_sent = 0;  ///< `sent` and `received` as they are on the disk.
  std::uint64_t saved_received = 0;
  std::map<std::uint64_t, std::string> outbox{};  ///< The cargo that it has not yet saved.

  [[nodiscard]] bool is_behind() const { return true_sent > sent || true_received > received; }
  [[nodiscard]] std::uint64_t answered() const {
    return outbox.empty() ? sent : outbox.begin()->first - 1;
  }
};

/// What a cluster keeps in a store: who this server is, its accounts with the others, and where
/// users live. Each change reaches the disk in one transaction with the world of its tick.
class Ledger {
 public:
  /// Changes nothing in the file. Throws Error if the store is another server's.
  explicit Ledger(const Context& context);
  /// Writes who this run is, and waits for the disk. Call it once, before any letter is sent.
  void stamp();

  [[nodiscard]] const Sender& self() const { return self_; }
  [[nodiscard]] const std::map<StoreId, Account>& accounts() const { return accounts_; }
  /// For a store that has been met.
  [[nodiscard]] const Account& operator[](const StoreId& store) const {
    return accounts_.at(store);
  }

  /// Opens its account if it has none, and compares the numbers.
  void meet(const Listing& other, const Greeting& greeting);
  /// The name of a server whose numbers show that this store is from a backup, or null.
  [[nodiscard]] const std::string* witness() const;
  /// Takes on the others' numbers.
  void accept();

  void add_to_outbox(const StoreId& to, std::string cargo);
  void on_taken(const StoreId& from);
  /// Call after the store has been updated. Gives the stores whose `saved_received` has risen.
  [[nodiscard]] std::vector<StoreId> follow_commits();

  [[nodiscard]] bool lives_here(const std::string& user) const;
  /// Whether this is the user's home, and it has never had them.
  [[nodiscard]] bool may_create(const std::string& user) const;
  void set_lives_here(const std::string& user, bool here);
  /// False unless the user is known, and lives elsewhere.
  bool forget(const std::string& user);

 private:
  struct Unsaved {
    std::uint64_t save = 0;
    StoreId store{};
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
  };

  void read_note(const std::string& key, std::string value);
  void check_identity() const;
  void import_users(const std::vector<std::string>& users);
  [[nodiscard]] bool is_home_of(const std::string& user) const;
  void note_account(const StoreId& store);
  [[noreturn]] void fail(const std::string& problem) const;

  const Context& context_;
  Sender self_;
  std::string stored_name_;
  std::vector<std::string> stored_homes_;
  std::map<StoreId, Account> accounts_;
  /// Whether each lives here. Those who do not are kept only by their home.
  std::unordered_map<std::string, bool> users_;
  server::Notes imported_;
  std::deque<Unsaved> unsaved_;
};

}  // namespace throng::cluster
