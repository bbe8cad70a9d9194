#pragma once

#include <vector>

#include "cli/slurm/squeue/settings.h"
#include "cli/slurm/view/job_view.h"

namespace allot::cli::squeue {

// The lines of the report, in the order that --sort then leaves among ties. Applies the filters that the
// controller does not know, and splits jobs by task and by partition if asked to.
std::vector<view::JobView> make_rows(const std::vector<view::JobView>& jobs, const Settings& settings);

// Those that the controller does not apply.
bool passes_local_filters(const view::JobView& job, const Settings& settings);

}  // namespace allot::cli::squeue
