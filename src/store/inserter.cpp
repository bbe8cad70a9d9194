#include "store/inserter.h"

#include "base/text.h"

namespace allot::store::sql {
namespace {

constexpr std::size_t kRowsAtOnce = 32;

std::string listed(std::size_t times, const std::string& item) { return join(std::vector(times, item)); }

}  // namespace

void RowList::add(std::initializer_list<Value> row) {
  for (const Value& value : row) {
    const auto* text = std::get_if<std::string_view>(&value.held);
    values_.push_back(text == nullptr ? value : Value(texts_.emplace_back(*text)));
  }
}

Result<Inserter> Inserter::prepare(Database& database, std::string_view table, std::size_t columns,
                                   std::string_view on_conflict) {
  const auto prepare_for = [&](std::size_t rows) {
    // Without OR FAIL, SQLite copies each page that a statement touches, so as to be able to undo it.
    return database.prepare(
        fmt::format("INSERT {} INTO {} VALUES {} {}", database.is_sqlite() ? "OR FAIL" : "", table,
                    listed(rows, fmt::format("({})", listed(columns, "?"))), on_conflict));
  };
  Inserter inserter;
  inserter.columns_ = columns;
  if (database.is_sqlite()) inserter.rows_at_once_ = kRowsAtOnce;
  ALLOT_ASSIGN(inserter.one_row_, prepare_for(1));
  ALLOT_ASSIGN(inserter.many_rows_, prepare_for(inserter.rows_at_once_));
  return inserter;
}

Result<> Inserter::insert(const RowList& rows) {
  std::span<const Value> rest = rows.values();
  ALLOT_ASSERT(rest.size() % columns_ == 0);
  for (const std::size_t many = rows_at_once_ * columns_; rest.size() >= many; rest = rest.subspan(many))
    ALLOT_TRY(many_rows_.run(rest.first(many)));
  for (; !rest.empty(); rest = rest.subspan(columns_)) ALLOT_TRY(one_row_.run(rest.first(columns_)));
  return {};
}

}  // namespace allot::store::sql
