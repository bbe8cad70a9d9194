#pragma once

#include "store/sql.h"

namespace allot::store {

// Replaces the table's rows in `target` with those in `source`, reads them back, and fails unless every one
// is the same. Returns how many there are. Both must be in a transaction.
Result<std::int64_t> copy_table(sql::Database& source, sql::Database& target, std::string_view table);

}  // namespace allot::store
