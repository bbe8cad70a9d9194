#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/slurm/job_options/choices.h"

namespace allot::cli::sbatch {

struct Directives {
  std::vector<std::vector<job_options::Choice>> components{1};  // `#SBATCH hetjob` begins the next.
  std::vector<std::string> warnings;                            // About #SBATCH lines that do not count.
  std::string foreign_place;  // Of the first #PBS or #BSUB directive, if there is one.
};

// Reads the #SBATCH lines above the first command. `name` stands for the script in messages, each of which
// names its line.
Result<Directives> read_directives(std::string_view script, std::string_view name,
                                   std::span<const OptionSpec> specs);

}  // namespace allot::cli::sbatch
