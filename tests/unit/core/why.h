#pragma once

#include <string>
#include <string_view>

#include "unit/core/model_cluster.h"

namespace allot::core {

// `job` is a job, a task or `idle`.
pb::Reply ask_why(ModelCluster& cluster, std::string_view job, Uid uid);

// What `allot why` would print, with times in UTC.
std::string tell_why(ModelCluster& cluster, std::string_view job, Uid uid);

}  // namespace allot::core
