#pragma once

#include <span>

#include "cli/slurm/listing/table.h"
#include "cli/slurm/view/job_view.h"

namespace allot::cli::squeue {

// Traits of a column: what the controller sends only on request.
inline constexpr unsigned kInvocation = 1;
inline constexpr unsigned kExpectedStart = 2;

// A trait: a brief query gives all that it needs.
inline constexpr unsigned kBrief = 4;

std::span<const listing::Column<view::JobView>> job_columns();

// For the views that JobList::steps() gives.
std::span<const listing::Column<view::JobView>> step_columns();

}  // namespace allot::cli::squeue
