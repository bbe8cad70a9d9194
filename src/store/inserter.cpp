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

Result<Inserter> Inserter::prepare(Database& database, std::string_view head, std::size_t columns) {
  const std::string row = fmt::format("({})", listed(columns, "?"));
  Inserter inserter;
  inserter.columns_ = columns;
  ALLOT_ASSIGN(inserter.one_row_, database.prepare(fmt::format("{} VALUES {}", head, row)));
  ALLOT_ASSIGN(inserter.many_rows_,
               database.prepare(fmt::format("{} VALUES {}", head, listed(kRowsAtOnce, row))));
  return inserter;
}

Result<> Inserter::insert(const RowList& rows) {
  std::span<const Value> rest = rows.values();
  ALLOT_ASSERT(rest.size() % columns_ == 0);
  for (const std::size_t many = kRowsAtOnce * columns_; rest.size() >= many; rest = rest.subspan(many))
    ALLOT_TRY(many_rows_.run(rest.first(many)));
  for (; !rest.empty(); rest = rest.subspan(columns_)) ALLOT_TRY(one_row_.run(rest.first(columns_)));
  return {};
}

}  // namespace allot::store::sql
