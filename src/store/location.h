#pragma once

#include <optional>
#include <string>

#include "base/ids.h"
#include "store/postgres.h"

namespace allot::store {

// Where a cluster's state and history are.
struct Location {
  Location(std::string folder = {}) : directory(std::move(folder)) {}  // NOLINT(*-explicit-*)

  std::string directory;              // Holds SQLite's files, and archives in any case.
  std::optional<sql::Server> server;  // PostgreSQL, in SQLite's place. Its greeting selects the cluster.
  Epoch epoch{};                      // On PostgreSQL: of the lease that lets this be written.
};

// Under StateSaveLocation, unless another was chosen.
inline std::string state_directory(const std::string& save_location, const std::string& chosen) {
  return chosen.empty() ? save_location + "/allot" : chosen;
}

}  // namespace allot::store
