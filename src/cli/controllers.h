#pragma once

#include <string>

#include "client.pb.h"

// What a ClusterView says about the cluster's controllers.
namespace allot::cli {

// The name of the one that answered.
std::string leader_of(const pb::ClusterView& view);

// Slurm's line for each. Where there are several, the line `Leader: NAME` follows, in which tools that read
// those find none of their words.
std::string describe_controllers(const pb::ClusterView& view);

// primary, backup or backup2: the one at that place among so many.
std::string controller_rank(int place, int count);

}  // namespace allot::cli
