#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"
#include "engine/server/saving/save_format.hpp"
#include "engine/server/saving/store_data.hpp"
#include "host/store/database.hpp"

namespace throng::host {

/// A store's SQLite file. One thread at a time uses it. Every failure throws Error, which names the
/// file. docs/protocol.md gives its tables.
class WorldFile {
 public:
  struct Head {
    std::uint64_t version = 0;
    std::string game{};
    std::uint64_t saves = 0;  ///< Ever.
    std::uint64_t clock_ms = 0;
  };

  /// Whether a write waits for the disk. Only a simulation does without.
  enum class Sync : std::uint8_t { full, off };

  /// Makes an empty store. It appears whole, or not at all.
  static void create(const std::string& path, std::string_view game, Sync sync = Sync::full);

  /// Refuses a file that is no store or is newer. It changes nothing before start_writing(). A
  /// reader sees the store as of one save, whatever a server does meanwhile.
  WorldFile(const std::string& path, Database::Access access);

  [[nodiscard]] const Head& head() const { return head_; }
  void read_shapes(server::Shapes& shapes) const;
  /// Reads all, and refuses a file that is damaged. Calls `visit(actor, saved)` for each actor.
  void check(FunctionRef<const server::StoreChange&, const server::SavedActor&> visit) const;
  [[nodiscard]] server::StoredLevel read_level(std::string_view level) const;
  [[nodiscard]] std::vector<server::StoredActor> read_user(std::string_view user) const;
  /// Those under whom it has an actor.
  [[nodiscard]] std::vector<std::string> read_user_ids() const;
  [[nodiscard]] server::Notes read_notes() const;
  /// How many placed actors are gone, by level.
  [[nodiscard]] std::map<std::string, std::uint64_t> count_gone() const;

  /// `own` are the shapes that the saves of this run will name.
  void start_writing(std::vector<server::Shapes::Entry> own, Sync sync = Sync::full);
  /// In one transaction, which is on the disk when this returns.
  void write(const server::WorldSave& save);
  /// The same, but it does not count as a save.
  void write(const server::Notes& notes);
  /// Writes a copy, which is a store of one file. Refuses a path that exists.
  void back_up(const std::string& path);

 private:
  /// The actor of the statement's row, which has the table's columns.
  [[nodiscard]] server::StoreChange checked_actor(const Database::Statement& row) const;
  [[nodiscard]] std::vector<server::StoredActor> read_actors(Database::Statement& rows) const;
  void in_transaction(FunctionRef<> work);
  void write_tables(const server::WorldSave& save);
  void write_notes(const server::Notes& notes);

  Database database_;
  Head head_;
  std::vector<server::Shapes::Entry> unwritten_shapes_;
};

}  // namespace throng::host
