#pragma once

#include <string>
#include <string_view>

#include "unit/core/model_cluster.h"

namespace allot::core {

// Carries out one line of a scenario, such as `submit cpus=2 time=60` or `finish 3 1`, and returns what it
// prints. scenario.cpp has the commands.
std::string play(ModelCluster& cluster, std::string_view line);

// The request that a `submit` line's words make.
pb::Request submit_request(const ModelCluster& cluster, std::string_view words);

}  // namespace allot::core
