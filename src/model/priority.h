#pragma once

#include <cstdint>

#include "job.pb.h"

namespace allot::model {

// 0 while held. Otherwise what an administrator set or, as under priority/basic, one below the submission
// before.
std::uint32_t priority_of(const pb::JobRecord& job, const pb::JobRequest& request);

}  // namespace allot::model
