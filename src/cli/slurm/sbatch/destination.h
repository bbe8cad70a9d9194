#pragma once

#include <span>

#include "cli/clusters.h"

namespace allot::cli::sbatch {

struct Destination {
  ChosenCluster cluster;
  std::vector<std::string> refusals;  // Why others were passed over.
};

// The cluster that foresees the earliest start. Of those within a second of it, this machine's is preferred,
// and then the first. `foresee` puts the job to one of them with test_only, and a lone candidate is not
// asked.
Result<Destination> choose_destination(std::span<const ChosenCluster> candidates,
                                       const std::function<Result<pb::Reply>(const ChosenCluster&)>& foresee);

}  // namespace allot::cli::sbatch
