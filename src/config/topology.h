#pragma once

#include <span>

#include "config/cluster.h"
#include "config/node_index.h"

namespace allot::config {

// Reads the lines of topology.conf that belong to the plugin. Each switch or block also becomes the node set
// `switch{NAME}` or `block{NAME}`.
pb::Topology read_topology(std::span<const Line> lines, TopologyPlugin plugin, NodeIndex& index,
                           Findings& findings);

}  // namespace allot::config
