#pragma once

#include <string>

#include "cli/slurm/sacct/line.h"

// The fields that say what a step's tasks have used. The line must be that of a step that was measured.
namespace allot::cli::sacct {

enum class Measure { cpu, memory, read, written };
enum class Statistic { least, mean, most, total };

// One figure, or for the least and the most, where it was measured.
enum class Aspect { amount, node, task };

constexpr std::uint64_t joules(std::uint64_t millijoules) { return (millijoules + 500) / 1000; }

// In microseconds, KiB or bytes.
std::uint64_t amount_of(const pb::StepUsage& usage, Measure measure, Statistic statistic);

std::string measure_text(const Line& line, Measure measure, Statistic statistic, Aspect aspect);

// ConsumedEnergy, for any line: joules, or thousands of them as 1.25K if `shortens`.
std::string energy_text(const Line& line, bool shortens);

// TRESUsageIn* and TRESUsageOut*.
std::string usage_in_text(const Line& line, Statistic statistic, Aspect aspect);
std::string usage_out_text(const Line& line, Statistic statistic, Aspect aspect);

}  // namespace allot::cli::sacct
