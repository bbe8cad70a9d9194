#include "store/sqlite.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include <sqlite3.h>

namespace allot::store::sql {
namespace {

constexpr int kBusyTimeoutMs = 5000;  // Only an administrator's own connection can hold a lock against us.

// SQLite reports most system errors as "disk I/O error" and forgets the errno of a failed commit, so
// callers clear errno before their call and come here straight after it.
std::string cause_of_failure(sqlite3* database) {
  int system_error = errno;
  const int code = sqlite3_errcode(database);
  if (code == SQLITE_FULL) system_error = ENOSPC;
  const bool from_system = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
  if (from_system && system_error != 0) return std::generic_category().message(system_error);
  return sqlite3_errmsg(database);
}

Failed last_failure(sqlite3* database) {
  const std::string cause = cause_of_failure(database);
  return fail("{}: {}", sqlite3_db_filename(database, "main"), cause);
}

struct Binder {
  // SQLite takes a null pointer for NULL, which an empty view may hold.
  static const char* start_of(std::string_view text) { return text.empty() ? "" : text.data(); }

  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, place); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, place, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, place, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, place, start_of(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, place, start_of(blob.bytes), blob.bytes.size(), SQLITE_STATIC);
  }

  sqlite3_stmt* statement;
  int place;
};

class SqliteQuery final : public Query {
 public:
  explicit SqliteQuery(sqlite3_stmt* statement) : statement_(statement) {}
  SqliteQuery(const SqliteQuery&) = delete;
  SqliteQuery& operator=(const SqliteQuery&) = delete;
  ~SqliteQuery() override { sqlite3_finalize(statement_); }

  Result<> run(std::span<const Value> parameters) override {
    Rows rows(*this, parameters);
    rows.next();
    return rows.status();
  }

  Result<> start(std::span<const Value> parameters) override {
    Binder binder{statement_, 0};
    for (const Value& parameter : parameters) {
      ++binder.place;
      if (std::visit(binder, parameter.held) != SQLITE_OK) return last_failure(sqlite3_db_handle(statement_));
    }
    return {};
  }

  Result<bool> step() override {
    errno = 0;
    const int code = sqlite3_step(statement_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) return last_failure(sqlite3_db_handle(statement_));
    return code == SQLITE_ROW;
  }

  void finish() override { sqlite3_reset(statement_); }
  int columns() const override { return sqlite3_column_count(statement_); }
  std::int64_t integer(int column) const override { return sqlite3_column_int64(statement_, column); }
  double real(int column) const override { return sqlite3_column_double(statement_, column); }

  std::string_view bytes(int column) const override {
    const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }

  Value value(int column) const override {
    switch (sqlite3_column_type(statement_, column)) {
      case SQLITE_INTEGER: return integer(column);
      case SQLITE_FLOAT: return real(column);
      case SQLITE_TEXT: return bytes(column);
      case SQLITE_BLOB: return Blob{bytes(column)};
      default: return {};
    }
  }

  std::string place() const override { return sqlite3_db_filename(sqlite3_db_handle(statement_), "main"); }

 private:
  sqlite3_stmt* statement_;
};

class SqliteDriver final : public Driver {
 public:
  SqliteDriver(sqlite3* handle, Access access) : handle_(handle), access_(access) {}
  SqliteDriver(const SqliteDriver&) = delete;
  SqliteDriver& operator=(const SqliteDriver&) = delete;
  ~SqliteDriver() override { sqlite3_close_v2(handle_); }

  sqlite3* handle() const { return handle_; }
  Dialect dialect() const override { return Dialect::sqlite; }
  std::int64_t rows_changed() const override { return sqlite3_total_changes64(handle_); }

