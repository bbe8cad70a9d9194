#pragma once

#include <span>

#include "cli/slurm/listing/table.h"
#include "cli/slurm/view/job_view.h"

namespace allot::cli::sprio {

// A job in one of its partitions or, without a job, the weights themselves.
struct Line {
  const pb::PriorityFactors* weights = nullptr;
  const pb::PriorityFactors* factors = weights;
  const view::JobView* job = nullptr;
};

std::span<const listing::Column<Line>> columns();

}  // namespace allot::cli::sprio
