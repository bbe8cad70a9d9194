#pragma once

#include "store/sql.h"

namespace allot::store {

// Finds rows of `usage_groups`, and adds those that are missing. Keys count from 1, with no gaps.
class GroupKeys {
 public:
  static constexpr std::string_view kColumnNames =
      R"(uid, gid, cpus, "user", account, partition, qos, wckey)";
  static constexpr int kColumns = 8;

  Result<> prepare(sql::Database& history);
  Result<std::int64_t> key_of(std::span<const sql::Value> columns);

 private:
  Result<std::int64_t> find(std::span<const sql::Value> columns);

  sql::Statement find_, make_;
};

}  // namespace allot::store
