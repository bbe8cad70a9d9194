#pragma once

#include "cli/slurm/job_options/job_options.h"

namespace allot::cli::srun {

const job_options::Table& option_table();

}  // namespace allot::cli::srun
