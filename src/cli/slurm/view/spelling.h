#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "base/units.h"
#include "cli/slurm/listing/cell.h"
#include "job.pb.h"
#include "model/job_facts.h"

// How squeue, sinfo and `scontrol show` write values.
namespace allot::cli::view {

using listing::Cell;

// `text`, or Slurm's word for a missing one.
std::string or_else(std::string text, const char* missing);
inline std::string or_null(std::string text) { return or_else(std::move(text), "(null)"); }

inline std::optional<Time> time_if(bool present, std::int64_t ms) {
  return present ? std::optional(from_ms(ms)) : std::nullopt;
}

// A missing time sorts first.
Cell timestamp(std::optional<Time> time, const char* missing = "N/A");

Cell short_duration(std::chrono::seconds duration);
Cell short_limit(std::uint32_t minutes, const char* unlimited = "UNLIMITED");
std::string long_limit(std::uint32_t minutes);

// A priority as a share of the highest that there can be.
Cell priority_fraction(std::uint32_t priority);

// 1500M, 2G or 1.50G: in the largest unit of which it is a whole number of halves.
std::string size_text(Mebibytes size);

using model::TresTotals;

// `cpu=4,mem=2G,node=1,billing=4`, then the generic resources and licences that are among `tracked`.
std::string tres_text(const TresTotals& totals, const std::vector<std::string>& tracked);

// `gpu:a100:2`, and `(IDX:0-1)` after it if there are indexes.
std::string gres_text(const pb::GresShare& gres);

// SLURM_BITSTR_LEN, and a list of array tasks cut to that room. 0 is no limit.
std::size_t task_list_bytes();
std::string cut_task_list(std::string tasks, std::size_t room);

}  // namespace allot::cli::view
