#pragma once

#include <map>
#include <span>

#include "config/keys.h"
#include "model/config.h"

// The keys of slurm.conf that stand on no NodeName or PartitionName line.
namespace allot::config {

enum class TopologyPlugin : std::uint8_t { flat, tree, block };

struct ClusterDraft : model::Settings {
  TopologyPlugin topology_plugin = TopologyPlugin::flat;
  std::vector<model::License> licenses;
  std::map<std::string, std::string> controller_addresses;  // By name. Only shown.
  std::string log_level = "info";
  std::string folder;           // Of slurm.conf: absolute, with a slash at the end. Empty for text.
  bool confines = false;        // TaskPlugin=task/cgroup
  bool has_namespaces = false;  // NamespaceType=namespace/tmpfs
  bool has_server = false;      // StateStore, in allot.conf, names a database server.
};

Keys<ClusterDraft> cluster_keys();

// Fills the settings, the licences and what `scontrol show config` lists. The nodes must be there already.
// The result also says which of the files beside slurm.conf count.
ClusterDraft read_cluster(std::span<const Pair> pairs, std::string folder, bool has_server,
                          model::Config& config, Findings& findings);

// Adds to what `scontrol show config` lists, which is in order of name.
void show_setting(model::Config& config, std::string_view key, std::string_view value);

}  // namespace allot::config
