// The little of SQLite's C interface that a store needs, with ownership and exceptions.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace throng::host {

/// Every failure throws Error, with the file's name and SQLite's reason.
class Database {
 public:
  enum class Access : std::uint8_t { read, write, create };

  class Statement {
   public:
    /// Binds the arguments, numbers or texts, for a new run. An empty text is bound as an empty
    /// blob, and must outlive the run like any other.
    template <class... Arguments>
    Statement& with(const Arguments&... arguments) {
      reset();
      int index = 0;
      (bind(++index, arguments), ...);
      return *this;
    }
    /// Returns whether there is a row.
    bool step();
    [[nodiscard]] std::uint64_t number(int column) const;
    /// Valid until the next step.
    [[nodiscard]] std::string_view text(int column) const;

   private:
    friend Database;
    Statement(const Database& database, sqlite3_stmt* handle);
    void reset();
    void bind(int index, std::uint64_t number);
    void bind(int index, std::string_view bytes);

    const Database* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  };

  /// Until trust(), closing it leaves the file as it is.
  Database(std::string path, Access access);

  void trust();
  /// Runs one or more statements.
  void run(const std::string& sql);
  [[nodiscard]] Statement prepare(std::string_view sql) const;
  /// The first column of the first row, or 0.
  [[nodiscard]] std::uint64_t number(std::string_view sql) const;
  /// Does nothing unless a transaction is open. Never throws.
  void roll_back() noexcept;

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void check(int result) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace throng::host
