#pragma once

#include <span>
#include <string>

#include "cli/slurm/sreport/settings.h"

namespace allot::cli::sreport {

// `words` are a type, a report of that type and its terms: `cluster Utilization Start=...`.
Result<std::string> write_report(const Ask& ask, const Modes& modes, std::span<const std::string> words,
                                 Time now);

// The types and their reports, a line each.
std::string describe_reports();

// `sacctmgr show event`, which is read and laid out as a report is.
Result<std::string> list_events(const Ask& ask, const Modes& modes, std::span<const std::string> terms,
                                Time now);

}  // namespace allot::cli::sreport
