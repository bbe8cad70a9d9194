#include "store/sql.h"

namespace allot::store::sql {

bool Rows::next() {
  if (!status_) return false;
  Result<bool> has_row = query_.step();
  if (!has_row) status_ = Failed(std::move(has_row.error()));
  return has_row.value_or(false);
}

std::string Database::indexed_by(std::string_view index) const {
  return is_sqlite() ? fmt::format("INDEXED BY {}", index) : "";
}

Result<Statement> Database::prepare(std::string_view text, Reading reading) {
  ALLOT_ASSIGN(std::unique_ptr<Query> query, driver_->prepare(text, reading));
  return Statement(std::move(query));
}

Result<> Database::run(std::string_view text, std::initializer_list<Value> parameters) {
  ALLOT_ASSIGN(Statement statement, prepare(text));
  return statement.run(parameters);
}

Result<std::int64_t> Database::integer(std::string_view text, std::initializer_list<Value> parameters) {
  ALLOT_ASSIGN(Statement statement, prepare(text));
  Rows rows = statement.query(parameters);
  if (rows.next()) return rows.integer(0);
  ALLOT_TRY(rows.status());
  return 0;
}

std::string placeholders(int count) {
  std::string text = "?";
  while (--count > 0) text += ", ?";
  return text;
}

}  // namespace allot::store::sql
