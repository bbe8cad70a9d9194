#pragma once

#include <string>
#include <string_view>

#include "unit/core/model_cluster.h"

namespace allot::core {

// `sacctmgr WORDS...`, as if with -inPQ: a change prints nothing unless it is refused, or -v is given. The
// words may be quoted.
std::string play_sacctmgr(ModelCluster& cluster, std::string_view line, Uid uid = kRoot);

}  // namespace allot::core
