#pragma once

#include "store/sql.h"

namespace allot::store::sql {

// The file must exist.
Result<Database> open_sqlite(const std::string& path, Access access);

// A database with no file, and the bytes that its file would have. What an image defines is not trusted.
Result<Database> open_in_memory(std::string_view image = {});
Result<std::string> image_of(Database& database);

// The rest tend SQLite's write-ahead log. They do nothing on PostgreSQL, which tends its own.

// From now on no commit checkpoints the log; each sets `pages` to its length instead.
void take_over_checkpoints(Database& database, int& pages);

// Pads the log's file with zeros, which SQLite ignores. A commit that overwrites blocks is synced in half the
// time of one that must allocate them. No other connection may be writing.
Result<> pad_log_to(Database& database, std::int64_t bytes);

// Copies the log into the file, as far as readers allow.
Result<> checkpoint(Database& database);

}  // namespace allot::store::sql
