#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "store/location.h"

// The two databases' tables. docs/storage.md describes them.
namespace allot::store {

// For writing, these create an SQLite database or migrate it to the newest schema. A newer one is refused.
// On PostgreSQL the lease has seen to that.
Result<sql::Database> open_state(const Location& location, sql::Access access);
Result<sql::Database> open_history(const Location& location, sql::Access access);

Result<std::int64_t> last_commit_in(sql::Database& state);

// For archives, which have history's tables.
std::int64_t newest_history_version();
Result<> migrate_history(sql::Database& database);

// `records.key`: flipping the top bit makes SQL's signed order the unsigned one.
inline constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63;
constexpr std::int64_t to_stored_key(std::uint64_t key) { return std::bit_cast<std::int64_t>(key ^ kTopBit); }
constexpr std::uint64_t from_stored_key(std::int64_t key) {
  return std::bit_cast<std::uint64_t>(key) ^ kTopBit;
}

// `attempts.span` is 0 until the attempt ends, and then 1 + the number of these that its life exceeded.
// Knowing how long rows can have lived, a search by end time knows where to stop.
inline constexpr std::array<Duration, 4> kSpanLimits{std::chrono::minutes{10}, std::chrono::hours{4},
                                                     std::chrono::days{4}, std::chrono::days{64}};

// Of a row of `attempts`. NULL if it has not become eligible.
inline constexpr std::string_view kWaitingSince =
    "CASE WHEN eligible_ms < submit_ms THEN submit_ms ELSE eligible_ms END";

// `attempts.array_task` of anything but a single task.
inline constexpr std::int64_t kNoTask = -1;

}  // namespace allot::store