  Result<> execute(const std::string& script) override {
    errno = 0;
    if (sqlite3_exec(handle_, script.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK) return {};
    return last_failure(handle_);
  }

  Result<std::unique_ptr<Query>> prepare(std::string_view text, Reading /*reading*/) override {
    sqlite3_stmt* statement = nullptr;
    errno = 0;
    const int code =
        sqlite3_prepare_v2(handle_, text.data(), static_cast<int>(text.size()), &statement, nullptr);
    if (code != SQLITE_OK) return last_failure(handle_);
    return std::make_unique<SqliteQuery>(statement);
  }

  Result<> transact(const std::function<Result<>()>& work) override {
    ALLOT_TRY(execute(access_ == Access::write ? "BEGIN IMMEDIATE" : "BEGIN"));
    Result<> outcome = work();
    if (outcome) outcome = execute("COMMIT");
    const bool still_open = sqlite3_get_autocommit(handle_) == 0;  // Some failures roll back unasked.
    if (still_open) ALLOT_TRY(execute("ROLLBACK"));
    return outcome;
  }

 private:
  sqlite3* handle_;
  Access access_;
};

sqlite3* handle_of(Database& database) { return dynamic_cast<SqliteDriver&>(database.driver()).handle(); }

}  // namespace

Result<Database> open_sqlite(const std::string& path, Access access) {
  // Counting memory takes a process-wide lock for each allocation. This has no effect once SQLite is in use.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

  const int mode = access == Access::write ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
  sqlite3* handle = nullptr;
  errno = 0;
  const int code = sqlite3_open_v2(path.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  Database database(std::make_unique<SqliteDriver>(handle, access));
  if (code != SQLITE_OK) return fail("{}: {}", path, cause_of_failure(handle));

  int keep = 1;  // The log and its index outlast the connection, so that reopening needs no new files.
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
  return database;
}

Result<Database> open_in_memory(std::string_view image) {
  ALLOT_ASSIGN(Database database, open_sqlite(":memory:", Access::write));
  if (image.empty()) return database;
  sqlite3* const handle = handle_of(database);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  auto* const copy = static_cast<unsigned char*>(sqlite3_malloc64(image.size()));
  if (copy == nullptr) return fail("there is no memory for a database of {} bytes", image.size());
  std::memcpy(copy, image.data(), image.size());
  constexpr unsigned kOwnsCopy = SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE;
  if (sqlite3_deserialize(handle, "main", copy, std::ssize(image), std::ssize(image), kOwnsCopy) != SQLITE_OK)
    return last_failure(handle);
  return database;
}

Result<std::string> image_of(Database& database) {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(
      sqlite3_serialize(handle_of(database), "main", &size, 0), sqlite3_free);
  if (!bytes) return fail("there is no memory for a database of {} bytes", size);
  return std::string(reinterpret_cast<const char*>(bytes.get()), static_cast<std::size_t>(size));
}

void take_over_checkpoints(Database& database, int& pages) {
  if (!database.is_sqlite()) return;
  const auto note_length = [](void* length, sqlite3* /*database*/, const char* /*name*/, int now) {
    *static_cast<int*>(length) = now;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle_of(database), note_length, &pages);
}

Result<> pad_log_to(Database& database, std::int64_t bytes) {
  if (!database.is_sqlite()) return {};
  sqlite3_file* log = nullptr;
  sqlite3_file_control(handle_of(database), "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log));
  sqlite3_int64 size = 0;
  if (log == nullptr || log->pMethods == nullptr || log->pMethods->xFileSize(log, &size) != SQLITE_OK)
    return fail("the write-ahead log is not open");
  if (size >= bytes) return {};
  // A page at a time. Larger writes make larger folios in the page cache, each of which is synced whole.
  static constexpr std::array<char, 4096> kZeros{};
  for (; size < bytes; size += kZeros.size()) {
    if (log->pMethods->xWrite(log, kZeros.data(), kZeros.size(), size) != SQLITE_OK)
      return fail_errno("cannot pad the write-ahead log");
  }
  return log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK ? Result<>() : fail_errno("fsync");
}

Result<> checkpoint(Database& database) {
  if (!database.is_sqlite()) return {};
  errno = 0;
  const int code = sqlite3_wal_checkpoint(handle_of(database), "main");
  if (code == SQLITE_OK || code == SQLITE_BUSY) return {};
  return last_failure(handle_of(database));
}

}  // namespace allot::store::sql
