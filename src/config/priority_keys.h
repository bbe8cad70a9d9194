#pragma once

#include <span>

#include "config/cluster.h"

// The cluster-wide keys of priority and fair share.
namespace allot::config {

Keys<ClusterDraft> priority_keys();

// Reports what only the keys together show. The GRES and licences must all be known by then.
void check_priority(const ClusterDraft& cluster, std::span<const Pair> pairs, Findings& findings);

}  // namespace allot::config
