#include "host/cluster/directory/ledger.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/admin/whole_number.hpp"
#include "host/cluster_part.hpp"
#include "host/config/text_file.hpp"
#include "host/store/world_file.hpp"

namespace throng::cluster {
namespace {

// The keys of the notes. Those of parcels sort after that of their account.
constexpr std::string_view self_key = "self";
constexpr std::string_view user_prefix = "user/";
constexpr std::string_view parcel_prefix = "sent/";
constexpr std::string_view here_value = "here";
constexpr std::string_view away_value = "away";
constexpr std::uint32_t ledger_version = 1;

struct SelfNote {
  std::uint32_t version = ledger_version;
  Sender run{};
  std::string name{};
  std::vector<std::string> homes{};
};

template <class Stream>
void transfer(Stream& stream, SelfNote& self) {
  transfer_all(stream, self.version);
  if (self.version == ledger_version) {
    transfer_all(stream, self.run.store, self.run.epoch, self.name, self.homes);
  }
}

std::string key_of(std::string_view prefix, const std::string& name) {
  return std::string(prefix) + name;
}

std::string parcel_key(const StoreId& to, std::uint64_t number) {
  return fmt::format("{}{}/{}", parcel_prefix, to, number);
}

}  // namespace

template <class Stream>
void transfer(Stream& stream, Account& account) {  // NOLINT(misc-use-internal-linkage)
  bool has_zone = account.zone.has_value();
  Zone zone = account.zone.value_or(Zone{});
  transfer_all(stream, account.name, account.sent, account.received, account.true_sent,
               account.true_received, has_zone, zone.x[0], zone.x[1], zone.y[0], zone.y[1],
               zone.z[0], zone.z[1]);
  account.zone = has_zone ? std::optional(zone) : std::nullopt;
}

Ledger::Ledger(const Context& context) : context_(context) {
  server::Notes notes;
  std::vector<std::string> users;
  context.store.use_file([&](const host::WorldFile& file) { notes = file.read_notes(); });
  if (const auto self = notes.extract(std::string(self_key))) {
    read_note(self.key(), self.mapped());
  }
  for (auto& [key, value] : notes) {
    read_note(key, std::move(value));
  }
  if (accounts_.empty()) {
    context.store.use_file([&](const host::WorldFile& file) { users = file.read_user_ids(); });
    for (const auto& [user, here] : users_) {
      users.push_back(user);
    }
    import_users(users);
  } else {
    check_identity();
  }
  // By the date too, so that a store from a backup does not repeat an epoch. The last digits tell
  // apart two copies of a store that start at once.
  const LastingId random = context.saving.lasting.new_id();
  const auto date = static_cast<std::uint64_t>(context.internals.date().time_since_epoch().count());
  self_.epoch = std::max(self_.epoch + 1, (date * 1000) + (random.low % 1000));
  self_.store = self_.store.empty() ? to_string(random) : self_.store;
}

void Ledger::read_note(const std::string& key, std::string value) {
  const std::size_t slash = key.find('/') + 1;
  const std::string_view kind = std::string_view(key).substr(0, slash);
  const std::string name = key.substr(slash);
  bool is_sound = true;
  if (key == self_key) {
    const std::optional self = wire::decode<SelfNote>(wire::as_bytes(value));
    if (self && self->version != ledger_version) {
      fail("has the notes of a later cluster than this build's; use a newer Throng");
    }
    is_sound = self.has_value();
    const SelfNote own = self.value_or(SelfNote{});
    std::tie(self_, stored_name_, stored_homes_) = std::tie(own.run, own.name, own.homes);
  } else if (kind == user_prefix) {
    users_[name] = value == here_value;
  } else if (kind == host::peer_note_prefix) {
    const std::optional read = wire::decode<Account>(wire::as_bytes(value));
    is_sound = read.has_value();
    Account& account = accounts_[name] = read.value_or(Account{});
    account.saved_sent = account.sent;
    account.saved_received = account.received;
  } else if (kind == parcel_prefix) {
    const std::size_t second = name.find('/');
    const auto account = accounts_.find(name.substr(0, second));
    const std::optional number = host::admin::whole_number<std::uint64_t>(name.substr(second + 1));
    is_sound = number && account != accounts_.end() &&
               account->second.outbox.emplace(*number, std::move(value)).second;
  }
  if (!is_sound) {
    fail(fmt::format("is damaged: the note \"{}\" is malformed", key));
  }
}

void Ledger::check_identity() const {
  const host::ClusterOptions& options = context_.options;
  if (stored_name_ != options.name) {
    fail(
        fmt::format(R"(is the store of "{0}", and not of "{1}"; set cluster.name = "{0}", or give )"
                    "this server its own store.file",
                    stored_name_, options.name));
  }
  if (stored_homes_ != options.homes) {
    fail(fmt::format("has users whose homes depend on cluster.homes; set that back to {}",
                     stored_homes_));
  }
}

// A store that has met no other holds the whole world, and all its users must be at home in it.
void Ledger::import_users(const std::vector<std::string>& users) {
  for (const std::string& user : users) {
    if (!is_home_of(user)) {
      fail(fmt::format(
          R"(has users whom another server would create anew; set cluster.homes = ["{}"])",
          context_.options.name));
    }
    if (!std::exchange(users_[user], true)) {
      imported_[key_of(user_prefix, user)] = here_value;
    }
  }
}

void Ledger::stamp() {
  server::Notes notes = std::exchange(imported_, {});
  notes[std::string(self_key)] = encode_as_text(
      SelfNote{.run = self_, .name = context_.options.name, .homes = context_.options.homes});
  context_.store.use_file([&](host::WorldFile& file) { file.write(notes); });
}

void Ledger::meet(const Listing& other, const Greeting& greeting) {
  const StoreId& store = other.run.store;
  Account& account = accounts_[store];
  bool changed = std::exchange(account.name, other.info.name) != other.info.name;
  changed = std::exchange(account.zone, other.info.zone) != other.info.zone || changed;
  const auto hear = [&](std::uint64_t said, std::uint64_t own, std::uint64_t& most) {
    if (said > std::max(own, most)) {
      most = said;
      changed = true;
    }
  };
  hear(greeting.received, account.sent, account.true_sent);
  hear(greeting.answered, account.received, account.true_received);
  while (!account.outbox.empty() && account.outbox.begin()->first <= greeting.received) {
    context_.saver.note(parcel_key(store, account.outbox.begin()->first), {});
    account.outbox.erase(account.outbox.begin());
  }
  if (changed) {
    note_account(store);
    context_.saver.save_within(0);
  }
}

const std::string* Ledger::witness() const {
  const auto found =
      std::ranges::find_if(accounts_, [](const auto& entry) { return entry.second.is_behind(); });
  return found == accounts_.end() ? nullptr : &found->second.name;
}

void Ledger::accept() {
  for (auto& [store, account] : accounts_) {
    account.sent = std::max(account.sent, account.true_sent);
    account.received = std::max(account.received, account.true_received);
    note_account(store);
  }
  context_.saver.save_within(0);
}

void Ledger::add_to_outbox(const StoreId& to, std::string cargo) {
  Account& account = accounts_.at(to);
  context_.saver.note(parcel_key(to, ++account.sent), cargo);
  account.outbox[account.sent] = std::move(cargo);
  note_account(to);
  context_.saver.save_within(0);
}

void Ledger::on_taken(const StoreId& from) {
  ++accounts_.at(from).received;
  note_account(from);
  // Nobody waits for this save but the sender's outbox.
  context_.saver.save_within(context_.ticks(1));
}

void Ledger::note_account(const StoreId& store) {
  Account& account = accounts_.at(store);
  wire::Encoder note;
  transfer(note, account);
  const std::uint64_t save = context_.saver.note(key_of(host::peer_note_prefix, store),
                                                 std::string(wire::as_text(note.bytes())));
  unsaved_.push_back({save, store, account.sent, account.received});
}

std::vector<StoreId> Ledger::follow_commits() {
  std::vector<StoreId> risen;
  for (; !unsaved_.empty() && unsaved_.front().save <= context_.saver.committed();
       unsaved_.pop_front()) {
    const Unsaved& saved = unsaved_.front();
    Account& account = accounts_.at(saved.store);
    account.saved_sent = saved.sent;
    if (std::exchange(account.saved_received, saved.received) != saved.received &&
        std::ranges::count(risen, saved.store) == 0) {
      risen.push_back(saved.store);
    }
  }
  return risen;
}

bool Ledger::is_home_of(const std::string& user) const {
  const std::vector<std::string>& homes = context_.options.homes;
  return homes[link::fingerprint(wire::as_bytes(user)) % homes.size()] == context_.options.name;
}

bool Ledger::lives_here(const std::string& user) const {
  const auto found = users_.find(user);
  return found != users_.end() && found->second;
}

bool Ledger::may_create(const std::string& user) const {
  return !users_.contains(user) && is_home_of(user);
}

void Ledger::set_lives_here(const std::string& user, bool here) {
  users_[user] = here;
  if (here || is_home_of(user)) {
    context_.saver.note(key_of(user_prefix, user), std::string(here ? here_value : away_value));
  } else {
    forget(user);
  }
}

bool Ledger::forget(const std::string& user) {
  if (lives_here(user) || users_.erase(user) == 0) {
    return false;
  }
  context_.saver.note(key_of(user_prefix, user), {});
  return true;
}

void Ledger::fail(const std::string& problem) const {
  throw Error(host::on_one_line(fmt::format("{}: {}", context_.settings.store.file, problem)));
}

}  // namespace throng::cluster
