#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/slurm/session/requests.h"

namespace allot::cli::salloc {

struct Ending {
  session::Outcome outcome;
  bool was_revoked = false;
};

// Runs the command while the job is held, and then puts the terminal back as it was. It returns early on
// SIGHUP. A `kill_signal` is sent if the job ends first, and 0 is whichever suits the session.
Result<Ending> run_command(session::Requester& requester, session::Lease& lease, std::uint32_t job_id,
                           const std::vector<std::string>& words, std::optional<int> kill_signal);

}  // namespace allot::cli::salloc
