#include "store/inserter.h"

#include "base/text.h"

namespace allot::store::sql {
namespace {

constexpr std::size_t kRowsAtOnce = 32;

std::string listed(std::size_t times, const std::string& item) { return join(std::vector(times, item)); }

}  // namespace

Result<Inserter> Inserter::prepare(Database& database, std::string_view head, std::size_t columns) {
  const std::string row = fmt::format("({})", listed(columns, "?"));
  Inserter inserter;
  inserter.columns_ = columns;
  ALLOT_ASSIGN(inserter.one_row_, database.prepare(fmt::format("{} VALUES {}", head, row)));
  ALLOT_ASSIGN(inserter.many_rows_,
               database.prepare(fmt::format("{} VALUES {}", head, listed(kRowsAtOnce, row))));
  return inserter;
}

Result<> Inserter::add(std::initializer_list<Value> row) {
  ALLOT_ASSERT(row.size() == columns_);
  for (const Value& value : row) {
    const auto* text = std::get_if<std::string_view>(&value.held);
    values_.push_back(text == nullptr ? value : Value(texts_.emplace_back(*text)));
  }
  if (values_.size() < kRowsAtOnce * columns_) return {};
  Result<> outcome = many_rows_.run(values_);
  discard();
  return outcome;
}

Result<> Inserter::flush() {
  Result<> outcome;
  for (std::span<const Value> rest = values_; outcome && !rest.empty(); rest = rest.subspan(columns_))
    outcome = one_row_.run(rest.first(columns_));
  discard();
  return outcome;
}

void Inserter::discard() {
  values_.clear();
  texts_.clear();
}

}  // namespace allot::store::sql
