#pragma once

#include "config/cluster.h"

// The cluster-wide keys that say how a job runs once it is placed: its containment, hooks and steps.
namespace allot::config {

Keys<ClusterDraft> running_keys();

}  // namespace allot::config
