#pragma once

#include <span>

#include "config/cluster.h"
#include "config/node_index.h"

// The files beside slurm.conf that complete the nodes' policy. `lines` is empty if there is no such file.
namespace allot::config {

void read_cgroup_conf(std::span<const Line> lines, const ClusterDraft& cluster, model::Config& config,
                      Findings& findings);

void read_job_container_conf(std::span<const Line> lines, const ClusterDraft& cluster, const NodeIndex& index,
                             pb::NodePolicy& policy, Findings& findings);

// It may overrule what the other two have settled.
void read_allot_conf(std::span<const Line> lines, model::Settings& settings, Findings& findings);

}  // namespace allot::config
