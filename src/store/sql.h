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

// SQL with ownership, and errors as values, on SQLite or PostgreSQL. Statements are written in what the two
// have in common, with `?` or `?1` for parameters. An error names the database and the system's own cause.
namespace allot::store::sql {

struct Blob {
  std::string_view bytes;
};

// A statement's parameter, NULL by default. It borrows text and blobs.
struct Value {
  Value() = default;
  template <std::integral Number>
  Value(Number number) : held(static_cast<std::int64_t>(number)) {}
  Value(double number) : held(number) {}
  Value(std::string_view text) : held(text) {}
  Value(const std::string& text) : held(std::string_view(text)) {}
  Value(Blob blob) : held(blob) {}

  std::variant<std::monostate, std::int64_t, double, std::string_view, Blob> held;
};

inline Value null_unless(bool present, Value value) { return present ? value : Value(); }

enum class Access { read, write };
enum class Dialect { sqlite, postgres };

// How much of a query's answer is wanted. One that may be long, or may be left early, is fetched in parts.
enum class Reading { whole, in_parts };

// A kind of database supplies these two. The classes that follow say what each function does.
class Query {
 public:
  virtual ~Query() = default;
  virtual Result<> run(std::span<const Value> parameters) = 0;
  virtual Result<> start(std::span<const Value> parameters) = 0;
  virtual Result<bool> step() = 0;
  virtual void finish() = 0;
  virtual int columns() const = 0;
  virtual std::int64_t integer(int column) const = 0;
  virtual double real(int column) const = 0;
  virtual std::string_view bytes(int column) const = 0;
  virtual Value value(int column) const = 0;
  virtual std::string place() const = 0;  // Names the database.
};

class Driver {
 public:
  virtual ~Driver() = default;
  virtual Dialect dialect() const = 0;
  virtual Result<> execute(const std::string& script) = 0;
  virtual Result<std::unique_ptr<Query>> prepare(std::string_view text, Reading reading) = 0;
  virtual Result<> transact(const std::function<Result<>()>& work) = 0;
  virtual std::int64_t rows_changed() const = 0;
};

// One run of a statement: `while (rows.next()) ...`, and then status().
class [[nodiscard]] Rows {
 public:
  Rows(Query& query, std::span<const Value> parameters) : query_(query), status_(query.start(parameters)) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { query_.finish(); }

  bool next();
  const Result<>& status() const { return status_; }

  // NULL reads as 0, or as empty.
  std::int64_t integer(int column) const { return query_.integer(column); }
  double real(int column) const { return query_.real(column); }
  std::string_view bytes(int column) const { return query_.bytes(column); }  // Valid until next().
  Value value(int column) const { return query_.value(column); }  // Of whatever type it has, and as long.
  int columns() const { return query_.columns(); }

  template <typename Message>
  Result<> parse(int column, Message& message) const {
    const std::string_view stored = bytes(column);
    if (message.ParseFromArray(stored.data(), static_cast<int>(stored.size()))) return {};
    return fail("{}: a stored {} is damaged", query_.place(), message.GetTypeName());
  }

 private:
  Query& query_;
  Result<> status_;
};

class Statement {
 public:
  Statement() = default;
  explicit Statement(std::unique_ptr<Query> query) : query_(std::move(query)) {}

  Rows query(std::span<const Value> parameters) { return {*query_, parameters}; }
  Rows query(std::initializer_list<Value> parameters = {}) { return {*query_, parameters}; }

  // Within a transaction it need not wait for the server, so its failure may be told by a later call.
  Result<> run(std::span<const Value> parameters) { return query_->run(parameters); }
  Result<> run(std::initializer_list<Value> parameters = {}) { return run(std::span(parameters)); }

 private:
  std::unique_ptr<Query> query_;
};

// A connection, for one thread at a time.
class Database {
 public:
  explicit Database(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}

  Driver& driver() { return *driver_; }
  bool is_sqlite() const { return driver_->dialect() == Dialect::sqlite; }

  // Follows a table's name, and holds SQLite to that index. PostgreSQL finds it unaided.
  std::string indexed_by(std::string_view index) const;

  Result<> execute(const std::string& script) { return driver_->execute(script); }
  Result<Statement> prepare(std::string_view text, Reading reading = Reading::whole);
  Result<> run(std::string_view text, std::initializer_list<Value> parameters);

  // The first value that a query yields; 0 if there is none.
  Result<std::int64_t> integer(std::string_view text, std::initializer_list<Value> parameters = {});

  // Commits if `work` succeeds, and otherwise rolls back. With Access::read it sees one moment throughout.
  Result<> transact(const std::function<Result<>()>& work) { return driver_->transact(work); }

  // Grows by the rows that this connection inserts, updates or deletes. Ask outside a transaction.
  std::int64_t rows_changed() const { return driver_->rows_changed(); }

 private:
  std::unique_ptr<Driver> driver_;
};

// `?, ?, ?`
std::string placeholders(int count);

}  // namespace allot::store::sql
