#pragma once

#include <string>
#include <vector>

#include "cli/slurm/view/job_view.h"

// What a running step's nodes say of it.
namespace allot::cli::sstat {

struct Reading {
  std::string node;
  Result<pb::StepResult> usage;
};

// The running steps that the filter's jobs have, and that its selectors name, in sacct's order within each
// job. `list` holds what the views point at.
Result<std::vector<view::JobView>> find_steps(Client& client, const pb::JobFilter& filter,
                                              view::JobList& list);

// One for each node of the step that has not finished with it. Of a heterogeneous step, just this
// component's.
Result<std::vector<Reading>> take_readings(Client& client, const view::JobView& step);

}  // namespace allot::cli::sstat
