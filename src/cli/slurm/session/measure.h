#pragma once

#include <cstdint>
#include <vector>

#include "cli/client.h"

namespace allot::cli::session {

struct Measured {
  pb::Grant grant;
  std::vector<Result<pb::StepResult>> slots;  // For each of the grant's: its usage so far, or why none came.
};

// Asks a running step's nodes, and gives them a few seconds to answer. `step` may be a special number.
Result<Measured> measure_step(Client& client, std::uint32_t job_id, std::uint32_t step);

}  // namespace allot::cli::session
