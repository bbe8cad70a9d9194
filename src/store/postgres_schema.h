#pragma once

#include <cstdint>
#include <string>

#include "store/location.h"

// The tables on PostgreSQL. The schema `allot` has what clusters share, and `allot_NAME` has one cluster's
// state and history, under SQLite's names. docs/storage.md describes them.
namespace allot::store {

// 2 differs from 1 only in what commits may hold. It is set as the lease is taken, so that an older leader
// carries on while its standbys are upgraded.
inline constexpr std::int64_t kPostgresFormat = 2;

// The SQLite versions that these tables match. A migration there needs its like here.
inline constexpr std::int64_t kStateVersionOnPostgres = 6;
inline constexpr std::int64_t kHistoryVersionOnPostgres = 3;

// With a cluster's id, the advisory lock that each connection holds while it may write that cluster's tables.
inline constexpr std::int64_t kWritersLock = 0x416C6C6F;

// `server`, with a greeting that selects the cluster's schema.
Result<sql::Server> select_cluster(sql::Server server, const std::string& cluster);

// Another cluster in the same database, to be read.
Result<Location> sibling_of(Location location, const std::string& cluster);

// Makes whichever of the two schemas is missing, and refuses a newer one.
Result<> found_cluster(sql::Database& database, const std::string& cluster);

// Fails if the cluster is not there, or a newer release has been at it.
Result<> check_format(sql::Database& database, const std::string& cluster);

// For writing, it works only while the location's epoch is the lease's.
sql::Database connect_to(const Location& location, sql::Access access);

}  // namespace allot::store
