#pragma once

#include <span>

#include "cli/slurm/sreport/fields.h"

namespace allot::cli::sreport {

// The totals know a job's size in CPUs alone, and neither its id nor its nodes. For a report that needs more,
// this replaces their rows with those of the jobs themselves, whose `cpus` is their size in the report's
// TRES.
Result<> read_jobs_if_needed(const Ask& ask, Inquiry& inquiry);

// The layout's columns, one for each range of sizes, and the line's share of its cluster's whole.
Sheet tabulate_sizes(std::span<const Inquiry> inquiries, const Layout& layout);

}  // namespace allot::cli::sreport
