#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

// SQLite with ownership, and errors as values. An error names the file and the system's own cause.
namespace allot::store::sql {

struct Blob {
  std::string_view bytes;
};

// A test written in C++ that SQL applies to a column: `satisfies(?1, nodes)`.
using Predicate = std::function<bool(std::string_view)>;

// A statement's parameter, NULL by default. It borrows text, blobs and predicates.
struct Value {
  Value() = default;
  template <std::integral Number>
  Value(Number number) : held(static_cast<std::int64_t>(number)) {}
  Value(double number) : held(number) {}
  Value(std::string_view text) : held(text) {}
  Value(const std::string& text) : held(std::string_view(text)) {}
  Value(Blob blob) : held(blob) {}
  Value(const Predicate* predicate) : held(predicate) {}

  std::variant<std::monostate, std::int64_t, double, std::string_view, Blob, const Predicate*> held;
};

inline Value null_unless(bool present, Value value) { return present ? value : Value(); }

// One run of a statement: `while (rows.next()) ...`, and then status().
class [[nodiscard]] Rows {
 public:
  Rows(sqlite3_stmt* statement, std::span<const Value> parameters);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  bool next();
  const Result<>& status() const { return status_; }

  std::int64_t integer(int column) const;
  double real(int column) const;
  std::string_view bytes(int column) const;  // Valid until next().
  Value value(int column) const;             // Of whatever type it has, and valid as long.
  int columns() const;

  template <typename Message>
  Result<> parse(int column, Message& message) const {
    const std::string_view stored = bytes(column);
    if (message.ParseFromArray(stored.data(), static_cast<int>(stored.size()))) return {};
    return damaged(message.GetTypeName());
  }

 private:
  Failed damaged(std::string_view type) const;

  sqlite3_stmt* statement_;
  Result<> status_;
};

class Statement {
 public:
  Statement() = default;
  explicit Statement(sqlite3_stmt* handle) : handle_(handle) {}

  Rows query(std::span<const Value> parameters) { return {handle_.get(), parameters}; }
  Rows query(std::initializer_list<Value> parameters = {}) { return {handle_.get(), parameters}; }
  Result<> run(std::span<const Value> parameters);
  Result<> run(std::initializer_list<Value> parameters = {}) { return run(std::span(parameters)); }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

enum class Access { read, write };

// A connection, for one thread at a time.
class Database {
 public:
  // The file must exist.
  static Result<Database> open(const std::string& path, Access access);

  // A database with no file, and the bytes that its file would have. What an image defines is not trusted.
  static Result<Database> in_memory(std::string_view image = {});
  Result<std::string> image();

  Result<> execute(const std::string& script);
  Result<Statement> prepare(std::string_view text);

  // The first value that a query yields; 0 if there is none.
  Result<std::int64_t> integer(std::string_view text);

  // Commits if `work` succeeds, and otherwise rolls back.
  Result<> transact(const std::function<Result<>()>& work);

  // From now on no commit checkpoints the write-ahead log; each sets `pages` to its length instead.
  void take_over_checkpoints(int& pages);

  // Pads the write-ahead log's file with zeros, which SQLite ignores. A commit that overwrites blocks is
  // synced in half the time of one that must allocate them. No other connection may be writing.
  Result<> pad_log_to(std::int64_t bytes);

  // Copies the write-ahead log into the file, as far as readers allow.
  Result<> checkpoint();

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
  };
  Database() = default;

  std::unique_ptr<sqlite3, Close> handle_;
  Access access_ = Access::read;
};

}  // namespace allot::store::sql
