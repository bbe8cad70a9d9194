#include "store/group_keys.h"

namespace allot::store {

Result<> GroupKeys::prepare(sql::Database& history) {
  const std::string values = sql::placeholders(kColumns);
  ALLOT_ASSIGN(find_, history.prepare(fmt::format("SELECT group_key FROM usage_groups WHERE ({}) = ({})",
                                                  kColumnNames, values)));
  ALLOT_ASSIGN(
      make_,
      history.prepare(fmt::format(
          "INSERT INTO usage_groups VALUES ((SELECT coalesce(max(group_key), 0) + 1 FROM usage_groups), {})",
          values)));
  return {};
}

Result<std::int64_t> GroupKeys::key_of(std::span<const sql::Value> columns) {
  ALLOT_ASSIGN(const std::int64_t key, find(columns));
  if (key != 0) return key;
  ALLOT_TRY(make_.run(columns));
  return find(columns);
}

Result<std::int64_t> GroupKeys::find(std::span<const sql::Value> columns) {
  sql::Rows rows = find_.query(columns);
  if (rows.next()) return rows.integer(0);
  ALLOT_TRY(rows.status());
  return 0;
}

}  // namespace allot::store
