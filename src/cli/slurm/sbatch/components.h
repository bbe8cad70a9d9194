#pragma once

#include <span>
#include <vector>

#include "cli/slurm/job_options/choices.h"

// The components of a heterogeneous job. Any other job has one.
namespace allot::cli::sbatch {

using Choices = std::vector<job_options::Choice>;

// All that holds for each component, weakest first: what it inherits from the one before, its directives, and
// its part of `outside`, the environment and the command line. The last such part serves the remaining
// components.
Result<std::vector<Choices>> merge_components(std::span<const Choices> directives,
                                              std::span<const Choices> outside);

// Gives the first component's options what the others say about the command or the script's environment.
void gather_into_first(std::span<job_options::JobOptions> components);

}  // namespace allot::cli::sbatch
