#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/slurm/session/requests.h"

namespace allot::cli::session {

// A file to be copied to nodes of a job.
struct Broadcast {
  struct Target {
    std::uint32_t component = 0;
    std::string nodes;  // A host list. Empty: all of the component's.
  };

  std::uint32_t job_id = 0;
  std::vector<Target> targets;
  std::string source;
  std::string destination;  // An absolute pattern.
  bool replaces = false;
  bool keeps_times = false;
};

// For each component that has a part in the grant, its nodes.
std::vector<Broadcast::Target> targets_of(const pb::Grant& grant);

// Each node that fails says why on standard error.
Result<> broadcast(Requester& requester, const Broadcast& wanted, Lease* kept = nullptr);

}  // namespace allot::cli::session
