#pragma once

#include <deque>
#include <string>
#include <vector>

#include "store/sql.h"

namespace allot::store::sql {

// Rows for one table. Making them needs no connection.
class RowList {
 public:
  RowList() = default;
  RowList(const RowList&) = delete;
  RowList& operator=(const RowList&) = delete;

  void reserve(std::size_t values) { values_.reserve(values); }

  // Text is copied, and blobs are borrowed.
  void add(std::initializer_list<Value> row);
  std::span<const Value> values() const { return values_; }

 private:
  std::vector<Value> values_;
  std::deque<std::string> texts_;
};

// Inserts rows several to a statement. SQLite then keeps its place at the end of each index, which saves a
// third of the cost. PostgreSQL takes them singly, since it needs a statement for each pattern of NULLs.
class Inserter {
 public:
  static Result<Inserter> prepare(Database& database, std::string_view table, std::size_t columns,
                                  std::string_view on_conflict = {});

  Result<> insert(const RowList& rows);

 private:
  std::size_t columns_ = 0;
  std::size_t rows_at_once_ = 1;
  Statement one_row_, many_rows_;
};

}  // namespace allot::store::sql
