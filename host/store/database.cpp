#include "host/store/database.hpp"

#include <filesystem>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <sqlite3.h>

#include <throng/error.hpp>

#include "host/config/text_file.hpp"

namespace throng::host {

Database::Database(std::string path, Access access)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  const int flags =
      access == Access::read
          ? SQLITE_OPEN_READONLY
          : SQLITE_OPEN_READWRITE | (access == Access::create ? SQLITE_OPEN_CREATE : 0);
  sqlite3* opened = nullptr;
  // Absolute, so that SQLite takes no name for a URI or for ":memory:".
  const int result = sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &opened,
                                     flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(result);
  sqlite3_busy_timeout(opened, 2000);
  // NOLINTBEGIN(*-pro-type-vararg)
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr));
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr));
}

void Database::trust() {
  check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr));
  // NOLINTEND(*-pro-type-vararg)
}

void Database::run(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Database::Statement Database::prepare(std::string_view sql) const {
  sqlite3_stmt* handle = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &handle,
                           nullptr));
  return {*this, handle};
}

std::uint64_t Database::number(std::string_view sql) const {
  Statement statement = prepare(sql);
  return statement.step() ? statement.number(0) : 0;
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Database::fail(std::string_view problem) const {
  throw Error(fmt::format("{}: {}", on_one_line(path_), on_one_line(problem)));
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) {
    return;
  }
  const std::string reason = sqlite3_errmsg(handle_.get());
  if (result == SQLITE_NOTADB || result == SQLITE_CORRUPT) {
    fail(fmt::format("is damaged, or is no store: {}", reason));
  }
  const int cause =
      result == SQLITE_CANTOPEN || result == SQLITE_IOERR ? sqlite3_system_errno(handle_.get()) : 0;
  fail(cause == 0 ? reason : fmt::format("{}: {}", reason, std::generic_category().message(cause)));
}

Database::Statement::Statement(const Database& database, sqlite3_stmt* handle)
    : database_(&database), handle_(handle, sqlite3_finalize) {}

void Database::Statement::reset() {
  sqlite3_reset(handle_.get());
}

void Database::Statement::bind(int index, std::uint64_t number) {
  database_->check(sqlite3_bind_int64(handle_.get(), index, static_cast<std::int64_t>(number)));
}

void Database::Statement::bind(int index, std::string_view bytes) {
  database_->check(sqlite3_bind_blob64(handle_.get(), index, bytes.empty() ? "" : bytes.data(),
                                       bytes.size(), SQLITE_STATIC));
}

bool Database::Statement::step() {
  const int result = sqlite3_step(handle_.get());
  database_->check(result);
  return result == SQLITE_ROW;
}

std::uint64_t Database::Statement::number(int column) const {
  return static_cast<std::uint64_t>(sqlite3_column_int64(handle_.get(), column));
}

std::string_view Database::Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

}  // namespace throng::host
