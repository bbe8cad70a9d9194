#pragma once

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
  bool batch_step = false;
  bool one_task = false;  // A folded record stands for just the task that was asked for.
};
Wanted wanted_lines(const Line& job);

}  // namespace allot::cli::sacct
