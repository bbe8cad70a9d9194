#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/steps.h"
#include "core/variables.h"

// The NAME=value entries that tell a program about its job.
namespace allot::core {

Variables job_variables(State& state, const Job& job);                        // For a script, or MailProg.
std::vector<std::string> allocation_variables(State& state, const Job& job);  // For salloc's command.

// For a prolog or an epilog, with those below once the job has ended.
std::vector<std::string> hook_variables(State& state, const Job& job);
std::vector<std::string> ending_variables(const Job& job);

// Fills in the variables of a grant's parts and slots.
void add_step_variables(State& state, std::span<const StepPart> parts, pb::Grant& grant);

}  // namespace allot::core
