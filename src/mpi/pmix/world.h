#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "mpi.pb.h"

// A step as a PMIx namespace.
namespace allot::mpi {

inline constexpr std::string_view kFolderPrefix = "/allot-pmix.";

// Private to the user, and removed with all that is in them when the server ends.
struct SessionFolders {
  std::string files;
  std::string memory;  // For files that ranks map.
};

// What PMIx calls each slot's node. It tells servers apart by these names, so a node that has several slots
// has a name for each: n1, n1+1, ...
std::vector<std::string> host_names(const pb::MpiSetup& setup);

// From the tasks' environment.
std::optional<std::string> task_variable(const pb::MpiSetup& setup, std::string_view name);

// Tells libpmix of the step and of this slot's tasks. Returns the variables that lead each to this server.
Result<pb::MpiReady> register_world(const pb::MpiSetup& setup, const SessionFolders& folders);

}  // namespace allot::mpi
