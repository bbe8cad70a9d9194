#pragma once

#include <set>

#include "base/ids.h"
#include "base/result.h"
#include "cli/slurm/sacct/line.h"
#include "cli/slurm/sacct/settings.h"
#include "client.pb.h"

// Which jobs and steps sacct shows: what it asks of the controller, and what it checks for itself.
namespace allot::cli::sacct {

// Fills in the default users and time window. A window that ends now is left for the controller to close,
// by its own clock.
Result<pb::HistoryQuery> make_query(const Settings& settings, Uid caller);

// The filters that a query cannot express.
bool passes_filters(const Line& job);

struct Wanted {
  bool job = false;
  bool one_task = false;  // A folded record stands for just the task that was asked for.
  bool every_step = false;
  std::set<std::uint32_t> steps;

  bool step(std::uint32_t number) const { return every_step || steps.contains(number); }
};
Wanted wanted_lines(const Line& job);

// For --whole-hetjob: makes each selector that names one of the page's components name all of that job.
void widen_to_whole_jobs(std::vector<pb::JobSelector>& selectors, const pb::JobPage& page);

}  // namespace allot::cli::sacct
