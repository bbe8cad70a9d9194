#pragma once

#include "cli/slurm/session/routes.h"
#include "cli/slurm/srun/order.h"

namespace allot::cli::srun {

// How a part's tasks are to be run, but for their streams.
Result<pb::TaskSpec> task_spec(Part& part, const session::Ticket& ticket, const pb::ClientPolicy& policy);

}  // namespace allot::cli::srun
