#pragma once

#include <string>
#include <string_view>

#include "step/setup.h"

// The site's TaskProlog and TaskEpilog, and srun's --task-prolog and --task-epilog.
namespace allot::step {

// In a task's own process, which has become the user: the site's prolog, and then the user's.
Result<> run_task_prologs(const pb::StepOrder& order, Environment& environment);

// Carries out a prolog's `export` and `unset` lines, and returns the text of its `print` lines.
std::string obey_task_prolog(std::string_view output, Environment& environment);

bool has_task_epilog(const pb::StepOrder& order);

// The body of a helper that takes the place of a task that has exited: the user's epilog, and then the
// site's.
Result<int> run_task_epilogs(const pb::StepOrder& order, const Place& place, pid_t task, SetupReport& report);

}  // namespace allot::step
