#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "client.pb.h"
#include "store/sql.h"

namespace allot::store {

// Both ends are included.
struct Window {
  std::int64_t from_ms;
  std::int64_t until_ms;
};

// A query's window, visibility and filter, all but its job selectors, as a condition on `attempts` joined to
// `submissions`, and tests for what SQL cannot say. What the user typed is only ever a parameter. The query
// must outlive this.
class HistoryFilter {
 public:
  Result<> build(const pb::HistoryQuery& query, Window window);

  const std::string& condition() const { return condition_; }
  std::span<const sql::Value> parameters() const { return parameters_; }  // ?1 onwards.

  // What the tests need of a row that meets the condition. Each column follows a comma.
  const std::string& tested_columns() const { return tested_columns_; }
  bool passes_tests(const sql::Rows& row, int first_column) const;

 private:
  using Test = std::function<bool(std::string_view)>;

  std::string parameter(sql::Value value);
  void require(std::string_view condition);
  void require(std::string_view column, Test test, std::string_view unless = "FALSE");
  template <typename List>
  void require_one_of(std::string_view expression, const List& values);
  template <typename List>
  void require_one_in_any_case(std::string_view expression, const List& values);
  void require_any_item(std::string_view column, std::vector<std::string> wanted, char item_end);
  Result<> require_any_node(std::string_view list);
  void require_visible(const pb::Visibility& visibility);

  std::string condition_;
  std::vector<sql::Value> parameters_;
  std::deque<std::string> texts_;  // That parameters borrow.
  std::string tested_columns_;
  std::vector<Test> tests_;
};

}  // namespace allot::store
