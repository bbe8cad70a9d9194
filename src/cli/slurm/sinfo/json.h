#pragma once

#include "cli/slurm/sinfo/group.h"

namespace allot::cli::sinfo {

// The columns by which --json groups nodes, whatever the format. They ask for every node in full.
inline constexpr std::string_view kJsonColumns =
    "PartitionName,StateComplete,AllocMem,Comment,Extra,Features,Gres,GresUsed,Reason,TimeStamp,User,"
    "Reservation";

// `cluster` is the reply that the lines' partitions are in, with their totals.
Result<> print_lines_as_json(const pb::Reply& cluster, std::span<const Group> lines);

}  // namespace allot::cli::sinfo
