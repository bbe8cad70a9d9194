#pragma once

#include <span>
#include <vector>

#include "cli/slurm/job_options/choices.h"

// A heterogeneous job or step has several components, with a lone `:` between them on the command line.
namespace allot::cli::job_options {

enum class Commands {
  last,  // The first operand ends the last component, and a `:` after it is an argument.
  each,  // Every component may have operands.
};

// One entry for each component, and so at least one.
Result<std::vector<ParsedArguments>> parse_components(std::span<const OptionSpec> specs, Arguments arguments,
                                                      Commands commands);

// Those of the previous component's choices that also hold for one whose own are `own`, in their order.
std::vector<Choice> inherited_choices(std::span<const OptionSpec> specs, std::span<const Choice> previous,
                                      std::span<const Choice> own);

}  // namespace allot::cli::job_options
