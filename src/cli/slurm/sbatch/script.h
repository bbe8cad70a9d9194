#pragma once

#include <string>
#include <string_view>

#include "base/options.h"
#include "cli/slurm/job_options/job_options.h"

namespace allot::cli::sbatch {

struct Script {
  std::string text;
  std::string name;  // The job's name, unless an option gives one.
  std::string path;  // As it was opened. Empty for --wrap and standard input.
};

// From --wrap, from the file that the first operand names, or from standard input. A file is looked for
// here, then in --chdir, then on PATH.
Result<Script> load_script(const job_options::JobOptions& command_line, Arguments operands);

// Refuses a script that a node could not run.
Result<> check_script(std::string_view text);

}  // namespace allot::cli::sbatch
