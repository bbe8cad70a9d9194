#pragma once

#include <deque>
#include <string>
#include <vector>

#include "store/sqlite.h"

namespace allot::store::sql {

// Inserts rows several to a statement. SQLite then keeps its place at the end of each index, which saves a
// third of the cost. Queries see a row only after flush().
class Inserter {
 public:
  // `head` is the statement up to VALUES. It should say OR FAIL or OR IGNORE: otherwise SQLite copies each
  // page that a statement touches, so as to be able to undo it.
  static Result<Inserter> prepare(Database& database, std::string_view head, std::size_t columns);

  // Text is copied. Blobs are borrowed until the row is flushed or discarded.
  Result<> add(std::initializer_list<Value> row);
  Result<> flush();
  void discard();

 private:
  std::size_t columns_ = 0;
  Statement one_row_, many_rows_;
  std::vector<Value> values_;
  std::deque<std::string> texts_;
};

}  // namespace allot::store::sql
