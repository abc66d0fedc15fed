#include "host/store/world_file.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include <throng/error.hpp>

#include "engine/link/crypto/crypto.hpp"
#include "host/config/text_file.hpp"

namespace throng::host {
namespace {

/// "Thrg", in the header of every store.
constexpr std::uint64_t application_id = 0x5468'7267;

constexpr std::string_view store_tables = R"(
  CREATE TABLE world(game BLOB NOT NULL, saves INTEGER NOT NULL, clock_ms INTEGER NOT NULL);
  CREATE TABLE shapes(shape BLOB PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE actors(id BLOB PRIMARY KEY, user BLOB NOT NULL, level BLOB NOT NULL,
                      record BLOB NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX actors_by_user ON actors(user) WHERE user != x'';
  CREATE TABLE placed_gone(level BLOB, key INTEGER, checksum INTEGER NOT NULL,
                           PRIMARY KEY(level, key)) WITHOUT ROWID;
)";
/// Only the store of a server in a cluster has this one.
constexpr std::string_view notes_table = R"(
  CREATE TABLE IF NOT EXISTS notes(key BLOB PRIMARY KEY, value BLOB NOT NULL,
                                   checksum INTEGER NOT NULL);
)";
constexpr std::string_view select_actors = "SELECT id, user, level, record, checksum FROM actors";

using IdBytes = std::array<char, sizeof(LastingId)>;

/// With the highest byte first, so that the table is in the order of the ids.
IdBytes to_key(LastingId id) {
  auto bytes = std::bit_cast<IdBytes>(std::array{id.low, id.high});
  std::ranges::reverse(bytes);
  return bytes;
}

LastingId from_key(std::string_view key) {
  IdBytes bytes{};
  std::ranges::reverse_copy(key.substr(0, bytes.size()), bytes.begin());
  const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(bytes);
  return {.high = high, .low = low};
}

// SQLite checks its own structure, but not the contents of a row.
std::uint64_t checksum_of(const server::StoreChange& actor) {
  std::uint64_t sum = actor.id.high ^ std::rotl(actor.id.low, 1);
  for (const std::string_view part : {actor.user, actor.level, actor.record}) {
    sum = std::rotl(sum, 7) ^ link::checksum(wire::as_bytes(part));
  }
  return sum;
}

std::uint64_t checksum_of(std::string_view level, std::uint64_t key) {
  return link::checksum(wire::as_bytes(level)) ^ key;
}

std::uint64_t checksum_of(std::string_view key, std::string_view value) {
  return checksum_of(key, std::rotl(link::checksum(wire::as_bytes(value)), 7));
}

const char* pragma_of(WorldFile::Sync sync) {
  return sync == WorldFile::Sync::full ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF";
}

/// SQLite would take an empty file for a new database, and delete the log beside it.
std::string refuse_if_empty(const std::string& path) {
  if (std::error_code error; std::filesystem::file_size(path, error) <= 1) {
    throw Error(fmt::format("{}: is empty, which no store is; put a backup there, or remove it",
                            on_one_line(path)));
  }
  return path;
}

}  // namespace

void WorldFile::create(const std::string& path, std::string_view game, Sync sync) {
  // SQLite would take such a log for that of the new file, or delete it.
  if (std::error_code ignored; std::filesystem::exists(path + "-wal", ignored)) {
    throw Error(
        fmt::format("{0}: is missing, but {0}-wal is there; put the store back, or remove that too",
                    on_one_line(path)));
  }
  const std::string draft = path + ".new";
  std::error_code error;
  std::filesystem::remove(draft, error);
  {
    Database database(draft, Database::Access::create);
    database.run(
        fmt::format("PRAGMA journal_mode = MEMORY; {}; BEGIN;"
                    "PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                    pragma_of(sync), application_id, server::save_version, store_tables));
    database.prepare("INSERT INTO world VALUES(?, 0, 0)").with(game).step();
    database.run("COMMIT");
  }
  std::filesystem::rename(draft, path, error);
  if (error) {
    throw Error(fmt::format("{}: cannot be made: {}", on_one_line(path), error.message()));
  }
}

WorldFile::WorldFile(const std::string& path, Database::Access access)
    : database_(refuse_if_empty(path), access) {
  if (access == Database::Access::read) {
    database_.run("BEGIN");
  }
  if (database_.number("PRAGMA application_id") != application_id) {
    database_.fail("is not a Throng store");
  }
  head_.version = database_.number("PRAGMA user_version");
  if (head_.version == 0 || head_.version > server::save_version) {
    database_.fail(fmt::format("has format {}, and this build reads up to {}; use a newer Throng",
                               head_.version, server::save_version));
  }
  Database::Statement row = database_.prepare("SELECT game, saves, clock_ms FROM world");
  if (!row.step()) {
    database_.fail("is damaged: it names no game");
  }
  head_.game = row.text(0);
  head_.saves = row.number(1);
  head_.clock_ms = row.number(2);
}

void WorldFile::read_shapes(server::Shapes& shapes) const {
  for (Database::Statement row = database_.prepare("SELECT shape FROM shapes"); row.step();) {
    if (!shapes.add(wire::as_bytes(row.text(0)))) {
      database_.fail("is damaged: the description of a class is malformed");
    }
  }
}

void WorldFile::check(
    FunctionRef<const server::StoreChange&, const server::SavedActor&> visit) const {
  if (Database::Statement verdict = database_.prepare("PRAGMA integrity_check(1)");
      !verdict.step() || verdict.text(0) != "ok") {
    database_.fail(fmt::format("is damaged: {}", verdict.text(0)));
  }
  server::Shapes shapes;
  read_shapes(shapes);
  for (Database::Statement row = database_.prepare(select_actors); row.step();) {
    const server::StoreChange actor = checked_actor(row);
    const std::optional saved = server::read_record(wire::as_bytes(actor.record), shapes);
    if (!saved || saved->id != actor.id) {
      database_.fail(
          fmt::format("is damaged: the record of actor {} is malformed", to_string(actor.id)));
    }
    visit(actor, *saved);
  }
  for (Database::Statement row = database_.prepare("SELECT level, key, checksum FROM placed_gone");
       row.step();) {
    if (row.number(2) != checksum_of(row.text(0), row.number(1))) {
      database_.fail("is damaged: the key of a placed actor fails its checksum");
    }
  }
  static_cast<void>(read_notes());
}

server::StoreChange WorldFile::checked_actor(const Database::Statement& row) const {
  const server::StoreChange actor{from_key(row.text(0)), row.text(1), row.text(2), row.text(3)};
  if (row.number(4) != checksum_of(actor)) {
    database_.fail(fmt::format("is damaged: actor {} fails its checksum", to_string(actor.id)));
  }
  return actor;
}

std::vector<server::StoredActor> WorldFile::read_actors(Database::Statement& rows) const {
  std::vector<server::StoredActor> actors;
  while (rows.step()) {
    const auto [id, user, level, record] = checked_actor(rows);
    actors.push_back({id, std::string(user), std::string(level), std::string(record)});
  }
  return actors;
}

server::StoredLevel WorldFile::read_level(std::string_view level) const {
  server::StoredLevel stored{
      .actors = read_actors(
          database_.prepare(fmt::format("{} WHERE user = x'' AND level = ?", select_actors))
              .with(level))};
  Database::Statement keys = database_.prepare("SELECT key FROM placed_gone WHERE level = ?");
  for (keys.with(level); keys.step();) {
    stored.gone_keys.push_back(keys.number(0));
  }
  return stored;
}

std::vector<server::StoredActor> WorldFile::read_user(std::string_view user) const {
  return read_actors(
      database_.prepare(fmt::format("{} WHERE user != x'' AND user = ?", select_actors))
          .with(user));
}

std::vector<std::string> WorldFile::read_user_ids() const {
  std::vector<std::string> users;
  for (Database::Statement row =
           database_.prepare("SELECT DISTINCT user FROM actors WHERE user != x''");
       row.step();) {
    users.emplace_back(row.text(0));
  }
  return users;
}

server::Notes WorldFile::read_notes() const {
  server::Notes notes;
  if (database_.number("SELECT count(*) FROM sqlite_schema WHERE name = 'notes'") == 0) {
    return notes;
  }
  for (Database::Statement row = database_.prepare("SELECT key, value, checksum FROM notes");
       row.step();) {
    if (row.number(2) != checksum_of(row.text(0), row.text(1))) {
      database_.fail("is damaged: a note of its cluster fails its checksum");
    }
    notes.emplace(row.text(0), row.text(1));
  }
  return notes;
}

std::map<std::string, std::uint64_t> WorldFile::count_gone() const {
  std::map<std::string, std::uint64_t> counts;
  for (Database::Statement row =
           database_.prepare("SELECT level, count(*) FROM placed_gone GROUP BY level");
       row.step();) {
    counts[std::string(row.text(0))] = row.number(1);
  }
  return counts;
}

void WorldFile::start_writing(std::vector<server::Shapes::Entry> own, Sync sync) {
  unwritten_shapes_ = std::move(own);
  database_.trust();
  database_.run(pragma_of(sync));
  database_.run(
      "PRAGMA journal_mode = WAL; PRAGMA cache_size = -65536;"
      "PRAGMA journal_size_limit = 67108864");
}

void WorldFile::write(const server::WorldSave& save) {
  in_transaction([&] { write_tables(save); });
  unwritten_shapes_.clear();
}

void WorldFile::write(const server::Notes& notes) {
  in_transaction([&] { write_notes(notes); });
}

void WorldFile::in_transaction(FunctionRef<> work) {
  try {
    database_.run("BEGIN IMMEDIATE");
    work();
    database_.run("COMMIT");
  } catch (...) {
    database_.roll_back();
    throw;
  }
}

void WorldFile::write_notes(const server::Notes& notes) {
  if (notes.empty()) {
    return;
  }
  database_.run(std::string(notes_table));
  Database::Statement put = database_.prepare("INSERT OR REPLACE INTO notes VALUES(?, ?, ?)");
  Database::Statement erase = database_.prepare("DELETE FROM notes WHERE key = ?");
  for (const auto& [key, value] : notes) {
    (value.empty() ? erase.with(key) : put.with(key, value, checksum_of(key, value))).step();
  }
}

void WorldFile::write_tables(const server::WorldSave& save) {
  for (const server::Shapes::Entry& shape : unwritten_shapes_) {
    database_.prepare("INSERT OR IGNORE INTO shapes VALUES(?)")
        .with(wire::as_text(shape.bytes))
        .step();
  }
  Database::Statement put = database_.prepare(
      "INSERT INTO actors VALUES(?1, ?2, ?3, ?4, ?5) ON CONFLICT(id) DO UPDATE "
      "SET user = ?2, level = ?3, record = ?4, checksum = ?5");
  Database::Statement erase = database_.prepare("DELETE FROM actors WHERE id = ?");
  for (const server::StoreChange& change : save.changes()) {
    const IdBytes bytes = to_key(change.id);
    const std::string_view id(bytes.data(), bytes.size());
    (change.record.empty()
         ? erase.with(id)
         : put.with(id, change.user, change.level, change.record, checksum_of(change)))
        .step();
  }
  Database::Statement gone = database_.prepare("INSERT OR IGNORE INTO placed_gone VALUES(?, ?, ?)");
  Database::Statement back =
      database_.prepare("DELETE FROM placed_gone WHERE level = ? AND key = ?");
  for (const auto& [level, key, is_gone] : save.placed) {
    (is_gone ? gone.with(level, key, checksum_of(level, key)) : back.with(level, key)).step();
  }
  write_notes(save.notes);
  database_.prepare("UPDATE world SET saves = saves + 1, clock_ms = ?").with(save.clock_ms).step();
}

void WorldFile::back_up(const std::string& path) {
  if (std::error_code ignored;
      std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) {
    throw Error(
        fmt::format("{}: exists already; name a new file for the backup", on_one_line(path)));
  }
  database_.roll_back();
  const std::string target = std::filesystem::absolute(path).string();
  try {
    database_.prepare("VACUUM INTO CAST(? AS TEXT)").with(target).step();
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::remove(target, ignored);
    throw;
  }
}

}  // namespace throng::host
