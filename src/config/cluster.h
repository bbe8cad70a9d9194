#pragma once

#include <span>

#include "config/keys.h"
#include "model/config.h"

// The keys of slurm.conf that stand on no NodeName or PartitionName line.
namespace allot::config {

struct ClusterDraft : model::Settings {
  std::vector<model::License> licenses;
  std::string log_level = "info";
};

Keys<ClusterDraft> cluster_keys();

// Fills the settings, the licences and what `scontrol show config` lists. The nodes must be there already.
void read_cluster(std::span<const Pair> pairs, model::Config& config, Findings& findings);

}  // namespace allot::config
