#pragma once

#include <cstdint>
#include <string>

#include "store/location.h"

// `allot backup` and `allot restore`. A backup is a state folder in SQLite's format, whichever database it
// came from, so a restore from a state folder is also how a cluster moves to PostgreSQL.
namespace allot::store {

struct Home {
  std::string cluster;
  std::string directory;
  std::string uri;  // Empty: SQLite, in `directory`.
};

// What was copied, and then read back and found the same.
struct Manifest {
  std::int64_t last_commit = 0;
  std::int64_t queued_jobs = 0;  // An array's waiting tasks count as one.
  std::int64_t past_attempts = 0;
  std::int64_t rows = 0;
};

// The controller may be running. The backup has the cluster as it was at one moment.
Result<Manifest> back_up(const Home& home, const std::string& folder);

// It never overwrites: the home must have no state, and no controller may be using either side.
Result<Manifest> restore(const std::string& folder, const Home& home);

// Fails if a cluster that is new on PostgreSQL has left state behind in SQLite, or may have: only its first
// controller can tell.
Result<> check_nothing_is_left_behind(const Location& location, bool is_first_controller);

}  // namespace allot::store
