#pragma once

#include <string>

#include "base/time.h"
#include "why.pb.h"

namespace allot::cli::why {

// Whose limit it is, what the job needs of it, who has the rest, and when it has room.
std::string describe_limit(const pb::LimitFinding& finding, Time now);

}  // namespace allot::cli::why
