#pragma once

#include <span>
#include <string_view>

#include "config/cluster.h"

// The cluster-wide keys that say how jobs are planned, and which gives way.
namespace allot::config {

Keys<ClusterDraft> scheduling_keys();

// Reports what only the keys together show.
void check_scheduling(const ClusterDraft& cluster, std::span<const Pair> pairs, Findings& findings);

struct PreemptChoice {
  pb::PreemptMode mode = pb::PREEMPT_OFF;
  bool gang = false;
  bool within = false;
  bool by_priority = false;
};

// A PreemptMode, of the cluster or of a partition.
Result<PreemptChoice> read_preempt_mode(std::string_view value);

}  // namespace allot::config
