#pragma once

#include <span>

#include "config/keys.h"
#include "model/config.h"

// The keys of slurm.conf that stand on no NodeName or PartitionName line.
namespace allot::config {

enum class TopologyPlugin : std::uint8_t { flat, tree, block };

struct ClusterDraft : model::Settings {
  TopologyPlugin topology_plugin = TopologyPlugin::flat;
  std::vector<model::License> licenses;
  std::string log_level = "info";
};

Keys<ClusterDraft> cluster_keys();

// Fills the settings, the licences and what `scontrol show config` lists. The nodes must be there already.
// Returns which lines of topology.conf count.
TopologyPlugin read_cluster(std::span<const Pair> pairs, model::Config& config, Findings& findings);

}  // namespace allot::config
