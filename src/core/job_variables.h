#pragma once

#include <string>
#include <vector>

#include "core/state.h"

namespace allot::core {

// The NAME=value entries that tell a script, or MailProg, about its job.
std::vector<std::string> job_variables(State& state, const Job& job);

}  // namespace allot::core
