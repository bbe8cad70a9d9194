#pragma once

#include "job.pb.h"
#include "sim/sacct_table.h"

namespace allot::sim {

// Works back from a row's totals to a request. What was asked for counts before what was given, unless
// `as_allocated`.
Result<pb::JobRequest> request_of(const SacctCells& cells, bool as_allocated);

}  // namespace allot::sim
