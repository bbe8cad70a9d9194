#include "store/postgres.h"

#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "base/text.h"
#include "store/postgres_session.h"

namespace allot::store::sql {
namespace {

// A part grows from the first of these sizes to the second, while it stays under a megabyte.
constexpr int kFirstPartRows = 16;
constexpr int kMostPartRows = 2048;

// `?` becomes `$` and a number: one more than the highest so far, unless it has its own.
std::string with_numbered_parameters(std::string_view text) {
  std::string numbered;
  int highest = 0;
  for (std::size_t mark = 0; (mark = text.find('?')) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789", mark + 1), text.size());
    const int number = parse_number<int>(text.substr(mark + 1, end - mark - 1)).value_or(highest + 1);
    highest = std::max(highest, number);
    numbered += fmt::format("{}${}", text.substr(0, mark), number);
    text.remove_prefix(end);
  }
  return numbered.append(text);
}

std::int64_t read_big_endian(std::string_view bytes) {
  std::uint64_t word = (!bytes.empty() && (bytes[0] & 0x80) != 0) ? UINT64_MAX : 0;
  for (const unsigned char byte : bytes) word = word << 8 | byte;
  return std::bit_cast<std::int64_t>(word);
}

class PostgresQuery : public Query {
 public:
  PostgresQuery(std::shared_ptr<Session> session, std::string_view text)
      : session_(std::move(session)), text_(with_numbered_parameters(text)) {}

  Result<> run(std::span<const Value> parameters) override {
    ALLOT_TRY(session_->send(text_, parameters, true));
    if (!session_->is_in_transaction()) ALLOT_TRY(session_->settle());
    return {};
  }

  Result<> start(std::span<const Value> parameters) override {
    ALLOT_TRY(session_->send(text_, parameters, true));
    return take_answer();
  }

  Result<bool> step() override { return ++row_ < rows(); }
  void finish() override { answer_.reset(); }
  int columns() const override { return PQnfields(answer_.get()); }

  std::int64_t integer(int column) const override {
    return is_real(column) ? static_cast<std::int64_t>(real(column)) : read_big_endian(bytes(column));
  }

  double real(int column) const override {
    const std::int64_t word = read_big_endian(bytes(column));
    return is_real(column) ? std::bit_cast<double>(word) : static_cast<double>(word);
  }

  std::string_view bytes(int column) const override {
    return {PQgetvalue(answer_.get(), row_, column),
            static_cast<std::size_t>(PQgetlength(answer_.get(), row_, column))};
  }

  Value value(int column) const override {
    if (PQgetisnull(answer_.get(), row_, column) != 0) return {};
    switch (PQftype(answer_.get(), column)) {
      case kBoolType:
      case kInt2Type:
      case kInt4Type:
      case kInt8Type: return integer(column);
      case kRealType: return real(column);
      case kBlobType: return Blob{bytes(column)};
      default: return bytes(column);
    }
  }

  std::string place() const override { return session_->place(); }

 protected:
  Session& session() const { return *session_; }
  const std::string& text() const { return text_; }
  int rows() const { return PQntuples(answer_.get()); }
  std::size_t answer_bytes() const { return PQresultMemorySize(answer_.get()); }

  Result<> take_answer() {
    row_ = -1;
    ALLOT_ASSIGN(answer_, session_->settle());
    return {};
  }

 private:
  bool is_real(int column) const { return PQftype(answer_.get(), column) == kRealType; }

  std::shared_ptr<Session> session_;
  std::string text_;
  Answer answer_;
  int row_ = -1;
};

// Reads through a cursor. Outside a transaction it makes one of its own, in which nothing may be written.
class PostgresScan final : public PostgresQuery {
 public:
  PostgresScan(std::shared_ptr<Session> session, std::string_view text, std::uint64_t number)
      : PostgresQuery(std::move(session), text), cursor_(fmt::format("c{}", number)) {}

  Result<> start(std::span<const Value> parameters) override {
    if (!session().is_in_transaction()) {
      ALLOT_TRY(session().begin(Access::read));
      has_own_transaction_ = true;
    }
    ALLOT_TRY(session().send(fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", cursor_, text()), parameters));
    is_open_ = true;
    return fetch(kFirstPartRows);
  }

  Result<bool> step() override {
    ALLOT_ASSIGN(const bool has_row, PostgresQuery::step());
    if (has_row || rows() < part_rows_) return has_row;
    const bool is_small = answer_bytes() < limits::kMiB;
    ALLOT_TRY(fetch(is_small ? std::min(4 * part_rows_, kMostPartRows) : std::max(part_rows_ / 2, 1)));
    return PostgresQuery::step();
  }

  // A failure here has closed the connection, which the rest of the transaction will find.
  void finish() override {
    PostgresQuery::finish();
    if (std::exchange(is_open_, false)) std::ignore = session().send("CLOSE " + cursor_);
    if (std::exchange(has_own_transaction_, false)) std::ignore = session().commit();
  }

 private:
  Result<> fetch(int count) {
    part_rows_ = count;
    ALLOT_TRY(session().send(fmt::format("FETCH {} FROM {}", count, cursor_)));
    return take_answer();
  }

  std::string cursor_;
  int part_rows_ = 0;
  bool is_open_ = false;
  bool has_own_transaction_ = false;
};

class PostgresDriver final : public Driver {
 public:
  PostgresDriver(Server server, Access access)
      : session_(std::make_shared<Session>(std::move(server))), access_(access) {}

  Session& session() { return *session_; }
  Dialect dialect() const override { return Dialect::postgres; }
  std::int64_t rows_changed() const override { return session_->rows_changed(); }
  Result<> execute(const std::string& script) override { return session_->execute(script); }

  Result<std::unique_ptr<Query>> prepare(std::string_view text, Reading reading) override {
    if (reading == Reading::whole) return std::make_unique<PostgresQuery>(session_, text);
    return std::make_unique<PostgresScan>(session_, text, ++cursors_);
  }

  Result<> transact(const std::function<Result<>()>& work) override {
    ALLOT_TRY(session_->begin(access_));
    Result<> outcome = work();
    if (outcome) return session_->commit();
    session_->roll_back();
    return outcome;
  }

 private:
  std::shared_ptr<Session> session_;
  Access access_;
  std::uint64_t cursors_ = 0;
};

Session& session_of(Database& database) { return dynamic_cast<PostgresDriver&>(database.driver()).session(); }

}  // namespace

Database open_postgres(Server server, Access access) {
  return Database(std::make_unique<PostgresDriver>(std::move(server), access));
}

Server pinned_server(Database& database) { return session_of(database).pinned(); }

Result<> await_notification(Database& database, Duration longest) {
  return session_of(database).await_notification(longest);
}

}  // namespace allot::store::sql
