#pragma once

#include "cli/slurm/job_options/job_options.h"

namespace allot::cli::sbatch {

// The rows that only sbatch has, and every theme of job_options.
const job_options::Table& option_table();

}  // namespace allot::cli::sbatch
